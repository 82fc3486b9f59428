"""The kernel matrix of the training rows, which is never built."""

import threading
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from svmcore import _native
from svmcore._checks import (
    Floats,
    Indices,
    PointArray,
    as_arguments,
    as_points,
    as_row_values,
    count_rows,
    is_sparse,
    require_number,
)
from svmcore._kernels import Kernel
from svmcore._values import KernelValues, choose_values


class KernelMatrix:
    """The matrix K[i, j] = k(X[i], X[j]), with a least-recently-used cache of its rows.

    Problems made on one matrix share its cache: the classes of one-vs-rest, or a path over C.
    What the cache already holds can change a solution's last bits, within `tol`.

    Parameters
    ----------
    X : array or CSR matrix of shape (n_rows, n_features)
        It is not copied if it is already C-contiguous float64, and must then stay unchanged while
        the matrix is in use. For a precomputed kernel it is K itself. A callable kernel also
        takes a list of objects, such as strings.
    kernel : Kernel
    cache_size : float
        The most memory for cached rows, in MB. It is taken only as rows arrive.

    Attributes
    ----------
    kernel, cache_size, n_rows

    Examples
    --------
    >>> from svmcore import Kernel, KernelMatrix
    >>> KernelMatrix([[1.0], [2.0], [3.0]], Kernel("linear")).block([0, 2], [1, 2])
    array([[2., 3.],
           [6., 9.]])
    """

    def __init__(self, X: Any, kernel: Kernel, cache_size: float = 200) -> None:
        if not isinstance(kernel, Kernel):
            raise TypeError(f"kernel must be a Kernel, such as Kernel('rbf'); got {kernel!r}.")
        require_number(cache_size, "cache_size", above=0)
        X = as_arguments(X) if callable(kernel.name) else as_points(X)
        if count_rows(X) == 0:
            raise ValueError("X has no rows.")
        if kernel.name == "precomputed" and (is_sparse(X) or X.shape[0] != X.shape[1]):
            raise ValueError(
                "A precomputed kernel must be a dense square matrix; "
                f"X is {'sparse' if is_sparse(X) else 'dense'} with shape {X.shape}."
            )
        self._open(choose_values(X, kernel), None, cache_size)

    @classmethod
    def _of(cls, values: KernelValues, where: Indices | None, cache_size: float) -> "KernelMatrix":
        matrix = cls.__new__(cls)
        matrix._open(values, where, cache_size)
        return matrix

    def _open(self, values: KernelValues, where: Indices | None, cache_size: float) -> None:
        self.kernel = values.kernel
        self.cache_size = cache_size
        self.n_rows: int = values.n_rows if where is None else len(where)
        self._values = values
        self._where = where
        """Which rows of `_values` are this matrix's; None for all."""
        self._cache: _native.RowCache | None = None
        self._cache_lock = threading.Lock()

    def block(self, rows: Any, columns: Any = None) -> Floats:
        """K[rows][:, columns] in float64; `columns=None` is all of them."""
        every = slice(None) if columns is None else columns
        return self._values.block(self._positions(rows), self._positions(every))

    def dot(self, coef: Any, n_jobs: int | None = 1) -> Floats:
        """K @ coef in float64, at a cost that goes with the non-zeros of `coef`."""
        return self._dot(as_row_values(coef, self.n_rows, "coef"), n_jobs, 0.0)

    def _dot(self, coef: Floats, n_jobs: int | None, tol: float) -> Floats:
        rows = np.flatnonzero(coef)
        return self._values.dot(self._positions(rows), coef[rows], self._where, n_jobs, tol)

    def _positions(self, rows: Any) -> Indices:
        return (np.arange(self.n_rows) if self._where is None else self._where)[rows]

    def _vectors(self, rows: Indices) -> PointArray:
        """A copy of these rows, as a `DecisionFunction` holds them."""
        return self._values.vectors(rows if self._where is None else self._where[rows])

    def _subset(self, rows: Indices, cache_size: float | None = None) -> "KernelMatrix":
        """The matrix of some of the rows. It shares the points, and has a cache of its own."""
        size = self.cache_size if cache_size is None else cache_size
        return self._of(self._values, np.ascontiguousarray(self._positions(rows)), size)

    @property
    def _diagonal(self) -> Floats:
        return self._values.diagonal if self._where is None else self._values.diagonal[self._where]

    @property
    def _keeps_rows(self) -> bool:
        return self._values.keeps_rows(self.n_rows)

    @property
    def _whole_megabytes(self) -> float:
        """The size of a cache that holds every row in float64, with room for the rows' padding."""
        return 8 * (self.n_rows + 64) ** 2 / 2**20

    @property
    def _turn(self) -> AbstractContextManager[Any]:
        """One solve has the cache at a time."""
        return self._cache_lock if self._keeps_rows else nullcontext()

    def _open_cache(self) -> _native.RowCache | None:
        if self._cache is None and self._keeps_rows:
            budget = self.cache_size * 2**20
            self._cache = _native.RowCache(self._values.n_rows, self.n_rows, budget)
        return self._cache

    def __reduce__(self) -> tuple[Any, ...]:
        X = self._values.X
        if self._where is not None:
            is_gram = self.kernel.name == "precomputed"
            X = self.block(slice(None)) if is_gram else self._values.vectors(self._where)
        return type(self), (X, self.kernel, self.cache_size)
