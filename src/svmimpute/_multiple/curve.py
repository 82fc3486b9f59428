"""The part of a column that a linear trend misses, as SVRs that never predict their own rows."""

from dataclasses import dataclass

import numpy as np

import svmcore

from .. import _tasks
from .._inputs.encoding import Floats
from .._models.cells import Cells, split
from .knobs import K

_CELL_ROWS = 2000
_MOST_ROWS = 32_000


@dataclass(frozen=True)
class Smoothness:
    """An SVR's settings, for points and a target of unit variance."""

    kernel: str
    gamma: float
    C: float

    def matrix(self, points: Floats) -> svmcore.KernelMatrix:
        return svmcore.KernelMatrix(points, svmcore.Kernel(self.kernel, gamma=self.gamma))

    def solve(
        self, matrix: svmcore.KernelMatrix, y: Floats, weights: Floats, start: Floats | None = None
    ) -> svmcore.Solution:
        problem = svmcore.Problem.regression(
            matrix, y, C=self.C * weights, epsilon=K.eps, squared=True
        )
        return svmcore.solve(problem, tol=K.tol, start=start, n_jobs=1, cancel=_tasks.cancel_flag())


def leading_parts(residuals: Floats, most: int) -> Floats:
    """The principal components of the residuals that matter most, each of unit variance."""
    variances, axes = np.linalg.eigh(residuals.T @ residuals / len(residuals))
    kept = np.flatnonzero(variances > max(1e-8, 0.05 * variances[-1]))[::-1][:most]
    return residuals @ (axes[:, kept] / np.sqrt(variances[kept]))


@dataclass(frozen=True, eq=False)
class Curve:
    """Cross-fitted SVRs. Donor i is in fold `folds[i]`, and that fold's SVRs have not seen it.

    So a donor's residual is as large as a hole's will be, and every observed row can be a donor.
    """

    cells: Cells
    functions: tuple[svmcore.DecisionFunction, ...]
    """One for each cell, with an output for each part of the target and each fold."""
    folds: np.ndarray
    n_parts: int

    @classmethod
    def fit(
        cls,
        points: Floats,
        parts: Floats,
        weights: Floats,
        smoothness: Smoothness,
        rng: np.random.Generator,
    ) -> "Curve":
        order = rng.permutation(len(points))
        folds = np.empty(len(points), np.int8)
        folds[order] = np.arange(len(points)) % K.folds
        sample = order[:_MOST_ROWS]
        cells, members = split(points[sample], _CELL_ROWS)
        functions = tuple(
            _cross_fit(points[rows], parts[rows], weights[rows], folds[rows], smoothness)
            for rows in (sample[within] for within in members)
        )
        return cls(cells, functions, folds, parts.shape[1])

    def __call__(self, points: Floats) -> Floats:
        """Predictions for the donors, which come first, and for the holes, by all the folds."""
        predictions = np.empty((len(points), self.n_parts))
        for cell, rows in self.cells.route(points):
            _tasks.check_cancelled()
            by_fold = self.functions[cell](points[rows], n_jobs=1)
            by_fold = by_fold.reshape(len(rows), self.n_parts, K.folds)
            predictions[rows] = by_fold.mean(axis=2)
            given = np.flatnonzero(rows < len(self.folds))
            predictions[rows[given]] = by_fold[given, :, self.folds[rows[given]]]
        return predictions


def _cross_fit(
    points: Floats, parts: Floats, weights: Floats, folds: np.ndarray, smoothness: Smoothness
) -> svmcore.DecisionFunction:
    matrix = smoothness.matrix(points)
    coefs, intercepts = [], []
    for part in parts.T:
        start = None
        for fold in range(K.folds):
            solution = smoothness.solve(matrix, part, weights * (folds != fold), start)
            start = solution.coef
            coefs.append(solution.coef)
            intercepts.append(solution.intercept)
    return svmcore.DecisionFunction(
        matrix.kernel, points, np.column_stack(coefs), np.array(intercepts), tol=K.tol
    )
