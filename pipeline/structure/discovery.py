"""Finding the structure files and archives in directories."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from operator import attrgetter
from pathlib import Path

from pipeline.structure.file_names import select_input_paths

OnWalkError = Callable[[OSError], None]


def find_structure_files(paths: Iterable[Path]) -> list[Path]:
    """Return the files in `paths`, and those that `list_input_files` finds in its directories, without duplicates.

    A directory that has no such file, or cannot be listed, is returned itself, so that reading it reports the failure.
    """
    files: list[Path] = []
    for path in paths:
        errors: list[OSError] = []
        matches = [Path(entry.path) for entry in list_input_files(path, errors.append)]
        files += [*matches, *(Path(error.filename) for error in errors)] or [path]
    return list(dict.fromkeys(files))


def list_input_files(directory: Path, on_error: OnWalkError) -> list[os.DirEntry[str]]:
    """Return the files below `directory` that `select_input_paths` accepts, in the order of `walk_files`."""
    prefix = f"{directory}/".replace("//", "/")
    entries = {entry.path.removeprefix(prefix): entry for entry in walk_files(directory, on_error)}
    return [entries[path] for path in select_input_paths(entries)]


def walk_files(
    directory: Path, on_error: OnWalkError, excluded_directory_names: Collection[str] = ()
) -> Iterator[os.DirEntry[str]]:
    """Yield files in name order, a directory's own first. Skip hidden names and links to directories."""
    pending_directories = [str(directory)]
    while pending_directories:
        try:
            with os.scandir(pending_directories.pop()) as listing:
                entries = sorted((entry for entry in listing if not entry.name.startswith(".")), key=attrgetter("name"))
        except OSError as error:
            on_error(error)
            continue
        yield from (entry for entry in entries if not _is_directory(entry))
        pending_directories += [
            entry.path
            for entry in reversed(entries)
            if entry.is_dir(follow_symlinks=False) and entry.name not in excluded_directory_names
        ]


def _is_directory(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a symbolic link loop, which reading will report
        return False
