"""Drawing a column's gaps: a regression with correlated errors, and then each gap as a path."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from .._inputs.numbers import NumberEncoding
from .._panels.covariance import Contrasts, Covariance
from .._panels.gaps import Innovations, least_squares, passes
from .._panels.layout import Layout
from .._panels.scales import Bend
from .._panels.series import Clock
from .._panels.smoother import Smoother
from .._types import Floats, Indices
from . import donors
from .state import State
from .step import choose
from .targets import DrawTarget

_BLUR = 0.15  # in standard deviations; so that the holes of one gap do not share their donors
_LOTS = 4  # with fewer, one heavy donor lends its shock to a whole gap, which then bulges
_PRIOR_ROWS = 5.0  # a unit's own size of steps counts for half at so many


@dataclass(frozen=True, eq=False)
class Paths:
    """The layout is that of the target's rows, and every array here is in its order."""

    target: DrawTarget
    layout: Layout
    known: Indices
    """The donors' places."""
    encoding: NumberEncoding | None
    scale: Bend | None
    """For a continuous number, which is drawn on this scale and not among the values seen."""
    signals: Floats
    """NaN at the holes."""

    @classmethod
    def of(cls, target: DrawTarget, layout: Layout, encoding: NumberEncoding | None) -> "Paths":
        known, scale = np.flatnonzero(layout.order < target.n_donors), None
        signals, seen = in_order(layout, target.signals), target.seen_values
        is_free = encoding is not None and not (encoding.night or target.straight)
        if is_free and seen and 2 * len(seen.values) > len(known):
            values = in_order(layout, target.values[:, None])[:, 0]
            scale = Bend.fit(values, Contrasts(layout, known))
            signals = scale(values)
        return cls(target, layout, known, encoding, scale, signals)

    def draw(
        self, x: Floats, state: State, rng: np.random.Generator, options: Floats | None = None
    ) -> Floats:
        """A value for each hole. `options` has each hole's own values for a category's levels."""
        target, layout = self.target, self.layout
        values = np.empty(len(target.holes))
        bootstrap = donors.Bootstrap.draw(target.n_donors, rng)
        covariance, innovations, slopes = self._regress(x, bootstrap)
        trend = x @ slopes
        residuals = self.signals - trend
        if target.seen_values is None:
            levels, first = np.unique(target.values, return_index=True)
        else:
            shocks, lenders = self._shocks(covariance, innovations, trend, residuals, rng)
        for known, wanted in passes(layout, layout.order >= target.n_donors):
            smoother = Smoother(layout, covariance, known, wanted)
            expected = trend[wanted] + smoother(residuals)
            holes = layout.order[wanted] - target.n_donors
            if target.seen_values is None:
                chances = np.clip(expected @ target.signals[first].T, 1e-9, 1)
                offered = levels if options is None else options[holes]
                values[holes], picked = pick_level(target, state, holes, offered, chances, rng)
                drawn = target.signals[first[picked]]
            else:
                near = lenders[holes]
                paths = expected + smoother.spreads[:, None] * shocks[near]
                given = target.holes[holes], self._values(paths), target.weights[near]
                pick = partial(bootstrap.pick, near, rng=rng)
                values[holes], picked = choose(target, state, *given, pick)
                drawn = np.take_along_axis(paths, picked[:, None], axis=1)
                drawn = drawn if self.scale is None else self.scale(values[holes])
            residuals[wanted] = drawn - trend[wanted]
        return values

    def signals_of(self, values: Floats) -> Floats:
        """Those of the least value seen that is no less, unless the column has a scale."""
        if self.scale is not None:
            return self.scale(values)
        distinct, first = np.unique(self.target.values, return_index=True)
        places = np.minimum(np.searchsorted(distinct, values), len(distinct) - 1)
        return np.where(np.isnan(values)[:, None], np.nan, self.target.signals[first[places]])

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

        Those were expected at about its level and time, in units whose steps are about as large.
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
        level, time = expected / (expected.std() or 1.0), Clock.fit(layout)(layout)
        places = np.column_stack([level, time, sizes * (layout.n_units > 1)])
        places += _BLUR * rng.standard_normal(places.shape)
        lenders, _ = donors.nearest(places[layout.places], len(known), rng, _LOTS)
        return shocks[layout.places], lenders

    def _values(self, signals: Floats) -> Floats:
        seen = self.target.seen_values
        assert seen is not None
        if self.scale is None or self.encoding is None:
            return seen.nearest(signals)
        limits = self.scale(seen.values[[0, -1]])[:, 0]
        values = self.scale.undo(np.clip(signals, *limits).ravel())[0] * self.scale.unit
        values = np.clip(values, seen.values[0], seen.values[-1]).reshape(signals.shape)
        return self.encoding.settle(values if (seen.values % 1).any() else np.rint(values))


@dataclass(frozen=True, eq=False)
class TwoPartPaths:
    """An amount that is often zero: one path for how much, and one for whether at all."""

    whether: Paths
    how_much: Paths
    places: Indices
    """Of the rows of `how_much`, in the layout of `whether`."""

    @classmethod
    def of(
        cls, target: DrawTarget, layout: Layout, encoding: NumberEncoding | None
    ) -> "TwoPartPaths":
        """From a target whose signals say how much, whether at all, and the opposite."""
        some = target.signals[:, 1]
        flags = replace(target, values=some, signals=target.signals[:, 1:], seen_values=None)
        rows = np.flatnonzero(np.append(some, np.ones(len(target.holes))))
        amounts = target.among(rows[rows < len(some)], rows[rows >= len(some)])
        places = np.sort(layout.places[rows])
        inner = replace(layout.among(places), order=np.searchsorted(rows, layout.order[places]))
        amounts = replace(amounts, signals=amounts.signals[:, :1])
        return cls(Paths.of(flags, layout, None), Paths.of(amounts, inner, encoding), places)

    def draw(self, x: Floats, state: State, rng: np.random.Generator) -> Floats:
        amounts = self.how_much.draw(x[self.places], state, rng)
        return self.whether.draw(x, state, rng, np.column_stack([np.zeros(len(amounts)), amounts]))

    def signals_of(self, values: Floats) -> Floats:
        some = np.sign(np.abs(values))[:, None]
        return np.hstack([some, some * self.how_much.signals_of(values)])


def pick_level(
    target: DrawTarget,
    state: State,
    holes: Indices,
    levels: Floats,
    chances: Floats,
    rng: np.random.Generator,
) -> tuple[Floats, Indices]:
    """For some of the holes an allowed level, in proportion to its chance; and its place."""

    def at_random(merits: Floats) -> Indices:
        running = merits.cumsum(axis=1)
        return np.asarray((running < rng.random((len(merits), 1)) * running[:, -1:]).sum(axis=1))

    levels = np.broadcast_to(levels, chances.shape)
    return choose(target, state, target.holes[holes], levels, chances, at_random)


def in_order(layout: Layout, at_donors: Floats) -> Floats:
    values = np.full((len(layout), at_donors.shape[1]), np.nan)
    values[layout.places[: len(at_donors)]] = at_donors
    return values
