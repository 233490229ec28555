"""Formatting tables as streams of delimited text or JSON."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

Rows = Iterable[Sequence[object]]

_FORMULA = re.compile(r"\s*(?:[=@]|[+-](?![\w.,+-]*$))")


class _PassThroughStream:
    """Makes `csv.writer.writerow` return the formatted line."""

    def write(self, text: str) -> str:
        return text


def format_delimited_lines(columns: Sequence[str], rows: Rows, separator: str = "\t") -> Iterator[str]:
    """Yield the header line and one line per row, each with a line feed. None becomes an empty cell."""
    # The writer quotes a cell for CR or LF only if `lineterminator` contains that character.
    writer = csv.writer(_PassThroughStream(), delimiter=separator, lineterminator="\r\n")
    for row in chain([columns], rows):
        yield writer.writerow([_escape_formula(cell) if isinstance(cell, str) else cell for cell in row])[:-2] + "\n"


def format_json_lines(columns: Sequence[str], rows: Rows) -> Iterator[str]:
    """Yield the fragments of a JSON array that has one object per row, each on its own line."""
    yield "["
    for index, row in enumerate(rows):
        yield (",\n" if index else "\n") + json.dumps(dict(zip(columns, row, strict=True)))
    yield "\n]\n"


def _escape_formula(text: str) -> str:
    """Prefix `'` if a spreadsheet would evaluate `text`. Choppings and numbers that start with `-` are unchanged."""
    return f"'{text}" if _FORMULA.match(text) else text
