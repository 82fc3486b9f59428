"""What a linear trend misses, as SVRs that never predict a row that they were trained on."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .._models.linear import Linear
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
    straight: Linear
    """The linear part of their outputs, which is taken off. The residuals have none in all, so
    that of the other folds is minus a fold's own. Left in, it would set each donor's prediction
    against its value, and the trend would give the curve too little weight."""
    folds: NDArray[np.int8]
    evidence: float
    """The best part's correlation with its held-out predictions, times the root of the rows.
    For pure noise it is about 0 ± 1.4, since each pair of rows counts twice."""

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
        points, parts, own = points[sample], parts[sample], folds[sample]
        machines, outputs = LocalMachines.cross_fit(points, parts, recipe, _CELL_ROWS, own, FOLDS)
        straight = Linear.fit(points, outputs, parts.weights)
        held = _by_fold(outputs - straight(points), own)
        held = (held - np.average(held, 0, parts.weights)) * parts.weights[:, None]
        scores = (held * parts.values).sum(axis=0) / (np.linalg.norm(held, axis=0) + 1e-12)
        return cls(machines, straight, folds, float(scores.max()))

    def __call__(self, points: Points, fold: int = 0) -> Floats:
        """Predictions for the rows that have a fold, which come first, and by `fold` for the rest.

        The folds' machines disagree most beyond the donors, where no residual corrects them. So
        chains that each take one at random differ there, as they would not with the mean of all.
        """
        folds = np.concatenate([self.folds, np.full(len(points) - len(self.folds), fold)])
        return _by_fold(self.machines.outputs(points) - self.straight(points), folds)


def _by_fold(outputs: Floats, folds: NDArray[np.integer]) -> Floats:
    return outputs.reshape(len(outputs), FOLDS, -1)[np.arange(len(folds)), folds]
