"""Reading tables with a header, from delimited text or from the rows of a sheet."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from pipeline.errors import InputError

MAX_TITLE_LINES = 1000
_SEPARATORS = "\t,;|"
_VALUE = re.compile(r"(?=\S*\d)\S+( %| #.*)?")  # a number, an identifier or a chopping


type NumberedRow = tuple[int, dict[str, str]]  # the line number, and the cells by column name


class NoHeaderError(InputError):
    """None of the first `MAX_TITLE_LINES` lines is a header with the expected columns."""


def read_table(lines: Iterable[str], required: list[str]) -> Iterator[NumberedRow]:
    """Read the rows below the first line that has the `required` columns."""
    return read_rows(lines, set(required).issubset, f"the columns {', '.join(required)}")


def read_rows(
    lines: Iterable[str], is_header: Callable[[list[str]], bool], expected: str = ""
) -> Iterator[NumberedRow]:
    """Yield the line number and the cells of each row below the header, which `expected` describes.

    Column names are lower-cased. Empty rows, comments and repeats of the header are skipped.
    """
    lines = iter(lines)
    try:
        for header_number, line in enumerate(islice(lines, MAX_TITLE_LINES), 1):
            for separator in _SEPARATORS:
                names = _normalise_names(next(_split_lines([line], separator)))
                if is_header(names):
                    yield from _read_body(_split_lines(lines, separator), names, header_number)
                    return
    except csv.Error as error:
        raise InputError(f"not a table ({error})") from error
    raise NoHeaderError(f"no header line with {expected}")


def read_sheet_rows(rows: list[list[str]], is_header: Callable[[list[str]], bool]) -> Iterator[NumberedRow]:
    """Like `read_rows`, for a sheet whose `rows` are already split into cells."""
    for header_number, cells in enumerate(rows[:MAX_TITLE_LINES], 1):
        if is_header(names := _normalise_names(cells)):
            return _read_body(rows[header_number:], names, header_number)
    # A CSV file that a spreadsheet program opened with the wrong separator has its lines in the first column.
    return read_rows((cells[0] if cells else "" for cells in rows), is_header)


def is_comment(cells: list[str], column_count: int) -> bool:
    """Return whether a row starts with `#` and does not fit a table of `column_count` columns.

    >>> [is_comment(line.split(","), 3) for line in ("#1,P00547,32", "# 2 His tag,P00547,32", "#3,n.d.")]
    [False, False, False]
    >>> [is_comment(line.split(","), 3) for line in ("# batch 2,,", "# by Ann,in May,at 37 C", "# May 5,2026")]
    [True, True, True]
    """
    if not cells[0].startswith("#"):
        return False
    other_cells = [cell for cell in cells[1:] if any(map(str.isalnum, cell))]
    if not any(" " in cell for cell in cells):
        return not other_cells
    is_truncated = len(cells) < column_count and " " in cells[0]
    return is_truncated or any(cells[column_count:]) or not any(map(_VALUE.fullmatch, other_cells))


def _read_body(rows: Iterable[list[str]], names: list[str], header_number: int) -> Iterator[NumberedRow]:
    for line_number, cells in enumerate(rows, header_number + 1):
        if not any(cells) or is_comment(cells, len(names)):
            continue
        if _normalise_names(cells[:1]) == names[:1] and _normalise_names(cells) == names:
            continue
        if any(cells[len(names) :]):
            raise InputError(
                f"line {line_number} has more cells than the header; quote the cells that hold a separator"
            )
        yield line_number, dict(zip(names, cells + [""] * (len(names) - len(cells)), strict=False))


def _split_lines(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    return (list(map(str.strip, row)) for row in csv.reader(lines, delimiter=separator, skipinitialspace=True))


def _normalise_names(cells: list[str]) -> list[str]:
    return [cell.strip("# ").lower() for cell in cells]
