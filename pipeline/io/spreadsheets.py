"""Reading the displayed cell values of an xlsx workbook."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any

from pipeline.errors import InputError, LimitError
from pipeline.io.files import check_size

MAX_WORKBOOK_BYTES = 256 << 20  # after decompression
_MAX_COLUMN_COUNT = 500
_MAX_ROW_COUNT = 1 << 20


def read_sheets(data: bytes) -> dict[str, list[list[str]]]:
    """Return the rows of each visible sheet, by title. A formula cell gives its cached value."""
    import openpyxl  # slow to import

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive, warnings.catch_warnings(action="ignore"):
            check_size(sum(member.file_size for member in archive.infolist()), MAX_WORKBOOK_BYTES)
            workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            return {
                sheet.title: list(_read_sheet(sheet)) for sheet in workbook.worksheets if sheet.sheet_state == "visible"
            }
    except LimitError:
        raise
    except Exception as error:  # openpyxl raises many exception types for a malformed file
        raise InputError(f"not a readable xlsx workbook ({error})") from error


def _read_sheet(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # some programs write wrong dimensions
    for row_index, row in enumerate(sheet.iter_rows()):
        if row_index >= _MAX_ROW_COUNT:
            raise LimitError(f"the sheet {sheet.title} has more than {_MAX_ROW_COUNT:,} rows")
        yield [_format_cell(cell) for cell in row[:_MAX_COLUMN_COUNT]]


def _format_cell(cell: Any) -> str:
    """Return the text of `cell`. A percent format multiplies the value by 100, unless its `%` is a literal suffix."""
    if isinstance(cell.value, int | float) and "%" in cell.number_format:
        is_suffix = "\\%" in cell.number_format or '%"' in cell.number_format
        return f"{cell.value * (1 if is_suffix else 100):.12g}%"
    return "" if cell.value is None else " ".join(str(cell.value).split())
