"""The linear algebra of a Newton step under the constraint Σβ = 0."""

import numpy as np
from scipy.linalg import blas, lapack, qr_delete

from svmcore._checks import Floats, Indices
from svmcore._problem import Problem

# The least share of itself by which a diagonal is raised, so that a singular block has a factor.
MIN_SHIFT = 1e-14


def hessian(problem: Problem, rows: Indices) -> Floats:
    """The dual's second derivatives among `rows`: their kernel block, with the loss's ridge."""
    block = np.array(problem.matrix.block(rows, rows), dtype=np.float64, order="C")
    block.flat[:: len(rows) + 1] += problem.ridge[rows]
    return block


def typical_curvature(hessian: Floats) -> float:
    """A positive number of the size of the diagonal."""
    diagonal = np.abs(hessian.diagonal())
    return float(np.median(diagonal[diagonal > 0])) if diagonal.any() else 1.0


def objective_at_most(problem: Problem, coef: Floats, residual: Floats) -> float:
    """The objective plus its likely rounding error, so that a gain in it is a real one."""
    value = problem.epsilon * np.abs(coef).sum() - coef @ (problem.y + residual) / 2
    return float(value + 1e-15 * coef**2 @ np.abs(problem.matrix._diagonal))


class NewtonModel:
    """A positive definite model of H + diag(extra) on the plane Σd = 0, as a Cholesky factor.

    A constant added to every entry of H changes nothing on that plane, and makes H regular
    wherever it is regular on the plane. Any singularity or negative curvature that is left is
    covered by raising the diagonal. A step is then still downhill, and long where H is flat.
    """

    def __init__(self, hessian: Floats, constant: float, extra: Floats | float = 0.0) -> None:
        self._constant = constant
        self._shift = MIN_SHIFT * max(np.sqrt(len(hessian)), 10)
        diagonal = hessian.diagonal()
        while True:
            model = hessian + constant
            model.flat[:: len(model) + 1] += extra + self._shift * (np.abs(diagonal) + constant)
            self._factor, failed = lapack.dpotrf(model.T, overwrite_a=True)
            if not failed:
                break
            self._shift *= 30
            if np.isinf(self._shift):
                raise ValueError("The kernel's values overflow. Scale the features.")

    def step(self, gradient: Floats, total: float = 0.0) -> Floats:
        """The d that minimises ½dᵀHd − gradientᵀd subject to Σd = total."""
        free, correction = self._solve(gradient), self._solve(np.ones_like(gradient))
        return free + correction * ((total - free.sum()) / correction.sum())

    def append(self, column: Floats, diagonal: float) -> None:
        """Add a last row, given its entries of H against the present rows and against itself."""
        size = len(column)
        factor = np.zeros((size + 1, size + 1), order="F")
        factor[:size, :size] = self._factor
        if size:
            factor[:size, size] = blas.dtrsv(self._factor, column + self._constant, trans=1)
        pivot = diagonal + self._constant - factor[:size, size] @ factor[:size, size]
        factor[size, size] = np.sqrt(abs(pivot) + self._shift * (abs(diagonal) + self._constant))
        self._factor = factor

    def remove(self, k: int) -> None:
        """Drop the k-th row. Givens rotations make the rest of the factor triangular again."""
        old, size = self._factor, len(self._factor) - 1
        factor = np.zeros((size, size), order="F")
        factor[:k, :k], factor[:k, k:] = old[:k, :k], old[:k, k + 1 :]
        if k < size:
            identity = np.eye(size + 1 - k, order="F")
            _, tail = qr_delete(identity, old[k:, k:], 0, which="col", check_finite=False)
            factor[k:, k:] = tail[:-1]
        self._factor = factor

    def _solve(self, vector: Floats) -> Floats:
        return blas.dtrsv(self._factor, blas.dtrsv(self._factor, vector, trans=1))
