"""What a linear trend misses, as SVRs that never predict a row that they were trained on."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from svmcore import DecisionFunction, Kernel, KernelMatrix, Problem, Solution, solve

from .._models.partition import Partition, split
from .._runtime.tasks import cancel_flag, check_cancelled
from .._types import Floats

_FOLDS = 4
_CELL_ROWS = 2000
_MOST_ROWS = 32_000  # a chain keeps each column's support vectors, so their number is capped
# Loose, as the trend rescales the curve and the donors put back what it leaves out.
_EPSILON = 0.2
_TOL = 0.3


@dataclass(frozen=True)
class Smoothness:
    """An SVR's settings, for points and a target of unit variance."""

    kernel: Kernel
    C: float

    def solve(
        self, matrix: KernelMatrix, y: Floats, weights: Floats, start: Floats | None = None
    ) -> Solution:
        problem = Problem.regression(matrix, y, self.C * weights, _EPSILON, squared=True)
        return solve(problem, tol=_TOL, start=start, n_jobs=1, cancel=cancel_flag())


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

    partition: Partition
    functions: tuple[DecisionFunction, ...]
    """One for each cell, with an output for each part of the target and each fold."""
    folds: NDArray[np.int8]
    evidence: float
    """The z-score of the correlation between the best part and its held-out predictions."""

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
        folds[order] = np.arange(len(points)) % _FOLDS
        sample = order[:_MOST_ROWS]
        points, parts, weights = points[sample], parts[sample], weights[sample]
        partition, members = split(points, _CELL_ROWS)
        functions, held = [], np.empty(parts.shape)
        for rows in members:
            function, held[rows] = _cross_fit(
                points[rows], parts[rows], weights[rows], folds[sample[rows]], smoothness
            )
            functions.append(function)
        held = (held - np.average(held, 0, weights)) * weights[:, None]
        scores = (held * parts).sum(axis=0) / (np.linalg.norm(held, axis=0) + 1e-12)
        return cls(partition, tuple(functions), folds, float(scores.max()))

    def __call__(self, points: Floats) -> Floats:
        """Predictions for the donors, which come first, and for the holes, by all the folds."""
        predictions = np.empty((len(points), len(self.functions[0].intercept) // _FOLDS))
        for cell, rows in self.partition.route(points):
            check_cancelled()
            by_fold = self.functions[cell](points[rows], n_jobs=1).reshape(len(rows), -1, _FOLDS)
            predictions[rows] = by_fold.mean(axis=2)
            donors = np.flatnonzero(rows < len(self.folds))
            predictions[rows[donors]] = by_fold[donors, :, self.folds[rows[donors]]]
        return predictions


def _cross_fit(
    points: Floats, parts: Floats, weights: Floats, folds: NDArray[np.int8], smoothness: Smoothness
) -> tuple[DecisionFunction, Floats]:
    """One cell's SVRs, which share their kernel values, and each row's held-out predictions."""
    matrix = KernelMatrix(points, smoothness.kernel)
    coefs, intercepts, held = [], [], np.empty(parts.shape)
    for part, predicted in zip(parts.T, held.T, strict=True):
        start = None
        for fold in range(_FOLDS):
            solution = smoothness.solve(matrix, part, weights * (folds != fold), start)
            predicted[folds == fold] = solution.fitted[folds == fold]
            start = solution.coef
            coefs.append(solution.coef)
            intercepts.append(solution.intercept)
    coef = np.column_stack(coefs)
    support = coef.any(axis=1)
    function = DecisionFunction(
        smoothness.kernel, points[support], coef[support], np.array(intercepts), _TOL
    )
    return function, held
