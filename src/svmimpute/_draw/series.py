"""A column's step along time: a regression with correlated errors, then each gap as a path."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from .._inputs.numbers import NumberEncoding
from .._panels.companions import Companions
from .._panels.covariance import Contrasts, Covariance
from .._panels.cycles import find_periods
from .._panels.gaps import Innovations, least_squares, neighbouring, passes
from .._panels.interpolation import simple_fill
from .._panels.layout import Layout
from .._panels.scales import Bend, Indicators
from .._panels.series import Clock
from .._panels.smoother import Smoother, krige, nearest
from .._types import Floats, Indices
from . import donors
from .curve import Curve
from .state import State
from .step import Step, choose
from .targets import DrawTarget
from .tuning import Tuning

_DONORS_PER_INPUT = 10  # further inputs, such as lags, are added only while each has so many
_LEAST_UNITS = 10  # fewer cannot show how units' means relate
_BLUR = 0.15  # in standard deviations; so that the holes of one gap do not share their donors
_PRIOR_ROWS = 5.0  # a unit's own size of steps counts for half at so many


@dataclass(frozen=True, eq=False)
class SeriesStep(Step):
    """The layout is that of the target's rows, and every array here is in its order."""

    layout: Layout
    known: Indices
    """The donors' places."""
    scale: Bend | None
    """For a continuous number, which is drawn on this scale and not among the values seen."""
    signals: Floats
    """NaN at the holes."""
    calendar: Floats
    """The time, and the waves of the column's cycles."""

    @classmethod
    def of(
        cls, target: DrawTarget, tuning: Tuning, layout: Layout, day: float, encoding: object
    ) -> "SeriesStep":
        known, scale = np.flatnonzero(layout.order < target.n_donors), None
        values = _in_order(layout, target.values[:, None])[:, 0]
        signals = _in_order(layout, target.signals)
        is_free = isinstance(encoding, NumberEncoding) and not (encoding.night or encoding.grid)
        if is_free and target.seen_values and 2 * len(target.seen_values.values) > len(known):
            scale = Bend.fit(values, Contrasts(layout, known))
            signals = scale(values)
        periods = find_periods(layout, _interpolated(layout, signals[:, :1])[:, 0], day)
        calendar = np.column_stack([Clock.fit(layout)(layout), Companions(layout).waves(periods)])
        return cls(target, tuning, layout, known, scale, signals, calendar)

    def fit_curve(self, state: State, rng: np.random.Generator) -> Curve | None:
        """A hole takes the fold of the donor before it, or the curve would jump at a gap's edge."""
        if (curve := super().fit_curve(state, rng)) is None:
            return None
        layout, n = self.layout, self.target.n_donors
        before = np.maximum(np.searchsorted(self.known, layout.places[n:]) - 1, 0)
        folds = np.append(curve.folds, curve.folds[layout.order[self.known[before]]])
        return replace(curve, folds=folds)

    def start(self, state: State, rng: np.random.Generator) -> None:
        """Paths from the column alone. Series that fix each other would keep a jagged start."""
        if self.target.seen_values is not None:
            x = np.column_stack([np.ones(len(self.layout)), self.calendar])
            x = x[:, : max(self.target.n_donors // _DONORS_PER_INPUT, 1)]
            state.write(self.target.column, self.target.holes, self._draw_given(x, state, rng))

    def draw(self, curve: Curve | None, state: State, rng: np.random.Generator) -> Floats:
        target = self.target
        if target.seen_values is None and len(np.unique(target.values)) > self.signals.shape[1]:
            seen = _in_order(self.layout, target.values[:, None])[:, 0]
            return self._copy_neighbours(seen, super().draw(curve, state, rng), state, rng)
        return self._draw_given(self._regressors(curve, state), state, rng)

    def _draw_given(self, x: Floats, state: State, rng: np.random.Generator) -> Floats:
        target, layout = self.target, self.layout
        seen = _in_order(layout, target.values[:, None])[:, 0]
        bootstrap = donors.Bootstrap.draw(target.n_donors, rng)
        covariance, innovations, slopes = self._regress(x, bootstrap)
        trend = x @ slopes
        residuals = self.signals - trend
        if target.seen_values is not None:
            shocks, lenders = self._shocks(covariance, innovations, trend, residuals, rng)
        for wanted, smoother in self._passes(covariance):
            expected, holes = trend[wanted] + smoother(residuals), layout.order[wanted]
            if target.seen_values is None:
                levels, first = np.unique(target.values, return_index=True)
                chances = np.clip(expected @ target.signals[first].T, 1e-9, 1)
                seen[wanted] = _pick(target, state, holes, levels, chances, rng)
                drawn = target.signals[first][_place_among(levels, seen[wanted])]
            else:
                near = lenders[holes - target.n_donors]
                paths = expected + smoother.spreads[:, None] * shocks[near]
                candidates = self._values(paths)
                given = target, state, target.rows[holes], candidates, target.weights[near]
                pick = partial(bootstrap.pick, near, rng=rng)
                seen[wanted], picked = choose(*given, pick)
                drawn = np.take_along_axis(paths, picked[:, None], axis=1)
                drawn = drawn if self.scale is None else self.scale(seen[wanted])
            residuals[wanted] = drawn - trend[wanted]
        return seen[layout.places[target.n_donors :]]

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
        """The column's signals with the holes as they were last drawn, or at first on a line."""
        target = self.target
        values = state.values[target.rows[self.layout.order], target.column]
        if self.scale is not None:
            return _interpolated(self.layout, self.scale(values))
        distinct, first = np.unique(target.values, return_index=True)
        signals = target.signals[first][_place_among(distinct, values)]
        return _interpolated(self.layout, np.where(np.isnan(values)[:, None], np.nan, signals))

    def _regress(
        self, x: Floats, bootstrap: donors.Bootstrap
    ) -> tuple[Covariance, Innovations, Floats]:
        """The errors' covariance, and slopes that vary as the resampled innovations do."""
        layout, known = self.layout, self.known
        contrasts, y = (
            Contrasts(layout, known, jumps=self.target.seen_values is None),
            self.signals[known],
        )
        weights, resampled = self.target.weights[layout.order[known]], layout.order[known]
        residuals = self.signals
        for row_weights in (weights, weights * bootstrap.weights[resampled]):
            covariance = contrasts.fit(residuals)
            innovations = Innovations(layout, covariance, known)
            slopes = least_squares(innovations(x[known]), innovations(y), row_weights)
            residuals = self.signals - x @ slopes
        return covariance, innovations, slopes

    def _shocks(
        self,
        covariance: Covariance,
        innovations: Innovations,
        trend: Floats,
        residuals: Floats,
        rng: np.random.Generator,
    ) -> tuple[Floats, Indices]:
        """Each donor's innovation, and for each hole the donors that may lend it theirs.

        Those were expected at about its level, in units whose steps are about as large.
        """
        layout, known = self.layout, self.known
        holes, shocks = np.flatnonzero(np.isnan(residuals[:, 0])), np.zeros(len(layout))
        found = innovations(residuals[known])[:, 0]
        shocks[known] = (found - found.mean()) / (found.std() or 1.0)
        expected = trend[:, 0].copy()
        expected[known] += innovations.expected(residuals[known])[:, 0]
        expected[holes] += Smoother(layout, covariance, known, holes)(residuals)[:, 0]
        # A donor's own innovation is left out, or large ones would be lent to no one.
        is_donor = layout.order < self.target.n_donors
        squares = np.bincount(layout.unit, shocks**2)[layout.unit] - shocks**2
        counts = np.bincount(layout.unit, is_donor)[layout.unit] - is_donor
        sizes = np.log((np.maximum(squares, 0) + _PRIOR_ROWS) / (counts + _PRIOR_ROWS))
        places = np.column_stack([expected / (expected.std() or 1.0), sizes * (layout.n_units > 1)])
        places += _BLUR * rng.standard_normal(places.shape)
        return shocks[layout.places], donors.nearest(places[layout.places], len(known), rng)[0]

    def _passes(self, covariance: Covariance) -> Iterator[tuple[Indices, Smoother]]:
        for known, wanted in passes(self.layout, self.layout.order >= self.target.n_donors):
            yield wanted, Smoother(self.layout, covariance, known, wanted)

    def _values(self, signals: Floats) -> Floats:
        seen = self.target.seen_values
        assert seen is not None
        if self.scale is None:
            return seen.nearest(signals)
        limits = self.scale(seen.values[[0, -1]])[:, 0]
        values = self.scale.undo(np.clip(signals, *limits).ravel())[0] * self.scale.unit
        values = np.clip(values, seen.values[0], seen.values[-1]).reshape(signals.shape)
        return values if (seen.values % 1).any() else np.rint(values)

    def _copy_neighbours(
        self, seen: Floats, alone: Floats, state: State, rng: np.random.Generator
    ) -> Floats:
        """With many levels: the level before, the one after, or that drawn for the row alone.

        The chances of the first two are the weights that kriging gives them.
        """
        target, layout = self.target, self.layout
        covariance = Contrasts(layout, self.known, jumps=True).fit(Indicators.fit(seen)(seen))
        for known, wanted in passes(layout, np.isnan(seen)):
            known = known[layout.timed[known]]
            near, valid = nearest(layout, known, wanted, 1)
            lags = layout.time[known[near]] - layout.time[wanted, None]
            level = np.full(len(wanted), covariance.tiers.sum())
            weights = np.clip(krige(covariance, lags, valid.astype(np.intp), level)[0], 0, 1)
            chances = np.column_stack([weights, np.maximum(1 - weights.sum(axis=1), 1e-9)])
            holes = layout.order[wanted]
            levels = np.column_stack([seen[known[near]], alone[holes - target.n_donors]])
            seen[wanted] = _pick(target, state, holes, levels, chances, rng)
        return seen[layout.places[target.n_donors :]]


def _pick(
    target: DrawTarget,
    state: State,
    holes: Indices,
    levels: Floats,
    chances: Floats,
    rng: np.random.Generator,
) -> Floats:
    """For each hole an allowed level, in proportion to its chance."""

    def at_random(merits: Floats) -> Indices:
        running = merits.cumsum(axis=1)
        return np.asarray((running < rng.random((len(merits), 1)) * running[:, -1:]).sum(axis=1))

    levels = np.broadcast_to(levels, chances.shape)
    return choose(target, state, target.rows[holes], levels, chances, at_random)[0]


def _in_order(layout: Layout, at_donors: Floats) -> Floats:
    values = np.full((len(layout), at_donors.shape[1]), np.nan)
    values[layout.places[: len(at_donors)]] = at_donors
    return values


def _interpolated(layout: Layout, signals: Floats) -> Floats:
    filled, holes = signals.copy(), np.flatnonzero(np.isnan(signals[:, 0]))
    for column in filled.T:
        column[holes] = simple_fill(layout, column, False, holes)
    return filled


def _place_among(distinct: Floats, values: Floats) -> Indices:
    return np.minimum(np.searchsorted(distinct, values), len(distinct) - 1)
