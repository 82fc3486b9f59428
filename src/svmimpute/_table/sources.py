"""Read columns from any kind of table, and build its filled copy."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from . import objects
from .cells import Cells, Fill, Mask
from .plain import Labels, PlainTable


class Source(Protocol):
    """The caller's table. It is never changed."""

    names: tuple[Hashable, ...]
    n_rows: int
    named: bool
    """False for an array, whose columns go by position."""

    def read(self, position: int) -> Cells:
        """One column."""

    def rebuild(
        self, keep: Sequence[int], fills: Mapping[int, Fill], flags: Mapping[str, Mask]
    ) -> Any:
        """A table of the same kind: the columns `keep` with their fills, then the flags."""


def open_table(table: Any) -> Source:
    """The source for a frame, an array or a list of rows."""
    if isinstance(table, PlainTable):
        return _Plain(table)
    if not isinstance(table, np.ndarray | list | tuple):
        from .frames import open_frame  # narwhals is slow to import, and text files do without

        frame = open_frame(table)
        if frame is not None:
            return frame
    return _Array(_as_array(table))


def check_unique(names: Sequence[Hashable]) -> tuple[Hashable, ...]:
    """The column names, if no two are the same."""
    counts = Counter(None if objects.is_empty(name) else name for name in names)
    repeated = [name for name, count in counts.items() if count > 1]
    if repeated:
        listed = ", ".join(map(repr, repeated))
        raise ValueError(f"Column names are repeated: {listed}. Give each column its own name.")
    return tuple(names)


def _as_array(table: Any) -> np.ndarray:
    if hasattr(table, "toarray"):
        raise TypeError(
            "A sparse matrix cannot be filled, as its holes and zeros look alike. "
            "Pass dense data, from `.toarray()`."
        )
    if isinstance(table, list | tuple):
        array = np.array(table, object)
        if array.ndim == 2 and all(isinstance(cell, int | float) for cell in array.flat):
            array = np.array(table)
    elif hasattr(table, "__array__") and not hasattr(table, "columns"):
        array = table if np.ma.isMaskedArray(table) else np.asarray(table)
    else:
        raise TypeError(
            "The table must be a pandas or Polars DataFrame, an Arrow Table or a NumPy array, "
            f"not {type(table).__name__}. Read a file into one first, and collect a lazy frame."
        )
    if array.ndim != 2:
        raise ValueError(
            f"The table must have rows and columns, but its shape is {array.shape}. Reshape your "
            "data with `.reshape(-1, 1)` for one column or `.reshape(1, -1)` for one row, or "
            "put it in a data frame (`.to_frame()` for a Series)."
        )
    if array.dtype.kind == "c":
        raise ValueError("Complex data not supported. Pass real and imaginary parts as columns.")
    return array


class _Array:
    named = False

    def __init__(self, array: np.ndarray) -> None:
        self._array = array
        self.n_rows, n_columns = array.shape
        self.names: tuple[Hashable, ...] = tuple(range(n_columns))

    def read(self, position: int) -> Cells:
        return Cells.of_array(self._array[:, position].copy())

    def rebuild(
        self, keep: Sequence[int], fills: Mapping[int, Fill], flags: Mapping[str, Mask]
    ) -> np.ndarray:
        array = self._array
        if array.dtype.kind in "US":  # a level may be longer than any text in these rows
            wide = [fill.values.astype(array.dtype.kind) for fill in fills.values()]
            array = array.astype(np.result_type(array, *wide))
        elif any(fill.fresh for fill in fills.values()) or (flags and array.dtype.kind in "Mm"):
            array = array.astype(object)
        filled = array.take(np.array(keep, np.intp), axis=1)
        masked = isinstance(filled, np.ma.MaskedArray)
        if isinstance(filled, np.ma.MaskedArray):
            filled.soften_mask()
        for place, position in enumerate(keep):
            if position in fills:
                filled[fills[position].rows, place] = fills[position].values
        if not flags:
            return filled
        stack = np.ma.hstack if masked else np.hstack
        return stack([filled, np.column_stack(list(flags.values()))])


class _Plain:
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
