"""Squared-loss SVMs on one set of points: one for a number, or one for each class."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from svmcore import DecisionFunction, Kernel, KernelMatrix, Problem, Solution, solve

from .._runtime.tasks import cancel_flag, check_cancelled
from .._types import Floats, Indices, Mask
from .target import ABSENT, Target

Points = NDArray[np.float32]
_Fit = tuple[Floats, dict[int, Solution]]
"""The output for each signal if it is constant, and a solution for each that is not."""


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

    def outputs(self, points: Points) -> Floats:
        check_cancelled()
        outputs = np.tile(self.intercepts, (len(points), 1))
        if len(self.vectors):
            outputs[:, self.solved] += self._function(points, n_jobs=1)
        return outputs

    @cached_property
    def _function(self) -> DecisionFunction:
        return DecisionFunction(self.kernel, self.vectors, self.coef, np.zeros(len(self.solved)))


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
        return self._gather(recipe, [self._solve(recipe, most)])

    def cross_fit(self, recipe: Recipe, folds: NDArray[np.int8], k: int) -> tuple[Machines, Floats]:
        """Machines for each fold in turn, trained without it; and each row's output by its own."""
        fits = [self._solve(recipe, None, folds != fold) for fold in range(k)]
        held = np.empty((len(folds), len(fits[0][0])))
        for fold, fit in enumerate(fits):
            held[folds == fold] = self._outputs(fit, np.flatnonzero(folds == fold))
        return self._gather(recipe, fits), held

    def held_outputs(self, recipe: Recipe, most: int | None = None) -> Floats:
        """What the machines of a recipe say of the held points."""
        rows = np.arange(len(self._target.values), len(self._points))
        return self._outputs(self._solve(recipe, most), rows)

    def _outputs(self, fit: _Fit, rows: Indices) -> Floats:
        constants, solutions = fit
        outputs = np.tile(constants, (len(rows), 1))
        for k, solution in solutions.items():
            outputs[:, k] = solution.fitted[rows]
        return outputs

    def _gather(self, recipe: Recipe, fits: list[_Fit]) -> Machines:
        intercepts, width = np.concatenate([constants for constants, _ in fits]), len(fits[0][0])
        solutions = {
            i * width + k: s for i, (_, found) in enumerate(fits) for k, s in found.items()
        }
        coef = np.zeros((len(self._points), len(solutions)), dtype=np.float32)
        for place, (k, solution) in enumerate(solutions.items()):
            coef[:, place], intercepts[k] = solution.coef, solution.intercept
        support, solved = coef.any(axis=1), np.array(list(solutions), dtype=np.intp)
        return Machines(recipe.kernel, self._points[support], coef[support], solved, intercepts)

    def _solve(self, recipe: Recipe, most: int | None, used: Mask | bool = True) -> _Fit:
        if self._matrix is None or self._matrix.kernel != recipe.kernel:
            self._matrix = KernelMatrix(self._points, recipe.kernel)
        signals, is_class = self._target.signals(most), self._target.classes is not None
        y, C = np.ones(len(self._points)), np.zeros(len(self._points))
        C[: len(signals)] = recipe.C * self._target.weights * used
        varying = (signals != signals[0]).any(axis=0) & C.any()
        solutions = {}
        for k in np.flatnonzero(varying).tolist():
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
        return np.where(is_class & (signals[0] < 0), ABSENT, signals[0] * C.any()), solutions
