"""Files on disk: single ones, directories, and mirrors of the wwPDB's archive."""

import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path

from pipeline.errors import InputError, describe_error
from pipeline.sources.input_files import InputFile
from pipeline.structure.discovery import OnWalkError, list_input_files, walk_files
from pipeline.structure.file_names import (
    STRUCTURE_FILES,
    describe_unsupported_format,
    get_file_stem,
    get_structure_extension,
    is_archive_name,
)
from pipeline.structure.identifiers import parse_wwpdb_id

# Links to the same files, withdrawn entries, assemblies, and large trees without coordinates.
_EXCLUDED_MIRROR_DIRECTORIES = {"all", "obsolete", "models", "biounit", "assemblies", "validation_reports", "refdata"}
_MIRROR_FORMAT_RANKS = {"cif": 0, "bcif": 1, "ent": 2, "pdb": 2}  # an entry is read from the format of lowest rank
_MIRROR_NAME_PREFIX = re.compile(r"^pdb(?!_)", re.IGNORECASE)
_OBSOLETE_LIST_NAMES = ("obsolete.dat", "all_removed_entries.json.gz")

type ErrorHandler = Callable[[object, str], None]


def build_file_input(path: Path, location: str | None = None, entry_id: str | None = None) -> InputFile:
    """Describe the file at `path`. Its fingerprint includes the ctime, since a copy can keep the size and the mtime."""
    try:
        file_status = path.stat()
    except OSError as error:
        raise InputError(describe_error(error)) from error
    if not stat.S_ISREG(file_status.st_mode):
        raise InputError("not a regular file")
    if reason := describe_unsupported_format(path.name):
        raise InputError(reason)
    fingerprint = f"{file_status.st_size} {file_status.st_mtime_ns} {file_status.st_ctime_ns}"
    revised_at = datetime.fromtimestamp(file_status.st_mtime, UTC) if entry_id else None
    return InputFile(location or str(path.resolve()), path, fingerprint, revised_at, entry_id)


def list_directory_inputs(directory: Path, on_error: ErrorHandler) -> tuple[Iterator[InputFile], list[Path]]:
    """Return the structure files below `directory`, and the paths of the archives there."""
    _check_listable(directory)
    entries = list_input_files(directory.resolve(), _adapt_error_handler(on_error))
    if not entries:
        raise InputError(f"the directory has no {STRUCTURE_FILES}")
    archives = [Path(entry.path) for entry in entries if is_archive_name(entry.name)]
    return _build_file_inputs(
        [(entry, None) for entry in entries if not is_archive_name(entry.name)], on_error
    ), archives


def list_mirror_inputs(directory: Path, on_error: ErrorHandler) -> tuple[Iterator[InputFile], list[Path]]:
    """Return one file for each entry, in mmCIF where there is a choice; and the mirror's lists of obsolete entries."""
    _check_listable(directory)
    selected: dict[str, os.DirEntry[str]] = {}
    obsolete_lists = []
    for file in walk_files(directory.resolve(), _adapt_error_handler(on_error), _EXCLUDED_MIRROR_DIRECTORIES):
        if file.name in _OBSOLETE_LIST_NAMES:
            obsolete_lists.append(Path(file.path))
        rank = _MIRROR_FORMAT_RANKS.get(get_structure_extension(file.name))
        if rank is None or not (entry_id := parse_wwpdb_id(_MIRROR_NAME_PREFIX.sub("", get_file_stem(file.name)))):
            continue
        previous = selected.get(entry_id)
        if not previous or not rank or rank < _MIRROR_FORMAT_RANKS[get_structure_extension(previous.name)]:
            selected[entry_id] = file
    if not selected:
        raise InputError("the mirror has no entries, such as ab/1abc.cif.gz or ab/pdb1abc.ent.gz")
    # A mirror may list the same entries in both forms, and two releases of one source would replace each other.
    obsolete_lists = [path for path in obsolete_lists if path.name == _OBSOLETE_LIST_NAMES[0]] or obsolete_lists
    return _build_file_inputs([(file, entry_id) for entry_id, file in selected.items()], on_error), obsolete_lists


def _check_listable(directory: Path) -> None:
    try:
        os.scandir(directory).close()
    except OSError as error:
        raise InputError(describe_error(error)) from error


def _adapt_error_handler(on_error: ErrorHandler) -> OnWalkError:
    return lambda error: on_error(error.filename, describe_error(error))


def _build_file_inputs(
    files: Iterable[tuple[os.DirEntry[str], str | None]], on_error: ErrorHandler
) -> Iterator[InputFile]:
    for file, entry_id in files:
        try:
            yield build_file_input(Path(file.path), None if file.is_symlink() else file.path, entry_id)
        except InputError as error:
            on_error(file.path, str(error))
