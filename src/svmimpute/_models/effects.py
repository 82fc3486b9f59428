"""A linear trend with a random effect for each group, drawn from its posterior.

The strongest grouping is fitted jointly with the slopes, beside the groups' means of the inputs
(Mundlak's device). So the slopes are those within groups, as with one dummy for each, while a
group with few rows or none is shrunk towards what its inputs predict.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from .._inputs.lookups import variances_within_and_between
from .._types import Floats, Indices
from .linear import Linear

_ROUNDS = 2  # of variances, then slopes; the slopes within groups barely depend on the variances
_VARYING = 1e-6  # an input with less of its variance within groups is its own group mean


def draw_trend(
    inputs: Floats,
    signals: Floats,
    weights: Floats,
    resampled: Floats,
    groupings: Sequence[Indices],
    rng: np.random.Generator,
) -> Floats:
    """Predictions at all rows of `inputs`, from a fit to the first ones, which have `signals`.

    The slopes vary by the `resampled` weights. Each grouping has a number for every row.
    """
    n = len(signals)
    if not groupings:
        return Linear.fit(inputs[:n], signals, resampled)(inputs)
    main, *others = (_Grouping(ids, weights) for ids in groupings)
    group_means = main.means_over_all(inputs)
    varies = (inputs - group_means).var(axis=0) > _VARYING * inputs.var(axis=0)
    features = np.hstack([inputs, group_means[:, varies]])
    features -= features[:n].mean(axis=0)
    centre = signals.mean(axis=0)
    given, feature_means = signals - centre, main.means(features[:n])

    def slopes(y: Floats, row_weights: Floats, prior: float) -> Floats:
        """Generalised least squares: take from each row most of its group's mean."""
        taken = (1 - np.sqrt(prior / (main.sizes + prior)))[main.ids[:n], None]
        x = features[:n] - taken * feature_means
        return Linear.fit(x, y - taken * main.means(y), row_weights).slopes

    prior, effects = 1.0, np.zeros((len(others), len(inputs), signals.shape[1]))
    for _ in range(_ROUNDS):
        y = given - effects.sum(axis=0)[:n]
        residuals = y - features[:n] @ slopes(y, weights, prior)
        prior = main.estimate(residuals)
        residuals -= main.draw(residuals, rng)[:n]
        for other, effect in zip(others, effects, strict=True):
            residuals += effect[:n]
            other.estimate(residuals)
            effect[:] = other.draw(residuals, rng)
            residuals -= effect[:n]
    # Effects from the prior are taken off first, so that slopes between groups vary as they should.
    shifts = effects.sum(axis=0) + (start := main.from_prior(rng))
    predicted = features @ slopes(given - shifts[:n], resampled, prior) + shifts
    return centre + predicted + main.draw(given - predicted[:n], rng, start) - start


class _Grouping:
    def __init__(self, ids: Indices, weights: Floats) -> None:
        self.ids, self._weights = ids, weights
        n, n_groups = len(weights), ids.max() + 1
        self._sums = csr_array((weights, ids[:n], np.arange(n + 1)), (n, n_groups)).T
        totals = self._sums @ np.ones(n)
        self._totals = np.maximum(totals, 1e-300)[:, None]
        self.sizes = totals**2 / np.maximum(self._sums @ weights, 1e-300)
        """Each group's effective number of rows."""

    def means(self, terms: Floats) -> Floats:
        return (self._sums @ terms / self._totals)[self.ids[: len(terms)]]

    def means_over_all(self, terms: Floats) -> Floats:
        return _Grouping(self.ids, np.ones(len(terms))).means(terms)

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
        means = self._sums @ residuals / self._totals
        shares = sizes / (sizes + self._prior)
        centre = (shares * means).sum(axis=0) / shares.sum()
        noise = rng.standard_normal(means.shape) * self._noise * np.sqrt(sizes)
        return (
            start + (centre + (sizes * (means - centre) + noise) / (sizes + self._prior))[self.ids]
        )
