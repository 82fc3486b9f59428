"""Squared-loss SVMs on one set of points: one for a number, or one for each class."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from svmcore import DecisionFunction, Kernel, KernelMatrix
from svmcore._batches import solve_each

from .._runtime.tasks import cancel_flag, check_cancelled
from .._types import Floats, Indices, Mask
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

    def outputs(self, points: Points) -> Floats:
        check_cancelled()
        outputs = np.tile(self.intercepts, (len(points), 1))
        if len(self.vectors):
            outputs[:, self.solved] += self._function(points, n_jobs=1)
        return outputs

    @cached_property
    def _function(self) -> DecisionFunction:
        return DecisionFunction(self.kernel, self.vectors, self.coef, np.zeros(len(self.solved)))


class _Fit(NamedTuple):
    intercepts: Floats
    """For each signal. One that is constant has nothing else."""
    solved: Indices
    coef: Floats
    fitted: Floats
    """These two are solved signals by points."""

    def outputs(self, rows: Indices | slice) -> Floats:
        fitted = self.fitted[:, rows].T
        if len(self.solved) == len(self.intercepts):
            return fitted
        outputs = np.tile(self.intercepts, (len(fitted), 1))
        outputs[:, self.solved] = fitted
        return outputs


class Trainer:
    """Fits on fixed points. Classes and values of C share kernel rows, and each fit starts warm.

    Any `held` points join the kernel matrix with a C of zero, so each fit scores them as it goes.
    """

    def __init__(self, points: Points, target: Target, held: Points | None = None) -> None:
        self._points = points if held is None else np.concatenate([points, held])
        self._target = target
        self._matrix: KernelMatrix | None = None
        signals = target.signals().T
        self._signals = np.ones((len(signals), len(self._points)))
        self._signals[:, : len(points)] = signals
        self._starts = np.zeros(self._signals.shape)
        self._varying = np.flatnonzero((signals != signals[:, :1]).any(axis=1))

    def machines(self, recipe: Recipe, most: int | None = None) -> Machines:
        """One machine for each signal, or for the `most` commonest classes."""
        return self._gather(recipe, [self._solve(recipe, most)])

    def cross_fit(self, recipe: Recipe, folds: NDArray[np.int8], k: int) -> tuple[Machines, Floats]:
        """Machines for each fold in turn, trained without it; and each row's output by its own."""
        fits = [self._solve(recipe, None, folds != fold) for fold in range(k)]
        held = np.empty((len(folds), len(self._signals)))
        for fold, fit in enumerate(fits):
            held[folds == fold] = fit.outputs(np.flatnonzero(folds == fold))
        return self._gather(recipe, fits), held

    def held_outputs(self, recipe: Recipe, most: int | None = None) -> Floats:
        """What the machines of a recipe say of the held points."""
        return self._solve(recipe, most).outputs(slice(len(self._target.values), None))

    def _gather(self, recipe: Recipe, fits: list[_Fit]) -> Machines:
        intercepts = np.concatenate([fit.intercepts for fit in fits])
        solved = np.concatenate(
            [fit.solved + i * len(fit.intercepts) for i, fit in enumerate(fits)]
        )
        coef = np.concatenate([fit.coef for fit in fits], dtype=np.float32)
        support = np.flatnonzero(coef.any(axis=0))
        vectors = self._points.take(support, axis=0)
        return Machines(recipe.kernel, vectors, coef.T.take(support, axis=0), solved, intercepts)

    def _solve(self, recipe: Recipe, most: int | None, used: Mask | bool = True) -> _Fit:
        if self._matrix is None or self._matrix.kernel != recipe.kernel:
            self._matrix = KernelMatrix(self._points, recipe.kernel)
        is_class, C = self._target.classes is not None, np.zeros(len(self._points))
        C[: len(self._target.values)] = recipe.C * self._target.weights * used
        first, has_rows = self._signals[: most if is_class else None, 0], C.any()
        intercepts = np.where(is_class & (first < 0), ABSENT, first * has_rows)
        solved = self._varying[self._varying < len(first) * has_rows]
        coef, epsilon = self._starts[solved], None if is_class else recipe.epsilon
        fitted, intercepts[solved] = solve_each(
            self._matrix, self._signals[solved], C, epsilon, coef, recipe.tol, cancel_flag()
        )
        self._starts[solved] = coef
        return _Fit(intercepts, solved, coef, fitted)
