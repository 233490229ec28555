"""Zip and tar archives of structures, such as AlphaFold DB's proteomes."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from pipeline.sources.directories import ErrorHandler
from pipeline.sources.input_files import InputFile
from pipeline.structure.archives import read_archive_members


def list_archive_inputs(
    path: Path, location: str, on_error: ErrorHandler, with_pae: bool = False
) -> Iterator[InputFile]:
    """Yield the structures in the archive `path`, each located at `location`/member, with its SHA-256 as fingerprint.

    If `with_pae` is true, each member's `file` has its PAE file, and the fingerprint covers that too.
    """
    members = read_archive_members(
        path, lambda member_path, reason: on_error(f"{location}/{member_path}", reason), with_pae=with_pae
    )
    for member in members:
        files = filter(None, (member.file, member.file.pae_file))
        fingerprint = " ".join(hashlib.sha256(file.stream.read()).hexdigest() for file in files)
        yield InputFile(f"{location}/{member.path}", member.file, fingerprint)
