"""Squared-loss SVMs on one set of points: one for a number, or one for each class.

The points may be cut into cells, which lie end to end and have machines of their own.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from svmcore import Kernel, KernelMatrix
from svmcore._batches import CellSums, Solutions, solve_each

from .._runtime.tasks import cancel_flag, check_cancelled, unlocked_property
from .._types import Floats, Indices
from .target import ABSENT, Target

Points = NDArray[np.float32]

_FEW_POINTS = 100
"""Compiled sums take several times the vectors' memory. So those of cells are kept only once they
serve so few points at a time that compiling would be most of the work."""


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
    cuts: tuple[int, ...]
    """Where the vectors of each cell after the first begin."""
    coef: Points
    """Support vectors by solved signals."""
    solved: Indices
    """The signals that vary over the training rows; each of the others is just its intercept."""
    intercepts: Floats
    """For each cell in turn, each signal's."""

    @property
    def n_cells(self) -> int:
        return len(self.cuts) + 1

    def outputs(self, points: Points, cuts: Sequence[int] = (), keep: bool = True) -> Floats:
        """`cuts` say where the points of each cell after the first begin."""
        check_cancelled()
        edges = [0, *cuts, len(points)]
        counts = [end - first for first, end in pairwise(edges)]
        outputs = self.intercepts.reshape(self.n_cells, -1).repeat(counts, axis=0)
        if len(self.vectors):
            is_all = len(self.solved) == outputs.shape[1]
            keep &= not self.cuts or len(points) <= _FEW_POINTS
            sums = self._kept if keep else self._compile()
            outputs[:, slice(None) if is_all else self.solved] += sums.at(points, edges)
        return outputs

    def _compile(self) -> CellSums:
        return CellSums(self.kernel, self.vectors, self.coef, [0, *self.cuts, len(self.vectors)])

    _kept = unlocked_property(_compile)

    def __reduce__(self) -> tuple[type, tuple]:
        return Machines, tuple(getattr(self, field.name) for field in fields(self))


class Trainer:
    """Fits on fixed points. Classes and values of C share kernel rows, and each fit starts warm.

    The cells are of equal size. With just one, any `held` points join the kernel matrix with a C
    of zero, so each fit scores them as it goes.
    """

    def __init__(
        self, points: Points, target: Target, held: Points | None = None, n_cells: int = 1
    ) -> None:
        self._points = points if held is None else np.concatenate([points, held])
        self._n_fitted, self._is_class = len(points), target.classes is not None
        self._matrix: KernelMatrix | None = None
        self._starts: Floats | None = None
        signals = target.signals().T
        columns = np.zeros((1 + len(signals), len(self._points)))
        columns[0, : len(points)], columns[1:, : len(points)] = target.weights, signals
        by_cell = columns.reshape(len(columns), n_cells, -1)
        self._weights, self._signals = by_cell[:1], by_cell[1:]

    def machines(self, recipe: Recipe, most: int | None = None) -> Machines:
        """One machine for each signal, or for the `most` commonest classes."""
        return self._gather(recipe, self._solve(recipe, self._weights, most))

    def cross_fit(self, recipe: Recipe, folds: NDArray[np.int8], k: int) -> tuple[Machines, Floats]:
        """Machines for each fold in turn, trained without it; and their outputs at the points."""
        used = folds.reshape(self._weights.shape) != np.arange(k, dtype=np.int8)[:, None, None]
        found = self._solve(recipe, self._weights * used)
        outputs = found.sums + found.intercepts[..., None]
        return self._gather(recipe, found), outputs.reshape(-1, len(folds)).T

    def held_outputs(self, recipe: Recipe, most: int | None = None) -> Floats:
        """What the machines of a recipe say of the held points."""
        found = self._solve(recipe, self._weights, most)
        if self._starts is None:
            self._starts = np.zeros(self._signals.shape)
        self._starts[:most] = found.coef[0]
        return (found.sums[0, :, 0, self._n_fitted :] + found.intercepts[0]).T

    def _gather(self, recipe: Recipe, found: Solutions) -> Machines:
        n_cells, width = found.coef.shape[2:]
        (solved,) = (~found.constant.all(axis=2)).ravel().nonzero()
        each = found.coef.reshape(-1, n_cells * width)
        coef = (each if len(solved) == len(each) else each[solved]).astype(np.float32)
        support = np.flatnonzero(coef.any(axis=0))
        cuts = tuple(support.searchsorted(range(width, n_cells * width, width)).tolist())
        intercepts = found.intercepts.reshape(-1, n_cells).T.ravel()
        vectors, coef = self._points.take(support, axis=0), coef.T.take(support, axis=0)
        return Machines(recipe.kernel, vectors, cuts, coef, solved, intercepts)

    def _solve(self, recipe: Recipe, weights: Floats, most: int | None = None) -> Solutions:
        if self._matrix is None or self._matrix.kernel != recipe.kernel:
            self._matrix = KernelMatrix(self._points, recipe.kernel)
        signals, epsilon = self._signals[:most], None if self._is_class else recipe.epsilon
        start = None if self._starts is None else self._starts[:most]
        found = solve_each(
            self._matrix, signals, recipe.C * weights, epsilon, start, recipe.tol, cancel_flag()
        )
        if self._is_class:
            found.intercepts[found.constant & (found.intercepts < 0)] = ABSENT
        return found
