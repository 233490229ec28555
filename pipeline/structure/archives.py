"""Reading the structure files in a zip or tar archive, one at a time."""

import io
import re
from collections.abc import Callable, Iterator
from itertools import filterfalse
from typing import NamedTuple

from pipeline.errors import InputError
from pipeline.io.files import File, StreamFile
from pipeline.structure.archive_index import ArchiveIndex, ArchiveLimits, open_archive
from pipeline.structure.file_names import (
    STRUCTURE_FILES,
    describe_unsupported_format,
    get_file_stem,
    is_archive_name,
    list_pae_names,
    select_input_paths,
)
from pipeline.structure.identifiers import parse_alphafold_version

__all__ = ["ArchiveLimits", "ArchiveMember", "NoStructuresError", "is_archive_name", "read_archive_members"]

_DEFAULT_LIMITS = ArchiveLimits()
_HIDDEN_PATH = re.compile(r"(?:^|/)(?:__MACOSX/|\.(?!\./))")


class NoStructuresError(InputError):
    """The archive is valid, but has no structure file."""


class ArchiveMember(NamedTuple):
    path: str  # relative, with `/` as the separator; untrusted text that may contain `..`, so never a path to write to
    file: StreamFile  # in memory, named by the last component of `path`, and still compressed if that name says so


def read_archive_members(
    file: File,
    on_error: Callable[[str, str], None],
    limits: ArchiveLimits = _DEFAULT_LIMITS,
    with_pae: bool = False,
) -> Iterator[ArchiveMember]:
    """Yield an `ArchiveMember(path, file)` for each structure file in the archive `file`, in archive order.

    Pass `member.file` to `read_entry`. Only the current member is held in memory. If `with_pae` is true,
    `member.file.pae_file` is the model's PAE file from the same archive, if it has one.

    Hidden members, `__MACOSX`, files that are not structures, a predictor's templates and the second format of an
    AlphaFold DB model are skipped. For a member that is encrypted, corrupt, too large, a link, in an unsupported format
    or itself an archive, `on_error(member_path, reason)` is called and iteration continues.

    Raises:
        InputError: The archive is unreadable or exceeds `limits` (`LimitError`), before any member is yielded; or it
            is a truncated tar archive, after its complete members were yielded.
        NoStructuresError: This subclass of InputError means that no member was yielded or reported.
    """
    with open_archive(file, limits, with_pae) as index:
        paths = list(_select_member_paths(index))
        for path in paths:
            name = path.rpartition("/")[2]
            try:
                if is_archive_name(name):
                    raise InputError("archives inside archives are not read; extract it first")
                if reason := describe_unsupported_format(name):
                    raise InputError(reason)
                stream = io.BytesIO(index.read_member(path))
            except InputError as error:
                on_error(path, str(error))
                continue
            pae_file = _read_pae_member(index, path, on_error) if with_pae else None
            yield ArchiveMember(path, StreamFile(name, stream, pae_file))
    if index.is_truncated:
        raise InputError("the tar archive is cut short or corrupt; only the members before the damage were read")
    if not paths:
        raise NoStructuresError(f"the archive has no {STRUCTURE_FILES}")


def _select_member_paths(index: ArchiveIndex) -> Iterator[str]:
    """Yield the paths of the members that are either read or reported."""
    alphafold_models = set()
    for path in select_input_paths(filterfalse(_HIDDEN_PATH.search, index.entries)):
        directory, _, name = path.rpartition("/")
        if parse_alphafold_version(name):
            if (model := f"{directory}/{get_file_stem(name)}") in alphafold_models:
                continue
            alphafold_models.add(model)
        yield path


def _read_pae_member(index: ArchiveIndex, model_path: str, on_error: Callable[[str, str], None]) -> StreamFile | None:
    directory, separator, model_name = model_path.rpartition("/")
    for name in list_pae_names(model_name):
        if (path := directory + separator + name) in index.entries:
            try:
                return StreamFile(name, io.BytesIO(index.read_member(path)))
            except InputError as error:
                on_error(path, str(error))
    return None
