"""Where each row of a table lies: in which groups, and at what time."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._coded import Keys
from .._types import Floats, Indices, Mask


@dataclass(frozen=True, eq=False)
class Layout:
    """A table's rows sorted by group and time. Every array here is in that order.

    A *unit* is an innermost group, or the whole table if there are no groups. A row whose group
    is unknown is a group of its own, and one whose time is unknown comes last in its unit.
    """

    order: Indices
    """The table's row at each place."""
    tiers: tuple[Indices, ...]
    """For each group column from the outermost in, each row's group, counted from 0."""
    time: Floats
    """NaN where it is unknown, so everywhere if the table has no time."""

    @classmethod
    def of(cls, keys: Keys) -> "Layout":
        groups, n_rows = _with_outer_groups(keys.groups), len(keys.groups)
        time = np.full(n_rows, np.nan) if keys.time is None else keys.time
        order = np.lexsort([time, *groups.T[::-1]])
        tiers, is_new = [], np.zeros(n_rows, dtype=bool)
        for labels in groups[order].T:
            is_new[1:] |= labels[1:] != labels[:-1]
            tiers.append(np.cumsum(is_new))
        return cls(order, tuple(tiers), time[order])

    def among(self, rows: Indices) -> "Layout":
        """That of some rows alone, given by their places, rising."""
        tiers = tuple(np.cumsum(starts(tier[rows])) - 1 for tier in self.tiers)
        return Layout(np.arange(len(rows)), tiers, self.time[rows])

    def __len__(self) -> int:
        return len(self.order)

    @cached_property
    def places(self) -> Indices:
        """The place of each of the table's rows."""
        places = np.empty_like(self.order)
        places[self.order] = np.arange(len(self))
        return places

    @cached_property
    def parents(self) -> tuple[Indices, ...]:
        """For each tier's groups, the group that holds them: 0 for those of the outermost."""
        outer = (np.zeros(len(self), dtype=np.intp), *self.tiers)
        return tuple(outer[depth][starts(tier)] for depth, tier in enumerate(self.tiers))

    @cached_property
    def unit(self) -> Indices:
        return self.tiers[-1] if self.tiers else np.zeros(len(self), dtype=np.intp)

    @property
    def n_units(self) -> int:
        return int(self.unit[-1]) + 1 if len(self) else 0

    @cached_property
    def timed(self) -> Mask:
        return ~np.isnan(self.time)

    @cached_property
    def follows(self) -> Mask:
        """Whether a row goes on from the one before it: in the same unit, at a known time."""
        return ~starts(self.unit) & self.timed

    @cached_property
    def occasion(self) -> Indices:
        """A number that the rows of one unit at one time share, counted from 0."""
        return np.cumsum(starts(self.unit) | starts(self.time)) - 1

    @cached_property
    def moment(self) -> Indices:
        """The rank of each row's time among the table's. Unknown times come last, each apart."""
        ranks = np.searchsorted(self.times, self.time)
        ranks[~self.timed] += np.arange(np.count_nonzero(~self.timed))
        return ranks

    @cached_property
    def times(self) -> Floats:
        """The distinct times, rising."""
        return np.unique(self.time[self.timed])

    @cached_property
    def step(self) -> float:
        """The usual time from one of a unit's occasions to its next; 0 if none has two."""
        steps = np.diff(self.time)[self.follows[1:]]
        return float(np.median(steps[steps > 0])) if np.any(steps > 0) else 0.0

    @cached_property
    def firsts(self) -> Indices:
        """Each unit's first row."""
        return np.flatnonzero(starts(self.unit))

    @cached_property
    def spans(self) -> Floats:
        """For each unit, the time from its first row to its last."""
        return np.nan_to_num(np.fmax.reduceat(self.time, self.firsts) - self.time[self.firsts])

    def unit_means(self, values: Floats) -> Floats:
        """At each row, its unit's mean of each column of `values`, which have no NaN."""
        sizes = np.diff(self.firsts, append=len(self))
        return np.repeat(np.add.reduceat(values, self.firsts) / sizes[:, None], sizes, axis=0)


def starts(labels: Indices | Floats | Mask) -> Mask:
    """Where a run of equal labels begins."""
    is_new = np.ones(len(labels), dtype=bool)
    is_new[1:] = labels[1:] != labels[:-1]
    return is_new


def group_sums(groups: Indices, values: Floats, n_groups: int = 0) -> Floats:
    """Groups by columns: the sum of each column of `values` over each group's rows."""
    return np.column_stack([np.bincount(groups, column, n_groups) for column in values.T])


def group_means(groups: Indices, values: np.ndarray, n_groups: int = 0) -> Floats:
    """The same for the mean of the values that are not NaN; NaN for a group with none."""
    known = ~np.isnan(values)
    counts = group_sums(groups, known.astype(np.float64), n_groups)
    sums = group_sums(groups, np.where(known, values, 0), n_groups)
    return np.divide(sums, counts, out=np.full(sums.shape, np.nan), where=counts > 0)


def group_modes(groups: Indices, codes: Floats, n_groups: int) -> Floats:
    """Each group's commonest level, the table's commoner on a tie; NaN for a group with none."""
    known = ~np.isnan(codes)
    overall = np.bincount(codes[known].astype(np.intp), minlength=1)
    pairs = groups[known] * len(overall) + codes[known].astype(np.intp)
    pairs, counts = np.unique(pairs, return_counts=True)
    owners, levels = np.divmod(pairs, len(overall))
    order = np.lexsort([-overall[levels], -counts, owners])
    best = order[starts(owners[order])]
    modes = np.full(n_groups, np.nan)
    modes[owners[best]] = levels[best]
    return modes


def _with_outer_groups(groups: Floats) -> Floats:
    """Where no class's label occurs in two schools, the class tells a school that is missing."""
    groups = groups.copy()
    for outer, inner in zip(groups.T[-2::-1], groups.T[:0:-1], strict=True):
        lacking, both = np.isnan(outer) & ~np.isnan(inner), ~np.isnan(outer + inner)
        if lacking.any():
            labels, holders = np.unique(inner, return_inverse=True)[1], np.full(len(inner), np.nan)
            holders[labels[both]] = outer[both]
            if (holders[labels[both]] == outer[both]).all():
                outer[lacking] = holders[labels[lacking]]
    return groups
