"""A linear trend with a random effect for each group, drawn from its posterior.

The strongest grouping is fitted jointly with the slopes, beside the groups' means of the inputs
(Mundlak's device). So the slopes are those within groups, as with one dummy for each, while a
group with few rows or none is shrunk towards what its inputs predict.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from svmcore._groups import Grouping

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
    given = signals - centre
    others = [_Grouping(ids, weights) for ids in groupings]
    main = others.pop(0) if others else None
    fit = _Regression(inputs, shares, main)
    ridge = fit.ridge(y := given)
    residuals = given - fit.predict(ridge.slopes, n)
    if main is not None:
        effects = np.zeros((len(others), len(inputs), signals.shape[1]))
        for round_ in range(_CROSSED_ROUNDS if others else 1):
            if round_:
                residuals = y - fit.predict(ridge.inverse @ fit.along(y), n)
            residuals -= main.refit(residuals, rng)[:n]
            for other, effect in zip(others, effects, strict=True):
                residuals += effect[:n]
                effect[:] = other.refit(residuals, rng)
                residuals -= effect[:n]
            shifts = effects.sum(axis=0)
            y = given - shifts[:n]
        fit.set_prior(main.prior)
        ridge = fit.ridge(y)
        # Effects from the prior are taken off first, so that slopes between groups vary too.
        shifts += main.from_prior(rng).take(main.ids, axis=0)
        y = given - shifts[:n]
    noise = ridge.noise(residuals, rng)
    if counts is None:
        slopes, resampled = ridge.inverse @ fit.along(y), shares
    else:
        moved = noise * (counts[:, None] - 1)
        variances = np.einsum("ij,ij->j", noise, noise) / n
        slopes, resampled = ridge.draw(fit.along(y + moved), variances, rng), shares * counts
    predicted = fit.predict(slopes)
    if main is not None:
        predicted += shifts
        predicted += main.draw(main.means(given - predicted[:n]), rng)
    elif counts is not None:
        predicted += shares @ moved
    left = given - predicted[:n]
    sizes = [np.einsum("i,ij,ij->", resampled, each, each) for each in (noise, left)]
    return DrawnTrend(centre + predicted, left * np.sqrt(sizes[0] / (sizes[1] + 1e-300)))


class _Regression:
    """Generalised least squares, in two parts: the rows within groups, and the groups' means.

    Only the second, which is small, changes with the variances.
    """

    def __init__(self, inputs: Floats, shares: Floats, grouping: "_Grouping | None") -> None:
        n, self._grouping = len(shares), grouping
        self._roots = np.sqrt(shares)[:, None]
        self._inputs = inputs.astype(np.float64)
        self._inputs -= shares @ self._inputs[:n]
        if grouping is None:
            self._within = self._inputs[:n] * self._roots
        else:
            means = grouping.means(self._inputs[:n])
            self._within = self._inputs[:n] - means.take(grouping.ids[:n], axis=0)
            self._within *= self._roots
        self._gram = self._gram_within = self._within.T @ self._within
        if grouping is not None:
            contexts = grouping.plain_means(self._inputs)
            varying = np.diag(self._gram_within) > _VARYING * contexts.var(axis=0)
            self._contexts = contexts.compress(varying, axis=1)
            self._means = np.hstack([means, self._contexts])
            self._group_shares = grouping.totals / grouping.totals.sum()
            self.set_prior(1.0)

    def set_prior(self, prior: float) -> None:
        """A group's mean counts for as many rows as its size and the prior's worth allow."""
        assert self._grouping is not None
        p = len(self._gram_within)
        self._shares = self._group_shares * prior / (self._grouping.sizes + prior)
        self._between = self._centred(self._means)
        self._gram = self._between.T @ self._between
        self._gram[:p, :p] += self._gram_within

    def ridge(self, y: Floats) -> Ridge:
        return Ridge.fit(self._gram, *self._moments(y), len(y))

    def along(self, y: Floats) -> Floats:
        return self._moments(y)[0]

    def predict(self, slopes: Floats, n_rows: int | None = None) -> Floats:
        p = len(self._gram_within)
        predicted = self._inputs[:n_rows] @ slopes[:p]
        if self._grouping is not None:
            predicted += (self._contexts @ slopes[p:]).take(self._grouping.ids[:n_rows], axis=0)
        return predicted

    def _moments(self, y: Floats) -> tuple[Floats, float]:
        """X'y and y'y. The inputs within groups are blind to y's means, so those can stay in."""
        weighted = y * self._roots
        within, total = self._within.T @ weighted, float(np.vdot(weighted, weighted))
        if self._grouping is None:
            return within, total
        means = self._grouping.means(y)
        between = self._centred(means)
        along = self._between.T @ between
        along[: len(within)] += within
        total_within = max(total - (self._group_shares @ means**2).sum(), 0)
        return along, total_within + (between**2).sum()

    def _centred(self, means: Floats) -> Floats:
        centre = self._shares @ means / self._shares.sum()
        return (means - centre) * np.sqrt(self._shares)[:, None]


class _Grouping:
    """One grouping's effects. The work is done on the groups' means, which are few."""

    prior: float
    """The ratio of the variances, which is the prior's worth in rows. The signals share it."""

    def __init__(self, ids: Indices, weights: Floats) -> None:
        self.ids, self._n_groups = ids, ids.max() + 1
        self._fitted = Grouping(ids[: len(weights)], weights, self._n_groups)
        totals, squares = self._fitted.sums(np.column_stack([np.ones(len(weights)), weights])).T
        self.totals = np.maximum(totals, 1e-300)
        self.sizes = totals**2 / np.maximum(squares, 1e-300)
        """Each group's effective number of rows."""

    def means(self, terms: Floats) -> Floats:
        """One for each group, of the rows that are fitted."""
        return self._fitted.sums(terms) / self.totals[:, None]

    def plain_means(self, terms: Floats) -> Floats:
        """Of all the rows, without their weights."""
        return Grouping(self.ids, 1 / np.bincount(self.ids)[self.ids], self._n_groups).sums(terms)

    def refit(self, residuals: Floats, rng: np.random.Generator) -> Floats:
        """Find the variances, and draw each row's effect from the posterior."""
        means, (within, between) = self.means(residuals), self._fitted.variances(residuals)
        self.prior, self._noise = float(within.sum() / between.sum()), np.sqrt(within)
        start = self.from_prior(rng)
        return self.draw(means - start, rng, start)

    def from_prior(self, rng: np.random.Generator) -> Floats:
        """An effect for each group."""
        normal = rng.standard_normal((len(self.sizes), len(self._noise)))
        return normal * (self._noise / np.sqrt(self.prior))

    def draw(self, means: Floats, rng: np.random.Generator, start: Floats | float = 0.0) -> Floats:
        """For each row, `start` plus the move from a draw of the prior to one of the posterior.

        `means` are those of residuals that the first of these draws was taken off.
        """
        precisions = self.sizes + self.prior
        shares = self.sizes / precisions
        centre = shares @ means / shares.sum()
        spreads = (np.sqrt(self.sizes) / precisions)[:, None] * self._noise
        moves = centre + shares[:, None] * (means - centre)
        return (start + moves + spreads * rng.standard_normal(means.shape)).take(self.ids, axis=0)
