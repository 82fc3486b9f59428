"""Value lookups: what a repeated value says of the target, beyond a linear fit.

A repeated value often names a hidden group, such as a county by its wage. A smooth kernel cannot
single the group out, so the group's mean residual becomes one more input.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .._types import Floats, Indices
from .view import Cases

_LEAST_GROUPS = 13
_MANY_GROUPS = 128
_CURVE_STEPS = 24
_FOLDS = 10
_GOLDEN = (5**0.5 - 1) / 2
_LEAST_Z = 4.0
_MOST_LOOKUPS = 12


@dataclass(frozen=True, eq=False)
class Groups:
    """A column's rows by their value. A hole has the number after the last key."""

    keys: Floats
    ids: NDArray[np.int32]


def find_groups(values: Floats, columns: Iterable[int]) -> dict[int, Groups]:
    """The columns that have many distinct values, and repeat them."""
    found = {}
    for j in columns:
        observed = ~np.isnan(values[:, j])
        keys, inverse = np.unique(values[observed, j], return_inverse=True)
        if _LEAST_GROUPS <= len(keys) < 0.9 * len(inverse):
            ids = np.full(len(values), len(keys), dtype=np.int32)
            ids[observed] = inverse
            found[j] = Groups(keys, ids)
    return found


@dataclass(frozen=True, eq=False)
class Lookup:
    column: int
    keys: Floats
    effects: Floats
    """For each key, the shrunken mean residual, scaled to unit variance over the training rows."""

    def __call__(self, cases: Cases) -> Floats:
        """The effect for each case; zero for a hole or a new value."""
        values = cases.table[cases.rows, self.column]
        places = np.minimum(np.searchsorted(self.keys, values), len(self.keys) - 1)
        return np.where(self.keys[places] == values, self.effects[places], 0.0)


def choose_lookups(
    groups: Mapping[int, Groups], rows: Indices, residuals: Floats, weights: Floats
) -> list[tuple[int, int]]:
    """The pairs of a column and a signal for which a lookup predicts the residual."""
    merits = {}
    for column, group in groups.items():
        folds = _Folds(group, rows, weights)
        for signal, residual in enumerate(residuals.T):
            if len(group.keys) > _MANY_GROUPS:
                residual = folds.without_curve(residual)
            feature = folds.means(residual)[1]
            size = np.sqrt((feature @ feature) * (residual @ residual))
            if size and feature @ residual > _LEAST_Z * size / np.sqrt(len(rows)):
                merits[column, signal] = feature @ residual / size
    return sorted(merits, key=merits.__getitem__, reverse=True)[:_MOST_LOOKUPS]


def fit_lookup(
    column: int, group: Groups, rows: Indices, residual: Floats, weights: Floats
) -> tuple[Lookup, Floats]:
    """The lookup, and its value at each training row as learnt from the other folds alone."""
    effects, feature = _Folds(group, rows, weights).means(residual)
    spread = feature.std() or 1.0
    return Lookup(column, group.keys, effects[:-1] / spread), feature / spread


class _Folds:
    def __init__(self, group: Groups, rows: Indices, weights: Floats) -> None:
        self._ids = group.ids[rows].astype(np.intp)
        # A row's fold follows from its number, by the golden ratio so as to fit no period.
        self._slots = self._ids * _FOLDS + (rows * _GOLDEN % 1 * _FOLDS).astype(np.intp)
        self._weights = np.where(self._ids < len(group.keys), weights, 0.0)
        self._n_groups = len(group.keys) + 1
        self._counts = [count + 1 for count in self._sums(self._weights)]

    def means(self, residual: Floats) -> tuple[Floats, Floats]:
        """Sum over (count + 1) for each group, and for each row without its own fold."""
        whole, others = self._sums(self._weights * residual)
        return whole / self._counts[0], others / self._counts[1]

    def without_curve(self, residual: Floats) -> Floats:
        """Take out what neighbouring values share; the kernel follows that with less noise."""
        steps = self._ids * _CURVE_STEPS // (self._n_groups - 1)
        means = np.bincount(steps, self._weights * residual) / (
            np.bincount(steps, self._weights) + 1
        )
        return residual - means[steps]

    def _sums(self, terms: Floats) -> tuple[Floats, Floats]:
        whole = np.asarray(np.bincount(self._ids, terms, self._n_groups), dtype=np.float64)
        return whole, whole[self._ids] - np.bincount(self._slots, terms)[self._slots]
