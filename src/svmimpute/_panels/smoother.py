"""Kriging: the best linear guess at some rows of a column from the rows that are known."""

import numpy as np
from scipy.sparse import csr_array

from .._runtime.tasks import check_cancelled
from .._types import Floats, Indices, Mask
from .covariance import Covariance
from .layout import Layout, starts

NEIGHBOURS = 4
"""On each side. Nearer rows screen off those beyond, which count through the unit's level."""
_BATCH = 4096
"""Rows whose systems are solved at once, and still fit the cache."""


class Smoother:
    """A linear map from values at the `known` rows to guesses at the `wanted` ones.

    A guess comes from the unit's nearest occasions before and after, from the mean of its other
    rows, and from the groups that hold it. The weights depend on the covariance and the layout
    alone, so any column can be put through the same map. The cost is linear in the rows.
    """

    def __init__(
        self, layout: Layout, covariance: Covariance, known: Indices, wanted: Indices
    ) -> None:
        self._layout, self._tiers = layout, covariance.tiers
        self._unit = unit = layout.unit[wanted]
        edges = np.searchsorted(layout.unit[known], np.arange(layout.n_units + 1))
        self._unit_sums = _summing(known, edges, len(layout))
        self._counts = counts = np.diff(edges).astype(np.float64)
        self.is_cold: Mask = counts[unit] == 0
        """Whether a wanted row's unit has no known row."""
        self._precisions = (counts > 0) / covariance.of_means(counts, layout.spans)

        timed = known[layout.timed[known]] if len(covariance.variances) else known[:0]
        first = np.flatnonzero(starts(layout.occasion[timed]))
        edges = np.append(first, len(timed))
        self._occasion_sums = _summing(timed, edges, len(layout))
        near, valid = nearest(layout, timed[first], wanted, NEIGHBOURS)
        sizes = np.diff(edges)[near] * valid

        # The unit's other rows say what its level is, and leave so much doubt of it.
        n_rest = counts[unit] - sizes.sum(axis=1)
        level = covariance.tiers[-1:].sum() + covariance.within / (np.count_nonzero(counts) or 1)
        trust = (n_rest > 0) * level / (level + covariance.of_means(n_rest, layout.spans[unit]))
        lags = layout.time[timed[first]][near] - layout.time[wanted, None]
        weights, variances = krige(covariance, lags, sizes, level * (1 - trust))
        self.spreads = np.sqrt(variances)
        """The standard deviation of each guess's error."""
        left = 1 - weights.sum(axis=1)
        self._on_prior = left * (1 - trust)
        self._on_unit = left * trust / np.maximum(n_rest, 1)
        weights = (weights / np.maximum(sizes, 1) - self._on_unit[:, None]) * valid
        self._on_near = on_neighbours(weights, near, len(first))

    def __call__(self, values: Floats) -> Floats:
        """Wanted rows by columns, from all rows by columns. Only the known rows are read."""
        sums = self._unit_sums @ values
        guesses = self._on_near @ (self._occasion_sums @ values)
        guesses += self._on_unit[:, None] * sums[self._unit]
        priors = sums / np.maximum(self._counts, 1)[:, None]
        if self._layout.tiers:
            outer = levels(self._layout, self._tiers, priors, self._precisions)[-2]
            priors = outer[self._layout.parents[-1]]
        guesses += self._on_prior[:, None] * priors[self._unit]
        return guesses


def levels(
    layout: Layout,
    variances: Floats,
    means: Floats,
    precisions: Floats,
    rng: np.random.Generator | None = None,
) -> list[Floats]:
    """The level of the whole table, and then of each tier's groups, given the units' means.

    They are posterior means or, with `rng`, one draw from the joint posterior. Evidence is
    gathered from the units outwards, and each group then leans on the one that holds it.
    """
    gathered = []
    for parents, variance in zip(layout.parents[::-1], variances[::-1], strict=True):
        weights = precisions / (1 + precisions * variance)
        gathered.append((parents, means, (weights * variance)[:, None], variance))
        precisions = np.bincount(parents, weights).astype(np.float64)
        shares = weights / (precisions[parents] + 1e-300)
        means = np.add.reduceat(shares[:, None] * means, np.flatnonzero(starts(parents)))
    if rng is not None:
        means = means + rng.standard_normal(means.shape) / np.sqrt(precisions)[:, None]
    found = [means]
    for parents, means, trust, variance in reversed(gathered):
        found.append(trust * means + (1 - trust) * found[-1][parents])
        if rng is not None:
            found[-1] += rng.standard_normal(means.shape) * np.sqrt(variance * (1 - trust))
    return found


def krige(
    covariance: Covariance, lags: Floats, sizes: Indices, level: Floats
) -> tuple[Floats, Floats]:
    """Each row's weights on its neighbours, and the variance that they leave.

    A neighbour lies `lags` away and is the mean of `sizes` rows: none, for a place not in use.
    `level` is the variance of what a row shares with all its neighbours.
    """
    lags = np.where(sizes > 0, lags, 0)
    # At even times few rows differ in all of these. A random sum tells them apart.
    keys = np.random.default_rng(0).random((2, lags.shape[1]))
    keys = (lags * keys[0]).sum(axis=1) / (covariance.reaches[:1].sum() or 1.0) + (
        sizes * keys[1]
    ).sum(axis=1)
    _, distinct, copies = np.unique(keys + np.log(level + 1e-300), True, True)
    lags, sizes, level = lags[distinct], sizes[distinct], level[distinct]

    weights, variances = np.empty(lags.shape), np.empty(len(lags))
    diagonal, (left, right) = np.arange(lags.shape[1]), np.triu_indices(lags.shape[1], 1)
    for start in range(0, len(lags), _BATCH):
        check_cancelled()
        part = slice(start, start + _BATCH)
        lag, used, shared = lags[part], sizes[part] > 0, level[part, None]
        among = np.empty((*lag.shape, lag.shape[1]))
        pairs = covariance.along(np.abs(lag[:, left] - lag[:, right])) + shared
        among[:, left, right] = among[:, right, left] = pairs * (used[:, left] & used[:, right])
        noise = covariance.noise / np.maximum(sizes[part], 1)
        among[:, diagonal, diagonal] = covariance.variances.sum() + shared + noise
        towards = (covariance.along(np.abs(lag)) + shared) * used
        weights[part] = np.linalg.solve(among, towards[:, :, None])[:, :, 0]
        variances[part] = covariance.within + level[part] - (weights[part] * towards).sum(axis=1)
    return weights[copies], np.maximum(variances, covariance.noise)[copies]


def nearest(layout: Layout, known: Indices, wanted: Indices, count: int) -> tuple[Indices, Mask]:
    """For each wanted row, so many places in `known` on each side, and which are in its unit."""
    offsets = np.arange(-count, count) if len(known) else np.arange(0)
    near = np.searchsorted(layout.occasion[known], layout.occasion[wanted])[:, None] + offsets
    valid = (near >= 0) & (near < len(known)) & layout.timed[wanted, None]
    near = np.clip(near, 0, max(len(known) - 1, 0))
    return near, valid & (layout.unit[known][near] == layout.unit[wanted, None])


def on_neighbours(weights: Floats, near: Indices, n_places: int) -> csr_array:
    """The matrix that gives each row the weighted sum of the values at its neighbours' places."""
    edges = np.arange(len(near) + 1) * near.shape[1]
    return csr_array((weights.ravel(), near.ravel(), edges), (len(near), n_places))


def _summing(rows: Indices, edges: Indices, n_rows: int) -> csr_array:
    return csr_array((np.ones(len(rows)), rows, edges), (len(edges) - 1, n_rows))
