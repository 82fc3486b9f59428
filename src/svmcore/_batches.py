"""Many small squared-loss machines, solved and evaluated in few native calls.

svmimpute shares this module. It fits thousands of them, and the checks round each `solve` and each
`DecisionFunction` would hold the interpreter's lock for a third as long as the solver runs.
A *cell* is a stretch of rows with machines of its own.
"""

import threading
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from svmcore import _native
from svmcore._checks import Floats, as_points
from svmcore._expansions import Expansion, Tiles, choose_expansion
from svmcore._kernels import Kernel, require_no_overflow
from svmcore._matrix import KernelMatrix
from svmcore._problem import Loss, Problem
from svmcore._solve import solve
from svmcore._solvers.contract import Limits
from svmcore._solvers.smo import fits_float32, open_solver
from svmcore._tiling import plan_tiles

_STEPS_A_ROW = 200  # a problem that needs more is left to `solve`, which has other means
_TOL = 1e-3  # of a sum, as in `DecisionFunction`


class Solutions(NamedTuple):
    """Each field is costs by targets by cells, and the first two then by a cell's rows."""

    coef: Floats
    sums: Floats
    """The fitted values, less the intercept."""
    intercepts: Floats
    constant: NDArray[np.bool_]
    """Where the rows with a cost have one target, which is then the intercept."""


def solve_each(
    matrix: KernelMatrix,
    targets: Floats,
    costs: Floats,
    epsilon: float | None,
    start: Floats | None,
    tol: float,
    cancel: threading.Event | None = None,
) -> Solutions:
    """Solve every cell for each of the targets under each of the costs, on one thread.

    `targets`, `start` and `costs` end in the axes cells by rows. Without `epsilon` the targets are
    classes, as ±1. Each later set of costs starts from the solution under the one before.
    The caller vouches that all is finite.
    """
    shape, width = (len(costs), *targets.shape), targets.shape[-1]
    each = shape[:-1]
    found = Solutions(np.empty(shape), np.empty(shape), np.empty(each), np.empty(each, bool))
    loss = Loss(targets.ravel(), costs.ravel(), epsilon or 0.0, epsilon is None, squared=True)
    float32 = fits_float32(matrix, loss, tol)
    one_cell = matrix if width == matrix.n_rows else matrix._subset(np.arange(width))
    with one_cell._turn:
        batch = open_solver(_native.Batch, one_cell, True, Limits(tol, -1, 1, cancel), float32)
        pending = batch.train(
            targets, costs, epsilon, start, found, tol, _STEPS_A_ROW * width, float32
        )
    for place in pending:
        which, k, cell = at = np.unravel_index(place, shape[:-1])
        given = (
            matrix._subset(cell * width + np.arange(width)),
            targets[k, cell],
            costs[which, cell],
        )
        problem = (
            Problem.classification(*given, squared=True)
            if epsilon is None
            else Problem.regression(*given, epsilon, squared=True)
        )
        solution = solve(problem, tol=tol, n_jobs=1, cancel=cancel)
        found.coef[at], found.intercepts[at] = solution.coef, solution.intercept
        found.sums[at] = solution.fitted - solution.intercept
    return found


class CellSums:
    """Σᵢ coef[i, c] · k(vectors[i], x), over the vectors between two `edges` for each cell."""

    def __init__(
        self,
        kernel: Kernel,
        vectors: NDArray[np.floating],
        coef: NDArray[np.floating],
        edges: Sequence[int],
    ) -> None:
        points, weights = as_points(vectors, "vectors"), as_points(coef, "coef")
        if len(points) != len(weights):
            raise ValueError(f"coef must have a row for each of the {len(points)} vectors.")
        kind, self._shape = choose_expansion(kernel, points), (points.shape[1], weights.shape[1])
        tiling = plan_tiles(kernel, points) if kind is Tiles else None

        def expand(first: int, end: int) -> Expansion:
            fields = points[first:end], weights[first:end], _TOL, weights.shape[1], None
            return kind(kernel, *fields, tiling and tiling[first:end])

        self._spans, self._expand = list(pairwise(edges)), cache(expand)

    def at(self, X: NDArray[np.floating], edges: Sequence[int]) -> Floats:
        """The sums at the rows of `X`, of which each cell has those between two `edges`."""
        points, (n_features, n_outputs) = as_points(X), self._shape
        if points.shape[1] != n_features:
            raise ValueError(f"X has {points.shape[1]} features, but the cells take {n_features}.")
        sums = np.zeros((len(points), n_outputs))
        for (a, b), (first, end) in zip(self._spans, pairwise(edges), strict=True):
            if a < b and first < end:
                sums[first:end] = self._expand(a, b).at(points[first:end], 1)
        return require_no_overflow(sums)
