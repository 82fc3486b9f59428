"""Value lookups: what a repeated value says of the target, beyond a linear fit.

A smooth kernel cannot single out one of many groups, so each group's shrunken mean residual
becomes one more input.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .._coded.groups import Groups, place_among
from .._types import Floats, Indices
from .design import Cases

FOLDS = 10  # a training row's lookup then rests on nine tenths of what a hole's does
_LEAST_GROUPS = 13  # the kernel tells fewer values apart by itself
_MANY_GROUPS = 128  # past this, neighbouring values pool more rows than one value has
_CURVE_STEPS = 24  # finer than the kernel's own resolution along one input
_LEAST_Z = 4.0  # high, since every repeated input is tried for every signal
_LEAST_Z_FOR_LEVELS = 1.0  # low, since a lookup is the only effect that a rare level can have
_LEAST_BROAD_Z = 2.0  # by each row's own noise, so that a few pairs of outliers prove nothing
_MOST_LOOKUPS = 12  # each is one more dimension for the kernel
_MOST_RATIO = 1e6  # keeps a variance of zero, within or between groups, from dividing


@dataclass(frozen=True, eq=False)
class Repeats:
    """The inputs that repeat their values, for one target."""

    groups: Mapping[int, Groups]
    many_levels: frozenset[int]
    """The categories among them that have more levels than their block has columns."""
    folds: NDArray[np.int8]
    """For each row of the table."""

    def among(self, columns: Indices) -> "Repeats":
        kept = {j: self.groups[j] for j in columns.tolist() if j in self.groups}
        return Repeats(kept, self.many_levels, self.folds)


@dataclass(frozen=True, eq=False)
class Lookup:
    column: int
    keys: Floats
    effects: Floats
    """For each key, the shrunken mean residual, scaled to unit variance over the training rows."""

    def __call__(self, cases: Cases) -> Floats:
        """The effect for each case; zero for a hole or a new value."""
        places = place_among(self.keys, cases.table[cases.rows, self.column])
        return np.where(places < len(self.keys), self.effects.take(places, mode="clip"), 0.0)


def choose_lookups(
    repeats: Repeats, rows: Indices, residuals: Floats, weights: Floats
) -> list[tuple[int, int]]:
    """The pairs of a column and a signal for which a lookup predicts the residual, best first."""
    merits = {}
    for column, group in repeats.groups.items():
        if len(group.keys) < _LEAST_GROUPS:
            continue
        is_category = column in repeats.many_levels
        least = (_LEAST_Z_FOR_LEVELS if is_category else _LEAST_Z) / np.sqrt(len(rows))
        means = _GroupMeans(group, repeats.folds, rows, weights)
        for signal, residual in enumerate(residuals.T):
            if len(group.keys) > _MANY_GROUPS and not is_category:
                residual = means.without_curve(residual)
            feature = means.shrunken(residual, prior=1.0)[1]
            size = np.sqrt((feature @ feature) * (residual @ residual))
            terms = feature * residual
            broad = is_category or terms.sum() > _LEAST_BROAD_Z * np.sqrt(terms @ terms)
            if size and broad and feature @ residual > least * size:
                merits[column, signal] = feature @ residual / size
    return sorted(merits, key=merits.__getitem__, reverse=True)[:_MOST_LOOKUPS]


def fit_lookup(
    column: int, repeats: Repeats, rows: Indices, residual: Floats, weights: Floats
) -> tuple[Lookup, Floats]:
    """The lookup, and its value at each training row as learnt from the other folds alone."""
    group = repeats.groups[column]
    means = _GroupMeans(group, repeats.folds, rows, weights)
    totals, squares, sums = (
        np.bincount(means.ids, means.weights * x) for x in (1, weights, residual)
    )
    totals += 1e-300
    overall = means.weights @ residual**2
    within, between = variances_within_and_between(totals, squares, sums / totals, overall)
    effects, feature = means.shrunken(residual, float(within / between))
    spread = feature.std() or 1.0
    return Lookup(column, group.keys, effects[:-1] / spread), feature / spread


def variances_within_and_between(
    totals: Floats, squares: Floats, means: Floats, overall: Floats
) -> tuple[Floats, Floats]:
    """For each signal, by the analysis of variance. Neither is zero, so their ratio can be taken.

    For each group come the total of its weights, above zero, that of their squares, and its
    mean of each signal. `overall` is the weighted sum of squares about zero.
    """
    total = totals.sum()
    centre = totals @ means / total
    between = totals @ (means - centre) ** 2
    overall = np.maximum(overall - total * centre**2, 0) + 1e-12
    # What each sum of squares holds of the two variances, on average.
    by_noise = (squares / totals).sum()
    within = (
        (overall - between) / (total - by_noise) if total > by_noise + 1e-9 else overall / total
    )
    spare = max(total - totals @ totals / total, 1e-9)
    between = (between - within * (by_noise - squares.sum() / total)) / spare
    least = overall / total / _MOST_RATIO
    return np.maximum(within, least), np.maximum(between, least)


class _GroupMeans:
    def __init__(
        self, group: Groups, folds: NDArray[np.int8], rows: Indices, weights: Floats
    ) -> None:
        self.ids = group.ids[rows].astype(np.intp)
        self.weights = np.where(self.ids < len(group.keys), weights, 0.0)
        self._slots = self.ids * FOLDS + folds[rows]
        self._n_groups = len(group.keys) + 1
        self._counts = self._sums(self.weights)

    def shrunken(self, residual: Floats, prior: float) -> tuple[Floats, Floats]:
        """Sum over (count + prior) for each group, and for each row without its own fold."""
        whole, others = self._sums(self.weights * residual)
        return whole / (self._counts[0] + prior), others / (self._counts[1] + prior)

    def without_curve(self, residual: Floats) -> Floats:
        """Take out what neighbouring values share; the kernel follows that with less noise."""
        steps = self.ids * _CURVE_STEPS // (self._n_groups - 1)
        means = np.bincount(steps, self.weights * residual) / (np.bincount(steps, self.weights) + 1)
        return residual - means[steps]

    def _sums(self, terms: Floats) -> tuple[Floats, Floats]:
        whole = np.asarray(np.bincount(self.ids, terms, self._n_groups), dtype=np.float64)
        return whole, whole[self.ids] - np.bincount(self._slots, terms)[self._slots]
