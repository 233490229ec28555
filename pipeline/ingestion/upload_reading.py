"""Reading an uploaded file or archive. This runs in a worker process."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import replace

from pipeline.errors import InputError, LimitError
from pipeline.exports.records import sanitise_name
from pipeline.ingestion.packing import pack_file
from pipeline.io.files import StreamFile
from pipeline.sources.input_files import InputFile, ReadOptions
from pipeline.store.chains.records import UPLOAD_PREFIX, PackedEntry
from pipeline.structure.archives import ArchiveLimits, is_archive_name, read_archive_members
from pipeline.structure.file_names import get_file_stem

MAX_CHAINS = 1000  # in one upload
_MAX_NAME_CHARACTERS = 40
_MAX_PROBLEMS = 100
_ARCHIVE_LIMITS = ArchiveLimits(max_member_count=20_000, max_total_bytes=4 << 30)


def read_upload(account_id: int, file: StreamFile) -> tuple[list[PackedEntry], list[str]]:
    """Return the entries in `file`, and a message for each member or chain that cannot be used.

    Raise `LimitError` if it has more than `MAX_CHAINS` chains.
    """
    entries: dict[str, PackedEntry] = {}
    problems: list[str] = []
    chain_count = 0

    def report_problem(path: str, reason: str) -> None:
        if len(problems) < _MAX_PROBLEMS:
            problems.append(f"{path}: {reason}")

    for path, member in _iterate_members(file, report_problem):
        try:
            entry = _pack_entry(account_id, member)
        except InputError as error:
            report_problem(path, str(error))
            continue
        for name, reason in entry.rejected.items():
            report_problem(path, f"chain {name}: {reason}")
        if entry.chains:
            entries[entry.name] = entry
        if (chain_count := chain_count + len(entry.chains)) > MAX_CHAINS:
            raise LimitError(f"it has more than {MAX_CHAINS} chains; `chopboard ingest` takes any number")
    return list(entries.values()), problems


def _iterate_members(file: StreamFile, report_problem: Callable[[str, str], None]) -> Iterator[tuple[str, StreamFile]]:
    """Yield each structure file with its path for messages. The members before any damage in an archive are kept."""
    if not is_archive_name(file.name):
        yield file.name, file
        return
    try:
        for member in read_archive_members(
            file, lambda path, reason: report_problem(f"{file.name}/{path}", reason), _ARCHIVE_LIMITS
        ):
            yield f"{file.name}/{member.path}", member.file
    except InputError as error:
        report_problem(file.name, str(error))


def _pack_entry(account_id: int, file: StreamFile) -> PackedEntry:
    """The entry's name depends on its owner and its bytes, so it replaces nothing and reveals no other upload."""
    file.stream.seek(0)
    digest = hashlib.sha256(f"{account_id}:".encode() + file.stream.read()).hexdigest()
    entry = pack_file(ReadOptions(), InputFile(f"{UPLOAD_PREFIX}{digest}/{file.name}", file, None))
    if not entry.chains and not entry.rejected:
        raise InputError("no protein chain found")
    return replace(entry, name=f"{sanitise_name(get_file_stem(file.name))[:_MAX_NAME_CHARACTERS]}-{digest[:10]}")
