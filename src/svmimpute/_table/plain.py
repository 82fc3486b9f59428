"""A table of NumPy columns: what a text file is read into when no frame library is at hand."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .._types import Mask
from .cells import Cells, Fill
from .source import check_unique


@dataclass(frozen=True, eq=False)
class Labels:
    """A text column, stored once for each distinct value."""

    codes: NDArray[np.int64]
    """For each row, an index into `levels`, or -1 for an empty cell."""
    levels: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class PlainTable:
    """Named columns of equal length.

    An array column is float64 (NaN is empty), a masked int64 or bool array, or datetime64 or
    timedelta64 (NaT is empty).
    """

    names: tuple[str, ...]
    columns: tuple[np.ndarray | Labels, ...]


class PlainSource:
    """A `PlainTable` as a `Source`."""

    named = True

    def __init__(self, table: PlainTable) -> None:
        self._table = table
        self.names = check_unique(table.names)
        first = table.columns[0] if table.columns else np.empty(0)
        self.n_rows = len(first.codes if isinstance(first, Labels) else first)

    def read(self, position: int) -> Cells:
        column = self._table.columns[position]
        if isinstance(column, Labels):
            return Cells("text", column.codes, column.codes < 0, column.levels)
        return Cells.of_array(column)

    def rebuild(
        self, keep: Sequence[int], fills: Mapping[int, Fill], flags: Mapping[str, Mask]
    ) -> PlainTable:
        names, columns = self._table.names, self._table.columns
        filled = [self._write(columns[j], fills[j]) if j in fills else columns[j] for j in keep]
        return PlainTable((*(names[j] for j in keep), *flags), (*filled, *flags.values()))

    def _write(self, column: np.ndarray | Labels, fill: Fill) -> np.ndarray | Labels:
        if fill.fresh:
            column = self._empty_column(fill.values.dtype)
        if not isinstance(column, Labels):
            column = column.copy()
            column[fill.rows] = fill.values
            return column
        texts = [str(label) for label in fill.values.tolist()]
        index = {level: code for code, level in enumerate(column.levels)}
        codes = column.codes.copy()
        codes[fill.rows] = [index.setdefault(text, len(index)) for text in texts]
        return Labels(codes, tuple(index))

    def _empty_column(self, dtype: np.dtype) -> np.ndarray | Labels:
        if dtype.kind == "O":
            return Labels(np.full(self.n_rows, -1, np.int64), ())
        if dtype.kind in "fMm":
            return np.full(self.n_rows, None, dtype)
        return np.ma.array(np.zeros(self.n_rows, dtype), mask=True)
