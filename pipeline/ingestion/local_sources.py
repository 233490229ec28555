"""Ingesting files, directories, archives and mirrors."""

import os
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from pipeline.errors import InputError, sanitise_text
from pipeline.ingestion.loader import Loader
from pipeline.sources.archives import list_archive_inputs
from pipeline.sources.directories import build_file_input, list_directory_inputs, list_mirror_inputs
from pipeline.sources.input_files import InputFile, ReadOptions
from pipeline.structure.archives import NoStructuresError
from pipeline.structure.file_names import STRUCTURE_FILES


def load_paths(
    loader: Loader, paths: Iterable[Path], options: ReadOptions, listed_archives: Collection[Path] = ()
) -> None:
    """Ingest files and directories together, so that all cores read even where each path is one file.

    The archives in the directories follow, except the resolved paths in `listed_archives`, which are separate inputs.
    """
    report_failure = loader.failures.add_input_failure
    input_files: list[InputFile] = []
    archives_by_directory: dict[Path, list[Path]] = {}
    nonempty_directories = set()
    for path in paths:
        try:
            if os.path.isdir(path):  # noqa: PTH112  # never raises, so an unreadable path is reported as a file
                directory_files, archives_by_directory[path] = list_directory_inputs(path, report_failure)
                previous_file_count = len(input_files)
                input_files += directory_files
                if len(input_files) > previous_file_count or not archives_by_directory[path]:
                    nonempty_directories.add(path)
            else:
                input_files.append(build_file_input(path))
        except InputError as error:
            report_failure(path.absolute(), str(error))
    loader.load_changed_files(input_files, options)
    for directory, archives in archives_by_directory.items():
        nonempty_mask = [
            path.resolve() in listed_archives or _load_discovered_archive(loader, path, options) for path in archives
        ]
        if directory not in nonempty_directories and not any(nonempty_mask):
            report_failure(directory.absolute(), f"the directory has no {STRUCTURE_FILES}")


def load_mirror(loader: Loader, directory: Path) -> list[Path]:
    """Ingest the mirror in `directory`, and return the paths of its lists of obsolete entries."""
    input_files, obsolete_lists = list_mirror_inputs(directory, loader.failures.add_input_failure)
    loader.load_changed_files(input_files, ReadOptions(is_official=True))
    return obsolete_lists


def load_archive(loader: Loader, path: Path, options: ReadOptions, allow_empty: bool = False) -> bool:
    """Ingest the changed members of the archive `path`, and return whether it has structures or failed.

    An unchanged archive is not opened. One with no structure file is a failure, unless `allow_empty` is true.
    """
    archive = build_file_input(path)
    location = sanitise_text(archive.location)
    initial_skipped_count = loader.failures.skipped_input_count
    if (stored_input := loader.find_stored_input(location, options)) and stored_input.stamp == archive.fingerprint:
        has_chains = loader.count_unchanged_archive(location) > 0
        if has_chains or allow_empty:
            return has_chains
    is_empty = False

    def iterate_members() -> Iterator[InputFile]:
        nonlocal is_empty
        try:
            yield from list_archive_inputs(path, archive.location, loader.failures.add_input_failure)
        except InputError as error:  # the members that were yielded before it are still stored
            is_empty = isinstance(error, NoStructuresError)
            if not (is_empty and allow_empty):
                loader.failures.add_input_failure(location, str(error))

    loader.load_files(loader.filter_changed_files(iterate_members(), options, batch_size=1), options)
    if loader.failures.skipped_input_count == initial_skipped_count:
        loader.save_input(location, options, archive.fingerprint)
    return not is_empty


def _load_discovered_archive(loader: Loader, path: Path, options: ReadOptions) -> bool:
    """Ingest an archive that was found in a directory, and return whether it has structures, failed or is ignored."""
    try:
        return loader.failures.is_ignored(str(path)) or load_archive(loader, path, options, allow_empty=True)
    except InputError as error:
        loader.failures.add_input_failure(path, str(error))
        return True
