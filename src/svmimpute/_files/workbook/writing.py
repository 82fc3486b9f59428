"""Values into cells, and a table from another format into a new workbook."""

import datetime as dt
import math
from collections.abc import Iterable, Mapping
from decimal import Decimal
from io import BytesIO
from typing import Any

import openpyxl
import pyarrow as pa
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.styles import PatternFill

from ..._types import Indices
from ..arrays import Array, Table
from ..streams import open_output

HIGHLIGHT = PatternFill("solid", fgColor="FFFFF2CC")
_ROWS, _COLUMNS, _CHARACTERS = 2**20, 2**14, 2**15 - 1
_EXACT = 10**15  # Excel keeps fifteen digits
_CELL_TYPES = (str, int, float, Decimal, dt.date, dt.time, dt.timedelta)


def put(cell: Any, value: Any) -> None:
    """Set a cell. Text stays text, even if it starts with =, and a number keeps every bit."""
    is_too_early = isinstance(value, dt.date) and value.year < 1900
    if is_too_early or (isinstance(value, int) and abs(value) >= _EXACT):
        value = str(value)
    if isinstance(value, float) and math.isfinite(value):
        cell.value, cell.data_type = repr(value).removesuffix(".0"), "n"
    elif isinstance(value, str | float):
        text = str(value)
        if len(text) > _CHARACTERS or ILLEGAL_CHARACTERS_RE.search(text):
            raise ValueError(
                f"A cell cannot hold {text[:40]!r}: it has a control character, or more than "
                f"{_CHARACTERS:,} characters. Write CSV or Parquet."
            )
        cell.value, cell.data_type = text, "s"
        if text.startswith("="):  # or editing the cell would make it a formula
            cell.quotePrefix = True
    else:
        cell.value = value


def check_size(n_rows: int, n_columns: int) -> None:
    if n_rows >= _ROWS or n_columns > _COLUMNS:
        raise ValueError(
            f"A sheet holds {_ROWS - 1:,} rows and {_COLUMNS:,} columns, and the table has "
            f"{n_rows:,} and {n_columns:,}. Write CSV or Parquet."
        )


def write(tables: Iterable[tuple[Table, Mapping[str, Indices]]], path: str) -> None:
    """Write the tables below one header, with colour in the given rows of each column."""
    book, n_rows = openpyxl.Workbook(), 0
    sheet = book.active
    sheet.title, sheet.freeze_panes = "Table", "A2"
    for table, coloured in tables:
        check_size(n_rows + len(table), table.num_columns)
        for j, (name, column) in enumerate(zip(table.column_names, table.columns, strict=True), 1):
            put(title := sheet.cell(1, j), name)
            sheet.column_dimensions[title.column_letter].width = _width(name, column.type)
            for i, value in enumerate(_values(name, column), n_rows + 2):
                if value is not None and value == value:
                    put(sheet.cell(i, j), value)
            for i in coloured.get(name, ()):
                sheet.cell(n_rows + 2 + int(i), j).fill = HIGHLIGHT
        n_rows += len(table)
    book.save(saved := BytesIO())
    with open_output(path) as stream:
        stream.write(saved.getvalue())


def _width(name: str, kind: Any) -> int:
    """In characters. Excel shows a date that does not fit as ####."""
    return min(max(len(name) + 2, 20 if pa.types.is_timestamp(kind) else 12), 40)


def _values(name: str, column: Array) -> list[Any]:
    if pa.types.is_timestamp(column.type):  # Excel has no zones, so these are in UTC
        column = column.cast(pa.timestamp("us"), safe=False)
    elif column.type in (pa.float16(), pa.float32()):  # as 0.1, and not 0.10000000149
        column = column.cast("float32").cast("string").cast("double")
    values = column.to_pylist()
    if not all(value is None or isinstance(value, _CELL_TYPES) for value in values):
        raise ValueError(f"{name!r} holds {column.type}, which a sheet cannot. Write Parquet.")
    return values
