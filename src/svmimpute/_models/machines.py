"""Squared-loss SVMs on one set of points: one for a number, or one for each class."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from svmcore import DecisionFunction, Kernel, KernelMatrix, Problem, solve

from .._inputs.encoding import Floats, Indices
from .._tasks import cancel_flag, check_cancelled
from .target import ABSENT, Target

Points = NDArray[np.float32]

_CACHE_MB = 80


@dataclass(frozen=True)
class Recipe:
    kernel: Kernel
    C: float
    epsilon: float
    tol: float


@dataclass(frozen=True, eq=False)
class Machines:
    """Decision functions that share their support vectors."""

    kernel: Kernel
    vectors: Points
    coef: Points
    """Support vectors by solved signals."""
    solved: Indices
    """The signals that vary over the training rows; each of the others is just its intercept."""
    intercepts: Floats

    def scores(self, points: Points) -> Floats:
        check_cancelled()
        scores = np.tile(self.intercepts, (len(points), 1))
        if len(self.vectors):
            function = DecisionFunction(
                self.kernel, self.vectors, self.coef, np.zeros(len(self.solved))
            )
            scores[:, self.solved] += function(points, n_jobs=1)
        return scores


class Trainer:
    """Fits on fixed points. Classes and values of C share kernel rows, and each fit starts warm."""

    def __init__(self, points: Points, target: Target) -> None:
        self._points, self._target = points, target
        self._matrix: tuple[Kernel, KernelMatrix] | None = None
        self.coef: dict[int, Floats] = {}
        """The last solution for each signal."""

    def fit(self, recipe: Recipe, most: int | None = None) -> Machines:
        """One machine for each signal, or for the `most` commonest classes."""
        if self._matrix is None or self._matrix[0] != recipe.kernel:
            self._matrix = recipe.kernel, KernelMatrix(self._points, recipe.kernel, _CACHE_MB)
        matrix, C = self._matrix[1], recipe.C * self._target.weights
        signals = self._target.signals(most)
        is_class = self._target.classes is not None
        solved = np.flatnonzero((signals != signals[0]).any(axis=0))
        intercepts = np.where(is_class & (signals[0] < 0), ABSENT, signals[0])
        coef = np.zeros((len(signals), len(solved)), dtype=np.float32)
        for place, k in enumerate(solved):
            check_cancelled()
            problem = (
                Problem.classification(matrix, signals[:, k], C, squared=True)
                if is_class
                else Problem.regression(matrix, signals[:, k], C, recipe.epsilon, squared=True)
            )
            solution = solve(
                problem, tol=recipe.tol, start=self.coef.get(k), n_jobs=1, cancel=cancel_flag()
            )
            coef[:, place] = self.coef[k] = solution.coef
            intercepts[k] = solution.intercept
        support = coef.any(axis=1)
        return Machines(recipe.kernel, self._points[support], coef[support], solved, intercepts)
