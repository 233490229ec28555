"""Running a signed-in user's SQL query, for the console's table or as a CSV download."""

import time
import tomllib
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack
from itertools import islice
from pathlib import Path
from typing import TypedDict

from flask import Response

from pipeline.io.table_writers import format_delimited_lines
from pipeline.store.user_sql.queries import FETCH_SIZE, TextRow, run_query
from service.connection import get_disconnect_check, get_engine, release_connection
from service.downloads import build_attachment

MAX_DISPLAYED_ROWS = FETCH_SIZE - 1
MAX_FETCH_BYTES = 16 << 20  # lower than for `chopboard sql`, since all users share this process's memory
EXAMPLES = tomllib.loads(Path(__file__).with_name("sql_examples.toml").read_text(encoding="utf-8"))["example"]


class QueryPage(TypedDict):
    """The JSON response to a query."""

    columns: list[str]
    rows: list[TextRow]
    is_cut: bool  # whether the query has more than MAX_DISPLAYED_ROWS rows
    seconds: float


def fetch_first_rows(query: str) -> QueryPage:
    start = time.monotonic()
    with _open_query(query) as (columns, rows):
        first_rows = list(islice(rows, MAX_DISPLAYED_ROWS + 1))
    return QueryPage(
        columns=columns,
        rows=first_rows[:MAX_DISPLAYED_ROWS],
        is_cut=len(first_rows) > MAX_DISPLAYED_ROWS,
        seconds=round(time.monotonic() - start, 3),
    )


def stream_csv(query: str) -> Response:
    with ExitStack() as cleanup:
        columns, rows = cleanup.enter_context(_open_query(query))
        response = build_attachment(format_delimited_lines(columns, rows, ","), "query", "csv", "text/csv")
        response.call_on_close(cleanup.pop_all().close)
    return response


def _open_query(query: str) -> AbstractContextManager[tuple[list[str], Iterator[TextRow]]]:
    """Release the request's connection, and run `query` as the reader role. A client disconnect cancels it."""
    release_connection()
    return run_query(get_engine(), query, MAX_FETCH_BYTES, get_disconnect_check())
