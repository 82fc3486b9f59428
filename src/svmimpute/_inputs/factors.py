"""A Gaussian of a few factors and independent noise, for a design too wide for a covariance."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .._runtime.tasks import check_cancelled
from .._types import Floats, Indices

_MOST_FACTORS = 32  # each row with holes solves a system of this size
_ROWS_A_FACTOR = 4  # with fewer, a factor is mostly noise
_MOST_ROWS = 2000  # more would only sharpen the weakest factors
_LEAST_NOISE = 0.02  # of a column's variance, so that no single column is trusted wholly


@dataclass(frozen=True, eq=False)
class Factors:
    means: Floats
    """One row, as for one `Gaussian`."""
    loadings: Floats
    """Design columns by factors."""
    noise: Floats

    @classmethod
    def fit(cls, design: NDArray[np.floating], weights: Floats) -> "Factors":
        """From the principal components of a sample, with the means in its holes."""
        rng = np.random.default_rng(0)
        rows = rng.permutation(np.flatnonzero(weights))[:_MOST_ROWS]
        seen, shares = ~np.isnan(design[rows]), weights[rows] / weights[rows].sum()
        cells, observed = np.where(seen, design[rows], 0.0), shares @ seen + 1e-9
        means = shares @ cells / observed
        cells = (cells - means) * seen * np.sqrt(shares)[:, None]
        rank = max(1, min(_MOST_FACTORS, len(rows) // _ROWS_A_FACTOR))
        basis = rng.standard_normal((len(rows), min(2 * rank, len(rows))))
        for _ in range(3):  # a subspace iteration, which costs far less than a whole SVD
            basis = np.linalg.qr(cells @ (cells.T @ basis))[0]
        _, sizes, axes = np.linalg.svd(basis.T @ cells, full_matrices=False)
        loadings = axes[:rank].T * sizes[:rank]
        variances = np.einsum("ij,ij->j", cells, cells) / observed
        noise = np.maximum(variances - (loadings**2).sum(axis=1), _LEAST_NOISE * variances + 1e-6)
        return cls(means[None], loadings, noise)

    def marginal(self, dims: Indices) -> "Factors":
        return Factors(self.means[:, dims], self.loadings[dims], self.noise[dims])

    def fill(self, design: NDArray[np.floating]) -> NDArray[np.floating]:
        return self.condition(design)[0]

    def condition(self, design: NDArray[np.floating]) -> NDArray[np.floating]:
        """Two arrays: each cell's mean, and its variance, given the observed cells of its row."""
        moments = np.array([design, np.zeros_like(design)])
        pulls = self.loadings / self.noise[:, None]
        whole = np.eye(pulls.shape[1]) + pulls.T @ self.loadings
        for i in np.flatnonzero(np.isnan(design).any(axis=1)):
            check_cancelled()
            holes = np.isnan(design[i])
            own = self.loadings[holes]
            slopes = own @ np.linalg.inv(whole - pulls[holes].T @ own)
            evidence = np.where(holes, 0, design[i] - self.means[0]) @ pulls
            moments[0, i, holes] = self.means[0, holes] + slopes @ evidence
            moments[1, i, holes] = self.noise[holes] + np.einsum("ij,ij->i", slopes, own)
        return moments
