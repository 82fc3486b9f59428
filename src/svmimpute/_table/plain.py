"""A table of NumPy columns: what a text file is read into when no frame library is at hand."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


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
