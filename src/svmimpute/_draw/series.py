"""A column's step along time: what its paths are regressed on."""

from dataclasses import dataclass, replace

import numpy as np

from .._inputs.numbers import NumberEncoding
from .._panels.companions import Companions
from .._panels.course import Course
from .._panels.covariance import Contrasts
from .._panels.cycles import find_periods
from .._panels.gaps import neighbouring, passes
from .._panels.interpolation import simple_fill
from .._panels.layout import Layout
from .._panels.scales import Indicators
from .._panels.series import Clock
from .._panels.smoother import krige, nearest
from .._types import Floats
from .curve import Curve
from .paths import Paths, TwoPartPaths, in_order, pick_level
from .state import State
from .step import Step
from .targets import DrawTarget
from .tuning import Tuning

_DONORS_PER_INPUT = 10  # further inputs, such as lags, are added only while each has so many
_LEAST_UNITS = 10  # fewer cannot show how units' means relate


@dataclass(frozen=True, eq=False)
class SeriesStep(Step):
    """The layout is that of the target's rows, and every array here is in its order."""

    layout: Layout
    paths: Paths | TwoPartPaths
    calendar: Floats
    """The time, and the waves of the column's cycles."""
    course: Floats
    """Of the signals, in all units alike."""

    @classmethod
    def of(
        cls, target: DrawTarget, tuning: Tuning, layout: Layout, day: float, encoding: object
    ) -> "SeriesStep":
        kind = TwoPartPaths if target.seen_values and target.signals.shape[1] > 1 else Paths
        paths = kind.of(target, layout, encoding if isinstance(encoding, NumberEncoding) else None)
        signals = paths.signals_of(in_order(layout, target.values[:, None])[:, 0])
        periods = find_periods(layout, _interpolated(layout, signals[:, :1])[:, 0], day)
        calendar = np.column_stack([Clock.fit(layout)(layout), Companions(layout).waves(periods)])
        course = Course(layout)(signals, np.flatnonzero(layout.order < target.n_donors))
        return cls(target, tuning, layout, paths, calendar, course)

    def fit_curve(self, state: State, rng: np.random.Generator) -> Curve | None:
        """A hole takes the fold of the donor before it, or the curve would jump at a gap's edge."""
        if (curve := super().fit_curve(state, rng)) is None:
            return None
        layout, n = self.layout, self.target.n_donors
        known = np.flatnonzero(layout.order < n)
        before = np.maximum(np.searchsorted(known, layout.places[n:]) - 1, 0)
        folds = np.append(curve.folds, curve.folds[layout.order[known[before]]])
        return replace(curve, folds=folds)

    def start(self, state: State, rng: np.random.Generator) -> None:
        """Paths from the column alone. Series that fix each other would keep a jagged start."""
        if self.target.seen_values is not None:
            x = np.column_stack([np.ones(len(self.layout)), self.calendar, self.course])
            x = x[:, : max(self.target.n_donors // _DONORS_PER_INPUT, 1)]
            state.write(self.target.column, self.target.holes, self.paths.draw(x, state, rng))

    def draw(self, curve: Curve | None, state: State, rng: np.random.Generator) -> Floats:
        target = self.target
        if target.seen_values is None and len(np.unique(target.values)) > target.signals.shape[1]:
            seen = in_order(self.layout, target.values[:, None])[:, 0]
            return self._copy_neighbours(seen, super().draw(curve, state, rng), state, rng)
        return self.paths.draw(self._regressors(curve, state), state, rng)

    def _regressors(self, curve: Curve | None, state: State) -> Floats:
        """The row's inputs and, as far as the donors allow, what lies around them."""
        target, layout = self.target, self.layout
        inputs = state.inputs(target)
        curved = [] if curve is None else [curve(self.tuning.place(inputs))[layout.order]]
        own = inputs[layout.order].astype(np.float64)
        blocks, extras = [np.ones((len(layout), 1)), own, *curved], [self.calendar]
        if layout.n_units > 1:
            companions = Companions(layout)
            extras += [companions.of_others(self._as_drawn(state)), companions.common(own)]
        if layout.n_units >= _LEAST_UNITS and own.size:
            extras.append(layout.unit_means(own))
        for extra in (*extras, neighbouring(layout, own)):
            width = sum(block.shape[1] for block in blocks) + extra.shape[1]
            blocks += [extra] * (width * _DONORS_PER_INPUT <= target.n_donors)
        return np.hstack(blocks)

    def _as_drawn(self, state: State) -> Floats:
        """The column's signals with the holes as they were last drawn, or at first on course."""
        target = self.target
        values = state.values[target.rows[self.layout.order], target.column]
        return self.course + _interpolated(self.layout, self.paths.signals_of(values) - self.course)

    def _copy_neighbours(
        self, seen: Floats, alone: Floats, state: State, rng: np.random.Generator
    ) -> Floats:
        """With many levels: the level before, the one after, or that drawn for the row alone.

        The chances of the first two are the weights that kriging gives them.
        """
        target, layout = self.target, self.layout
        contrasts = Contrasts(layout, np.flatnonzero(~np.isnan(seen)), jumps=True)
        covariance = contrasts.fit(Indicators.fit(seen)(seen))
        for known, wanted in passes(layout, np.isnan(seen)):
            known = known[layout.timed[known]]
            near, valid = nearest(layout, known, wanted, 1)
            lags = layout.time[known[near]] - layout.time[wanted, None]
            level = np.full(len(wanted), covariance.tiers.sum())
            weights = np.clip(krige(covariance, lags, valid.astype(np.intp), level)[0], 0, 1)
            chances = np.column_stack([weights, np.maximum(1 - weights.sum(axis=1), 1e-9)])
            holes = layout.order[wanted] - target.n_donors
            levels = np.column_stack([seen[known[near]], alone[holes]])
            seen[wanted] = pick_level(target, state, holes, levels, chances, rng)[0]
        return seen[layout.places[target.n_donors :]]


def _interpolated(layout: Layout, signals: Floats) -> Floats:
    filled, holes = signals.copy(), np.flatnonzero(np.isnan(signals[:, 0]))
    for column in filled.T:
        column[holes] = simple_fill(layout, column, False, holes)
    return filled
