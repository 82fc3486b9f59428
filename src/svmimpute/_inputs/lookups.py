"""Value lookups: what a repeated value says of the target, beyond a linear fit.

A smooth kernel cannot single out one of many groups, so each group's shrunken mean residual
becomes one more input.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from svmcore._groups import Grouping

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
    merits, folds, residuals = {}, repeats.folds[rows], np.ascontiguousarray(residuals)
    for column, group in repeats.groups.items():
        if len(group.keys) < _LEAST_GROUPS:
            continue
        is_category = column in repeats.many_levels
        least = (_LEAST_Z_FOR_LEVELS if is_category else _LEAST_Z) / np.sqrt(len(rows))
        # What neighbouring values share is taken out, as the kernel follows that with less noise.
        bands = _CURVE_STEPS * (len(group.keys) > _MANY_GROUPS and not is_category)
        means = _grouping(group, rows, weights).held_means(residuals, folds, FOLDS, 1.0, bands)
        for signal, (own, left, shared, spread) in enumerate(means.products.tolist()):
            size = (own * left) ** 0.5
            broad = is_category or shared > _LEAST_BROAD_Z * spread**0.5
            if size and broad and shared > least * size:
                merits[column, signal] = shared / size
    return sorted(merits, key=merits.__getitem__, reverse=True)[:_MOST_LOOKUPS]


def fit_lookup(
    column: int, repeats: Repeats, rows: Indices, residual: Floats, weights: Floats
) -> tuple[Lookup, Floats]:
    """The lookup, and its value at each training row as learnt from the other folds alone."""
    group, terms = repeats.groups[column], residual[:, None]
    grouping = _grouping(group, rows, weights)
    (within,), (between,) = grouping.variances(terms)
    means = grouping.held_means(terms, repeats.folds[rows], FOLDS, within / between)
    effects, feature = means.of_groups[0, :-1], means.of_rows[0]
    spread = feature.std() or 1.0
    return Lookup(column, group.keys, effects / spread), feature / spread


def _grouping(group: Groups, rows: Indices, weights: Floats) -> Grouping:
    """The holes make up the last group, which has no weight."""
    ids = group.ids.take(rows)
    return Grouping(ids, weights * (ids < len(group.keys)), len(group.keys) + 1)
