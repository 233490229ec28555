"""Deriving `entry.is_wwpdb` from the evidence of the entry's chains."""

from collections.abc import Collection, Mapping

from sqlalchemy import ColumnElement, Connection, SQLColumnExpression, bindparam, exists, update

from pipeline.store.models import ChainRow, EntryRow
from pipeline.store.models.bulk import match_any
from pipeline.structure.identity import Evidence


def refresh_is_wwpdb(connection: Connection, entry_ids: Collection[str]) -> None:
    """Set `is_wwpdb` where a chain has the wwPDB's records or fits a reference. Null evidence keeps the value."""
    is_proven = (ChainRow.entry_evidence == Evidence.RECORDS) | ChainRow.fits_reference
    is_proven |= ChainRow.entry_evidence.is_(None) & EntryRow.is_wwpdb
    is_wwpdb = exists().where(ChainRow.entry_id == EntryRow.entry_id, is_proven)
    statement = update(EntryRow).where(match_any(EntryRow.entry_id, entry_ids), EntryRow.is_wwpdb != is_wwpdb)
    connection.execute(statement.values(is_wwpdb=is_wwpdb))


def save_reference_fits(connection: Connection, fits: Mapping[str, bool], entry_ids: Collection[str]) -> None:
    """Set `fits_reference` for the chain ids in `fits`, which belong to `entry_ids`."""
    rows = [{"id": chain_id, "fits_reference": fit} for chain_id, fit in fits.items()]
    connection.execute(update(ChainRow).where(ChainRow.chain_id == bindparam("id")), rows)
    refresh_is_wwpdb(connection, entry_ids)


def is_wwpdb_entry(entry_id: SQLColumnExpression[str]) -> ColumnElement[bool]:
    """Return the condition that the stored entry `entry_id` is the wwPDB's, and not merely named like one."""
    entry = EntryRow.__table__.alias()
    return exists().where(entry.c.entry_id == entry_id, entry.c.is_wwpdb).correlate_except(entry)
