"""The sources file, which lists the inputs of `sync`."""

import os
import tomllib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from dataclasses import fields as dataclass_fields
from datetime import date
from functools import partial
from glob import glob
from pathlib import Path
from typing import Any, NamedTuple

from marshmallow import Schema, ValidationError, fields, validate

from pipeline.errors import ChopboardError, InputError
from pipeline.io.text import read_lines
from pipeline.references.releases import FORMATS, ReleaseOptions
from pipeline.sources.downloads import is_url
from pipeline.sources.identifiers import ID_DESCRIPTION, Identifier, parse_identifier
from pipeline.sources.input_files import ReadOptions
from pipeline.sources.providers import DownloadSettings


class LocalInput(NamedTuple):
    path: Path
    options: ReadOptions


class ReferenceInput(NamedTuple):
    location: str  # a URL or a path
    options: ReleaseOptions


@dataclass(frozen=True)
class Sources:
    paths: Sequence[LocalInput] = ()  # files, directories and archives
    mirrors: Sequence[Path] = ()
    ids: Sequence[Identifier] = ()
    id_lists: Sequence[Path] = ()
    holdings_since: date | None = None  # None where the holdings are not followed
    follows_obsolete: bool = False
    references: Sequence[ReferenceInput] = ()
    ignore: Sequence[str] = ()
    methods: Sequence[dict[str, Any]] = ()
    downloads: DownloadSettings = field(default_factory=DownloadSettings)


def _check_url(text: str) -> None:
    if not is_url(text):
        raise ValidationError("Not an http or https URL.")


def _check_template(text: str) -> None:
    _check_url(text)
    if "id}" not in text:
        raise ValidationError("It needs {id} where the id goes.")


def _deserialize_identifier(text: Any) -> Identifier:
    if identifier := parse_identifier(str(text)):
        return identifier
    raise ValidationError(f"{text!r} is not {ID_DESCRIPTION}.")


def _build_text_field(**options: Any) -> fields.String:
    return fields.String(validate=validate.Regexp(r"[^\0]+\Z", error="Empty, or not text."), **options)


class _OneOrMany(fields.List):  # type: ignore[type-arg]
    """A list, or a single value. If `key` is given, a string is short for a table with only that key."""

    def __init__(self, item: Any, key: str | None = None) -> None:
        super().__init__(item, load_default=list)
        self._key = key

    def _deserialize(self, value: Any, *arguments: Any, **options: Any) -> Any:
        values = value if isinstance(value, list) else [value]
        values = [{self._key: item} if self._key and isinstance(item, str) else item for item in values]
        return super()._deserialize(values, *arguments, **options)


class _LocalSchema(Schema):
    path = _build_text_field(required=True)
    is_predicted = fields.Boolean(data_key="predicted")
    as_model = fields.Boolean()


class _ReferenceSchema(Schema):
    location = _build_text_field(required=True)
    format = fields.String(validate=validate.OneOf(FORMATS))
    source = _build_text_field()


class _DownloadsSchema(Schema):
    pdb_url = fields.String(validate=_check_template)
    alphafold_url = fields.String(validate=_check_template)
    holdings_url = fields.String(validate=_check_url)
    obsolete_url = fields.String(validate=_check_url)
    requests_per_second = fields.Float(validate=validate.Range(0.001, 10_000))
    timeout = fields.Float(validate=validate.Range(0.01, 3600))
    tries = fields.Integer(validate=validate.Range(1, 20))
    back_off = fields.Float(validate=validate.Range(0, 300))


class _SourcesSchema(Schema):
    folders = _OneOrMany(fields.Nested(_LocalSchema), "path")
    archives = _OneOrMany(fields.Nested(_LocalSchema), "path")
    mirrors = _OneOrMany(_build_text_field())
    ids = _OneOrMany(fields.Function(deserialize=_deserialize_identifier))
    id_lists = _OneOrMany(_build_text_field())
    holdings = fields.Boolean(load_default=False)
    holdings_since = fields.Date()
    obsolete = fields.Boolean()
    references = _OneOrMany(fields.Nested(_ReferenceSchema), "location")
    ignore = _OneOrMany(_build_text_field())
    methods = _OneOrMany(fields.Dict())
    downloads = fields.Nested(_DownloadsSchema, load_default=dict)


def read_sources(path: Path) -> Sources:
    """Parse the sources file `path`. Paths in it are relative to its directory, and may contain `~` and `*`."""
    try:
        config = _load_schema(_SourcesSchema, tomllib.loads("".join(read_lines(path))))
        if "holdings_since" in config and not config["holdings"]:
            raise InputError("holdings_since needs holdings = true")
    except (InputError, tomllib.TOMLDecodeError, RecursionError) as error:
        raise ChopboardError(f"{path}: {error}") from error

    expand_pattern = partial(_expand_pattern, path.absolute().parent)
    sources = Sources(
        paths=[
            LocalInput(match, ReadOptions(**table))
            for table in config["folders"] + config["archives"]
            for match in expand_pattern(table.pop("path"))
        ],
        mirrors=[match for pattern in config["mirrors"] for match in expand_pattern(pattern)],
        ids=config["ids"],
        id_lists=[match for pattern in config["id_lists"] for match in expand_pattern(pattern)],
        holdings_since=config.get("holdings_since", date.min) if config["holdings"] else None,
        follows_obsolete=config.get("obsolete", config["holdings"]),
        references=[
            ReferenceInput(str(match), ReleaseOptions(**table))
            for table in config["references"]
            for location in [table.pop("location")]
            for match in ([location] if is_url(location) else expand_pattern(location))
        ],
        ignore=config["ignore"],
        methods=config["methods"],
        downloads=build_download_settings(config["downloads"]),
    )
    if not any(config[key] for key in config.keys() - {"ignore", "downloads"}):
        raise ChopboardError(f"{path}: it names no sources")
    return sources


def _expand_pattern(directory: Path, pattern: str) -> list[Path]:
    """Return the paths that match `pattern` in `directory`, or else `pattern` itself, to be reported as missing."""
    pattern = os.path.expanduser(pattern)  # noqa: PTH111  it never raises
    matches = sorted(glob(pattern, root_dir=directory)) if "*" in pattern else []  # noqa: PTH207  it may be absolute
    return [directory / match for match in matches or [pattern]]


def build_download_settings(file_settings: dict[str, Any] | None = None) -> DownloadSettings:
    """Return `file_settings` over the environment's, such as CHOPBOARD_PDB_URL, over the defaults."""
    variables = {setting.name: f"CHOPBOARD_{setting.name.upper()}" for setting in dataclass_fields(DownloadSettings)}
    environment = {name: os.environ[variable] for name, variable in variables.items() if os.environ.get(variable)}
    return DownloadSettings(
        **_load_schema(_DownloadsSchema, environment, variables.__getitem__) | (file_settings or {})
    )


def _load_schema(
    schema: type[Schema], values: dict[str, Any], format_key: Callable[[str], str] = str
) -> dict[str, Any]:
    """Validate `values`, and raise InputError with the key path of the first invalid one."""
    try:
        return schema().load(values)
    except ValidationError as error:
        keys = []
        message = error.messages
        while isinstance(message, dict):
            key, message = next(iter(message.items()))
            keys.append(f"item {key + 1}" if isinstance(key, int) else format_key(key))
        cause = message[0]
        if cause == "Unknown field." and len(keys) == 1:
            cause = f"Unknown key. The keys are {', '.join(schema().fields)}."
        raise InputError(f"{', '.join(keys).removesuffix(', _schema')}: {cause}") from None
