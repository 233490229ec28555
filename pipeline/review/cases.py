"""Updating the stored cases and their tallies after a chain's choppings or verdict change."""

from collections import Counter
from collections.abc import Iterable, Sequence

from sqlalchemy import Connection, Engine

from pipeline.review.case_building import build_case_records
from pipeline.store.models.cases import ALL_CHAINS, RERUN_SEPARATOR
from pipeline.store.postgres.database import Lock, acquire_transaction_lock
from pipeline.store.review.case_records import (
    CaseRecord,
    claim_outdated_chain_ids,
    delete_case_records,
    delete_outdated_chain_ids,
    insert_case_records,
    load_case_chains,
    load_case_records,
    load_default_setting_ids,
    lock_chain_rows,
)
from pipeline.store.review.choppings import load_choppings
from pipeline.store.review.qualifiers import load_chain_qualifiers
from pipeline.store.review.tallies import TallyKey, add_to_tallies
from pipeline.store.review.verdicts import refresh_verdict_flags

_BACKFILL_BATCH_SIZE = 1000  # chains


def refresh_cases(connection: Connection, chain_ids: Sequence[str]) -> None:
    """Recompute the cases of `chain_ids`. A private upload has none.

    The transaction must have called `lock_chains` on them, or hold Lock.REFERENCES exclusively. The changed tallies
    stay locked until it ends, so this should be one of its last steps.
    """
    refresh_verdict_flags(connection, chain_ids)
    choppings = load_choppings(connection, chain_ids, alternatives=True, reruns=True)
    qualifiers = load_chain_qualifiers(connection, chain_ids)
    default_setting_ids = load_default_setting_ids(connection)
    records = [
        record
        for chain in load_case_chains(connection, chain_ids)
        for record in build_case_records(
            chain, choppings[chain.chain_id], qualifiers.get(chain.chain_id, []), default_setting_ids
        )
    ]
    replace_cases(connection, chain_ids, records)


def replace_cases(connection: Connection, chain_ids: Sequence[str], records: Sequence[CaseRecord]) -> None:
    """Make `records` the only cases of `chain_ids`, and add the difference to the tallies."""
    # The table has many indexes, so writing a case costs far more than detecting that it is unchanged.
    stored = {record.key: record for record in load_case_records(connection, chain_ids)}
    unchanged_keys = {record.key for record in records if stored.get(record.key) == record}
    added = [record for record in records if record.key not in unchanged_keys]
    removed = [record for key, record in stored.items() if key not in unchanged_keys]
    delete_case_records(connection, removed)
    insert_case_records(connection, added)
    differences = _count_by_tally(added)
    differences.subtract(_count_by_tally(removed))
    add_to_tallies(connection, differences)


def lock_chains(connection: Connection, chain_ids: Iterable[str]) -> None:
    """Acquire Lock.REFERENCES in shared mode and then the chains' row locks, which is every writer's lock order."""
    acquire_transaction_lock(connection, Lock.REFERENCES, shared=True)
    lock_chain_rows(connection, chain_ids)


def backfill_cases(engine: Engine) -> None:
    """Recompute the cases that a migration, or a change of a method's default setting, has marked as outdated.

    Each batch is a transaction, and several processes may run this concurrently.
    """
    while True:
        with engine.begin() as connection:
            if not (chain_ids := claim_outdated_chain_ids(connection, _BACKFILL_BATCH_SIZE)):
                return
            lock_chains(connection, chain_ids)
            delete_outdated_chain_ids(connection, chain_ids)
            refresh_cases(connection, chain_ids)


def _count_by_tally(records: Iterable[CaseRecord]) -> Counter[TallyKey]:
    """Count each case of a default setting once for all chains, and once for each of its chain's superfamilies."""
    return Counter(
        TallyKey(
            record.method,
            record.reference,
            superfamily,
            record.kind,
            record.method_domains,
            record.reference_domains,
            tuple(record.qualifiers),
            tuple(record.method_versions),
            record.is_upload,
        )
        for record in records
        if RERUN_SEPARATOR not in record.method
        for superfamily in (ALL_CHAINS, *record.superfamilies)
    )
