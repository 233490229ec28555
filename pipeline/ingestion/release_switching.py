"""Switching a source's current release, and refreshing the results that depend on it."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import batched

from sqlalchemy.orm import Session

from pipeline.ingestion.comparisons import refresh_comparisons
from pipeline.references.records import Content
from pipeline.review.cases import refresh_cases
from pipeline.store.models import ReleaseRow
from pipeline.store.postgres.database import Lock, acquire_transaction_lock
from pipeline.store.references.changes import (
    ChangesBySubject,
    list_affected_chains,
    list_chains_with_changed_obsolescence,
    load_changes,
)
from pipeline.store.references.releases import (
    count_placed_chains,
    delete_release,
    find_current_release,
    resolve_release,
    set_current_release,
    transfer_placements,
)
from pipeline.store.results.method_settings import get_or_create_setting_id
from pipeline.store.results.solubility_links import refresh_sifts_links

_CHAINS_PER_BATCH = 2000


@dataclass(frozen=True)
class ActivationResult:
    release: ReleaseRow
    was_current: bool
    placed_count: int  # the ingested chains that it has domains for
    change_counts: Counter[str] = field(default_factory=Counter)  # by `ChangeKind`, since the release that it replaced


def activate_release(session: Session, id_or_name: str) -> ActivationResult:
    """Make the stored release `id_or_name` the current one of its source."""
    acquire_transaction_lock(session.connection(), Lock.RELEASES)
    new = resolve_release(session, id_or_name)
    if new.is_current:
        return ActivationResult(new, True, count_placed_chains(session, new))
    current = find_current_release(session, new.source, new.content)
    changes = load_changes(session.connection(), new.content, current, new) if current else {}
    switch_release(session, current, new, changes)
    return ActivationResult(new, False, count_placed_chains(session, new), Counter(changes.values()))


def deactivate_release(session: Session, release: ReleaseRow) -> int:
    """Leave the source of the current `release` with none, and return the number of subjects that it loses."""
    changes = load_changes(session.connection(), release.content, release, None)
    switch_release(session, release, None, changes)
    return len(changes)


def remove_release(session: Session, id_or_name: str) -> None:
    """Delete the release `id_or_name`. If it is current, no other release takes its place."""
    acquire_transaction_lock(session.connection(), Lock.RELEASES)
    release = resolve_release(session, id_or_name)
    if release.is_current:
        deactivate_release(session, release)
    delete_release(session, release)


def switch_release(session: Session, old: ReleaseRow | None, new: ReleaseRow | None, changes: ChangesBySubject) -> None:
    """Make `new` current instead of `old`, one of which may be None. With `old`, only `changes` are recomputed."""
    connection = session.connection()
    acquire_transaction_lock(connection, Lock.REFERENCES)
    set_current_release(session, old, new)
    if new and new.is_method:
        get_or_create_setting_id(connection, new.source, {}, is_default=True)
    releases = [release for release in (old, new) if release]
    match releases[0].content:
        case Content.UNIPROT:
            refresh_sifts_links(connection)
        case Content.OBSOLETE:
            chain_ids = list_chains_with_changed_obsolescence(connection, releases)
            for batch in batched(chain_ids, _CHAINS_PER_BATCH, strict=False):
                refresh_cases(connection, list(batch))
        case Content.DOMAINS | Content.CLASSES:
            if old and new:
                transfer_placements(session, old, new)
            chain_ids = list_affected_chains(connection, releases, changes if old else None)
            for batch in batched(chain_ids, _CHAINS_PER_BATCH, strict=False):
                refresh_comparisons(connection, list(batch))
