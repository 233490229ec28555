"""Deleting chains and entries, with everything that is stored about them."""

from collections.abc import Sequence

from sqlalchemy import Connection

from pipeline.review.cases import lock_chains, refresh_cases, replace_cases
from pipeline.store.chains.deletion import (
    delete_chain_rows,
    delete_chain_submissions,
    delete_empty_entries,
    list_entry_chain_ids,
)
from pipeline.store.chains.inputs import delete_entry_inputs
from pipeline.store.postgres.database import Lock, acquire_transaction_lock
from pipeline.store.review.verdict_maintenance import delete_verdicts, list_copy_target_ids, restore_latest_verdicts


def delete_entries(connection: Connection, entry_ids: Sequence[str]) -> None:
    """Delete `entry_ids` with their chains and submissions. Their files count as unread again."""
    acquire_transaction_lock(connection, Lock.INGESTION)
    if chain_ids := list_entry_chain_ids(connection, entry_ids):
        delete_chains(connection, chain_ids)
        delete_chain_submissions(connection, chain_ids)
        delete_entry_inputs(connection, entry_ids)
        delete_empty_entries(connection, entry_ids)


def delete_chains(connection: Connection, chain_ids: Sequence[str]) -> None:
    """Delete `chain_ids` with their results, cases and verdicts. The transaction must hold Lock.INGESTION.

    A chain that has a copy of one of those verdicts loses it, and returns to the latest of its other verdicts.
    """
    copy_target_ids = list_copy_target_ids(connection, chain_ids)
    lock_chains(connection, [*chain_ids, *copy_target_ids])
    delete_verdicts(connection, chain_ids)
    replace_cases(connection, chain_ids, [])  # a cascade would not subtract the cases from their counts
    if copy_target_ids:
        restore_latest_verdicts(connection, copy_target_ids)
        refresh_cases(connection, copy_target_ids)
    delete_chain_rows(connection, chain_ids)
