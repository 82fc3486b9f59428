"""A mixture of Gaussians over the design, fitted by EM, and the means that it gives to holes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from svmcore._gaussians import Conditioner

from .._runtime.tasks import check_cancelled, spread, unlocked_property
from .._types import Floats, Indices

_SINGLE_ROUNDS, _MIXTURE_ROUNDS = 4, 6  # of EM; later ones barely move the fills
_SINGLE_ROWS, _MIXTURE_ROWS = 10_000, 12_000  # more cost time, and the SVMs see every row anyway
_SINGLE_WORK = 4e9  # holes³, summed over rounds and rows: about a second, so wide tables get fewer
_CLUSTERED_ROWS = 4000  # enough for a start, which EM then moves
_PART_ROWS = 1500  # a task of EM; fixed, so that the sums do not depend on the threads
_PRIOR_ROWS = 5.0  # a component leans on the overall covariance, or a small one would collapse


@dataclass(frozen=True, eq=False)
class Gaussian:
    """One Gaussian, or a mixture of several; the components run along the first axis."""

    shares: Floats
    means: Floats
    covariances: Floats

    @classmethod
    def fit(cls, design: NDArray[np.floating], weights: Floats | None = None) -> "Gaussian":
        """Estimate one from a design with NaN for holes. A long design is thinned at random."""
        sample = _Sample(design, weights, _SINGLE_ROWS)
        fitted = sample.pairwise_moments()
        work = float(np.sum(sample.missing.sum(axis=1) ** 3.0))
        for _ in range(min(_SINGLE_ROUNDS, int(_SINGLE_WORK / work)) if work else 0):
            fitted = sample.improve(fitted)
        return fitted

    def mixture(
        self, design: NDArray[np.floating], weights: Floats | None, components: int
    ) -> "Gaussian":
        """Estimate several, starting from this one."""
        sample, overall = _Sample(design, weights, _MIXTURE_ROWS), self.covariances[0]
        start = self.fill(design[sample.rows[:_CLUSTERED_ROWS]].astype(np.float64))
        fitted = _clusters(start, min(components, len(start)), overall)
        for _ in range(_MIXTURE_ROUNDS):
            fitted = sample.improve(fitted, overall)
        return fitted

    def marginal(self, dims: Indices) -> "Gaussian":
        return Gaussian(self.shares, self.means[:, dims], self.covariances[:, dims[:, None], dims])

    def fill(self, design: NDArray[np.floating]) -> NDArray[np.floating]:
        """The design with each hole at its mean given the observed cells of its row."""
        return self.condition(design)[0]

    def condition(self, design: NDArray[np.floating]) -> NDArray[np.floating]:
        """Two arrays: each cell's mean, and its variance, given the observed cells of its row."""
        check_cancelled()
        design = np.ascontiguousarray(design)
        moments = np.zeros((2, *design.shape), design.dtype)
        moments[0] = design
        self.conditioner.blend(design, np.arange(design.shape[1]), moments, 1.0)
        return moments

    @unlocked_property
    def conditioner(self) -> Conditioner:
        return Conditioner(self.shares, self.means, self.covariances)


class _Sample:
    """The rows that EM works on."""

    def __init__(self, design: NDArray[np.floating], weights: Floats | None, most: int) -> None:
        weights = np.ones(len(design)) if weights is None else weights
        self.rows = np.random.default_rng(0).permutation(np.flatnonzero(weights))[:most]
        # Rows with the same holes share work, and so go into the same part.
        rows = self.rows[np.lexsort(np.packbits(np.isnan(design[self.rows]), axis=1).T)]
        self.cells = design[rows].astype(np.float64)
        self.missing = np.isnan(self.cells)
        self.weights = weights[rows] / weights[rows].mean()
        width = design.shape[1]
        # One-hot blocks are singular, and few rows make any covariance nearly so.
        self.ridge = (0.002 + 0.2 * min(1.0, width / len(rows))) * np.eye(width)

    def pairwise_moments(self) -> Gaussian:
        """Each moment from the rows that observe it, made positive definite."""
        seen = ~self.missing * np.sqrt(self.weights)[:, None]
        together = seen.T @ seen + 1e-9
        cells = np.where(self.missing, 0.0, self.cells)
        mean = self.weights @ cells / np.diag(together)
        rooted = (cells - mean) * seen
        eigenvalues, axes = np.linalg.eigh(rooted.T @ rooted / together)
        # Negative eigenvalues measure the noise, and positive ones as small are no better known.
        covariance = (axes * np.maximum(eigenvalues, max(0.0, -eigenvalues[0]))) @ axes.T
        return Gaussian(np.ones(1), mean[None], (covariance + self.ridge)[None])

    def improve(self, current: Gaussian, overall: Floats | None = None) -> Gaussian:
        """One round of EM."""
        check_cancelled()
        conditioner, step = current.conditioner, _PART_ROWS
        parts = spread(
            lambda at: conditioner.expected_sums(
                self.cells[at : at + step], self.weights[at : at + step]
            ),
            range(0, len(self.cells), step),
            self.cells.size * len(current.shares),
        )
        counts, sums, squares = (np.sum(terms, axis=0) for terms in zip(*parts, strict=True))
        return _from_moments(counts + 1e-9, sums, squares, overall, _PRIOR_ROWS, self.ridge)


def _clusters(points: np.ndarray, components: int, overall: Floats) -> Gaussian:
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
