"""Entries that the wwPDB has removed."""

from sqlalchemy import Connection, Select, SQLColumnExpression, select

from pipeline.store.models import ObsoleteEntryRow, ReleaseRow
from pipeline.store.references.wwpdb_entries import is_wwpdb_entry


def select_successors(entry_id: str | SQLColumnExpression[str]) -> Select[list[str]]:
    """Return a query that has one row if the entry is obsolete, and otherwise none.

    `entry_id` is a wwPDB id, or a column of stored entries' ids. A stored model with an obsolete id has no row.
    """
    query = select(ObsoleteEntryRow.successors).join(ReleaseRow)
    query = query.where(ReleaseRow.is_current, ObsoleteEntryRow.entry_id == entry_id)
    return query if isinstance(entry_id, str) else query.where(is_wwpdb_entry(ObsoleteEntryRow.entry_id))


def find_successors(connection: Connection, entry_id: str) -> list[str] | None:
    """Return the ids of the entries that replace `entry_id`, or None if it is not obsolete."""
    return connection.scalar(select_successors(entry_id))
