"""Locating a table of measurements in a file: its sheet, its header, and the role of each column."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pipeline.errors import InputError
from pipeline.io.files import read_bytes
from pipeline.io.spreadsheets import read_sheets
from pipeline.io.tables import NoHeaderError, NumberedRow, read_rows, read_sheet_rows
from pipeline.io.text import read_lines

# Each key of a protein, and the normalised names of the columns that hold it.
_KEY_COLUMN_PATTERNS = {
    "chain_id": r"chain id|pdb chain|structure|model( id)?|(alphafold( db)?|afdb) id",
    "entry": r"pdb( id| code)?|entry id",
    "chain": r"chain",
    "file": r"file( ?name)?",
    "accession": r"uniprot(kb)?( id| ac| acc| accession)?|accession|entry",
    "b_number": r"b ?number|b no|bnum|locus tag",
    "sequence": r"((protein|aa|amino acid) )?seq(uence)?",
    "id": r"(protein )?id|identifier",
    "name": r"gene( name)?( k 12)?|name|protein|construct",
    "group": r"group",
}
_KEY_COLUMN_EXAMPLES = "chain_id, pdb, file, uniprot, b_number or sequence"
_VALUE_COLUMN = re.compile(r"((measured|percent|pct) )?(solubility|soluble|sol)\b.*|fraction soluble")


def read_workbook(path: Path) -> dict[str, list[list[str]]] | None:
    """Return the rows of each sheet, or None if the extension of `path` is not that of a workbook."""
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise InputError(f"the format {path.suffix} is not supported; save it as xlsx, CSV or TSV first")
    return read_sheets(read_bytes(path)) if path.suffix.lower() in (".xlsx", ".xlsm") else None


def read_measurement_rows(path: Path, value_column: str | None, sheet_name: str | None) -> list[NumberedRow]:
    """Return the rows of the one table in `path` that has a key column and a value column.

    If `value_column` is None, any usual name for a solubility matches. If `sheet_name` is None, any sheet does.
    """

    def is_header(columns: list[str]) -> bool:
        value_columns = find_value_columns(columns, value_column) if _match_key_columns(columns) else []
        if len(set(value_columns)) < len(value_columns):
            raise InputError("two columns of solubilities have one name; rename one")
        return bool(value_columns)

    sheets = read_workbook(path)
    if sheet_name and sheet_name not in (sheets or {}):
        raise InputError(f"the file has no sheet {sheet_name}")
    if sheets is None:
        readers = {"": read_rows(read_lines(path), is_header)}
    else:
        readers = {name: read_sheet_rows(sheets[name], is_header) for name in ([sheet_name] if sheet_name else sheets)}
    tables = {}
    for name, reader in readers.items():
        with suppress(NoHeaderError):
            tables[name] = list(reader)
    if len(tables) > 1:
        raise InputError(f"choose one of the sheets {', '.join(tables)} with --sheet")
    if not tables:
        raise NoHeaderError(
            f"no header line with a column {value_column or 'solubility'} and one of {_KEY_COLUMN_EXAMPLES}"
        )
    return tables.popitem()[1]


def find_value_columns(columns: Iterable[str], value_column: str | None) -> list[str]:
    """Return the `columns` that are named `value_column`, or like a solubility if that is None."""
    if value_column:
        return [column for column in columns if column == value_column.strip().lower()]
    return [column for column in columns if _VALUE_COLUMN.fullmatch(normalise_column_name(column))]


def select_key_columns(columns: list[str]) -> dict[str, str]:
    """Return the column for each key that identifies a row's protein. Raise InputError if no column does."""
    key_columns = _match_key_columns(columns)
    if key_columns.keys() <= {"name", "group"}:
        if "name" not in key_columns:
            raise InputError(f"no column names the protein; give {_KEY_COLUMN_EXAMPLES}")
        key_columns["id"] = key_columns["name"]
    elif key_columns.keys() - {"id", "name", "group", "chain"}:
        key_columns.pop("id", None)  # beside a more specific key, it is probably a row number
    return key_columns


def normalise_column_name(column: str) -> str:
    return " ".join(re.findall(r"[a-z0-9]+", column.lower()))


def _match_key_columns(columns: list[str]) -> dict[str, str]:
    """Return the first of `columns` that matches each key."""
    return {
        key: column
        for column in reversed(columns)
        for key, pattern in _KEY_COLUMN_PATTERNS.items()
        if re.fullmatch(pattern, normalise_column_name(column))
    }
