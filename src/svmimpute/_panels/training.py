"""Learning the linear stage from copies of the table in which more cells are hidden.

A hidden cell goes through every step as a hole does, so nothing can leak its value, and its
neighbours are as far away as a hole's are.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from .._types import Floats, Indices, Mask
from .companions import Companions
from .course import LEAST_UNITS
from .covariance import Contrasts
from .cycles import find_periods
from .layout import Layout, group_means
from .runs import cut
from .scales import Bend, Indicators
from .series import ROUNDS, Series, Smoothing, cross_ridge, limited_moves

FOLDS = 4
"""Each copy hides one part in so many. Fewer thin the neighbours out; six did no better."""
_ENOUGH_ROWS = 50_000
"""A long table has only as many copies as hide so many rows, and at least one."""
_SAMPLE_ROWS = 5000
"""Enough for the correlations among the columns."""
_POOLED_RIDGE = 0.003
"""Of the signals' variance. It keeps inputs that nearly repeat each other from cancelling."""
_HEAVIEST = 0.95
"""A case weighs as much as its error is expected to be large, up to this quantile."""
_ENOUGH_COLD = 12
"""Units hidden wholly. Slopes learnt on fewer go further astray than a plain regression."""
_BEYOND = 2.0
"""A surprise counts for at most so many times the largest that the slopes were learnt on."""
_ROBUST = 2.0
"""In standard deviations: a case that errs by so much has half its weight."""
_LUCKY_RUNS = 4
"""A gain of so many runs' squared errors may be the luck of the folds, and is not believed."""


def describe_column(companions: Companions, values: Floats, is_category: bool) -> Series:
    """A column's scale and covariance."""
    layout, known = companions.layout, np.flatnonzero(~np.isnan(values))
    contrasts = Contrasts(layout, known, jumps=is_category)
    scale = Indicators.fit(values) if is_category else Bend.fit(values, contrasts)
    signals = scale(values)
    signals -= companions.course(signals, known)
    if layout.step and (seen := layout.among(known)).n_units >= LEAST_UNITS:
        signals[known] -= _shared_part(seen, signals[known])
    return Series(scale, contrasts.fit(signals))


def _shared_part(layout: Layout, signals: Floats) -> Floats:
    """What the other units' path explains. The corrections supply it, so the smoother need not."""
    path = Companions(layout).of_others(signals)
    own, theirs = (np.diff(x, axis=0)[layout.follows[1:]] for x in (signals, path))
    return path * np.clip((own * theirs).sum(axis=0) / ((theirs**2).sum(axis=0) + 1e-300), 0, 1)


def equip(
    table: Smoothing,
    series: Mapping[int, Series],
    inputs: Sequence[Sequence[int]],
    columns: Sequence[int],
    most_inputs: int,
    day: float,
) -> dict[int, Series]:
    """Give each of these columns its inputs and companions."""
    layout, found = table.layout, {}
    reach = _reach(inputs, list(series))
    likeness = _likeness(table) if len(series) > most_inputs else None
    for j in columns:
        allowed = [k for k in inputs[j] if k in series]
        if likeness is not None:
            allowed = sorted(sorted(allowed, key=(-likeness[j]).__getitem__)[:most_inputs])
        barred = ~np.isin(np.arange(len(inputs)), [j, *inputs[j]])
        found[j] = replace(
            series[j],
            inputs=tuple(allowed),
            apart=tuple(k for k in allowed if (reach[k] & barred).any()),
            pooled=_pooled_slopes(table, j, allowed),
            periods=find_periods(layout, table.smoothed[j][:, 0], day),
            across=layout.n_units > 1 and layout.step > 0,
            between=layout.n_units > 1,
        )
    return found


class Trial:
    """The copies of a table, which between them hide each known cell of some columns once."""

    def __init__(
        self,
        table: Smoothing,
        holes: Mask,
        weights: Floats,
        series: Mapping[int, Series],
        columns: list[int],
        rng: np.random.Generator,
        most_copies: int,
    ) -> None:
        self.table = table
        blocks = dict(zip(columns, cut(table.layout, holes, columns, rng), strict=True))
        n_copies = min(-(-FOLDS * _ENOUGH_ROWS // len(holes)), most_copies)
        self.copies = []
        for fold in range(n_copies):
            values = table.values.copy()
            for j in columns:
                hidden = (blocks[j].lots * FOLDS).astype(np.intp) == fold
                if not (hidden | table.empty[:, j]).all():
                    values[hidden, j] = np.nan
            self.copies.append(Smoothing(table.companions, table.time, values, series))
        self.cases = {j: Cases(self, j, series[j], weights, blocks[j].labels) for j in columns}

    def learn(self, series: Mapping[int, Series]) -> dict[int, Series]:
        """Fit each round's slopes. The copies end up corrected, each case out of its fold."""
        learnt = {j: series[j] for j, cases in self.cases.items() if len(cases.rows) >= FOLDS}
        for _ in range(ROUNDS):
            for j, one in learnt.items():
                learnt[j] = self.cases[j].regress(one)
        return learnt


class Cases:
    """One column's hidden cells, through all the copies."""

    def __init__(
        self, trial: Trial, column: int, series: Series, weights: Floats, blocks: Indices
    ) -> None:
        self._column, self._series = column, series
        usable = ~trial.table.empty[:, column] & (weights > 0)
        self._copies = [(copy, usable[copy.wanted[column]]) for copy in trial.copies]
        self._copies = [(copy, hidden) for copy, hidden in self._copies if hidden.any()]
        rows = [copy.wanted[column][hidden] for copy, hidden in self._copies]
        self.rows: Indices = np.concatenate([np.empty(0, np.intp), *rows])
        self.truth = trial.table.values[self.rows, column]
        self.row_weights = weights[self.rows]
        self.blocks = blocks
        """For every row of the layout."""
        self.runs = np.unique(blocks[self.rows], return_inverse=True)[1]

    def gather(self, at_wanted: Callable[[Smoothing], np.ndarray]) -> np.ndarray:
        """What a function gives at each copy's empty rows, at the cases."""
        return np.concatenate([at_wanted(copy)[hidden] for copy, hidden in self._copies])

    @cached_property
    def spreads(self) -> Floats:
        return self.gather(lambda copy: copy.smoothers[self._column].spreads)

    @cached_property
    def smoothed(self) -> Floats:
        return self.gather(lambda copy: copy.smoothed[self._column][copy.wanted[self._column]])

    @cached_property
    def weights(self) -> Floats:
        """Errors count in the column's own units, but a few large ones must not decide alone."""
        sizes, scale = self.spreads, self._series.scale
        if isinstance(scale, Bend):
            sizes = sizes * scale.undo(self.smoothed[:, 0])[1]
        weights = self.row_weights * np.minimum(sizes, np.quantile(sizes, _HEAVIEST))
        return weights / weights.mean()

    def gain_over_row(self) -> float:
        """The linear stage's error, over that of a linear fit to what the ordinary model reads.

        That is the row's inputs and time, and its unit's mean.
        """
        j, y = self._column, self._series.scale(self.truth)

        def inputs(copy: Smoothing) -> Floats:
            signals = (x[copy.wanted[j]] for x in (*copy.inputs(self._series), copy.time))
            return np.column_stack([np.ones(len(copy.wanted[j])), *signals])

        read = np.hstack([self.gather(inputs), self._unit_means])
        alone = cross_ridge(read, y, self.row_weights, self.runs % FOLDS)[1]
        together = self.gather(lambda copy: copy.corrected[j][copy.wanted[j]])
        return float(np.linalg.norm(y - together) / (np.linalg.norm(y - alone) + 1e-12))

    def told_by_place(self) -> tuple[float, float]:
        """The shares of the column's variance that its unit tells, and then its time."""
        y = self._series.scale(self.truth)
        whole, in_unit, in_time = (
            float(((y - guesses) ** 2).sum()) + 1e-24
            for guesses in (y.mean(axis=0), self._unit_means, self.smoothed)
        )
        return max(1 - in_unit / whole, 0), max(min(in_unit, whole) - in_time, 0) / whole

    @cached_property
    def _unit_means(self) -> Floats:
        def means(copy: Smoothing) -> Floats:
            j, unit = self._column, copy.layout.unit
            seen = np.where(copy.empty[:, j, None], np.nan, copy.smoothed[j])
            return np.nan_to_num(group_means(unit, seen))[unit[copy.wanted[j]]]

        return self.gather(means)

    def regress(self, series: Series) -> Series:
        """The series with the slopes of one more round."""
        j, spreads = self._column, self.spreads[:, None]
        cold = self.rows[self.gather(lambda copy: copy.smoothers[j].is_cold)]
        n_cold = len(np.unique(self._copies[0][0].layout.unit[cold]))
        series = replace(series, knows_cold=n_cold >= _ENOUGH_COLD)
        found = [copy.surprises(j, self._series) for copy, _ in self._copies]
        x = np.concatenate([f[hidden] for f, (_, hidden) in zip(found, self._copies, strict=True)])
        y = (self._series.scale(self.truth) - self.smoothed) / spreads
        weights, folds = self.weights, self.runs % FOLDS
        slopes, held = cross_ridge(x, y, weights, folds)
        if isinstance(self._series.scale, Bend):
            squares = ((y - held) ** 2)[:, 0]
            weights = weights / (1 + squares / (_ROBUST**2 * squares.mean() + 1e-300))
            slopes, held = cross_ridge(x, y, weights, folds)
        before, after = (np.sum(weights @ misses**2) for misses in (y, y - held))
        by_luck = _LUCKY_RUNS * after / (self.runs.max() + 1)
        trust = 1 - by_luck / max(before - after, by_luck) if by_luck else 1.0
        slopes, held = trust * slopes, trust * held
        start, limits = 0, _BEYOND * np.abs(x).max(axis=0)
        for surprises, (copy, hidden) in zip(found, self._copies, strict=True):
            corrections = limited_moves(surprises, slopes, limits)
            corrections[hidden] = held[start : (start := start + int(hidden.sum()))]
            copy.correct(j, series, surprises, corrections)
        return replace(series, slopes=(*series.slopes, slopes), limits=(*series.limits, limits))


def _pooled_slopes(table: Smoothing, j: int, inputs: list[int]) -> Floats:
    own, rows = table.smoothed[j], np.flatnonzero(~table.empty[:, j])
    course = table.courses[j] if j in table.courses else table.companions.course(own, rows)
    rows = rows[:: 1 + len(rows) // _SAMPLE_ROWS]
    x = np.column_stack(
        [*(table.smoothed[k][rows] for k in inputs), table.time[rows], course[rows]]
    )
    x -= x.sum(axis=0) / max(len(x), 1)
    ridge = (1 + _POOLED_RIDGE * len(x)) * np.eye(x.shape[1])
    return np.linalg.solve(x.T @ x + ridge, x.T @ (own - course)[rows]).astype(np.float64)


def _reach(inputs: Sequence[Sequence[int]], corrected: list[int]) -> Mask:
    """Columns by columns: whether the second can touch the corrections of the first."""
    reach = np.zeros((len(inputs), len(inputs)), dtype=np.float32)
    for j in corrected:
        reach[j, list(inputs[j])] = 1
    for _ in range(len(inputs).bit_length()):
        reach = np.minimum(reach + reach @ reach, 1)
    return reach > 0


def _likeness(table: Smoothing) -> Floats:
    """Columns by columns: the strongest correlation of their signals, or of their steps."""
    layout, size = table.layout, table.values.shape[1]
    owners = np.concatenate([[j] * s.shape[1] for j, s in table.smoothed.items()])
    rows = np.arange(1, len(layout))[:: max(1, len(layout) // _SAMPLE_ROWS)]
    now, before = (np.hstack([s[at] for s in table.smoothed.values()]) for at in (rows, rows - 1))
    likeness = np.zeros((size, size))
    same_unit = (layout.unit[rows] == layout.unit[rows - 1])[:, None]
    for x in (now - now.mean(axis=0), (now - before) * same_unit):
        x = x / (np.linalg.norm(x, axis=0) + 1e-12)
        np.maximum.at(likeness, (owners[:, None], owners), np.abs(x.T @ x))
    return likeness
