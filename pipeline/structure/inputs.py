"""Expanding a command's paths into structure files and archive members."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from pipeline.errors import InputError
from pipeline.io.files import File, StreamFile, get_file_size
from pipeline.structure.archives import NoStructuresError, read_archive_members
from pipeline.structure.discovery import find_structure_files
from pipeline.structure.file_names import STRUCTURE_FILES, describe_unsupported_format, is_archive_name

OnInputError = Callable[[Path, str], None]  # takes the location and the reason


@dataclass(frozen=True)
class StructureInput:
    location: Path  # a member's location is the path of its archive, followed by its path in the archive
    file: File

    @property
    def name(self) -> str:
        return self.location.name

    @property
    def memory_bytes(self) -> int:
        if not isinstance(self.file, StreamFile):
            return 0
        return get_file_size(self.file) + (get_file_size(self.file.pae_file) if self.file.pae_file else 0)


class StructureInputs:
    """The structures in some files, directories and archives. Archives are read lazily, during iteration."""

    def __init__(self, paths: Iterable[Path], on_error: OnInputError, with_pae: bool = False) -> None:
        self._files_by_path = {path: find_structure_files([path]) for path in paths}
        self._on_error, self._with_pae = on_error, with_pae
        files = {file for files in self._files_by_path.values() for file in files}
        self.has_archives = any(map(is_archive_file, files))
        self.total_count = None if self.has_archives else len(files)

    def __iter__(self) -> Iterator[StructureInput]:
        visited_files, empty_archives = set(), set()
        for path, files in self._files_by_path.items():
            for file in files:
                if file not in visited_files:
                    visited_files.add(file)
                    try:
                        yield from self._expand_file(file)
                    except NoStructuresError:  # in a directory, such an archive is one more unrelated file
                        empty_archives.add(file)
                    except InputError as error:
                        self._on_error(file, str(error))
            if empty_archives.issuperset(files):
                self._on_error(path, f"the {'archive' if files == [path] else 'directory'} has no {STRUCTURE_FILES}")

    def _expand_file(self, file: Path) -> Iterator[StructureInput]:
        if is_archive_file(file):
            members = read_archive_members(
                file, lambda path, reason: self._on_error(file / path, reason), with_pae=self._with_pae
            )
            yield from (StructureInput(file / member.path, member.file) for member in members)
        elif reason := describe_unsupported_format(file.name):
            raise InputError(reason)
        else:
            yield StructureInput(file, file)


def is_archive_file(path: Path) -> bool:
    """Return whether `path` has an archive's extension and is not a directory, such as an extracted archive."""
    return is_archive_name(path.name) and not os.path.isdir(path)  # noqa: PTH112  # never raises
