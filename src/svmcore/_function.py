"""Prediction: weighted sums of kernel values."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from svmcore import _native
from svmcore._checks import (
    Floats,
    Indices,
    PointArray,
    as_points,
    is_sparse,
    require_finite,
    require_number,
)
from svmcore._kernels import OVERFLOW, Kernel, against, is_built_in
from svmcore._threads import count_threads
from svmcore._tiling import Tiling, plan_tiles

VALUES_PER_BLOCK = 1 << 19


@dataclass(frozen=True, eq=False)
class KernelSums:
    """Σᵢ coef[i, c] · k(vectors[i], x), added into output c, or into `outputs[i, c]` if given."""

    kernel: Kernel
    vectors: PointArray
    coef: Floats
    tol: float
    n_outputs: int
    outputs: Indices | None = None

    def at(self, X: PointArray, n_threads: int) -> Floats:
        """The sums at checked points, one row for each."""
        if len(self.coef) == 0 or X.shape[0] == 0:
            return np.zeros((X.shape[0], self.n_outputs))
        if self.kernel.name == "linear":
            sums = self._linear(X)
        elif is_built_in(self.kernel) and not (is_sparse(X) or is_sparse(self.vectors)):
            sums = self._by_tiles(X, n_threads)
        else:
            sums = self._by_blocks(X)
        if not np.isfinite(sums).all():
            raise ValueError(OVERFLOW)
        return sums

    @cached_property
    def weights(self) -> Any:
        """For the linear kernel, outputs by features; sparse if the vectors are."""
        return self._coef_matrix.T @ self.vectors

    def _linear(self, X: PointArray) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            sums = X @ self.weights.T
        return sums.toarray() if is_sparse(sums) else sums

    def _by_tiles(self, X: Floats, n_threads: int) -> Floats:
        form = self._tiling.form
        sums = self._usual_expansion.at(_native.Points(X, None, form), n_threads)
        if form.link == "power" and not np.isfinite(sums).all():
            far = np.flatnonzero(~np.isfinite(sums).all(axis=1))
            sums[far] = self._expansion(False).at(_native.Points(X, far, form), n_threads)
        return sums

    def _by_blocks(self, X: PointArray) -> Floats:
        if self.kernel.name == "precomputed":
            return X.take(self.vectors, axis=1) @ self._coef_matrix.toarray()
        block = against(self.kernel, self.vectors, sparse=is_sparse(X))
        size = max(1, VALUES_PER_BLOCK // len(self.coef))
        parts = range(0, X.shape[0], size)
        return np.vstack([block(X[first : first + size]) @ self._coef_matrix for first in parts])

    @cached_property
    def _coef_matrix(self) -> Any:
        from scipy.sparse import csr_array

        rows, columns = np.nonzero(self.coef)
        outputs = columns if self.outputs is None else self.outputs[rows, columns]
        shape = (len(self.coef), self.n_outputs)
        return csr_array((self.coef[rows, columns], (rows, outputs)), shape=shape)

    @cached_property
    def _tiling(self) -> Tiling:
        return plan_tiles(self.kernel, self.vectors)

    @cached_property
    def _usual_expansion(self) -> _native.Expansion:
        """In float32 if its likely error is well within `tol`; the queries have no say in that."""
        sensitivity = self._tiling.sensitivity
        with np.errstate(over="ignore", under="ignore", invalid="ignore"):
            squares = np.square(self.coef * sensitivity[:, None])
            if self.outputs is None:
                totals = squares.sum(axis=0)
            else:
                totals = np.bincount(self.outputs.ravel(), squares.ravel())
            size = np.sqrt(totals.max()) * sensitivity.mean()
        precise_enough = 1e-9 < size < 1e20 and size * 2.0**-24 < self.tol
        return self._expansion(self._tiling.fits_float32 and precise_enough)

    def _expansion(self, float32: bool) -> _native.Expansion:
        vectors = _native.Points(self.vectors, None, self._tiling.form)
        return _native.Expansion(vectors, self.coef, self.outputs, self.n_outputs, float32)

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
        X, sums = as_points(X), self._sums
        if self.kernel.name == "precomputed":
            if sums.vectors.max(initial=-1) >= X.shape[1]:
                raise ValueError("X must hold a kernel value for each of the training rows.")
        elif X.shape[1] != sums.vectors.shape[1]:
            raise ValueError(
                f"X has {X.shape[1]} features, but the function takes {sums.vectors.shape[1]}."
            )
        values = sums.at(X, count_threads(n_jobs))
        values += self.intercept
        return values[:, 0] if np.ndim(self.coef) == 1 else values

    @cached_property
    def _sums(self) -> KernelSums:
        require_number(self.tol, "tol", at_least=0)
        if self.kernel.name == "precomputed":
            vectors = np.asarray(self.vectors, dtype=np.intp)
        else:
            vectors = as_points(self.vectors, "vectors")
        coef = np.require(self.coef, np.float64, ["C", "A"])
        if coef.ndim not in (1, 2) or len(coef) != vectors.shape[0]:
            raise ValueError(
                f"coef must have a row for each of the {vectors.shape[0]} vectors; "
                f"its shape is {coef.shape}."
            )
        require_finite(coef, "coef")
        coef = coef[:, None] if coef.ndim == 1 else coef
        return KernelSums(self.kernel, vectors, coef, self.tol, coef.shape[1])

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.kernel, self.vectors, self.coef, self.intercept, self.tol)
