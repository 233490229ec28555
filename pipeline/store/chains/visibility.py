"""Upload visibility: its owner always, every user once it is shared, and never an anonymous visitor.

Queries on the tables add a condition from this module. The views need none, because they are built on filtered copies
of the tables, which `install_visible_tables` creates.
"""

from sqlalchemy import ColumnElement, Connection, Select, SQLColumnExpression, exists, func, select, text, true
from sqlalchemy.orm import aliased

from pipeline.store.models import Base, ChainRow, UploadRow
from pipeline.store.named_sql import load_sql

VISIBLE_SCHEMA = "visible"
# While this setting is unset, a role that can read the tables also sees every private upload in the views.
VISIBLE_ENTRY_SETTING = "chopboard.visible_entry"

# The planner keeps this form as a filter on the table's scan, and estimates that nearly every row passes it.
# It is therefore evaluated before any condition of a user's query, whose error could otherwise quote a hidden value.
_VISIBLE_TABLE = """
CREATE OR REPLACE VIEW {schema}.{table} AS SELECT * FROM {table}
WHERE CASE WHEN (SELECT jsonb_object_agg({key}, true) FROM {schema}.hidden_chain) ? {key} THEN NULL ELSE true END
    IS NOT NULL
"""
_TABLES_WITHOUT_PRIVATE_ROWS = ("review_case", "outdated_cases", "upload")


def is_listed(entry_id: SQLColumnExpression[str], includes_shared: bool = True) -> ColumnElement[bool]:
    """Return the condition that an entry belongs in lists and counts, which no private upload does."""
    is_hidden = ~UploadRow.is_shared if includes_shared else true()
    return ~exists().where(UploadRow.entry_id == entry_id, is_hidden).correlate_except(UploadRow)


def is_chain_listed(chain_id: SQLColumnExpression[str], includes_shared: bool = True) -> ColumnElement[bool]:
    """Return the condition of `is_listed` for a query that has only a chain's id."""
    hidden = select(ChainRow.chain_id).join(UploadRow, UploadRow.entry_id == ChainRow.entry_id).correlate(None)
    return chain_id.not_in(hidden.where(~UploadRow.is_shared) if includes_shared else hidden)


def is_visible(entry_id: SQLColumnExpression[str], account_id: int | None) -> ColumnElement[bool]:
    """Return the condition that a user may see an entry. `account_id` is None for an anonymous visitor."""
    if account_id is None:
        return is_listed(entry_id, includes_shared=False)
    is_hidden = ~UploadRow.is_shared & (UploadRow.account_id != account_id)
    return ~exists().where(UploadRow.entry_id == entry_id, is_hidden).correlate_except(UploadRow)


def select_identical_chains(includes_shared: bool) -> Select[str]:
    """Select the other listed chains with the sequence of the outer query's chain. A private chain has none."""
    other = aliased(ChainRow)
    return (
        select(other.chain_id)
        .select_from(other)
        .where(other.sequence_key == ChainRow.sequence_key, other.chain_id != ChainRow.chain_id)
        .where(is_listed(other.entry_id, includes_shared), is_listed(ChainRow.entry_id))
    )


def list_identical_chains(connection: Connection, chain_id: str, includes_shared: bool = True) -> list[str]:
    """Return the sorted ids of the other listed chains that have the sequence of `chain_id`."""
    return sorted(connection.scalars(select_identical_chains(includes_shared).where(ChainRow.chain_id == chain_id)))


def reveal_private_entry(connection: Connection, entry_id: str) -> None:
    """Include one private upload in the views until the transaction ends."""
    connection.execute(select(func.set_config(VISIBLE_ENTRY_SETTING, entry_id, True)))


def install_visible_tables(connection: Connection) -> None:
    """Create, for each table that has rows of a chain or an entry, a view of the same name without the hidden rows."""
    connection.execute(text(f"CREATE SCHEMA IF NOT EXISTS {VISIBLE_SCHEMA}"))
    connection.execute(load_sql("hidden_chain"))
    for table in Base.metadata.sorted_tables:
        keys = (table.c.get(name) for name in ("chain_id", "entry_id"))
        key = next(
            (key for key in keys if key is not None and (key.foreign_keys or table.name in ("chain", "entry"))), None
        )
        if key is not None and table.name not in _TABLES_WITHOUT_PRIVATE_ROWS:
            connection.execute(text(_VISIBLE_TABLE.format(schema=VISIBLE_SCHEMA, table=table.name, key=key.name)))
