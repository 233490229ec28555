"""Repairing databases in which Merizo's and UniDoc's files from TED's pipeline were stored as Chainsaw's."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import Connection
from sqlalchemy.orm import Session

from pipeline.ingestion.release_loading import ingest_release
from pipeline.ingestion.release_switching import deactivate_release
from pipeline.references.predictions import CHAINSAW, find_ted_tool
from pipeline.references.records import Content, ReferenceDomain
from pipeline.references.releases import Release
from pipeline.store.models import ReleaseRow
from pipeline.store.postgres.database import Lock, acquire_transaction_lock
from pipeline.store.references.changes import ChangeKind, load_changes
from pipeline.store.references.release_records import load_domains
from pipeline.store.references.releases import load_source_releases

_SOURCE = "chainsaw"
_REPAIRED_NAME = "answers of chainsaw only"


def remove_misattributed_answers(session: Session) -> int:
    """Give Chainsaw a current release with only its own answers, or none, and return the number of changed chains.

    The earlier releases remain stored. Setting their `location` marks the repair as done.
    """
    acquire_transaction_lock(session.connection(), Lock.RELEASES)
    history = load_source_releases(session, _SOURCE)
    current = next((release for release in history if release.is_current), None)
    misattributed = [release for release in history if _is_misattributed(release)]
    if not current or all(release.release_id > current.release_id for release in misattributed):
        return 0
    domains = _load_own_domains(session.connection(), history[: history.index(current) + 1])
    for release in misattributed:  # only now, since `_is_misattributed` reads `location`
        release.location = release.file_name
    if not domains:
        return deactivate_release(session, current)
    checksum = hashlib.sha256(json.dumps(domains).encode()).hexdigest()
    repaired = Release(_SOURCE, CHAINSAW, _REPAIRED_NAME, _REPAIRED_NAME, checksum, domains, is_published=False)
    return ingest_release(session, repaired, _REPAIRED_NAME, replace=True).change_counts.total()


def _is_misattributed(release: ReleaseRow) -> bool:
    return release.location is None and find_ted_tool(release.file_name) not in (None, _SOURCE)


def _load_own_domains(connection: Connection, history: Sequence[ReleaseRow]) -> list[ReferenceDomain]:
    """Return each chain's domains from the last release in `history` that changed them and is not misattributed."""
    release_id_by_chain: dict[str, int] = {}
    for previous, release in zip([None, *history], history, strict=False):
        if _is_misattributed(release):
            continue
        for chain_id, change in load_changes(connection, Content.DOMAINS, previous, release).items():
            if change == ChangeKind.REMOVED:
                release_id_by_chain.pop(chain_id, None)
            else:
                release_id_by_chain[chain_id] = release.release_id
    chain_ids_by_release = defaultdict(list)
    for chain_id, release_id in release_id_by_chain.items():
        chain_ids_by_release[release_id].append(chain_id)
    return [
        domain
        for release_id, chain_ids in chain_ids_by_release.items()
        for domain in load_domains(connection, release_id, chain_ids)
    ]
