"""Writing results to standard output."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence

from pipeline.io.table_writers import Rows, format_delimited_lines, format_json_lines

_WRITERS: dict[str, Callable[[Sequence[str], Rows], Iterable[str]]] = {
    "tsv": format_delimited_lines,
    "json": format_json_lines,
}
FORMATS = tuple(_WRITERS)


def write_rows(columns: Sequence[str], rows: Iterable[Mapping[str, object]], format_name: str) -> None:
    """Stream `rows` to standard output. None becomes an empty cell, or null in JSON."""
    values = ([row[column] for column in columns] for row in rows)
    sys.stdout.writelines(_WRITERS[format_name](columns, values))


def write_scores(rows: Sequence[Mapping[str, object]], decimals: int = 3) -> None:
    """Write `rows` as TSV, with floats rounded to `decimals`. The first row's keys are the columns."""
    cells = ([f"{cell:.{decimals}f}" if isinstance(cell, float) else cell for cell in row.values()] for row in rows)
    write_tsv(list(rows[0]), cells)


def write_tables(tables: Mapping[str, Sequence[Mapping[str, object]]]) -> None:
    """Write each table as `write_scores` does. If there are several, a line with its name precedes each."""
    for index, (name, rows) in enumerate(tables.items()):
        if len(tables) > 1:
            print(f"\n# {name}" if index else f"# {name}")
        write_scores(rows)


def write_tsv(columns: Sequence[str], rows: Rows) -> None:
    sys.stdout.writelines(format_delimited_lines(columns, rows))
