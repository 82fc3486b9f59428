"""A mixture of Gaussians over the design, fitted by EM, and the means that it gives to holes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .._runtime.tasks import check_cancelled
from .._types import Floats, Indices
from .conditioning import Conditioner, batches

_SINGLE_ROUNDS, _MIXTURE_ROUNDS = 4, 6  # of EM; later ones barely move the fills
_SINGLE_ROWS, _MIXTURE_ROWS = 10_000, 12_000  # more cost time, and the SVMs see every row anyway
_SINGLE_WORK = 4e9  # holes³, summed over rounds and rows: about a second, so wide tables get fewer
_PRIOR_ROWS = 5.0  # a component leans on the overall covariance, or a small one would collapse


@dataclass(frozen=True, eq=False)
class Gaussian:
    """One Gaussian, or a mixture of several; the components run along the first axis."""

    shares: Floats
    means: Floats
    covariances: Floats

    @classmethod
    def fit(
        cls, design: NDArray[np.floating], weights: Floats | None = None, components: int = 1
    ) -> "Gaussian":
        """Estimate from a design with NaN for holes. A long one is thinned at random."""
        weights = np.ones(len(design)) if weights is None else weights
        rows = np.random.default_rng(0).permutation(np.flatnonzero(weights))
        sample = _Sample(design, weights, rows[:_SINGLE_ROWS], 1)
        fitted = sample.pairwise_moments()
        work = float(np.sum(sample.missing.sum(axis=1) ** 3.0))
        for _ in range(min(_SINGLE_ROUNDS, int(_SINGLE_WORK / work)) if work else 0):
            fitted = sample.improve(fitted)
        if components > 1:
            overall = fitted.covariances[0]
            start = fitted.fill(design[rows[:_SINGLE_ROWS]])
            fitted = _clusters(start, min(components, len(start)), overall)
            sample = _Sample(design, weights, rows[:_MIXTURE_ROWS], components)
            for _ in range(_MIXTURE_ROUNDS):
                fitted = sample.improve(fitted, overall)
        return fitted

    def marginal(self, dims: Indices) -> "Gaussian":
        return Gaussian(self.shares, self.means[:, dims], self.covariances[:, dims[:, None], dims])

    def fill(self, design: NDArray[np.floating]) -> Floats:
        """The design with each hole at its mean given the observed cells of its row."""
        return self.condition(design)[0]

    def condition(self, design: NDArray[np.floating]) -> tuple[Floats, Floats]:
        """Each cell's mean and variance given the observed cells of its row."""
        missing = np.isnan(design)
        filled = np.where(missing, np.float64(0), design)
        variances = np.zeros(design.shape)
        if missing.any():
            conditioner = Conditioner(self.shares, self.means, self.covariances)
            for batch in batches(missing, len(self.shares), least=1):
                check_cancelled()
                posterior = conditioner(filled.take(batch.rows, axis=0), batch)
                means = np.einsum("irk,rk->ir", posterior.means, posterior.shares)
                spreads = np.einsum("iipk->ipk", posterior.covariances).take(batch.pattern, axis=1)
                spreads += (posterior.means - means[:, :, None]) ** 2
                filled[batch.rows, batch.holes] = means
                variances[batch.rows, batch.holes] = np.einsum(
                    "irk,rk->ir", spreads, posterior.shares
                )
        return filled, variances


class _Sample:
    """The rows that EM works on."""

    def __init__(
        self, design: NDArray[np.floating], weights: Floats, rows: Indices, components: int
    ) -> None:
        self.missing = np.isnan(design[rows])
        self.cells = np.where(self.missing, np.float64(0), design[rows])
        self.weights = weights[rows] / weights[rows].mean()
        self.batches = list(batches(self.missing, components))
        width = design.shape[1]
        # One-hot blocks are singular, and few rows make any covariance nearly so.
        self.ridge = (0.002 + 0.2 * min(1.0, width / len(rows))) * np.eye(width)

    def pairwise_moments(self) -> Gaussian:
        """Each moment from the rows that observe it, made positive definite."""
        seen = ~self.missing * np.sqrt(self.weights)[:, None]
        together = seen.T @ seen + 1e-9
        mean = self.weights @ self.cells / np.diag(together)
        rooted = (self.cells - mean) * seen
        eigenvalues, axes = np.linalg.eigh(rooted.T @ rooted / together)
        # Negative eigenvalues measure the noise, and positive ones as small are no better known.
        covariance = (axes * np.maximum(eigenvalues, max(0.0, -eigenvalues[0]))) @ axes.T
        return Gaussian(np.ones(1), mean[None], (covariance + self.ridge)[None])

    def improve(self, current: Gaussian, overall: Floats | None = None) -> Gaussian:
        """One round of EM."""
        components, width = current.means.shape
        conditioner = Conditioner(current.shares, current.means, current.covariances)
        counts, sums = np.full(components, 1e-9), np.zeros((components, width))
        squares = np.zeros((components, width, width))
        for batch in self.batches:
            check_cancelled()
            cells = self.cells.take(batch.rows, axis=0)
            posterior = conditioner(cells, batch)
            shares = posterior.shares * self.weights[batch.rows, None]
            completed = np.repeat(cells[None], components, axis=0)
            completed[:, np.arange(len(cells)), batch.holes] = posterior.means.transpose(2, 0, 1)
            weighted = completed * shares.T[:, :, None]
            counts += shares.sum(axis=0)
            sums += np.ones(len(cells)) @ weighted
            squares += weighted.transpose(0, 2, 1) @ completed
            by_pattern = np.add.reduceat(shares, np.flatnonzero(np.diff(batch.pattern, prepend=-1)))
            places = batch.pairs[..., None] + np.arange(components) * width**2
            unseen = (posterior.covariances * by_pattern).ravel()
            squares += np.bincount(places.ravel(), unseen, squares.size).reshape(squares.shape)
        return _from_moments(counts, sums, squares, overall, _PRIOR_ROWS, self.ridge)


def _clusters(points: Floats, components: int, overall: Floats) -> Gaussian:
    """A start for the mixture, from a few rounds of k-means on shuffled points."""
    centres = points[:components]
    for _ in range(6):
        nearest = ((centres**2).sum(axis=1) - 2 * points @ centres.T).argmin(axis=1)
        members = (nearest == np.arange(components)[:, None]).astype(np.float64)
        counts, sums = members.sum(axis=1) + 1e-9, members @ points
        centres = sums / counts[:, None]
    squares = np.array([points[nearest == k].T @ points[nearest == k] for k in range(components)])
    return _from_moments(counts, sums, squares, overall, 4 * _PRIOR_ROWS, 0.01 * overall)


def _from_moments(
    counts: Floats,
    sums: Floats,
    squares: Floats,
    overall: Floats | None,
    prior_rows: float,
    ridge: Floats,
) -> Gaussian:
    means = sums / counts[:, None]
    scatters = squares - means[:, :, None] * sums[:, None, :]
    if overall is not None:
        scatters, counts = scatters + prior_rows * overall, counts + prior_rows
    return Gaussian(counts / counts.sum(), means, scatters / counts[:, None, None] + ridge)
