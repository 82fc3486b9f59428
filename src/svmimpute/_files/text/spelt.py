"""A table of cells as people typed them, without types: delimited text, or a workbook's sheet."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from ..._table.marked import MarkedTable
from ..._types import Indices
from ..arrays import Array, numbers_among
from ..options import ColumnHints, Spelling
from ..table_file import Batch, TableFile
from .inference import TextColumn, read_columns
from .labels import MOST_LEVELS, LabelStyle
from .layout import Layout
from .numbers import NumberStyle
from .records import Records

_KINDS = {"double": "number", "int64": "integer", "string": "text", "duration[us]": "duration"}


class SpeltFile(TableFile):
    separator = ","
    layout: Layout
    columns: dict[str, TextColumn]
    """Of the whole table, or of its sample."""

    def _batch(self, blocks: list[Records], spelling: Spelling) -> Batch:
        fields = (pa.concat_arrays([b.column(j) for b in blocks]) for j in self.layout.places)
        return self._typed(fields, np.concatenate([b.lines for b in blocks]), spelling, blocks)

    def _typed(self, fields: Iterable[Array], lines: Indices, how: Spelling, rows: Any) -> Batch:
        named = zip(self.names.values(), fields, strict=True)
        columns = read_columns(named, lines, self.layout.dialect, how)
        table = pa.table([column.values for column in columns.values()], [*columns])
        masks = {name: c.not_applicable for name, c in columns.items() if c.not_applicable.any()}
        return Batch(MarkedTable(table, masks), lines, (rows, columns))

    def _adopt(self, batch: Batch) -> Batch:
        """Take the batch's columns for the file's."""
        rows, self.columns = batch.stored
        self.n_rows = self.n_rows if rows is None else len(batch.places)
        if markers := sum((column.markers for column in self.columns.values()), Counter[str]()):
            found = (
                f"{n:,} {repr(text) if text else 'empty'}" for text, n in markers.most_common()
            )
            self.notes.append(
                f"Taken as holes{' in a sample' * (rows is None)}: {', '.join(found)}."
            )
        self.notes += [*self.layout.notes, *(n for c in self.columns.values() for n in c.notes)]
        self.warnings += self.layout.warnings()
        for name, column in self.columns.items():
            hints = self.spelling.hints(name)
            if isinstance(column.style, NumberStyle):  # so that no fill lands on a code
                codes = {*numbers_among([*self.spelling.missing, *hints.missing])}
            else:  # so that a saved model finds these holes in a frame too
                codes = {*hints.missing, *column.markers} - {""}
            if isinstance(column.style, NumberStyle | LabelStyle):
                self.missing_codes[name] = sorted(codes - {*hints.not_applicable})
        return batch

    def _settled(self) -> Spelling:
        """How to read any rows so that they get the types, levels and styles of the sample."""
        columns: dict[str, ColumnHints] = {}
        for name, column in self.columns.items():
            hints, style = self.spelling.hints(name), column.style
            kind = _KINDS.get(str(column.values.type), "datetime")
            levels = column.values.drop_null().unique() if kind == "text" else []
            columns[name] = replace(
                hints,
                kind=hints.kind if column.values.null_count == len(column.values) else kind,
                levels=(*hints.levels, *map(str, levels if len(levels) < MOST_LEVELS else ())),
                style=style,
                certain_decimal=getattr(style, "mark", "."),
                date_order=column.date_order,
                has_times=pa.types.is_timestamp(column.values.type),
                is_settled=True,
            )
        return replace(self.spelling, columns=columns)
