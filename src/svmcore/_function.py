"""Prediction: weighted sums of kernel values."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from svmcore._checks import (
    Floats,
    Indices,
    PointArray,
    as_arguments,
    as_points,
    count_rows,
    require_finite,
    require_number,
)
from svmcore._expansions import Expansion, choose_expansion
from svmcore._kernels import Kernel, require_no_overflow
from svmcore._threads import count_threads, unlocked_property

_ROWS_FOR_ONE_THREAD = 64


@dataclass(frozen=True, eq=False)
class KernelSums:
    """Σᵢ coef[i, c] · k(vectors[i], x), added into output c, or into `outputs[i, c]` if given."""

    kernel: Kernel
    vectors: PointArray
    coef: Floats
    tol: float
    n_outputs: int
    outputs: Indices | None = None

    def at(self, X: PointArray, n_jobs: int | None) -> Floats:
        """The sums at checked points, one row for each."""
        n_rows = count_rows(X)
        is_few = n_jobs is None and n_rows <= _ROWS_FOR_ONE_THREAD
        n_threads = 1 if is_few else count_threads(n_jobs)
        if len(self.coef) == 0 or n_rows == 0:
            return np.zeros((n_rows, self.n_outputs))
        return require_no_overflow(self.expansion.at(X, n_threads))

    @unlocked_property
    def expansion(self) -> Expansion:
        return choose_expansion(self.kernel, self.vectors)(
            self.kernel, self.vectors, self.coef, self.tol, self.n_outputs, self.outputs
        )

    def __reduce__(self) -> tuple[Any, ...]:
        fields = (self.kernel, self.vectors, self.coef, self.tol, self.n_outputs, self.outputs)
        return type(self), fields


@dataclass(frozen=True, eq=False)
class DecisionFunction:
    """The fitted function f(x) = Σᵢ coefᵢ k(vectorsᵢ, x) + intercept.

    Parameters
    ----------
    kernel : Kernel
    vectors : array or CSR matrix of shape (m, n_features)
        The support vectors; for a precomputed kernel, their row numbers.
    coef : array of shape (m,) or (m, k)
        With k columns it is k functions, which share each kernel value.
    intercept : float or array of shape (k,)
    tol : float
        The function is computed in float32 only if the likely error is well within this.

    Examples
    --------
    >>> from svmcore import DecisionFunction, Kernel
    >>> f = DecisionFunction(Kernel("linear"), [[1.0, 0.0], [0.0, 1.0]], [2.0, -1.0], 0.5)
    >>> f([[1.0, 1.0], [0.0, 3.0]])
    array([ 1.5, -2.5])
    """

    kernel: Kernel
    vectors: Any
    coef: Any
    intercept: Any
    tol: float = 1e-3

    def __call__(self, X: Any, n_jobs: int | None = None) -> Floats:
        """The values at the rows of `X`, of shape (n,) or (n, k). No row affects another's."""
        X, sums = as_arguments(X) if callable(self.kernel.name) else as_points(X), self._sums
        if self.kernel.name == "precomputed":
            if sums.vectors.max(initial=-1) >= X.shape[1]:
                raise ValueError("X must hold a kernel value for each of the training rows.")
        elif _count_features(X) != _count_features(sums.vectors):
            raise ValueError(
                f"X has {_count_features(X)} features, "
                f"but the function takes {_count_features(sums.vectors)}."
            )
        values = sums.at(X, n_jobs)
        values += self.intercept
        return values[:, 0] if np.ndim(self.coef) == 1 else values

    @unlocked_property
    def _sums(self) -> KernelSums:
        require_number(self.tol, "tol", at_least=0)
        if self.kernel.name == "precomputed":
            vectors = np.asarray(self.vectors, dtype=np.intp)
        elif callable(self.kernel.name):
            vectors = as_arguments(self.vectors, "vectors") if np.size(self.coef) else self.vectors
        else:
            vectors = as_points(self.vectors, "vectors")
        coef = np.array(self.coef, dtype=np.float64, order="C")
        if coef.ndim not in (1, 2) or len(coef) != count_rows(vectors):
            raise ValueError(
                f"coef must have a row for each of the {count_rows(vectors)} vectors; "
                f"its shape is {coef.shape}."
            )
        require_finite(coef, "coef")
        coef = coef[:, None] if coef.ndim == 1 else coef
        return KernelSums(self.kernel, vectors, coef, self.tol, coef.shape[1])

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.kernel, self.vectors, self.coef, self.intercept, self.tol)


def _count_features(X: PointArray) -> int:
    return int(X.shape[1]) if getattr(X, "ndim", 1) == 2 else 0
