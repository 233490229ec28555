"""Renaming a stored chain in every row that refers to it."""

from typing import Any

from psycopg import sql
from sqlalchemy import Connection, any_, exists, func, literal, select, update
from sqlalchemy.dialects.postgresql import insert

from pipeline.store.models import ChainRow, EntryRow, InputRow, SubmissionRow, VerdictRow
from pipeline.store.named_sql import load_sql
from pipeline.store.postgres.database import get_driver_connection
from pipeline.structure.identifiers import build_chain_id
from pipeline.structure.identity import Evidence


def has_entry(connection: Connection, entry_id: str) -> bool:
    return bool(connection.scalar(select(exists().where(EntryRow.entry_id == entry_id))))


def rename_chain(connection: Connection, old_id: str, entry_id: str, author_chain: str | None) -> str:
    """Move the chain `old_id` to `entry_id`, which is created as a copy of its old entry if necessary.

    Return its new id. Results and verdicts move with it. The caller must then refresh its comparisons, since
    references are matched by chain id.
    """
    new_id = build_chain_id(entry_id, author_chain or "")
    old_entry_id = connection.execute(select(ChainRow.entry_id).filter_by(chain_id=old_id)).scalar_one()
    columns: dict[str, Any] = {**EntryRow.__table__.c, "entry_id": literal(entry_id), "is_wwpdb": literal(False)}
    entry_copy = select(*columns.values()).where(EntryRow.entry_id == old_entry_id)
    connection.execute(insert(EntryRow).from_select(list(columns), entry_copy).on_conflict_do_nothing())

    parameters = {"old_id": old_id, "new_id": new_id, "entry_id": entry_id, "author_chain": author_chain}
    get_driver_connection(connection).execute(_compose_rename_statement(connection), parameters)

    # These columns store chain ids without a foreign key.
    if connection.scalar(select(exists().where(VerdictRow.chain_id == new_id))):
        connection.execute(update(VerdictRow).filter_by(copied_from=old_id).values(copied_from=new_id))
    for model, condition, other_values in (
        (InputRow, InputRow.entry_id.in_([old_entry_id, entry_id]), {"entry_id": entry_id}),
        (SubmissionRow, SubmissionRow.file_name.is_(None), {}),
    ):
        statement = update(model).where(condition, literal(old_id) == any_(model.chain_ids))
        chain_ids = func.array_replace(model.chain_ids, old_id, new_id)
        connection.execute(statement.values(chain_ids=chain_ids, **other_values))
    return new_id


def mark_as_model(connection: Connection, chain_id: str, is_withdrawn: bool) -> None:
    """Record that `chain_id` is unofficial and has no evidence of being a wwPDB chain, and set `is_withdrawn`."""
    statement = update(ChainRow).filter_by(chain_id=chain_id)
    connection.execute(statement.values(entry_evidence=Evidence.NONE, is_official=False, is_withdrawn=is_withdrawn))


def _compose_rename_statement(connection: Connection) -> sql.Composed:
    """Return one statement that updates the chain and every column that refers to it through foreign keys.

    Foreign keys are checked at the end of a statement, so one statement may update both of their sides.
    """
    updates = [
        sql.SQL("{} AS (UPDATE {} SET {} WHERE %(old_id)s IN ({}))").format(
            sql.Identifier(f"update_{index}"),
            sql.Identifier(schema, table),
            sql.SQL(", ").join(map(_compose_assignment, column_names)),
            sql.SQL(", ").join(map(sql.Identifier, column_names)),
        )
        for index, (schema, table, column_names) in enumerate(connection.execute(load_sql("chain_id_columns")))
    ]
    return sql.SQL(
        "WITH {} UPDATE chain SET chain_id = %(new_id)s, entry_id = %(entry_id)s, author_chain = %(author_chain)s "
        "WHERE chain_id = %(old_id)s"
    ).format(sql.SQL(", ").join(updates))


def _compose_assignment(column_name: str) -> sql.Composed:
    template = sql.SQL("{0} = CASE WHEN {0} = %(old_id)s THEN %(new_id)s ELSE {0} END")
    return template.format(sql.Identifier(column_name))
