"""Finding the structures that a table of labels refers to, in a directory or in archives."""

import io
import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from compression import zstd
from pathlib import Path
from typing import NoReturn

from pipeline.errors import ChopboardError
from pipeline.io.files import StreamFile, get_compression
from pipeline.structure.identifiers import derive_entry_name
from pipeline.structure.inputs import OnInputError, StructureInput, StructureInputs, is_archive_file


def raise_input_error(location: Path, reason: str) -> NoReturn:
    raise ChopboardError(f"{location}: {reason}")


def find_by_entry(
    structures: Path, entry_names: Collection[str], on_error: OnInputError
) -> dict[str, list[StructureInput]]:
    """Return the files and archive members in `structures` whose names identify each of `entry_names`."""
    return _collect_matches(structures, set(entry_names), lambda location: [derive_entry_name(location)], on_error)


def find_by_path(structures: Path, relative_paths: Iterable[str], on_error: OnInputError) -> dict[str, StructureInput]:
    """Return the file for each of `relative_paths`, or else the archive member whose location ends with that path.

    A path that matches nothing maps to a missing file, so that reading it reports the failure. An ambiguous path is
    reported to `on_error`, and is not in the result.
    """
    inputs = {path: StructureInput(structures / path, structures / path) for path in relative_paths}
    missing_paths = {path: Path(path).as_posix() for path in inputs if not os.path.lexists(structures / path)}
    matches = _collect_matches(structures, set(missing_paths.values()), _list_member_suffixes, on_error)
    for path, suffix in missing_paths.items():
        candidates = [match for match in matches[suffix] if match.location == structures / path] or matches[suffix]
        if len(candidates) == 1:
            inputs[path] = candidates[0]
        elif candidates:
            on_error(structures / path, f"ambiguous: it matches {candidates[0].location} and {candidates[1].location}")
            del inputs[path]
        elif is_archive_file(structures):
            on_error(structures / path, "the archive has no readable member with this path")
            del inputs[path]
    return inputs


def _list_member_suffixes(location: Path) -> list[str]:
    parts = () if os.path.lexists(location) else location.parts
    return [Path(*parts[start:]).as_posix() for start in range(len(parts))]


def _collect_matches(
    structures: Path, keys: set[str], list_keys: Callable[[Path], list[str]], on_error: OnInputError
) -> dict[str, list[StructureInput]]:
    matches = defaultdict(list)
    for structure in StructureInputs([structures], on_error) if keys else ():
        for key in keys.intersection(list_keys(structure.location)):
            matches[key].append(_compress_member(structure))
    return matches


def _compress_member(structure: StructureInput) -> StructureInput:
    """The members of a labelled set stay in memory for the whole run, so they are stored compressed."""
    file = structure.file
    if not isinstance(file, StreamFile) or get_compression(file.name):
        return structure
    file.stream.seek(0)
    compressed = StreamFile(f"{file.name}.zst", io.BytesIO(zstd.compress(file.stream.read())))
    return StructureInput(structure.location, compressed)
