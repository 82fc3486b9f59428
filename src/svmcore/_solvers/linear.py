"""Quicker ways to the optimum under the linear kernel, where the function is a vector of weights.

They only improve SMO's start. SMO proves the result, and finishes whatever they leave.
"""

import numpy as np

from svmcore import _native
from svmcore._checks import Floats
from svmcore._matrix import KernelMatrix
from svmcore._problem import Loss, Problem
from svmcore._solvers.contract import Limits
from svmcore._threads import one_blas_thread
from svmcore._values import DenseValues, SparseValues

_MOST_PASSES = 200
"""Text takes a few dozen. A problem that needs hundreds is better left to SMO's working sets."""
_LEAST_SPARSE_ROWS = 200
_LEAST_ROWS_FOR_NEWTON = 1000
_MOST_FEATURES_FOR_NEWTON = 1000
"""A step then takes 8 MB and a few hundredths of a second."""
_MOST_NEWTON_STEPS = 50
_ROWS_AT_ONCE = 2048


def applies(matrix: KernelMatrix, loss: Loss) -> bool:
    """Whether a way here beats SMO, on a problem large enough for that to matter."""
    if matrix.kernel.name != "linear" or loss.nu is not None or loss.costs.most == np.inf:
        return False
    values = matrix._values
    if isinstance(values, SparseValues):
        return matrix.n_rows >= _LEAST_SPARSE_ROWS
    n_features = values.numbers_per_row
    is_tall = matrix.n_rows >= max(_LEAST_ROWS_FOR_NEWTON, 2 * n_features)
    is_dense = isinstance(values, DenseValues)
    return is_dense and loss.squared and is_tall and n_features <= _MOST_FEATURES_FOR_NEWTON


def improve(problem: Problem, coef: Floats, limits: Limits) -> int:
    """Move `coef` towards the optimum, if a way applies, and return the number of steps."""
    matrix, values = problem.matrix, problem.matrix._values
    if not applies(matrix, problem._loss):
        return 0
    if isinstance(values, SparseValues):
        rows, team = matrix._positions(slice(None)), _native.Team(1, limits.check_cancel)
        n_steps = _native.descend_coordinates(
            values.rows, rows, problem, coef, 0.4 * limits.tol, _MOST_PASSES, team
        )
    else:
        X = values.points if matrix._where is None else values.points[matrix._where]
        n_steps = _solve_primal(problem, X, coef, limits)
    if not np.isfinite(coef).all():
        coef[:] = 0
    problem._make_feasible(coef)
    return n_steps


@one_blas_thread()
@np.errstate(over="ignore", invalid="ignore")
def _solve_primal(problem: Problem, X: Floats, coef: Floats, limits: Limits) -> int:
    """Newton's method on the squared loss, which is quadratic while the same rows have a loss.

    The unknowns are the weights and then the intercept. Each row's β is the slope of its loss.
    """
    y, epsilon = problem.y, problem.epsilon
    stiffness = 2 * problem._loss.C

    def slopes(errors: Floats) -> Floats:
        beyond = errors - np.clip(errors, -epsilon, epsilon)
        return np.clip(stiffness * beyond, problem.lower, problem.upper)

    def objective(weights: Floats, beta: Floats) -> float:
        return float(weights @ weights + beta @ (beta * problem.ridge)) / 2

    weights = coef @ X if coef.any() else np.zeros(X.shape[1])
    errors = y - X @ weights
    if coef.any():
        errors -= np.mean((errors - problem.ridge * coef)[coef != 0])
    beta, had_loss = slopes(errors), np.zeros(len(y), dtype=bool)
    hessian = np.diag(np.append(np.ones(X.shape[1]), 1e-10 * stiffness.max()))
    length = 0.0
    for n_steps in range(_MOST_NEWTON_STEPS):
        has_loss = beta != 0
        if length == 1 and (has_loss == had_loss).all():
            coef[:] = beta
            return n_steps
        for sign, rows in ((1, has_loss & ~had_loss), (-1, had_loss & ~has_loss)):
            hessian += sign * _curvature(X, np.flatnonzero(rows), stiffness, limits)
        try:
            step = np.linalg.solve(hessian, np.append(beta @ X - weights, beta.sum()))
        except np.linalg.LinAlgError:
            break
        change, before, length = X @ step[:-1] + step[-1], objective(weights, beta), 1.0
        while length > 1e-9:
            beta = slopes(errors - length * change)
            if objective(weights + length * step[:-1], beta) <= before * (1 + 1e-12):
                break
            length /= 2
        else:
            break
        weights, errors, had_loss = weights + length * step[:-1], errors - length * change, has_loss
    return 0


def _curvature(X: Floats, rows: np.ndarray, stiffness: Floats, limits: Limits) -> Floats:
    """Σ stiffnessᵢ (xᵢ, 1)ᵀ(xᵢ, 1) over the rows."""
    total = np.zeros((X.shape[1] + 1, X.shape[1] + 1))
    for first in range(0, len(rows), _ROWS_AT_ONCE):
        limits.check_cancel()
        some = rows[first : first + _ROWS_AT_ONCE]
        part = np.empty((len(some), len(total)))
        part[:, -1] = np.sqrt(stiffness[some])
        np.multiply(X[some], part[:, -1:], out=part[:, :-1])
        total += part.T @ part
    return total
