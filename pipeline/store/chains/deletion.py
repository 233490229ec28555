"""Deleting the rows of chains and entries. Foreign keys cascade to their atoms and results."""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, delete, exists, func, select

from pipeline.store.chains.runs import add_new_chain_counts
from pipeline.store.models import ChainRow, EntryRow, SequenceRow, SubmissionRow, VerdictRow
from pipeline.store.models.bulk import match_any


class EntryContents(NamedTuple):
    chain_count: int
    verdict_count: int  # includes superseded verdicts


def count_entry_contents(connection: Connection, entry_id: str) -> EntryContents:
    """Return how much would be deleted with `entry_id`."""
    query = select(func.count(ChainRow.chain_id.distinct()), func.count(VerdictRow.verdict_id))
    query = query.outerjoin_from(ChainRow, VerdictRow, VerdictRow.chain_id == ChainRow.chain_id)
    return EntryContents(*connection.execute(query.where(ChainRow.entry_id == entry_id)).one())


def list_entry_chain_ids(connection: Connection, entry_ids: Collection[str]) -> list[str]:
    return list(connection.scalars(select(ChainRow.chain_id).where(match_any(ChainRow.entry_id, entry_ids))))


def delete_chain_rows(connection: Connection, chain_ids: Collection[str]) -> None:
    """Delete `chain_ids`, which must exist, and the sequences that only they had. Subtract them from their runs."""
    statement = delete(ChainRow).where(match_any(ChainRow.chain_id, chain_ids))
    chains = connection.execute(statement.returning(ChainRow.run_id, ChainRow.sequence_key)).all()
    is_unused = ~exists().where(ChainRow.sequence_key == SequenceRow.sequence_key)
    sequence_keys = {chain.sequence_key for chain in chains}
    connection.execute(delete(SequenceRow).where(SequenceRow.sequence_key.in_(sequence_keys), is_unused))
    chain_counts = Counter(chain.run_id for chain in chains)
    add_new_chain_counts(connection, {run_id: -count for run_id, count in chain_counts.items()})


def delete_chain_submissions(connection: Connection, chain_ids: Collection[str]) -> None:
    """Delete every upload and rerun that lists one of `chain_ids`."""
    connection.execute(delete(SubmissionRow).where(SubmissionRow.chain_ids.overlap(list(chain_ids))))


def delete_empty_entries(connection: Connection, entry_ids: Collection[str]) -> None:
    """Delete those of `entry_ids` that have no chain."""
    has_chains = exists().where(ChainRow.entry_id == EntryRow.entry_id)
    connection.execute(delete(EntryRow).where(match_any(EntryRow.entry_id, entry_ids), ~has_chains))
