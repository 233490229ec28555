"""Running users' SQL. The connection enforces the limits; the query's text is never inspected."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, islice

import psycopg
from psycopg.types.string import TextLoader
from sqlalchemy import Engine

from pipeline import settings
from pipeline.errors import InputError, LimitError
from pipeline.store.postgres.database import describe_database_error
from pipeline.store.user_sql.reader import open_reader_connection
from pipeline.store.user_sql.relay import SocketRelay

type TextRow = tuple[str | None, ...]

FETCH_SIZE = 1001  # rows; a page of the console, and one more to show that it is truncated
MAX_FETCH_BYTES = 80 << 20
_MAX_MESSAGE_LENGTH = 2000


class QueryError(InputError):
    """PostgreSQL refused the query."""


@contextmanager
def run_query(
    engine: Engine, query: str, max_fetch_bytes: int = MAX_FETCH_BYTES, is_cancelled: Callable[[], bool] = bool
) -> Iterator[tuple[list[str], Iterator[TextRow]]]:
    """Yield the column names and an iterator of rows, with values as PostgreSQL prints them.

    The query becomes a cursor, which PostgreSQL allows only for a single statement that changes nothing. `LimitError`
    is raised past the time or row limit, or if `FETCH_SIZE` rows exceed `max_fetch_bytes`. Another thread polls
    `is_cancelled`, and cancels the query when that returns true.
    """
    if not query.strip():
        raise QueryError("the query is empty")
    limits = settings.get_query_limits()
    with open_reader_connection(engine) as reader, ExitStack() as cleanup:
        for type_info in reader.adapters.types:
            reader.adapters.register_loader(type_info.oid, TextLoader)
            reader.adapters.register_loader(type_info.array_oid, TextLoader)
        reader.execute("SET LOCAL cursor_tuple_fraction = 1")  # plan for all rows, not the first ones
        cursor = cleanup.enter_context(reader.cursor("query", withhold=False))
        cleanup.callback(reader.close)  # before the cursor closes, which then needs no statement
        relay = cleanup.enter_context(SocketRelay(reader, max_fetch_bytes, is_cancelled))
        session = _QuerySession(reader, relay, limits.seconds)
        with session.enforce_limits():
            cursor.execute(query.encode(errors="replace"))
        rows = chain(session.fetch_batch(), chain.from_iterable(iter(session.fetch_batch, [])))
        yield [column.name for column in cursor.description or ()], _limit_rows(rows, limits.rows)


class _QuerySession:
    def __init__(self, reader: psycopg.Connection, relay: SocketRelay, timeout_seconds: float) -> None:
        self._reader = reader
        self._relay = relay
        self._timeout_seconds = self._remaining_seconds = timeout_seconds

    def fetch_batch(self) -> list[TextRow]:
        with self.enforce_limits():
            rows = self._reader.execute(f"FETCH {FETCH_SIZE} FROM query".encode(), prepare=False).fetchall()
            # Older servers let a read-only transaction create large objects.
            if self._reader.execute("SELECT pg_catalog.pg_current_xact_id_if_assigned()").fetchone() != (None,):
                raise QueryError("the query tried to write")
        return rows

    @contextmanager
    def enforce_limits(self) -> Iterator[None]:
        """Give a statement the remaining time. A query can change `statement_timeout`, but not a running timer."""
        self._relay.received_bytes = 0
        try:
            milliseconds = max(1, math.ceil(1000 * self._remaining_seconds))
            self._reader.execute(f"SET statement_timeout = {milliseconds}".encode())
            start = time.monotonic()
            yield
            self._remaining_seconds -= time.monotonic() - start
            if self._remaining_seconds <= 0:
                raise psycopg.errors.QueryCanceled
        except (psycopg.Error, UnicodeError) as error:
            raise self._translate_error(error) from error

    def _translate_error(self, error: psycopg.Error | UnicodeError) -> InputError:
        if self._relay.received_bytes > self._relay.max_bytes:
            limit = f"{self._relay.max_bytes >> 20} MiB"
            return LimitError(f"the result is too large; the limit is {limit} for a value, a row or any 1,000 rows")
        if isinstance(error, psycopg.errors.QueryCanceled):
            return LimitError(f"the query ran past the limit of {self._timeout_seconds:g} s (CHOPBOARD_SQL_SECONDS)")
        if isinstance(error, psycopg.errors.OutOfMemory):
            return LimitError("the query ran out of memory on the database server; aggregate or select fewer values")
        message = describe_database_error(error) if isinstance(error, psycopg.Error) else str(error)
        return QueryError(message[:_MAX_MESSAGE_LENGTH])


def _limit_rows(rows: Iterator[TextRow], max_rows: int) -> Iterator[TextRow]:
    yield from islice(rows, max_rows)
    if next(rows, None) is not None:
        raise LimitError(f"the query has more than the limit of {max_rows:,} rows (CHOPBOARD_SQL_ROWS)")
