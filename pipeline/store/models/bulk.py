"""Writing and selecting many rows at once."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from psycopg import sql
from sqlalchemy import ColumnElement, Connection, Table, Text, any_, inspect, literal, true
from sqlalchemy.dialects.postgresql import ARRAY

from pipeline.store.models import Base
from pipeline.store.postgres.database import get_driver_connection


def get_table(name: str) -> Table:
    return Base.metadata.tables[name]


def copy_values(
    connection: Connection, model: type[Base] | Table, columns: Sequence[str], rows: Iterable[Sequence[object]]
) -> None:
    """Insert `rows` into the table of `model` with COPY. Each row has one value for each of `columns`."""
    table = model if isinstance(model, Table) else inspect(model).tables[0]
    statement = sql.SQL("COPY {} ({}) FROM STDIN").format(
        sql.Identifier(table.name), sql.SQL(", ").join(map(sql.Identifier, columns))
    )
    with get_driver_connection(connection).cursor() as cursor, cursor.copy(statement) as copy:
        for row in rows:
            copy.write_row(row)


def copy_rows(connection: Connection, model: type[Base] | Table, rows: Sequence[Mapping[str, object]]) -> None:
    """Insert `rows` into the table of `model` with COPY. The keys of the first row name the columns."""
    if rows:
        columns = list(rows[0])
        copy_values(connection, model, columns, ([row[name] for name in columns] for row in rows))


def match_any(column: Any, values: Iterable[str]) -> ColumnElement[bool]:
    """Return the condition `column IN values`, with one array parameter for any number of values."""
    return column == any_(literal(list(values), ARRAY(Text)))


def match_any_or_all(column: Any, values: Iterable[str] | None) -> ColumnElement[bool]:
    """Return `match_any(column, values)`, or TRUE if `values` is None."""
    return true() if values is None else match_any(column, values)
