"""Series that move as a column does: other units at its times, and its own other cycles.

Each is built from steps between rows and then summed, so it does not jump where a unit enters or
leaves the table. Only its shape matters, as the smoother takes out its level.
"""

from functools import cached_property

import numpy as np

from .._types import Floats, Indices, Mask
from .course import Course
from .layout import Layout, group_means, group_sums, starts

_PEER_UNITS = range(4, 401)
"""Fewer leave no choice of peers, and comparing more costs their square."""
_LIKENESS_POWER = 3
"""Favours the few most alike, without resting on one."""
_MOST_PHASES = 400


class Companions:
    """What one layout needs to make them, worked out once for all its columns and copies."""

    def __init__(self, layout: Layout, n_ordered: int = 0) -> None:
        self.layout, self._n_ordered = layout, n_ordered
        self._lags: dict[float, list[tuple[Indices, Mask]]] = {}
        self._waves: dict[tuple[float, ...], Floats] = {}

    @cached_property
    def course(self) -> Course:
        return Course(self.layout, self._n_ordered)

    def of(self, values: Floats, across: bool, periods: tuple[float, ...]) -> list[Floats]:
        """For signals without holes: the other units' if `across`, and two for each period."""
        found = [self.of_others(values), self._peers(values)] if across else []
        if periods:
            steps = np.diff(values, axis=0, prepend=values[:1]) * self.layout.follows[:, None]
            for period in periods:
                found += [self._next_cycles(steps, period), self._all_cycles(steps, period)]
        return found

    def waves(self, periods: tuple[float, ...]) -> Floats:
        """The first two harmonics of each period; 0 at an unknown time."""
        if periods not in self._waves:
            turns = self.layout.time[:, None] / np.outer([1, 0.5], periods).ravel() % 1
            found = np.hstack([np.sin(2 * np.pi * turns), np.cos(2 * np.pi * turns)])
            self._waves[periods] = np.nan_to_num(found)
        return self._waves[periods]

    def common(self, values: Floats) -> Floats:
        """The path of the average unit. A unit's change is spread over the time that it took."""
        if not len(self._durations) or not values.size:
            return np.zeros_like(values)
        return self._path(self._under_way(self._changes(values) / self._durations))

    def of_others(self, values: Floats) -> Floats:
        """The same without each row's own unit, so that it says nothing of the row's own value."""
        path, (before, after) = self.common(values), self._pairs
        if not len(before):
            return path
        alone = self._path(np.ones((len(self.layout.times) - 1, 1)))
        share = (alone[after] - alone[before]) / self._durations
        change, corrections = path[after] - path[before], np.zeros_like(values)
        theirs = (change - share * self._changes(values)) / np.where(
            share < 0.99, 1 - share, np.inf
        )
        corrections[after] = theirs - change
        return path + self._centred(np.cumsum(corrections, axis=0))

    def _under_way(self, terms: Floats) -> Floats:
        """For each interval between two of the table's times, a sum over the steps that span it."""
        moment, n_times = self.layout.moment, len(self.layout.times)
        begun, ended = (group_sums(moment[rows], terms, n_times) for rows in self._pairs)
        return np.cumsum(begun - ended, axis=0)[:-1]

    def _path(self, rates: Floats) -> Floats:
        """At each row, the integral of the rates' sums over the number of steps in them."""
        path = np.cumsum(rates * self._time_for_each, axis=0)
        path = np.vstack([np.zeros_like(path[:1]), path, path.mean(axis=0)])
        return path[np.minimum(self.layout.moment, len(self.layout.times))]

    @cached_property
    def _time_for_each(self) -> Floats:
        counts = self._under_way(np.ones_like(self._durations))
        return np.diff(self.layout.times)[:, None] / np.maximum(counts, 1)

    @cached_property
    def _durations(self) -> Floats:
        before, after = self._pairs
        return (self.layout.time[after] - self.layout.time[before])[:, None]

    def _peers(self, values: Floats) -> Floats:
        """How the units whose steps are most like a unit's own departed from the average."""
        layout, (before, after) = self.layout, self._pairs
        shape = layout.n_units, len(layout.times)
        if shape[0] not in _PEER_UNITS or not 0 < shape[0] * shape[1] < 4 * len(after):
            return np.zeros_like(values)
        adjacent = layout.moment[after] - layout.moment[before] == 1
        cells = layout.unit[after[adjacent]], layout.moment[after[adjacent]]
        present, steps = np.zeros(shape), np.zeros((values.shape[1], *shape))
        present[cells], steps[:, cells[0], cells[1]] = 1, self._changes(values)[adjacent].T
        for axis in (0, 1):
            counts = np.maximum(present.sum(axis=axis, keepdims=True), 1)
            steps -= present * steps.sum(axis=axis + 1, keepdims=True) / counts
        sizes = np.linalg.norm(steps, axis=2, keepdims=True) + 1e-9
        steps /= sizes
        likeness = np.maximum(steps @ steps.transpose(0, 2, 1), 0) * (1 - np.eye(shape[0]))
        likeness **= _LIKENESS_POWER
        likeness /= likeness.sum(axis=2, keepdims=True) + 0.02  # weak likenesses count for little
        paths = np.cumsum(likeness @ steps * sizes, axis=2)
        return self._centred(paths[:, layout.unit, np.minimum(layout.moment, shape[1] - 1)].T)

    def _next_cycles(self, steps: Floats, period: float) -> Floats:
        """The unit's own steps one and two periods before and after."""
        if period not in self._lags:
            self._lags[period] = [self._lagged(count * period) for count in (-2, -1, 1, 2)]
        sums, counts = np.zeros_like(steps), np.zeros(len(steps))
        for rows, found in self._lags[period]:
            sums += steps[rows] * found[:, None]
            counts += found
        return self._centred(np.cumsum(sums / np.maximum(counts, 1)[:, None], axis=0))

    def _all_cycles(self, steps: Floats, period: float) -> Floats:
        """The unit's mean step at the same phase."""
        layout = self.layout
        n_phases = int(np.clip(round(period / (layout.step or period)), 1, _MOST_PHASES))
        if layout.n_units * n_phases > len(layout):
            return np.zeros_like(steps)
        turns = np.nan_to_num(layout.time - layout.times[:1].sum()) / period % 1
        phases = layout.unit * n_phases + np.rint(turns * n_phases).astype(np.intp) % n_phases
        return self._centred(np.cumsum(group_means(phases, steps)[phases], axis=0))

    def _lagged(self, lag: float) -> tuple[Indices, Mask]:
        """For each row, its unit's row so much later, and whether there is one."""
        layout = self.layout
        wanted = layout.time + lag
        # Rows are sorted by unit and moment, so one whole number orders them exactly.
        base = layout.unit * (len(layout) + 1)
        moments = np.searchsorted(layout.times, wanted - layout.step / 2)
        rows = np.minimum(np.searchsorted(base + layout.moment, base + moments), len(layout) - 1)
        close = np.abs(layout.time[rows] - wanted) < layout.step / 2
        same = layout.unit[rows] == layout.unit
        return rows, close & same & layout.follows & layout.follows[rows]

    @cached_property
    def _pairs(self) -> tuple[Indices, Indices]:
        """The first rows of each two occasions of a unit that follow one another."""
        first = np.flatnonzero(starts(self.layout.occasion))
        later = np.flatnonzero(self.layout.follows[first])
        return first[later - 1], first[later]

    def _changes(self, values: Floats) -> Floats:
        occasion, (before, after) = self.layout.occasion, self._pairs
        if occasion[-1] + 1 < len(values):
            values = group_means(occasion, values)
        return values[occasion[after]] - values[occasion[before]]

    def _centred(self, values: Floats) -> Floats:
        return values - self.layout.unit_means(values)
