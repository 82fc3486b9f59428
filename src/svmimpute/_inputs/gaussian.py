"""One Gaussian over the design, fitted by EM, and the conditional means that it gives to holes.

With precision matrix P, the holes m of a centred row have covariance (P_mm)⁻¹ and mean
−(P_mm)⁻¹ P_mo x_o. So the work goes with the number of holes, and rows with as many are a batch.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .._tasks import check_cancelled
from .encoding import Floats, Indices

_EM_ROUNDS = 8
_EM_ROWS = 10_000
_EM_WORK = 4e9
"""The sum over rounds and rows of holes³ that EM may spend; wide tables get fewer rounds."""
_BATCH_CELLS = 1_000_000


@dataclass(frozen=True, eq=False)
class Gaussian:
    mean: Floats
    covariance: Floats

    @classmethod
    def fit(cls, design: NDArray[np.floating], weights: Floats | None = None) -> "Gaussian":
        """Estimate from a design with NaN for holes. A long one is thinned at random."""
        weights = np.ones(len(design)) if weights is None else weights
        rows = np.flatnonzero(weights)
        if len(rows) > _EM_ROWS:
            rows = np.random.default_rng(0).choice(rows, _EM_ROWS, replace=False)
        sample, shares = design[rows].astype(np.float64), weights[rows] / weights[rows].sum()
        # One-hot blocks are singular, and few rows make any covariance nearly so.
        ridge = (0.002 + 0.2 * min(1.0, design.shape[1] / len(rows))) * np.eye(design.shape[1])
        missing = np.isnan(sample)
        mean, covariance = _pairwise_moments(sample, missing, shares)
        work = float(np.sum(missing.sum(axis=1) ** 3.0))
        batches = list(_batches(missing))
        for _ in range(min(_EM_ROUNDS, int(_EM_WORK / work)) if work else 0):
            centred = np.where(missing, 0.0, sample - mean)
            precision = np.linalg.inv(covariance + ridge)
            unseen = np.zeros(precision.size)
            for batch, spread in _condition(centred, precision, batches):
                share = np.bincount(batch.pattern, shares[batch.rows])
                unseen += np.bincount(
                    batch.pairs(len(mean)).ravel(),
                    (spread * share[:, None, None]).ravel(),
                    minlength=precision.size,
                )
            shift = shares @ centred
            rooted = (centred - shift) * np.sqrt(shares)[:, None]
            mean, covariance = mean + shift, rooted.T @ rooted + unseen.reshape(precision.shape)
        return cls(mean, covariance + ridge)

    def marginal(self, dims: Indices) -> "Gaussian":
        return Gaussian(self.mean[dims], self.covariance[np.ix_(dims, dims)])

    def fill(self, design: NDArray[np.floating]) -> Floats:
        """The design with each hole at its mean given the observed cells of its row."""
        return self.condition(design)[0]

    def condition(self, design: NDArray[np.floating]) -> tuple[Floats, Floats]:
        """Each cell's mean and variance given the observed cells of its row."""
        missing = np.isnan(design)
        centred = np.where(missing, 0.0, design - self.mean)
        variance = np.zeros(design.shape)
        if missing.any():
            precision = np.linalg.inv(self.covariance)
            for batch, spread in _condition(centred, precision, _batches(missing)):
                variance.ravel()[batch.cells] = np.einsum("pii->pi", spread)[batch.pattern]
        return centred + self.mean, variance


@dataclass(frozen=True, eq=False)
class _Batch:
    """Rows with the same number of holes."""

    rows: Indices
    cells: Indices
    """For each row, the flat positions of its holes in the design."""
    holes: Indices
    """For each distinct pattern of holes, its design columns."""
    pattern: Indices
    """For each row, its pattern."""

    def pairs(self, width: int) -> Indices:
        """For each pattern, the flat positions of its block in a square matrix."""
        return self.holes[:, :, None] * width + self.holes[:, None, :]


def _batches(missing: NDArray[np.bool_]) -> Iterator[_Batch]:
    width = missing.shape[1]
    counts = np.count_nonzero(missing, axis=1)
    for count in np.flatnonzero(np.bincount(counts)[1:]) + 1:
        alike = np.flatnonzero(counts == count)
        step = max(1, _BATCH_CELLS // count**2)
        for start in range(0, len(alike), step):
            rows = alike[start : start + step]
            holes = (np.flatnonzero(missing[rows]) % width).reshape(-1, count)
            first = pattern = np.arange(len(rows))
            if width < 64:  # a pattern fits one integer, and rows that share it share an inverse
                keys = (1 << holes) @ np.ones(count, dtype=np.intp)
                _, first, pattern = np.unique(keys, return_index=True, return_inverse=True)
            yield _Batch(rows, rows[:, None] * width + holes, holes[first], pattern)


def _condition(
    centred: Floats, precision: Floats, batches: Iterator[_Batch] | list[_Batch]
) -> Iterator[tuple[_Batch, Floats]]:
    """Write the means over the zeros in `centred`, and yield each pattern's covariance."""
    pull = (centred @ precision).ravel()
    for batch in batches:
        check_cancelled()
        spread = np.linalg.inv(precision.ravel()[batch.pairs(len(precision))])
        means = -np.einsum("rij,rj->ri", spread[batch.pattern], pull[batch.cells])
        np.put(centred, batch.cells, means)
        yield batch, spread


def _pairwise_moments(
    sample: Floats, missing: NDArray[np.bool_], shares: Floats
) -> tuple[Floats, Floats]:
    """Each moment from the rows that observe it, made positive semi-definite."""
    seen = ~missing * np.sqrt(shares)[:, None]
    together = seen.T @ seen + shares.mean() * 1e-9
    mean = shares @ np.where(missing, 0.0, sample) / np.diag(together)
    rooted = np.where(missing, 0.0, sample - mean) * seen
    eigenvalues, axes = np.linalg.eigh(rooted.T @ rooted / together)
    # Negative eigenvalues measure the noise, and positive ones as small are no better known.
    floor = max(0.0, -eigenvalues[0]) if len(eigenvalues) else 0.0
    return mean, (axes * np.maximum(eigenvalues, floor)) @ axes.T
