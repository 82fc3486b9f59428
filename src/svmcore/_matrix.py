"""The kernel matrix of the training rows, which is never built."""

import copy
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from svmcore import _native
from svmcore._checks import (
    Floats,
    Indices,
    PointArray,
    as_points,
    as_row_values,
    is_sparse,
    require_number,
)
from svmcore._function import KernelSums
from svmcore._kernels import OF_DISTANCE, Kernel, against, apply_formula, is_built_in
from svmcore._threads import count_threads
from svmcore._tiling import Tiling, plan_tiles

_DIAGONAL_BLOCK = 64


class KernelMatrix:
    """The matrix K[i, j] = k(X[i], X[j]), with a least-recently-used cache of its rows.

    Problems made on one matrix share its cache: the classes of one-vs-rest, or a path over C.
    What the cache already holds can change a solution's last bits, within `tol`.

    Parameters
    ----------
    X : array or CSR matrix of shape (n_rows, n_features)
        It is not copied if it is already C-contiguous float64, and must then stay unchanged while
        the matrix is in use. For a precomputed kernel it is K itself.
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
        X = as_points(X)
        if X.shape[0] == 0:
            raise ValueError("X has no rows.")
        if kernel.name == "precomputed" and (is_sparse(X) or X.shape[0] != X.shape[1]):
            raise ValueError(
                "A precomputed kernel must be a dense square matrix; "
                f"X is {'sparse' if is_sparse(X) else 'dense'} with shape {X.shape}."
            )
        self.kernel = kernel
        self.cache_size = cache_size
        self.n_rows: int = X.shape[0]
        self._points = X
        self._where: Indices | None = None
        """Which of `_points` are this matrix's rows; None for all."""
        self._tiling: Tiling | None = None
        if is_built_in(kernel) and not is_sparse(X):
            self._tiling = plan_tiles(kernel, X)
        self._diagonal = self._find_diagonal()
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._cache: _native.RowCache | None = None
        self._cache_lock = threading.Lock()
        self._against_all: Callable[[PointArray], Floats] | None = None

    @property
    def _X(self) -> PointArray:
        if self._where is not None and self.kernel.name == "precomputed":
            return self._points[np.ix_(self._where, self._where)]
        return self._points if self._where is None else self._points[self._where]

    def block(self, rows: Any, columns: Any = None) -> Floats:
        """K[rows][:, columns] in float64; `columns=None` is all of them."""
        if self.kernel.name == "precomputed":
            if columns is None and self._where is None:
                return np.ascontiguousarray(self._points[rows])
            every = slice(None) if columns is None else columns
            return self._points[np.ix_(self._positions(rows), self._positions(every))]
        if columns is not None:
            return against(self.kernel, self._vectors(columns))(self._vectors(rows))
        if self._against_all is None:
            self._against_all = against(self.kernel, self._X)
        return self._against_all(self._vectors(rows))

    def dot(self, coef: Any, n_jobs: int | None = 1) -> Floats:
        """K @ coef in float64, at a cost that goes with the non-zeros of `coef`."""
        coef = as_row_values(coef, self.n_rows, "coef")
        rows = np.flatnonzero(coef)
        sums = KernelSums(self.kernel, self._vectors(rows), coef[rows, None], 0.0, 1)
        points = self._points if self._where is None else self._points[self._where]
        return sums.at(points, count_threads(n_jobs))[:, 0]

    def _positions(self, rows: Any) -> Indices:
        return (np.arange(self.n_rows) if self._where is None else self._where)[rows]

    def _vectors(self, rows: Any) -> PointArray:
        """A copy of these rows, as a `DecisionFunction` holds them."""
        positions = self._positions(rows)
        return positions if self.kernel.name == "precomputed" else self._points[positions]

    def _subset(self, rows: Indices, cache_size: float | None = None) -> "KernelMatrix":
        """The matrix of some of the rows. It shares the points, and has a cache of its own."""
        part = copy.copy(self)
        part._where = np.ascontiguousarray(self._positions(rows))
        part.n_rows = len(part._where)
        part.cache_size = self.cache_size if cache_size is None else cache_size
        part._tiling = self._tiling and self._tiling._subset(rows)
        part._diagonal = self._diagonal[rows]
        part._start_afresh()
        return part

    def _find_diagonal(self) -> Floats:
        if self.kernel.name in OF_DISTANCE:
            return np.full(self.n_rows, apply_formula(self.kernel, np.zeros(1))[0])
        if self._tiling is not None:
            return apply_formula(self.kernel, self._tiling.squared_norms.copy())
        if is_built_in(self.kernel):
            from svmcore._sparse import squared_norms

            return apply_formula(self.kernel, squared_norms(self._points))
        if self.kernel.name == "precomputed":
            return self._points.diagonal().copy()
        firsts = range(0, self.n_rows, _DIAGONAL_BLOCK)
        parts = (self._points[first : first + _DIAGONAL_BLOCK] for first in firsts)
        return np.concatenate([against(self.kernel, part)(part).diagonal() for part in parts])

    @property
    def _sensitivity(self) -> Floats:
        if self._tiling is not None:
            return self._tiling.sensitivity
        return 4 * np.sqrt(np.abs(self._diagonal))

    @property
    def _keeps_rows(self) -> bool:
        """Whether rows cost more to compute again than to write to memory and read back."""
        if self._tiling is None:
            return True
        if self._tiling.form.is_linear:
            return False
        # The larger the matrix, the more of it lies in fresh pages, far from the processor.
        least_work = 0 if self.n_rows <= 2800 else 48 if self.n_rows <= 4600 else 112
        return self._tiling.form.work >= least_work

    @property
    def _whole_megabytes(self) -> float:
        """The size of a cache that holds every row in float64, with room for the rows' padding."""
        return 8 * (self.n_rows + 64) ** 2 / 2**20

    @contextmanager
    def _source(
        self, team: _native.Team
    ) -> Iterator[tuple[_native.Source, _native.RowCache | None]]:
        """The native source of kernel values, and its cache, which one solve has at a time."""
        if not self._keeps_rows:
            yield self._new_source(None, team), None
            return
        with self._cache_lock:
            if self._cache is None:
                self._cache = _native.RowCache(self.n_rows, self.cache_size * 2**20)
            yield self._new_source(self._cache, team), self._cache

    def _new_source(self, cache: _native.RowCache | None, team: _native.Team) -> _native.Source:
        if self._tiling is None:
            return _native.BlockSource(self.block, self.n_rows, cache, team)
        points = _native.Points(self._points, self._where, self._tiling.form)
        return _native.TileSource(points, cache, team)

    def __copy__(self) -> "KernelMatrix":
        twin = object.__new__(KernelMatrix)
        twin.__dict__.update(self.__dict__)
        return twin

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._X, self.kernel, self.cache_size)
