"""Where a kernel matrix's values come from: one class for each kind of kernel and points."""

from functools import cached_property

import numpy as np

from svmcore import _native
from svmcore._checks import Floats, Indices, PointArray, count_rows, is_sparse, take_rows
from svmcore._expansions import is_best_dense
from svmcore._function import KernelSums
from svmcore._kernels import OF_DISTANCE, Kernel, apply_formula, find_block, sparse_form
from svmcore._threads import one_blas_thread
from svmcore._tiling import Tiling, find_sensitivity, plan_tiles

_ROWS_TO_PROBE = 256
_DIAGONAL_BLOCK = 64
_MOST_ROWS_IN_ONE_CALL = 1000
"""A solve would ask a callable for most of a matrix this small, and in many calls."""
_FEW_ROWS, _MANY_FEATURES = 600, 2000
"""Then a panel outgrows the processor's cache, and one symmetric product is quicker than tiles."""


class KernelValues:
    """K on all the rows of `X`, which is kept in the caller's layout."""

    diagonal: Floats
    sensitivity: Floats
    """K[i, j] is computed to within the unit roundoff times sensitivityᵢ · sensitivityⱼ."""
    fits_float32 = False
    work = np.inf
    """The cost of one value, in multiply-adds."""
    numbers_per_row = 1
    """What a source holds for each of its rows, beside the cache."""
    is_thread_safe = True

    def __init__(self, X: PointArray, kernel: Kernel) -> None:
        self.X, self.kernel, self.n_rows = X, kernel, count_rows(X)
        self.points = X
        """The layout that the values are computed from."""

    def vectors(self, rows: Indices) -> PointArray:
        """A copy of these rows, as a `DecisionFunction` holds them."""
        return take_rows(self.X, rows)

    def block(self, rows: Indices, columns: Indices) -> Floats:
        return find_block(
            self.kernel, take_rows(self.points, rows), take_rows(self.points, columns)
        )

    def dot(
        self, rows: Indices, coef: Floats, where: Indices | None, n_jobs: int | None, tol: float
    ) -> Floats:
        """coef @ K[rows][:, where], in float32 only if that is well within `tol`."""
        sums = KernelSums(self.kernel, take_rows(self.points, rows), coef[:, None], tol, 1)
        return sums.at(self.points if where is None else take_rows(self.points, where), n_jobs)[
            :, 0
        ]

    def keeps_rows(self, width: int) -> bool:
        """Whether rows so long cost more to compute again than to write to memory and read back."""
        return True

    def source(
        self, width: int, cache: _native.RowCache | None, team: _native.Team, float32: bool
    ) -> _native.Source:
        raise NotImplementedError

    @cached_property
    def looks_indefinite(self) -> bool:
        """Try a sample of rows, leaving room for a kernel that was computed in float32."""
        rows = np.arange(0, self.n_rows, -(-self.n_rows // _ROWS_TO_PROBE))
        block = self.block(rows, rows)
        block = block / (np.abs(block).max() or 1.0)
        allowance = 1e-5 * np.sqrt(len(rows))
        try:
            np.linalg.cholesky(block + allowance * np.eye(len(rows)))
        except np.linalg.LinAlgError:
            return True
        return bool(np.abs(block - block.T).max() > allowance)

    def _adopt(self, tiling: Tiling) -> None:
        self.form, self.sensitivity = tiling.form, tiling.sensitivity
        self.fits_float32 = tiling.fits_float32
        if self.kernel.name in OF_DISTANCE:
            own = 1 / self.kernel.imq_c if self.kernel.name == "imq" else 1.0
            self.diagonal = np.full(self.n_rows, own)
        else:
            self.diagonal = apply_formula(self.kernel, tiling.squared_norms.copy())


class DenseValues(KernelValues):
    """A built-in kernel on the vector tiles."""

    def __init__(self, X: PointArray, kernel: Kernel) -> None:
        super().__init__(X, kernel)
        self.points = X.toarray() if is_sparse(X) else X
        self._adopt(plan_tiles(kernel, self.points))
        self.work, self.numbers_per_row = self.form.work, X.shape[1]
        self._staged: _native.Points | None = None

    def keeps_rows(self, width: int) -> bool:
        # The larger the matrix, the more of it lies in fresh pages, far from the processor.
        least_work = 0 if width <= 2800 else 48 if width <= 4600 else 112
        return self.work >= least_work and not self.form.is_linear

    def source(
        self, width: int, cache: _native.RowCache | None, team: _native.Team, float32: bool
    ) -> _native.Source:
        if float32 and self._staged is None:
            self._staged = _native.Points(self.points, self.form, 4, team)
        points = self._staged or _native.Points(self.points, self.form)
        return _native.TileSource(points, width, cache, team)


class SparseValues(KernelValues):
    """A built-in kernel on points that are indexed by feature."""

    def __init__(self, X: PointArray, kernel: Kernel) -> None:
        super().__init__(X, kernel)
        self.rows, self.numbers_per_row = _native.SparsePoints(X), 1 + 8 * X.nnz // self.n_rows
        form, norms = sparse_form(kernel), self.rows.squared_norms
        with np.errstate(over="ignore", under="ignore", invalid="ignore"):
            self._adopt(Tiling(form, norms, find_sensitivity(kernel, form, norms)))

    def keeps_rows(self, width: int) -> bool:
        return not self.form.is_linear

    def source(
        self, width: int, cache: _native.RowCache | None, team: _native.Team, float32: bool
    ) -> _native.Source:
        return _native.SparseSource(self.rows, self.form, width, cache, team)


class GramValues(KernelValues):
    """The whole matrix, in memory."""

    work = 0

    def __init__(self, X: PointArray, kernel: Kernel, gram: Floats) -> None:
        super().__init__(X, kernel)
        self.gram, self.diagonal = gram, gram.diagonal().copy()
        self.sensitivity = 4 * np.sqrt(np.abs(self.diagonal))

    def block(self, rows: Indices, columns: Indices) -> Floats:
        return self.gram[np.ix_(rows, columns)]

    def dot(
        self, rows: Indices, coef: Floats, where: Indices | None, n_jobs: int | None, tol: float
    ) -> Floats:
        sums = KernelSums(Kernel("precomputed"), rows, coef[:, None], tol, 1)
        return sums.at(self.gram if where is None else self.gram[where], 1)[:, 0]

    def keeps_rows(self, width: int) -> bool:
        """Only scattered columns are slow to read again."""
        return 2 * width <= self.n_rows

    def source(
        self, width: int, cache: _native.RowCache | None, team: _native.Team, float32: bool
    ) -> _native.Source:
        return _native.GramSource(self.gram, width, cache, team)


class PrecomputedValues(GramValues):
    """The caller's matrix, or the rows and columns `used` of it. A vector is a row number."""

    def __init__(self, X: Floats, kernel: Kernel, used: Indices | None = None) -> None:
        gram = X if used is None else X[np.ix_(used, used)]
        super().__init__(gram, kernel, gram)
        self._used = used

    def vectors(self, rows: Indices) -> PointArray:
        return rows if self._used is None else self._used[rows]


class FunctionValues(KernelValues):
    """The user's function, called for blocks as they are needed."""

    is_thread_safe = False

    def __init__(self, X: PointArray, kernel: Kernel) -> None:
        super().__init__(X, kernel)
        parts = (X[i : i + _DIAGONAL_BLOCK] for i in range(0, self.n_rows, _DIAGONAL_BLOCK))
        self.diagonal = np.concatenate([find_block(kernel, p, p).diagonal() for p in parts])
        self.sensitivity = 4 * np.sqrt(np.abs(self.diagonal))

    def block(self, rows: Indices, columns: Indices) -> Floats:
        is_all = len(columns) == self.n_rows and (columns == np.arange(self.n_rows)).all()
        others = self.X if is_all else take_rows(self.X, columns)
        return find_block(self.kernel, take_rows(self.X, rows), others)

    def source(
        self, width: int, cache: _native.RowCache | None, team: _native.Team, float32: bool
    ) -> _native.Source:
        return _native.FunctionSource(self.block, self.n_rows, width, cache, team)


def choose_values(X: PointArray, kernel: Kernel) -> KernelValues:
    """For checked points, of which there is at least one."""
    if kernel.name == "precomputed":
        return PrecomputedValues(X, kernel)
    if callable(kernel.name):
        is_small = count_rows(X) <= _MOST_ROWS_IN_ONE_CALL
        return (
            GramValues(X, kernel, find_block(kernel, X, X))
            if is_small
            else FunctionValues(X, kernel)
        )
    if is_sparse(X):
        return DenseValues(X, kernel) if is_best_dense(X) else SparseValues(X, kernel)
    is_wide = len(X) <= _FEW_ROWS and X.shape[1] >= _MANY_FEATURES
    if is_wide and (gram := _multiply_out(X, kernel)) is not None:
        return GramValues(X, kernel, gram)
    return DenseValues(X, kernel)


def _multiply_out(X: Floats, kernel: Kernel) -> Floats | None:
    """K from the rows' dot products, unless distances made of those would lose their digits."""
    if kernel.name in ("exponential", "imq"):
        return None
    products = np.zeros((len(X), len(X)))
    with one_blas_thread(), np.errstate(over="ignore", invalid="ignore"):
        for first in range(0, X.shape[1], _MANY_FEATURES):
            part = X[:, first : first + _MANY_FEATURES]
            part = part - part[0] if kernel.name == "rbf" else part
            products += part @ part.T
        if kernel.name == "rbf":
            norms = products.diagonal().copy()
            if not kernel.gamma * norms.max() < 100:
                return None
            products = np.maximum(norms[:, None] + norms - 2 * products, 0)
    return apply_formula(kernel, products)
