"""What a linear trend misses, as SVRs that never predict a row that they were trained on."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .._models.local import LocalMachines
from .._models.machines import Points, Recipe
from .._models.target import Target
from .._types import Floats

FOLDS = 4  # each costs a fit; with fewer, a donor's model would be much worse than a hole's
_CELL_ROWS = 2000  # a fit's cost goes with the square of this
_MOST_ROWS = 32_000  # a chain keeps each column's support vectors, so their number is capped


def leading_parts(residuals: Floats, most: int) -> Floats:
    """The largest principal components of the residuals, each of unit variance."""
    variances, axes = np.linalg.eigh(residuals.T @ residuals / len(residuals))
    kept = np.flatnonzero(variances > max(1e-8, 0.05 * variances[-1]))[::-1][:most]
    return residuals @ (axes[:, kept] / np.sqrt(variances[kept]))


@dataclass(frozen=True, eq=False)
class Curve:
    """Cross-fitted SVRs: donor i is predicted by those of fold `folds[i]`, which left it out.

    Residuals on training rows are far too small to serve as noise. These are as large as the
    errors at the holes, so every observed row can be a donor.
    """

    machines: LocalMachines
    folds: NDArray[np.int8]
    evidence: float
    """The z-score of the correlation between the best part and its held-out predictions."""

    @classmethod
    def fit(
        cls,
        points: Points,
        parts: Target,
        recipe: Recipe,
        folds: NDArray[np.int8],
        rng: np.random.Generator,
    ) -> "Curve":
        sample = rng.permutation(len(points))[:_MOST_ROWS]
        parts = parts[sample]
        machines, outputs = LocalMachines.cross_fit(
            points[sample], parts, recipe, _CELL_ROWS, folds[sample], FOLDS
        )
        held = outputs.reshape(len(sample), FOLDS, -1)[np.arange(len(sample)), folds[sample]]
        held = (held - np.average(held, 0, parts.weights)) * parts.weights[:, None]
        scores = (held * parts.values).sum(axis=0) / (np.linalg.norm(held, axis=0) + 1e-12)
        return cls(machines, folds, float(scores.max()))

    def __call__(self, points: Points) -> Floats:
        """Predictions for the donors, which come first, and for the holes, by all the folds."""
        by_fold, n = self.machines.outputs(points).reshape(len(points), FOLDS, -1), len(self.folds)
        return np.concatenate([by_fold[np.arange(n), self.folds], by_fold[n:].mean(axis=1)])
