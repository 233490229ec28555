"""Validating and storing a release."""

import hashlib
from collections import Counter

from sqlalchemy import Connection
from sqlalchemy.orm import Session

from pipeline.errors import InputError
from pipeline.ingestion.release_switching import ActivationResult, switch_release
from pipeline.references.releases import Release
from pipeline.store.models import ReleaseRow
from pipeline.store.postgres.database import Lock, acquire_transaction_lock
from pipeline.store.references.changes import ChangeKind, ChangesBySubject, load_changes
from pipeline.store.references.release_records import analyse_record_table, copy_records, count_records, inherit_records
from pipeline.store.references.releases import (
    count_placed_chains,
    find_current_release,
    find_release_by_checksum,
    has_release_from_same_file,
)

_MIN_SIZE_RATIO = 0.9  # of the current release's size
_MIN_SUSPICIOUS_LOSS_COUNT = 100


def load_release(connection: Connection, release: Release, name: str) -> ActivationResult:
    """Call `ingest_release` in the transaction of `connection`."""
    with Session(connection) as session:
        return ingest_release(session, release, name)


def ingest_release(session: Session, release: Release, name: str, replace: bool = False) -> ActivationResult:
    """Store `release` under `name`, make it current and compare the chains with it. The caller commits.

    Unless `replace` is set, a cumulative format adds to the current release, and a file that seems truncated raises
    InputError.
    """
    acquire_transaction_lock(session.connection(), Lock.RELEASES)
    current = find_current_release(session, release.source, release.format.content)
    if current and not _is_same_source_type(current, release):
        raise InputError(f"{release.source} names another kind of source; choose a name with --source")
    base = current if release.format.is_cumulative and not replace else None
    checksum = hashlib.sha256(f"{base.checksum}{release.checksum}".encode()).hexdigest() if base else release.checksum
    existing = find_release_by_checksum(session, release.source, checksum)
    if existing and existing.is_current:
        return ActivationResult(existing, True, count_placed_chains(session, existing))
    with session.begin_nested() as savepoint:
        new = existing or _store_release(session, release, name, checksum, base)
        changes = load_changes(session.connection(), current.content, current, new) if current else {}
        if base and not changes:
            savepoint.rollback()
    if base and not changes:
        return ActivationResult(base, True, count_placed_chains(session, base))
    if base and release.is_source_guessed:
        _check_same_tool(session, new, changes)
    if current and not (existing or replace):
        _check_last_record(current, new, changes, release.ends_with_newline)
        if not base:
            _check_completeness(current, new, changes, release.ends_with_newline)
    switch_release(session, current, new, changes)
    return ActivationResult(new, False, count_placed_chains(session, new), Counter(changes.values()))


def _store_release(session: Session, release: Release, name: str, checksum: str, base: ReleaseRow | None) -> ReleaseRow:
    """Insert a release that is not current, with the records of `release` and the remaining ones of `base`."""
    row = ReleaseRow(
        source=release.source,
        content=release.format.content,
        name=name,
        file_name=release.file_name,
        location=release.location,
        checksum=checksum,
        is_current=False,
        is_method=release.format.is_method,
        hierarchy=release.format.hierarchy,
    )
    session.add(row)
    session.flush()
    connection = session.connection()
    last_subject = copy_records(connection, row, release.records)
    if last_subject is None and not (base and release.failed_inputs):
        raise InputError("the tool failed for every input" if release.failed_inputs else "no records found")
    if base:
        inherit_records(connection, row, base, [failure.chain_id for failure in release.failed_inputs])
    analyse_record_table(connection, row.content)
    row.size = count_records(connection, row)
    row.last_subject = last_subject if release.is_published else None
    session.flush()
    return row


def _is_same_source_type(current: ReleaseRow, release: Release) -> bool:
    """Return whether both are a tool's or both a reference's, and parts of one release share their hierarchy."""
    mixes_hierarchies = release.format.is_cumulative and current.hierarchy != release.format.hierarchy
    return current.is_method == release.format.is_method and not mixes_hierarchies


def _check_same_tool(session: Session, new: ReleaseRow, changes: ChangesBySubject) -> None:
    """Raise InputError if `new`, whose source is named after its file, replaces answers from a file elsewhere."""
    replaced_count = sum(change == ChangeKind.BOUNDARIES for change in changes.values())
    if replaced_count and not has_release_from_same_file(session, new):
        raise InputError(
            f"it would replace the answers for {replaced_count} chains that another file gave as {new.source}; "
            f"name its tool with --source, or give --source {new.source} if it is the same tool"
        )


def _check_last_record(
    current: ReleaseRow, new: ReleaseRow, changes: ChangesBySubject, ends_with_newline: bool
) -> None:
    """Raise InputError if `new` seems truncated within its last chain, which can leave valid records."""
    if list(changes) != [new.last_subject] or ChangeKind.ADDED in changes.values():
        return
    problem = f"it looks cut off or incomplete, since it differs only in its last chain, {new.last_subject}"
    if not ends_with_newline:
        raise InputError(f"{problem}; if it is whole, end its last line")
    if new.size < current.size and not new.is_method:  # a tool has one line for a whole chain
        raise InputError(f"{problem}; load it with --replace if it is the whole release")


def _check_completeness(
    current: ReleaseRow, new: ReleaseRow, changes: ChangesBySubject, ends_with_newline: bool
) -> None:
    """Raise InputError if `new` seems truncated between two lines, judging by the records of `current` that it lacks.

    A complete release hardly shrinks. It lacks the previous last record only if it removes few and changes others.
    """
    removed_count = sum(change == ChangeKind.REMOVED for change in changes.values())
    partial_line_count = 0 if ends_with_newline else 1
    has_updates = len(changes) - removed_count > partial_line_count or ChangeKind.ADDED in changes.values()
    has_shrunk = new.size < _MIN_SIZE_RATIO * current.size and current.size - new.size >= _MIN_SUSPICIOUS_LOSS_COUNT
    lacks_last_subject = current.last_subject is not None and changes.get(current.last_subject) == ChangeKind.REMOVED
    if has_shrunk or (lacks_last_subject and (removed_count >= _MIN_SUSPICIOUS_LOSS_COUNT or not has_updates)):
        raise InputError(
            f"it looks cut off or incomplete, with {new.size} records where the current {current.source} release has "
            f"{current.size}; load it with --replace if it is whole, or with --source to keep both"
        )
