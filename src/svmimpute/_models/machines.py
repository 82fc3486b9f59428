"""Squared-loss SVMs on one set of points: one for a number, or one for each class."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from svmcore import DecisionFunction, Kernel, KernelMatrix, Problem, Solution, solve

from .._runtime.tasks import cancel_flag, check_cancelled
from .._types import Floats, Indices
from .target import ABSENT, Target

Points = NDArray[np.float32]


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
    """Fits on fixed points. Classes and values of C share kernel rows, and each fit starts warm.

    Any `held` points join the kernel matrix with a C of zero, so each fit scores them as it goes.
    """

    def __init__(self, points: Points, target: Target, held: Points | None = None) -> None:
        self._points = points if held is None else np.concatenate([points, held])
        self._target = target
        self._matrix: KernelMatrix | None = None
        self._starts: dict[int, Floats] = {}

    def machines(self, recipe: Recipe, most: int | None = None) -> Machines:
        """One machine for each signal, or for the `most` commonest classes."""
        intercepts, solutions = self._solve(recipe, most)
        coef = np.zeros((len(self._points), len(solutions)), dtype=np.float32)
        for place, (k, solution) in enumerate(solutions.items()):
            coef[:, place], intercepts[k] = solution.coef, solution.intercept
        support, solved = coef.any(axis=1), np.array(list(solutions), dtype=np.intp)
        return Machines(recipe.kernel, self._points[support], coef[support], solved, intercepts)

    def held_scores(self, recipe: Recipe, most: int | None = None) -> Floats:
        """What those machines say of the held points."""
        constants, solutions = self._solve(recipe, most)
        n_rows = len(self._target.values)
        scores = np.tile(constants, (len(self._points) - n_rows, 1))
        for k, solution in solutions.items():
            scores[:, k] = solution.fitted[n_rows:]
        return scores

    def _solve(self, recipe: Recipe, most: int | None) -> tuple[Floats, dict[int, Solution]]:
        """The score of each signal if it is constant, and a solution for each that is not."""
        if self._matrix is None or self._matrix.kernel != recipe.kernel:
            self._matrix = KernelMatrix(self._points, recipe.kernel)
        signals, is_class = self._target.signals(most), self._target.classes is not None
        y, C = np.ones(len(self._points)), np.zeros(len(self._points))
        C[: len(signals)] = recipe.C * self._target.weights
        solutions = {}
        for k in np.flatnonzero((signals != signals[0]).any(axis=0)).tolist():
            y[: len(signals)] = signals[:, k]
            problem = (
                Problem.classification(self._matrix, y, C, squared=True)
                if is_class
                else Problem.regression(self._matrix, y, C, recipe.epsilon, squared=True)
            )
            solutions[k] = solve(
                problem, tol=recipe.tol, start=self._starts.get(k), n_jobs=1, cancel=cancel_flag()
            )
            self._starts[k] = solutions[k].coef
        return np.where(is_class & (signals[0] < 0), ABSENT, signals[0]), solutions
