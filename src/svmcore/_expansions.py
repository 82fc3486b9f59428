"""The ways to compute Σᵢ coefᵢ k(vectorsᵢ, x), one for each kind of kernel and vectors.

The vectors choose the way, so that a row's result does not depend on how it was stored.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from svmcore import _native
from svmcore._checks import Floats, Indices, PointArray, count_rows, is_sparse
from svmcore._kernels import Kernel, as_sparse_points, find_block, index_features
from svmcore._tiling import Tiling, plan_tiles

VALUES_PER_BLOCK = 1 << 19
_MOST_DENSE_WEIGHTS = 1 << 22
# By output, a batch of any size clears and reads 64 sums for each output.
_MANY_OUTPUTS, _FEW_QUERIES = 1000, 8
_WIDE = 8
"""Features from which a lone query gains enough to pay for a second layout of the vectors."""


def is_best_dense(X: PointArray) -> bool:
    """Whether sparse points are small, or full enough for the tiles to beat an index."""
    return bool(X.shape[0] * X.shape[1] <= max(16 * X.nnz, 1 << 15))


@dataclass(eq=False)
class Expansion:
    """The first fields are those of `KernelSums`."""

    kernel: Kernel
    vectors: PointArray
    coef: Floats
    tol: float
    n_outputs: int
    outputs: Indices | None
    tiling: Tiling | None = None
    """For the vectors, if they were planned together with others."""

    def at(self, X: PointArray, n_threads: int) -> Floats:
        raise NotImplementedError

    @cached_property
    def coef_by_output(self) -> Any:
        """Outputs by vectors. SciPy's sparse products, unlike BLAS's, have one order of sums."""
        from scipy.sparse import csr_array

        rows, columns = np.nonzero(self.coef)
        outputs = columns if self.outputs is None else self.outputs[rows, columns]
        shape = (self.n_outputs, len(self.coef))
        return csr_array((self.coef[rows, columns], (outputs, rows)), shape=shape)

    def _by_blocks(self, X: PointArray, block: Callable[[PointArray], Floats]) -> Floats:
        def weigh(rows: PointArray) -> Floats:
            return np.ascontiguousarray((self.coef_by_output @ block(rows).T).T)

        return in_parts(X, VALUES_PER_BLOCK // len(self.coef), weigh)


class Tiles(Expansion):
    def __init__(self, *fields: Any) -> None:
        super().__init__(*fields)
        self._points = self.vectors.toarray() if is_sparse(self.vectors) else self.vectors
        self._tiling = self.tiling or plan_tiles(self.kernel, self._points)
        self._float32 = self._tiling.fits_float32 and self._is_precise_in_float32()
        self._staged: dict[bool, _native.Points] = {}
        self._compiled: dict[tuple[bool, bool, bool], _native.Expansion] = {}

    def _is_precise_in_float32(self) -> bool:
        """Whether its likely error is well within `tol`; the queries have no say in that."""
        sensitivity = self._tiling.sensitivity
        with np.errstate(over="ignore", under="ignore", invalid="ignore"):
            squares = np.square(self.coef * sensitivity[:, None])
            if self.outputs is None:
                totals = squares.sum(axis=0)
            else:
                totals = np.bincount(self.outputs.ravel(), squares.ravel())
            size = np.sqrt(totals.max()) * sensitivity.sum() / len(sensitivity)
        return bool(1e-9 < size < 1e20 and size * 2.0**-24 < self.tol)

    def at(self, X: PointArray, n_threads: int) -> Floats:
        if is_sparse(X):
            size = max(64 * n_threads, 4 * VALUES_PER_BLOCK // X.shape[1])
            return in_parts(X, size, lambda rows: self.at(rows.toarray(), n_threads))
        sums = self._sums(X, self._float32, n_threads)
        if self._tiling.form.link == "power" and not _native.all_finite(sums):
            far = np.flatnonzero(~np.isfinite(sums).all(axis=1))
            sums[far] = self._sums(X[far], False, n_threads)
        return sums

    def _sums(self, X: Floats, float32: bool, n_threads: int) -> Floats:
        form = self._tiling.form
        by_query = self.n_outputs >= _MANY_OUTPUTS and len(X) <= _FEW_QUERIES
        one_query = len(X) == 1 and not form.sparse and X.shape[1] >= _WIDE
        way = (float32, by_query, one_query)
        if way not in self._compiled:
            kind = _native.ExpansionByQuery if by_query else _native.ExpansionByOutput
            if float32 not in self._staged:
                self._staged[float32] = _native.Points(self._points, form, 4 if float32 else 8)
            self._compiled[way] = kind(
                self._staged[float32], self.coef, self.outputs, self.n_outputs, one_query
            )
        return self._compiled[way].at(_native.Points(X, form), n_threads)


class Linear(Expansion):
    @cached_property
    def _weights(self) -> Any:
        """Features by outputs."""
        weights = (self.coef_by_output @ self.vectors).T
        if not is_sparse(weights):
            return np.ascontiguousarray(weights)
        is_small = weights.shape[0] * weights.shape[1] <= _MOST_DENSE_WEIGHTS
        return weights.toarray(order="C") if is_small else weights.tocsr()

    def at(self, X: PointArray, n_threads: int) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            sums = X @ self._weights
        return sums.toarray() if is_sparse(sums) else np.ascontiguousarray(sums)


class Sparse(Expansion):
    def __init__(self, *fields: Any) -> None:
        super().__init__(*fields)
        self._index = index_features(self.kernel, self.vectors)

    def at(self, X: PointArray, n_threads: int) -> Floats:
        return self._by_blocks(X, lambda rows: self._index.block(as_sparse_points(rows), n_threads))


class Precomputed(Expansion):
    def at(self, X: PointArray, n_threads: int) -> Floats:
        if is_sparse(X):
            return self._by_blocks(X, lambda rows: rows[:, self.vectors].toarray())
        return self._by_blocks(X, lambda rows: rows.take(self.vectors, axis=1))


class Function(Expansion):
    def at(self, X: PointArray, n_threads: int) -> Floats:
        return self._by_blocks(X, lambda rows: find_block(self.kernel, rows, self.vectors))


def choose_expansion(kernel: Kernel, vectors: PointArray) -> type[Expansion]:
    if callable(kernel.name):
        return Function
    if kernel.name in ("linear", "precomputed"):
        return Linear if kernel.name == "linear" else Precomputed
    return Sparse if is_sparse(vectors) and not is_best_dense(vectors) else Tiles


def in_parts(X: PointArray, size: int, function: Callable[[PointArray], Floats]) -> Floats:
    n_rows, size = count_rows(X), max(size, 1)
    if n_rows <= size:  # slicing a sparse matrix takes longer than a prediction
        return function(X)
    return np.concatenate([function(X[first : first + size]) for first in range(0, n_rows, size)])
