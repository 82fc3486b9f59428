"""The one dual problem behind classification and regression."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from svmcore import _native
from svmcore._checks import (
    Floats,
    Indices,
    Range,
    as_row_values,
    find_range,
    require_finite,
    require_number,
)
from svmcore._matrix import KernelMatrix

_ROUNDING_LEVEL = 1e-14


@dataclass(frozen=True, eq=False)
class Loss:
    """The primal problem's loss term; unlike a `Problem`, it does not hold the training rows."""

    y: Floats
    C: Floats
    epsilon: float
    is_classification: bool
    squared: bool
    nu: float | None = None
    """A share of ΣC that the coefficients' sizes add up to."""
    is_one_class: bool = False

    def at(self, rows: Indices) -> "Loss":
        return replace(self, y=self.y[rows], C=self.C[rows])

    @cached_property
    def costs(self) -> Range:
        return find_range(self.C)

    @property
    def has_groups(self) -> bool:
        """Whether the positive and the negative coefficients each have a total."""
        return self.nu is not None and not self.is_one_class

    def settled(self, epsilon: float) -> "Loss":
        """The ordinary loss with the same solution, given the multiplier of the groups' totals."""
        if self.is_classification:
            return Loss(self.y, self.C / abs(epsilon), 0.0, True, False)
        return Loss(self.y, self.C, epsilon, False, False)


@dataclass(frozen=True, eq=False)
class Problem:
    """Minimise ½ βᵀ(K + diag(ridge))β − yᵀβ + ε‖β‖₁ with Σβ = 0 and lower ≤ β ≤ upper.

    Make one with `Problem.classification` or `Problem.regression`. Its solution gives the function
    f(x) = Σᵢ βᵢ k(xᵢ, x) + b that minimises ½‖f‖² + Σᵢ Cᵢ·lossᵢ.

    Attributes
    ----------
    matrix : KernelMatrix
    y, lower, upper, ridge : ndarray
    epsilon : float

    Examples
    --------
    >>> from svmcore import Kernel, KernelMatrix, Problem
    >>> matrix = KernelMatrix([[0.0], [1.0], [2.0]], Kernel("rbf"))
    >>> Problem.classification(matrix, [-1, 1, 1], C=2.0).upper
    array([0., 2., 2.])
    """

    matrix: KernelMatrix
    lower: Floats
    upper: Floats
    ridge: Floats
    _loss: Loss = field(repr=False)

    @property
    def y(self) -> Floats:
        loss = self._loss
        return np.zeros(len(loss.y)) if loss.has_groups and loss.is_classification else loss.y

    @property
    def epsilon(self) -> float:
        return self._loss.epsilon

    @classmethod
    def classification(
        cls, matrix: KernelMatrix, y: Any, C: Any = 1.0, squared: bool = False
    ) -> "Problem":
        """Two classes, under the hinge loss or its square.

        Parameters
        ----------
        matrix : KernelMatrix
        y : array of −1 and +1
        C : float, or one for each row
            The price of the loss. Zero leaves a row out, and infinity is the hard margin.
        squared : bool
        """
        y, C = as_row_values(y, matrix.n_rows, "y"), _as_prices(C, matrix.n_rows)
        labels = find_range(y)
        if not (labels.least_size == labels.most_size == 1 and labels.n_zeros == 0):
            raise ValueError("y must hold only -1 and +1. SVC takes other labels.")
        return cls._of(matrix, Loss(y, C, 0.0, True, squared))

    @classmethod
    def regression(
        cls, matrix: KernelMatrix, y: Any, C: Any = 1.0, epsilon: float = 0.1, squared: bool = False
    ) -> "Problem":
        """Numbers, under the ε-insensitive loss or its square.

        Parameters
        ----------
        matrix : KernelMatrix
        y : array of floats
        C : float, or one for each row
            The price of the loss. Zero leaves a row out, and infinity allows no error beyond ε.
        epsilon : float
            Errors up to this size cost nothing.
        squared : bool
        """
        y, C = as_row_values(y, matrix.n_rows, "y"), _as_prices(C, matrix.n_rows)
        require_finite(y, "y")
        require_number(epsilon, "epsilon", at_least=0)
        return cls._of(matrix, Loss(y, C, float(epsilon), False, squared))

    @classmethod
    def _of(cls, matrix: KernelMatrix, loss: Loss) -> "Problem":
        """Any of the problems, from checked numbers. Those with `nu` change the constraint Σβ = 0.

        One class has β ≥ 0, y = 0 and Σβ = ν ΣC. In ν-regression the positive and the negative β
        each add up to at most ν ΣC / 2 in size, and in ν-classification to exactly that, with
        y = 0. The multiplier of those two totals takes ε's place.
        """
        if not (loss.costs.least >= 0 and loss.costs.most > 0):
            raise ValueError(
                "C must be above zero for some row, and neither negative nor NaN for any."
            )
        lower, upper, ridge, has_both_signs = _native.find_box(loss)
        if loss.is_classification and not has_both_signs:
            raise ValueError("The rows with C above zero are all of one class; two are needed.")
        return cls(matrix, lower, upper, ridge, loss)

    @property
    def _total(self) -> float:
        """Σβ."""
        loss = self._loss
        return float(loss.nu * loss.C.sum()) if loss.nu and loss.is_one_class else 0.0

    @property
    def _group_total(self) -> float | None:
        loss = self._loss
        return float(loss.nu * loss.C.sum() / 2) if loss.nu and loss.has_groups else None

    @property
    def _is_hard(self) -> bool:
        """Whether some row allows no loss at all, so that there may be no solution."""
        return self._loss.costs.most == np.inf

    def residual(self, coef: Floats, n_jobs: int | None = 1) -> Floats:
        """y − (K + diag(ridge)) coef, in float64."""
        return self.y - self.matrix.dot(coef, n_jobs) - self.ridge * coef

    def _make_feasible(self, coef: Floats) -> None:
        """Clip to the bounds and restore the totals, in place."""
        _native.make_feasible(self, coef, self._total, self._group_total or np.inf)

    def _up_down(self, coef: Floats, residual: Floats) -> tuple[Floats, Floats]:
        """For each row, the gain from raising its coefficient and the loss from lowering it.

        They are −∞ and +∞ where a bound forbids the move.
        """
        up = down = residual
        if self.epsilon:
            below, above = residual - self.epsilon, residual + self.epsilon
            up, down = np.where(coef >= 0, below, above), np.where(coef > 0, below, above)
        return np.where(coef < self.upper, up, -np.inf), np.where(coef > self.lower, down, np.inf)

    def kkt_gap(self, coef: Floats, residual: Floats) -> float:
        """The largest up less the least down; zero exactly at the optimum."""
        up, down = self._up_down(coef, residual)
        return max(float(up.max() - down.min()), 0.0)

    def _subset(self, rows: Indices) -> "Problem":
        """The same problem on some of its rows."""
        lower, upper, ridge = self.lower[rows], self.upper[rows], self.ridge[rows]
        return Problem(self.matrix._subset(rows), lower, upper, ridge, self._loss.at(rows))

    def _check_feasible(self, coef: Floats, residual: Floats) -> None:
        """Raise ValueError if `coef` shows that the hard margin cannot be met.

        Any feasible β bounds the margin by √(βᵀKβ) / (yᵀβ − ε‖β‖₁). Here that has vanished: the
        numerator is lost in rounding while the denominator is clearly positive.
        """
        if not self._is_on_ray(coef):
            return
        gain, curvature, rounding = self._along(coef, residual)
        if curvature < -1e6 * rounding:
            raise ValueError(
                "The kernel is not positive semi-definite, so with C=inf the objective has no "
                "bound. Use a finite C or another kernel."
            )
        most_gain = np.ptp(self.y) / 2 * np.abs(coef).sum()
        if gain > 1e-6 * most_gain and curvature <= rounding:
            raise self._infeasible()

    def _infeasible(self) -> ValueError:
        if self._loss.is_classification:
            cause, remedy = "separate the classes", "a finite C"
        else:
            cause, remedy = "fit every target within epsilon", "a finite C or a wider epsilon"
        return ValueError(
            f"The hard margin (C=inf) is infeasible: this kernel cannot {cause} in float64. "
            f"Use {remedy}."
        )

    def _has_diverged(self, coef: Floats) -> bool:
        """Whether β is on its way to overflow, as under an indefinite kernel with no bounds."""
        return bool(np.abs(coef).max() > 1e50 * (1 + np.abs(self.y).max() + self._total))

    def _best_stretch(self, coef: Floats, residual: Floats) -> float:
        """The factor, at least 1, by which it pays to lengthen a hard-margin β.

        Pair steps lengthen β at a steady pace, and would take for ever to show that it is
        unbounded. With stretching it grows geometrically.
        """
        if not self._is_on_ray(coef):
            return 1.0
        gain, curvature, rounding = self._along(coef, residual)
        return gain / curvature if gain > curvature > rounding else 1.0

    def _is_on_ray(self, coef: Floats) -> bool:
        """Whether every positive multiple of `coef` is feasible, at no loss."""
        return self._is_hard and bool(coef.any() and np.isinf(self._loss.C[coef != 0]).all())

    def _along(self, coef: Floats, residual: Floats) -> tuple[float, float, float]:
        """yᵀβ − ε‖β‖₁, βᵀKβ, and how much of the latter may be rounding."""
        with np.errstate(over="ignore", invalid="ignore"):
            size = np.abs(coef) @ np.sqrt(np.abs(self.matrix._diagonal))
            gain = self.y @ coef - self.epsilon * np.abs(coef).sum()
            return gain, float(coef @ (self.y - residual)), _ROUNDING_LEVEL * size**2


def _as_prices(C: Any, n_rows: int) -> Floats:
    is_number = isinstance(C, float) or np.ndim(C) == 0
    return np.full(n_rows, C, dtype=np.float64) if is_number else as_row_values(C, n_rows, "C")
