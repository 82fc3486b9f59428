"""A linear trend with a random effect for each group, drawn from its posterior.

The strongest grouping is fitted jointly with the slopes, beside the groups' means of the inputs
(Mundlak's device). So the slopes are those within groups, as with one dummy for each, while a
group with few rows or none is shrunk towards what its inputs predict.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array

from .._inputs.lookups import variances_within_and_between
from .._types import Floats, Indices
from .posterior import Ridge

_CROSSED_ROUNDS = 2  # of slopes, then effects, since slopes first take up other groupings' effects
_VARYING = 1e-6  # an input with less of its variance within groups is its own group mean


class DrawnTrend(NamedTuple):
    predicted: Floats
    """At all rows."""
    residuals: Floats
    """At the rows that were fitted, and as large as the errors at new ones."""


def draw_trend(
    inputs: Floats,
    signals: Floats,
    weights: Floats,
    counts: Floats | None,
    groupings: Sequence[Indices],
    rng: np.random.Generator,
) -> DrawnTrend:
    """A fit to the first rows of `inputs`, which have `signals`.

    The slopes move as they would, to first order, if each row were taken `counts` times; without
    counts they are the best ones. Each grouping has a number for every row.
    """
    n, shares = len(signals), weights / weights.sum()
    centre = shares @ signals
    given, shifts = signals - centre, np.zeros((len(inputs), signals.shape[1]))
    others = [_Grouping(ids, weights) for ids in groupings]
    main = others.pop(0) if others else None
    fit = _Regression(inputs, shares, main)
    ridge = fit.ridge(given)
    residuals = given - fit.predict(ridge.slopes)[:n]
    if main is not None:
        effects = np.zeros((len(others), *shifts.shape))
        for round_ in range(_CROSSED_ROUNDS if others else 1):
            if round_:
                y = given - effects.sum(axis=0)[:n]
                residuals = y - fit.predict(ridge.inverse @ fit.along(y))[:n]
            prior = main.estimate(residuals)
            residuals -= main.draw(residuals, rng)[:n]
            for other, effect in zip(others, effects, strict=True):
                residuals += effect[:n]
                other.estimate(residuals)
                effect[:] = other.draw(residuals, rng)
                residuals -= effect[:n]
        fit.set_prior(prior)
        ridge = fit.ridge(given - effects.sum(axis=0)[:n])
        # Effects from the prior are taken off first, so that slopes between groups vary too.
        shifts = effects.sum(axis=0) + (start := main.from_prior(rng))
    noise = ridge.noise(residuals, rng)
    moved = noise * (0 if counts is None else counts[:, None] - 1)
    along = fit.along(given - shifts[:n] + moved)
    slopes = ridge.inverse @ along if counts is None else ridge.draw(along, noise, rng)
    predicted = fit.predict(slopes) + shifts
    if main is None:
        predicted += shares @ moved
    else:
        predicted += main.draw(given - predicted[:n], rng, start) - start
    left = given - predicted[:n]
    resampled = weights if counts is None else weights * counts
    sizes = (resampled @ noise**2).sum(), (resampled @ left**2).sum()
    return DrawnTrend(centre + predicted, left * np.sqrt(sizes[0] / (sizes[1] + 1e-300)))


class _Regression:
    """Generalised least squares, in two parts: the rows within groups, and the groups' means.

    Only the second, which is small, changes with the variances.
    """

    def __init__(self, inputs: Floats, shares: Floats, grouping: "_Grouping | None") -> None:
        n, self._grouping = len(shares), grouping
        self._roots = np.sqrt(shares)[:, None]
        self._inputs = inputs - shares @ inputs[:n]
        if grouping is None:
            self._within = self._inputs[:n] * self._roots
        else:
            means = grouping.means(self._inputs[:n])
            self._within = (self._inputs[:n] - means[grouping.ids[:n]]) * self._roots
        self._gram = self._gram_within = self._within.T @ self._within
        if grouping is not None:
            of_all = _Grouping(grouping.ids, np.ones(len(inputs)))
            contexts, spreads = of_all.means(self._inputs), np.diag(self._gram_within)
            self._contexts = contexts[:, spreads > _VARYING * contexts.var(axis=0)]
            self._means = np.hstack([means, self._contexts])
            self.set_prior(1.0)

    def set_prior(self, prior: float) -> None:
        """A group's mean counts for as many rows as its size and the prior's worth allow."""
        assert self._grouping is not None
        totals, p = self._grouping.totals[:, 0], len(self._gram_within)
        self._shares = totals / totals.sum() * prior / (self._grouping.sizes + prior)
        self._between = self._centred(self._means)
        self._gram = self._between.T @ self._between
        self._gram[:p, :p] += self._gram_within

    def ridge(self, y: Floats) -> Ridge:
        along, total = self.along(y), sum((part**2).sum() for part in self._parts(y))
        return Ridge.fit(self._gram, along, total, len(y))

    def along(self, y: Floats) -> Floats:
        within, *between = self._parts(y)
        along = self._between.T @ between[0] if between else np.zeros((len(self._gram), y.shape[1]))
        along[: len(self._gram_within)] += self._within.T @ within
        return along

    def predict(self, slopes: Floats) -> Floats:
        p = len(self._gram_within)
        predicted = self._inputs @ slopes[:p]
        if self._grouping is not None:
            predicted += (self._contexts @ slopes[p:])[self._grouping.ids]
        return predicted

    def _parts(self, y: Floats) -> tuple[Floats, ...]:
        if self._grouping is None:
            return (y * self._roots,)
        means = self._grouping.means(y)
        return (y - means[self._grouping.ids[: len(y)]]) * self._roots, self._centred(means)

    def _centred(self, means: Floats) -> Floats:
        centre = self._shares @ means / self._shares.sum()
        return (means - centre) * np.sqrt(self._shares)[:, None]


class _Grouping:
    def __init__(self, ids: Indices, weights: Floats) -> None:
        self.ids, self._weights = ids, weights
        n, n_groups = len(weights), ids.max() + 1
        self._sums = csc_array((weights, ids[:n], np.arange(n + 1)), (n_groups, n))
        totals = np.bincount(ids[:n], weights, n_groups)
        self.totals = np.maximum(totals, 1e-300)[:, None]
        self.sizes = totals**2 / np.maximum(self._sums @ weights, 1e-300)
        """Each group's effective number of rows."""

    def means(self, terms: Floats) -> Floats:
        """One for each group."""
        return self._sums @ terms / self.totals

    def estimate(self, residuals: Floats) -> float:
        """Find the variances; their ratio is the prior's worth in rows, shared by the signals."""
        ids = self.ids[: len(residuals)]
        parts = [variances_within_and_between(ids, r, self._weights) for r in residuals.T]
        within, between = np.transpose(parts)
        self._prior = float(within.sum() / between.sum())
        self._noise = np.sqrt(within)
        return self._prior

    def from_prior(self, rng: np.random.Generator) -> Floats:
        normal = rng.standard_normal((len(self.sizes), len(self._noise)))
        return (normal * self._noise / np.sqrt(self._prior))[self.ids]

    def draw(
        self, residuals: Floats, rng: np.random.Generator, start: Floats | None = None
    ) -> Floats:
        """Each row's effect, from the posterior. If `start` is given, the residuals lack it."""
        if start is None:
            start = self.from_prior(rng)
            residuals = residuals - start[: len(residuals)]
        sizes = self.sizes[:, None]
        means = self.means(residuals)
        shares = sizes / (sizes + self._prior)
        centre = (shares * means).sum(axis=0) / shares.sum()
        noise = rng.standard_normal(means.shape) * self._noise * np.sqrt(sizes)
        return (
            start + (centre + (sizes * (means - centre) + noise) / (sizes + self._prior))[self.ids]
        )
