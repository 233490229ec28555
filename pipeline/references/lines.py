"""Building readers for files with one record per line."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TextIO

from pipeline.errors import InputError
from pipeline.io.tables import read_table
from pipeline.references.records import FailedInput, Reader, Record

MAX_LINE_LENGTH = 100_000

_QUOTED_CELL = re.compile(r'"((?:[^"]|"")*+)"[\s,;|]*')
_LEADING_WORD = re.compile(r'[\s,;|]*+(?:"([^\s,;|"]++)"|([^\s,;|"]++)) *+([\t,;|]?) *+')


def read_bounded_lines(stream: TextIO) -> Iterator[str]:
    """Yield the lines of `stream`. Raise InputError at a NUL character, or a line of `MAX_LINE_LENGTH` characters."""
    for line_number, line in enumerate(iter(partial(stream.readline, MAX_LINE_LENGTH), ""), 1):
        if len(line) == MAX_LINE_LENGTH or "\0" in line:
            raise InputError(f"line {line_number}: not a line of text")
        yield line


def split_words(line: str) -> list[str]:
    """Split a line of a format in which no field contains whitespace, a semicolon or a vertical bar."""
    fields = line.split()
    if len(fields) >= 4 and fields[0].isalnum():
        return fields
    if re.match(r'\s*"?[#\w./\\:-]*"?,', line):  # saved as CSV, where a field with commas is quoted
        line = " ".join(next(csv.reader([line.strip()], skipinitialspace=True)))
    return re.findall(r'[^\s;|"]+', line)


def split_cells(line: str) -> list[str]:
    """Split a line of a tab-separated format, in which a field may be empty or contain spaces."""
    return [cell.strip(' "') for cell in line.strip().split("\t")] if "\t" in line.strip() else split_words(line)


def split_before_text(word_count: int, line: str) -> list[str]:
    """Split off `word_count` words. The remaining text keeps its punctuation, except for a spreadsheet's quoting.

    >>> split_before_text(2, '1.10  1abcA00  :"Winged helix", or "wHTH"')
    ['1.10', '1abcA00', ':"Winged helix", or "wHTH"']
    >>> split_before_text(2, '1.10;1abcA00;":A ""coil""; long";;')
    ['1.10', '1abcA00', ':A "coil"; long']
    """
    text = line.strip()
    if cell := _QUOTED_CELL.fullmatch(text):  # the whole line was saved as one cell
        text = cell[1].replace('""', '"')
    words: list[str] = []
    separator = ""
    has_quoted_words = False
    while len(words) < word_count and (match := _LEADING_WORD.match(text)):
        words.append(match[1] or match[2])
        text = text[match.end() :]
        separator = match[3]
        has_quoted_words |= bool(match[1])
    text = text.strip(f" \t{separator}")
    cell = _QUOTED_CELL.fullmatch(text)
    if cell and (has_quoted_words or separator != "\t" or re.search('^:|[",]', cell[1])):
        text = cell[1].replace('""', '"')
    return [*words, text] if words and text else words


def build_line_reader(
    is_record: Callable[[list[str]], object],
    parse: Callable[[list[str]], Iterable[Record]],
    split: Callable[[str], list[str]] = split_words,
    parse_failure: Callable[[str], FailedInput | None] | None = None,
) -> Reader:
    """Build a reader that skips comments, empty rows and titles. Any other line must be a record or a failure."""

    def read(stream: TextIO) -> Iterator[Record]:
        header: list[str] = []
        has_records = False
        for line_number, line in enumerate(read_bounded_lines(stream), 1):
            try:
                if parse_failure and (failure := parse_failure(line)):
                    yield failure
                elif not (fields := split(line)) or fields == header:
                    continue
                elif is_record(fields):
                    if not has_records and len(header) == len(fields) and _is_mostly_numeric(header):
                        raise InputError(f"the line above, {' '.join(header)[:40]!r}, is neither a title nor a record")
                    has_records = True
                    yield from parse(fields)
                elif fields[0].startswith("#"):
                    continue
                elif has_records:
                    raise InputError(f"{line.strip()[:40]!r} is not a record like those above it")
                else:
                    header = fields
            except InputError as error:
                raise InputError(f"line {line_number}: {error}") from error

    return read


def _is_mostly_numeric(fields: list[str]) -> bool:
    return sum(any(map(str.isdigit, field)) for field in fields) > len(fields) / 2


def build_prefix_matcher(pattern: str) -> Callable[[list[str]], object]:
    """Return a predicate for whether a line's first field matches `pattern`, ignoring case."""
    regex = re.compile(pattern, re.IGNORECASE)
    return lambda fields: regex.fullmatch(fields[0])


def read_by_column(
    lines: Iterable[str], required_columns: list[str], parse: Callable[[dict[str, str]], Iterable[Record]]
) -> Iterator[Record]:
    """Yield the records that `parse` returns for each row of a table whose header has `required_columns`."""
    for line_number, row in read_table(lines, required_columns):
        try:
            yield from parse(row)
        except InputError as error:
            raise InputError(f"line {line_number}: {error}") from error


def parse_integer(text: str) -> int:
    """Parse an integer of up to nine digits, which a spreadsheet may have saved as `12.0` or `12,00`."""
    if not re.fullmatch(r"-?[0-9]{1,9}([.,]0{0,2})?", text):
        raise InputError(f"{text[:40]!r} is not an integer")
    return int(re.split("[.,]", text)[0])
