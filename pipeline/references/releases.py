"""Reading a release of a reference. A new format is a module with a `ReferenceFormat`, and a line in FORMATS."""

import hashlib
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from pipeline.domains.agreement import JOINT_REFERENCE
from pipeline.domains.cases import VERDICT_SOURCE
from pipeline.domains.methods import METHODS
from pipeline.errors import InputError, sanitise_text
from pipeline.io.files import MAX_REFERENCE_BYTES, File, open_decompressed
from pipeline.io.text import open_text
from pipeline.references import cath, ecod, predictions, scop, sifts, ted, wwpdb
from pipeline.references.records import Content, FailedInput, Record, ReferenceFormat

FORMATS = {
    "cath-b": cath.CATH_B,
    "cath-domall": cath.DOMALL,
    "cath-domain-list": cath.DOMAIN_LIST,
    "cath-names": cath.NAMES,
    "scop-cla": scop.SCOP_CLA,
    "scop-des": scop.SCOP_DES,
    "scop2-cla": scop.SCOP2_CLA,
    "ecod": ecod.DOMAINS,
    "ted-summary": ted.SUMMARY,
    "ted-consensus": ted.CONSENSUS,
    "sifts": sifts.CHAIN_UNIPROT,
    "wwpdb-obsolete": wwpdb.OBSOLETE_DAT,
    "wwpdb-removed": wwpdb.REMOVED_ENTRIES,
    "chainsaw": predictions.CHAINSAW,
    "merizo": predictions.MERIZO,
    "choppings": predictions.CHOPPINGS,
}

_HEAD_CHARACTER_COUNT = 1 << 18  # the first record must come within these
_SOURCE_NAME = re.compile(r"[a-z][a-z0-9_-]{0,39}")


@dataclass(frozen=True)
class ReleaseOptions:
    """A user's overrides for one file. A field that is None is inferred from the file."""

    format: str | None = None
    source: str | None = None
    name: str | None = None
    replace: bool = False  # treat the file as the whole release, however much of the current one it lacks

    def __str__(self) -> str:
        """Return the text that is stored with an input. If it changes, every reference is loaded again."""
        return (
            f"ReleaseOptions(format={self.format!r}, source={self.source!r}, name={self.name!r}, "
            f"replace={self.replace})"
        )


@dataclass(frozen=True)
class Release:
    """An open file of a reference or tool, whose records have not been stored yet."""

    source: str
    format: ReferenceFormat
    stated_name: str | None
    file_name: str
    checksum: str
    records: Iterable[Record]  # read on demand; a bad line raises InputError
    ends_with_newline: bool = True
    is_published: bool = True  # false for our own selections, whose last record is arbitrary
    failed_inputs: list[FailedInput] = field(default_factory=list)  # complete once `records` is exhausted
    location: str = ""  # the file's absolute path or its URL
    is_source_guessed: bool = False  # from a file name that another tool's output may have too


@contextmanager
def open_release(file: File, options: ReleaseOptions, location: str | None = None) -> Iterator[Release]:
    """Open `file` in the format that `options` or its contents give. `location` is the URL of a download."""
    with open_decompressed(file, MAX_REFERENCE_BYTES) as stream:
        checksum = hashlib.file_digest(stream, "sha256").hexdigest()  # type: ignore[call-overload]
        stream.seek(max(0, stream.tell() - 4))
        ends_with_newline = stream.read().rstrip(b"\0").endswith((b"\r", b"\n"))  # in any Unicode encoding
        text = open_text(stream)
        head = text.read(_HEAD_CHARACTER_COUNT)
        text.seek(0)
        file_format = FORMATS[options.format] if options.format else _detect_format(head)
        if file_format.reader_version:
            checksum = hashlib.sha256(f"{file_format.reader_version} {checksum}".encode()).hexdigest()
        stated_name = file_format.release_name and file_format.release_name.search(head)
        source = _resolve_source(file_format, options, file.name, head)
        failed_inputs: list[FailedInput] = []
        yield Release(
            source=source,
            format=file_format,
            stated_name=options.name or (stated_name[0] if stated_name else None),
            file_name=sanitise_text(file.name),
            checksum=checksum,
            records=_filter_failures(file_format.read(text), failed_inputs),
            ends_with_newline=ends_with_newline,
            failed_inputs=failed_inputs,
            location=sanitise_text(location or (file.absolute() if isinstance(file, Path) else file.name)),
            is_source_guessed=not (options.source or file_format.source or predictions.find_ted_tool(source)),
        )


def _filter_failures(records: Iterable[Record], failed_inputs: list[FailedInput]) -> Iterator[Record]:
    """Yield `records` other than failures, which are appended to `failed_inputs`."""
    for record in records:
        if isinstance(record, FailedInput):
            failed_inputs.append(record)
        else:
            yield record


def _detect_format(head: str) -> ReferenceFormat:
    """Return the first format that has its signature or a record in `head`, or else the first that has a failure."""
    formats_with_failures = []
    hint = f"--format gives the cause for one of {', '.join(FORMATS)}"
    for name, candidate in FORMATS.items():
        if candidate.signature:
            if candidate.signature.search(head):
                return candidate
            continue
        failed_inputs: list[FailedInput] = []
        try:
            if next(_filter_failures(candidate.read(io.StringIO(head)), failed_inputs), None):
                return candidate
        except InputError as error:
            hint = f"read as {name}, {error}"
        else:
            if failed_inputs:
                formats_with_failures.append(candidate)
    if formats_with_failures:  # of Chainsaw's and Merizo's, only the first has checksums
        return formats_with_failures[0 if re.search(r"[0-9a-f]{32}", head) else -1]
    raise InputError(f"not a known reference format; {hint}")


def _resolve_source(file_format: ReferenceFormat, options: ReleaseOptions, file_name: str, head: str) -> str:
    """Return the source's name from `options`, the format or `file_name`. Raise InputError if it is not allowed."""
    source = options.source
    if not source and file_format.identify_source:
        source = file_format.identify_source(file_name, head)
        if not source and not options.format:
            raise InputError("several tools write this format, and the file's name does not say which; give --source")
    source = (source or file_format.source or file_name.partition(".")[0]).lower()
    if not _SOURCE_NAME.fullmatch(source):
        raise InputError(f"{source[:50]!r} cannot name a source; give --source a word such as unidoc")
    if file_format.content in (Content.UNIPROT, Content.OBSOLETE) and source != file_format.source:
        raise InputError(f"the source of this file is always {file_format.source}")
    reserved_names = {
        other_format.source for other_format in FORMATS.values() if other_format.is_method != file_format.is_method
    }
    if source in {JOINT_REFERENCE, VERDICT_SOURCE, *METHODS, *reserved_names}:
        raise InputError(f"the name {source} is taken; choose another with --source")
    return source
