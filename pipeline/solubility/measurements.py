"""Reading measured solubilities (eSOL as published, or a lab's table), and the mapping of B numbers to UniProt."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path

from pipeline.errors import InputError
from pipeline.io.text import read_lines
from pipeline.solubility.measurement_columns import (
    find_value_columns,
    normalise_column_name,
    read_measurement_rows,
    read_workbook,
    select_key_columns,
)
from pipeline.solubility.measurement_identifiers import B_NUMBER, parse_identifiers
from pipeline.structure.identifiers import UNIPROT_ACCESSION


class Unit(StrEnum):
    PERCENT = "percent"
    FRACTION = "fraction"


_FULL_SCALE = {Unit.PERCENT: 100, Unit.FRACTION: 1}
_MAX_FRACTION = 3  # eSOL reaches 1.47; a value above this has the wrong unit
_STRICT_KEYS = ("entry", "accession", "b_number", "sequence")  # no valid value of these starts with `#`
_MISSING_VALUE = re.compile(r"|-|–|n\.?[/ ]?[ad]\.?|nan|null|none|#n/a|\?", re.IGNORECASE)
_NUMBER = re.compile(r"(\+?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d{1,2})?)\s*(%?)", re.IGNORECASE)
_SUMMARY_ROW_NAME = re.compile(r"((grand |sub)?total|sum|mean|average|median|std\.? ?dev\.?):?", re.IGNORECASE)


@dataclass(frozen=True)
class MeasurementOptions:
    """Each option that is None is inferred from the file."""

    unit: Unit | None = None
    column: str | None = None
    sheet: str | None = None


@dataclass(frozen=True)
class Measurement:
    line: int
    value: float  # in `unit`
    unit: Unit
    name: str | None = None
    file: str | None = None
    entry_id: str | None = None
    chain: str | None = None
    accession: str | None = None
    b_number: str | None = None
    sequence: str | None = None
    group: str | None = None

    @property
    def share(self) -> float:
        """The value as a fraction, which may exceed 1."""
        return self.value / _FULL_SCALE[self.unit]


@dataclass
class MeasurementTable:
    measurements: list[Measurement] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # one message per rejected row
    unmeasured_count: int = 0  # the number of rows with no value


def read_measurements(path: Path, options: MeasurementOptions) -> MeasurementTable:
    """Read a delimited text file or an xlsx workbook. Raise NoHeaderError if it has no column of solubilities."""
    rows = read_measurement_rows(path, options.column, options.sheet)
    if not rows:
        raise InputError("the table has no rows")
    columns = list(rows[0][1])
    value_columns = find_value_columns(columns, options.column)
    if len(value_columns) != 1:
        raise InputError(f"choose one of the columns {', '.join(value_columns)} with --column")
    key_columns = select_key_columns(columns)
    column_unit = _resolve_unit(value_columns[0], options.unit)
    is_first_column_strict = any(key_columns.get(key) == columns[0] for key in _STRICT_KEYS)
    table = MeasurementTable()
    for line_number, row in rows:
        if is_first_column_strict and row[columns[0]].startswith("#"):  # the row is commented out
            continue
        key_cells = {key: row[column] for key, column in key_columns.items() if row[column]}
        if key_cells and all(map(_SUMMARY_ROW_NAME.fullmatch, key_cells.values())):
            continue
        if _MISSING_VALUE.fullmatch(text := row[value_columns[0]]):
            table.unmeasured_count += 1
            continue
        if not column_unit and _NUMBER.fullmatch(text) and not text.endswith("%"):
            raise InputError(f"line {line_number}: {text} may be a percentage or a fraction; say which with --unit")
        try:
            value, unit = _parse_value(text, column_unit)
            table.measurements.append(Measurement(line_number, value, unit, **parse_identifiers(key_cells)))
        except InputError as error:
            table.problems.append(f"line {line_number}: {error}")
    table.measurements = _drop_shared_identifiers(table.measurements)
    return table


def find_measurement_columns(path: Path, options: MeasurementOptions) -> list[str]:
    """Return the lower-case column names of the table in `path`, or an empty list if it has no rows."""
    rows = read_measurement_rows(path, options.column, options.sheet)
    return list(rows[0][1]) if rows else []


def read_b_numbers(path: Path) -> set[tuple[str, str]]:
    """Return the (B number, accession) pairs of any table whose rows hold one accession and its B numbers."""
    sheets = read_workbook(path)
    lines = read_lines(path) if sheets is None else [" ".join(cells) for rows in sheets.values() for cells in rows]
    pairs = set()
    for line in lines:
        if accessions := [
            word for word in re.findall(r"[\w-]+", line.upper()) if re.fullmatch(UNIPROT_ACCESSION, word)
        ]:
            pairs |= {(b_number.lower(), accessions[0]) for b_number in B_NUMBER.findall(line)}
    return pairs


def _resolve_unit(column: str, requested_unit: Unit | None) -> Unit | None:
    """Return the unit that the name of `column` or `requested_unit` states, or None if neither states one."""
    if re.search(r"%|percent|pct", column):
        if requested_unit == Unit.FRACTION:
            raise InputError(f"the column {column} holds percentages, but --unit says fraction")
        return Unit.PERCENT
    # "Soluble fraction" is also a name for the supernatant, so it implies no unit.
    is_fraction = (
        re.search(r"fraction|\b0 ?(-|–|to) ?1\b", column) and normalise_column_name(column) != "soluble fraction"
    )
    return requested_unit or (Unit.FRACTION if is_fraction else None)


def _parse_value(text: str, column_unit: Unit | None) -> tuple[float, Unit]:
    if not (match := _NUMBER.fullmatch(text)):
        raise InputError(f"{text[:40]!r} is not a number of 0 or more")
    value = float(match[1].replace(",", "."))
    unit = Unit.PERCENT if match[2] or not column_unit else column_unit
    if value > _MAX_FRACTION * _FULL_SCALE[unit]:
        raise InputError(f"{text} is too high for a {'percentage' if unit == Unit.PERCENT else unit}")
    return value, unit


def _drop_shared_identifiers(measurements: list[Measurement]) -> list[Measurement]:
    """Clear an accession or a B number that several variants share, so that only a sequence or an entry links them."""
    variants = defaultdict(set)
    for row in measurements:
        for identifier in filter(None, (row.accession, row.b_number)):
            variants[identifier].add((row.sequence, row.entry_id))
    shared = {identifier for identifier, members in variants.items() if len(members) > 1}
    return [
        replace(row, name=row.name or row.accession or row.b_number, accession=None, b_number=None)
        if (row.sequence or row.entry_id) and (row.accession in shared or row.b_number in shared)
        else row
        for row in measurements
    ]
