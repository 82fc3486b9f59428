"""NumPy arrays and lists of rows."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from .._types import Mask
from .cells import Cells, Fill


class ArraySource:
    """An array, or a list of rows, as a `Source`."""

    named = False

    def __init__(self, table: Any) -> None:
        self._array = _as_array(table)
        self.n_rows, n_columns = self._array.shape
        self.names: tuple[Hashable, ...] = tuple(range(n_columns))

    def read(self, position: int) -> Cells:
        return Cells.of_array(self._array[:, position].copy())

    def as_objects(self) -> list[list[Any]] | None:
        return self._array.T.tolist() if self._array.dtype.kind in "fiuO" else None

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
