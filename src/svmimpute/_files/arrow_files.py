"""What Parquet and Feather share: columns that come with their types, in groups of rows."""

import json
import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from typing import Any

import numpy as np
import pyarrow as pa

from .._table.marked import MarkedTable
from .._table.opening import open_table
from .._table.sampling import strata_of
from . import limits
from .arrays import Array, Table, alike, mask, takeable
from .streams import damaged
from .table_file import Batch, Part, Results, TableFile

BATCH_BYTES = 8 * limits.MIB  # filling takes some ten times as much
_DAMAGE = (pa.ArrowInvalid, pa.ArrowTypeError, UnicodeError, json.JSONDecodeError)
Group = tuple[Any, Table]
"""Rows that are stored together, and where the format is to put them back."""


class ArrowFile(TableFile):
    streams = True
    schema: Any
    _packed_bytes: int
    _unwritable: Sequence[str] = ()
    """Columns whose nulls have to stay."""

    @abstractmethod
    def _groups(self) -> Iterator[Group]:
        """The file's rows, as it groups them."""

    def _learn(self, schema: Any) -> None:
        limits.check_columns(len(schema), "The file")
        with self._reading():
            self.schema, self.own_names = schema, schema.names
            index = (schema.pandas_metadata or {}).get("index_columns", ())
        self.row_labels = [name for name in index if isinstance(name, str)]

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (*_DAMAGE, OSError) as error:
            if getattr(error, "errno", None):
                raise
            raise damaged(self.title, error) from None

    def _pieces(self, most_bytes: float) -> Iterator[Group]:
        """The groups, numbered, and cut where they are too large to fill at once."""
        for number, (place, table) in enumerate(self._groups()):
            size = math.ceil(len(table) / max(table.nbytes / most_bytes, 1)) or 1
            for start in range(0, len(table) or 1, size):
                yield (number, place), table.slice(start, size)

    def _gathered(self, most_bytes: float) -> Iterator[Batch]:
        groups: list[Group] = []
        start = held = unpacked = 0
        with self._reading():
            for group in self._pieces(most_bytes):
                groups.append(group)
                held, unpacked = held + group[1].nbytes, unpacked + group[1].nbytes
                limits.check_whole(held, 0)
                limits.check_packing(unpacked, self._packed_bytes, limits.WHOLE_BYTES)
                if held >= most_bytes:
                    yield (batch := self._batch(groups, start))
                    groups, held, start = [], 0, start + len(batch.places)
        if groups or not start:
            yield self._batch(groups or [((0, None), self.schema.empty_table())], start)

    def _batch(self, groups: list[Group], start: int) -> Batch:
        stored = pa.concat_tables([table for _, table in groups])
        table = stored.select([*self.names]).rename_columns([*self.names.values()])
        sizes = [(place, len(rows)) for place, rows in groups]
        return Batch(self._marked(table), start + 1 + np.arange(len(table)), (stored, sizes))

    def read(self) -> Batch:
        limits.check_whole(self.n_bytes, self.n_rows * len(self.own_names))
        (batch,) = self._gathered(np.inf)
        return self.read_sample(Part(batch.rows.table, batch.places), batch.stored)

    def batches(self) -> Iterator[Batch]:
        limits.check_packing(self.n_bytes, self._packed_bytes, limits.WHOLE_BYTES)
        return self._gathered(BATCH_BYTES)

    def parts(self) -> Iterator[Part]:
        for batch in self.batches():
            table = batch.rows.table
            yield Part(pa.table([*map(takeable, table.columns)], table.column_names), batch.places)

    def strata(self, name: str, cells: Array) -> list[tuple[Array, bool]]:
        hints = self.spelling.hints(name)
        codes = [*self.spelling.missing, *hints.missing, *hints.not_applicable]
        return strata_of(
            open_table(pa.table([cells], [name])).read(0), codes, hints.kind == "category"
        )

    def read_sample(self, sample: Part, stored: Any = None) -> Batch:
        for_all = self.missing_codes[None] = []
        for name, column in zip(self.names.values(), sample.cells.columns, strict=True):
            self.missing_codes[name] = self.codes(name, self.spelling.hints(name).missing, column)
            for_all += [
                c for c in self.codes(name, self.spelling.missing, column) if c not in for_all
            ]
        return Batch(self._marked(sample.cells), sample.places, stored)

    def _marked(self, table: Table) -> MarkedTable:
        fixed = (self.names[own] for own in self._unwritable if own in self.names)
        return MarkedTable(table, {name: mask(table[name].is_null()) for name in fixed})

    def unmasked(self, name: str, codes: list[str], column: Array) -> list[str]:
        return codes

    def values(self, batch: Batch, filled: MarkedTable) -> Table:
        table, new = batch.stored[0], filled.table
        for own, name in self.names.items():
            if name in filled.filled:
                j, column = table.schema.get_field_index(own), new[name]
                field = table.field(j).with_type(column.type)
                field = field.with_nullable(field.nullable or bool(column.null_count))
                table = table.set_column(j, field, column)
        for name in new.column_names[len(self.names) :]:
            table = with_text_labels(table.append_column(name, new[name]))
        return table

    def _regrouped(self, results: Results) -> Iterator[Group]:
        def pieces() -> Iterator[Group]:
            for batch, filled in results:
                table, start = self.values(batch, filled), 0
                for place, size in batch.stored[1]:
                    yield place, table.slice(start, size)
                    start += size

        for (_, place), own in groupby(pieces(), lambda piece: piece[0]):
            yield place, pa.concat_tables(alike(table for _, table in own))


def with_text_labels(table: Table) -> Table:
    """The table, whose column labels pandas is no longer to parse as numbers or tuples."""
    if not (notes := table.schema.pandas_metadata):
        return table
    notes = json.dumps(notes | {"column_indexes": []})
    return table.replace_schema_metadata(table.schema.metadata | {b"pandas": notes})
