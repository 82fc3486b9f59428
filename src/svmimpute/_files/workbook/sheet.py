"""One sheet of a workbook as a table, and its fills written into the same workbook."""

import datetime as dt
import re
from collections import Counter
from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from typing import IO, Any

import numpy as np
import pyarrow as pa

from ..._table.marked import MarkedTable
from ..._text import listing
from ..._types import Indices
from ..arrays import Array, mask, plain_form
from ..options import Dialect, Spelling
from ..table_file import Batch, Output, Results
from ..text.inference import TextColumn
from ..text.labels import LabelStyle
from ..text.layout import Layout
from ..text.numbers import NumberStyle
from ..text.records import Records, cut
from ..text.spelt import SpeltFile
from ..text.writing import clock
from .book import Book
from .writing import HIGHLIGHT, put

_CELLS = 50_000_000
_DECIMAL_COMMA = re.compile(r"\W*\d[\d.\s]*,(\d\d?|\d{4,})\W*")


class WorkbookFile(SpeltFile):
    format = "xlsx"

    def __init__(self, file: IO[bytes], dialect: Dialect) -> None:
        self._book = Book(file)
        self._sheet = _chosen(self._book.sheets, dialect.sheet)
        self.title = f"sheet {self._sheet.title!r}"
        self._values, self._locked = self._book.values(self._sheet)
        self._records = _as_records(self._values, dialect)
        try:
            self.layout = Layout(self._records, True)
        except ValueError as error:
            raise ValueError(f"In {self.title}: {error} {self._of_others()}".strip()) from None
        self.own_names, self.n_rows = self.layout.names, len(self._records)
        self._is_named = dialect.sheet is not None

    def prepare(self, names: Mapping[str, str], spelling: Spelling) -> None:
        # A real number has no decimal mark to doubt. It takes that of any text in its column.
        reals = {place: value for place, value in self._values.items() if isinstance(value, float)}
        marks = dict.fromkeys((j for _, j in reals), spelling.decimal or ".")
        for (_, j), value in self._values.items():
            if j in marks and isinstance(value, str) and _DECIMAL_COMMA.fullmatch(value):
                marks[j] = spelling.decimal or ","
        if texts := {p: str(v).replace(".", ",") for p, v in reals.items() if marks[p[1]] == ","}:
            self._records = _as_records(self._values | texts, self.layout.dialect)
        hints = {
            name: replace(spelling.hints(name), certain_decimal=marks.get(place + 1))
            for name, place in zip(names.values(), self.layout.places, strict=True)
        }
        super().prepare(names, replace(spelling, columns=hints))

    def read(self) -> Batch:
        rows = self.layout.rows(self._records, True)
        batch = self._adopt(self._batch([rows], self.spelling))
        masks = dict(batch.rows.not_applicable)
        for (name, column), place in zip(self.columns.items(), self.layout.places, strict=True):
            locked = np.isin(rows.lines, [i for i, j in self._locked if j == place + 1])
            if (locked := locked & mask(column.values.is_null()) & ~column.not_applicable).any():
                masks[name] = column.not_applicable | locked
                self.warnings.append(
                    f"{name!r} has {locked.sum():,} formulas or merged cells without a stored "
                    f"value, from row {rows.lines[locked][0]}. They stay, and are not filled."
                )
        longest = max(sheet.max_row for sheet in self._book.sheets)
        if longest > 2 * self._sheet.max_row and not self._is_named:
            self.warnings.append(
                f"Read {self.title}, which is not the longest. {self._of_others()}"
            )
        else:
            self.notes += filter(None, [self._of_others()])
        return replace(batch, rows=replace(batch.rows, not_applicable=masks))

    def _of_others(self) -> str:
        others = [repr(sheet.title) for sheet in self._book.sheets if sheet is not self._sheet]
        return f"The other sheets are {listing(others)} (sheet= names one)." if others else ""

    def losses(self) -> list[str]:
        return self._book.losses

    def write_back(self, results: Results, output: Output) -> None:
        for batch, filled in results:
            for (name, column), place in zip(self.columns.items(), self.layout.places, strict=True):
                if (rows := filled.filled.get(name)) is not None:
                    fills = filled.table[name].take(rows).combine_chunks()
                    self._fill(place + 1, column, batch.places, rows, fills, output.highlight)
            self._add_columns(batch, filled)
        self._book.save(output.path)

    def _fill(
        self, j: int, column: TextColumn, lines: Indices, rows: Indices, fills: Array, colour: bool
    ) -> None:
        observed = lines[mask(column.values.is_valid())].tolist()
        known = [self._values[i, j] for i in observed]
        formats = Counter(self._sheet.cell(i, j).number_format for i in observed)
        values = _cell_values(column, known, fills)
        for i, value in zip(lines[rows].tolist(), values, strict=True):
            cell = self._sheet.cell(i, j)
            if formats and cell.number_format in ("General", "@"):
                cell.number_format = formats.most_common(1)[0][0]
            put(cell, value)
            if colour:
                cell.fill = HIGHLIGHT

    def _add_columns(self, batch: Batch, filled: MarkedTable) -> None:
        """Put them to the right of all that the sheet holds, so that no reference moves."""
        last = max(j for _, j in (*self._values, *self._locked))
        for j, name in enumerate(filled.table.column_names[len(self.names) :], last + 1):
            for i in self.layout.header.lines.tolist():
                put(title := self._sheet.cell(i, j), name)
                title._style = copy(self._sheet.cell(i, self.layout.places[-1] + 1)._style)
            for i, flag in zip(batch.places.tolist(), filled.table[name].to_pylist(), strict=True):
                self._sheet.cell(i, j, int(flag))


def _cell_values(column: TextColumn, known: list[Any], fills: Array) -> list[Any]:
    """The fills as the kind of cell that the column mostly has: only text stays text."""
    style = column.style
    usual = Counter(map(type, known)).most_common(1)[0][0] if known else None
    if isinstance(style, LabelStyle):
        own = dict(zip(column.values.drop_null().tolist(), known, strict=True))
        spelt = {_cell_text(value).strip(): value for value in known}
        texts = zip(fills.tolist(), style.write(fills).tolist(), strict=True)
        return [spelt.get(text, own.get(level, text)) for level, text in texts]
    if usual is str and (
        not isinstance(style, NumberStyle) or style != style.bare() or style.width
    ):
        return style.write(fills).tolist()
    if isinstance(style, NumberStyle):
        texts = replace(style.bare(), mark=".").write(fills)
        return fills.tolist() if pa.types.is_integer(fills.type) else texts.cast("double").tolist()
    return style.write(fills).cast("int64").tolist() if usual is int else fills.tolist()


def _chosen(sheets: list[Any], name: str | None) -> Any:
    """The named sheet, or the first that is shown and has several rows and columns."""
    if name is None:
        return min(
            sheets, key=lambda s: (s.sheet_state != "visible", s.max_row < 2, s.max_column < 2)
        )
    by_name = {str(n): sheet for n, sheet in enumerate(sheets, 1)}
    by_name |= {plain_form(sheet.title): sheet for sheet in sheets}
    if plain_form(name) not in by_name:
        titles = listing(repr(sheet.title) for sheet in sheets)
        raise ValueError(f"sheet= names {name!r}, but the workbook's sheets are {titles}.")
    return by_name[plain_form(name)]


def _as_records(values: Mapping[tuple[int, int], Any], dialect: Dialect) -> Records:
    n_rows, width = (max((place[axis] for place in values), default=1) for axis in (0, 1))
    if n_rows * width > _CELLS:
        raise ValueError(
            f"The sheet spans {n_rows:,} rows by {width:,} columns, and the limit is {_CELLS:,} "
            "cells. Clear any stray cell far from the table."
        )
    grid = [['""'] + [""] * (width - 1) for _ in range(n_rows)]
    for (i, j), value in values.items():
        grid[i - 1][j - 1] = '"' + _cell_text(value).replace('"', '""') + '"'
    text = "".join(",".join(row) + "\n" for row in grid)
    records = cut(text.encode(), replace(dialect, separator=","))[0]
    return replace(records, lines=1 + np.arange(n_rows))


def _cell_text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, dt.timedelta):
        return clock(value // dt.timedelta(microseconds=1), 10**6)
    return str(value).removesuffix(" 00:00:00") if isinstance(value, dt.datetime) else str(value)
