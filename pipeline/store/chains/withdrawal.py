"""Marking chains as withdrawn. Each function returns the entry id of each chain that it marked, by chain id."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, Connection, any_, exists, update

from pipeline.store.models import ChainRow, InputRow
from pipeline.store.models.bulk import match_any


def mark_orphans_withdrawn(connection: Connection, chain_ids: Collection[str]) -> dict[str, str]:
    """Mark those of `chain_ids` that no stored input lists."""
    has_input = exists().where(InputRow.entry_id == ChainRow.entry_id, ChainRow.chain_id == any_(InputRow.chain_ids))
    return _mark_withdrawn(connection, chain_ids, ~has_input)


def mark_file_chains_withdrawn(connection: Connection, chain_ids: Collection[str], source_file: str) -> dict[str, str]:
    """Mark those of `chain_ids` that have this `source_file`."""
    return _mark_withdrawn(connection, chain_ids, ChainRow.source_file == source_file)


def _mark_withdrawn(
    connection: Connection, chain_ids: Collection[str], condition: ColumnElement[bool]
) -> dict[str, str]:
    statement = update(ChainRow).where(match_any(ChainRow.chain_id, chain_ids), condition).values(is_withdrawn=True)
    return dict(connection.execute(statement.returning(ChainRow.chain_id, ChainRow.entry_id)).all())
