"""What a solver found, with the figures that prove it."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from svmcore._checks import Floats, Indices, PointArray, take_rows
from svmcore._function import DecisionFunction
from svmcore._kernels import Kernel
from svmcore._problem import Loss


@dataclass(frozen=True)
class CacheStats:
    """Kernel rows found in the cache, not found, and pushed out, during one solve.

    All are zero where rows are cheaper to compute again than to keep.
    """

    hits: int = 0
    misses: int = 0
    evictions: int = 0


@dataclass(frozen=True, eq=False)
class Support:
    """The support vectors, as rows of an array that several solutions may share."""

    kernel: Kernel
    vectors: PointArray
    rows: Indices | slice
    tol: float


@dataclass(frozen=True, eq=False)
class Solution:
    """The result of `solve`. Arrays have one entry for each row of the problem.

    Attributes
    ----------
    coef : ndarray
        The dual coefficients β.
    intercept : float
    fitted : ndarray
        The function's values at the training rows. These, and the figures made from them, may
        carry float32 rounding of up to about `tol`; that never lets a larger gap pass.
    converged : bool
        Whether the KKT gap, in float64, is within `tol`.
    kkt_gap : float
    n_iter : int
        The solver's own steps; for SMO, pairs.
    cache : CacheStats

    Examples
    --------
    >>> from svmcore import Kernel, KernelMatrix, Problem, solve
    >>> matrix = KernelMatrix([[0.0], [1.0], [5.0]], Kernel("linear"))
    >>> solution = solve(Problem.classification(matrix, [-1, -1, 1]))
    >>> solution.support.tolist(), round(solution.margin, 3)
    ([1, 2], 2.0)
    """

    coef: Floats = field(repr=False)
    intercept: float
    fitted: Floats = field(repr=False)
    converged: bool
    kkt_gap: float
    n_iter: int
    cache: CacheStats
    _loss: Loss = field(repr=False)
    _support: Support = field(repr=False)

    @cached_property
    def function(self) -> DecisionFunction:
        """The fitted function, to call on new rows."""
        support = self._support
        vectors, coef = take_rows(support.vectors, support.rows), self.coef[self.support]
        return DecisionFunction(support.kernel, vectors, coef, self.intercept, support.tol)

    @property
    def support(self) -> Indices:
        """The rows whose coefficient is not zero."""
        return np.flatnonzero(self.coef)

    @property
    def bounded(self) -> Indices:
        """The support vectors whose multiplier has reached C. Squared loss has none."""
        if self._loss.squared:
            return np.empty(0, dtype=np.intp)
        return np.flatnonzero((self.coef != 0) & (self.multipliers >= self._loss.C))

    @property
    def free(self) -> Indices:
        """The other support vectors; under the plain loss they lie on the margin or tube's edge."""
        return np.setdiff1d(self.support, self.bounded, assume_unique=True)

    @property
    def slack(self) -> Floats:
        """How far each row is on the wrong side of its margin, or outside the tube: ξ."""
        loss = self._loss
        if loss.is_one_class:
            return np.maximum(-self.fitted, 0)
        if loss.is_classification:
            return np.maximum(1 - loss.y * self.fitted, 0)
        return np.maximum(np.abs(loss.y - self.fitted) - loss.epsilon, 0)

    @property
    def multipliers(self) -> Floats:
        """The multiplier α = |β| of each row's margin or tube constraint."""
        return np.abs(self.coef)

    @property
    def slack_multipliers(self) -> Floats:
        """The multiplier C − α of each row's ξ ≥ 0; squared loss needs none, so has zeros."""
        return np.zeros(len(self.coef)) if self._loss.squared else self._loss.C - self.multipliers

    @property
    def margin(self) -> float:
        """1/‖f‖: the distance from the boundary to the margin, in the kernel's feature space."""
        return float(self._squared_norm**-0.5) if self._squared_norm > 0 else np.inf

    @property
    def primal_objective(self) -> float:
        """½‖f‖² + Σ Cᵢ·lossᵢ, and for one class also the intercept times Σβ.

        Rows with infinite C are constraints, met within the gap.
        """
        soft = np.isfinite(self._loss.C)
        loss = self.slack[soft] ** (2 if self._loss.squared else 1)
        offset = self.intercept * self.coef.sum() if self._loss.is_one_class else 0.0
        return float(self._squared_norm / 2 + self._loss.C[soft] @ loss + offset)

    @property
    def dual_objective(self) -> float:
        """The dual's value as a maximum: a lower bound on the primal, met at the optimum."""
        loss, used = self._loss, self.support
        value = loss.y @ self.coef - loss.epsilon * self.multipliers.sum() - self._squared_norm / 2
        if loss.squared:
            value -= np.sum(self.coef[used] ** 2 / (4 * loss.C[used]))
        return float(value)

    @property
    def _squared_norm(self) -> float:
        return float(self.coef @ (self.fitted - self.intercept))
