"""Rows that share a value. A repeated value often names a group, such as a county by its wage."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .._types import Floats, Indices

_MOST_DISTINCT = 0.9  # with a larger share of distinct values, too few rows have any company


@dataclass(frozen=True, eq=False)
class Groups:
    """A column's rows by their value. A hole has the number after the last key."""

    keys: Floats
    ids: NDArray[np.int32]


def find_groups(values: Floats, columns: Iterable[int]) -> dict[int, Groups]:
    """The groups of those columns that repeat their values."""
    found = {}
    for j in columns:
        column = np.ascontiguousarray(values[:, j])
        observed = column[~np.isnan(column)]
        keys = np.unique(observed)
        if 1 < len(keys) < _MOST_DISTINCT * len(observed):
            found[j] = Groups(keys, place_among(keys, column).astype(np.int32))
    return found


def place_among(keys: Floats, values: Floats) -> Indices:
    """Each value's place among sorted keys, or their number for a hole or a new value."""
    places = np.searchsorted(keys, values)
    return np.where(keys.take(places, mode="clip") == values, places, len(keys))
