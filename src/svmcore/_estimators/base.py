"""What SVC and SVR share: checking input, making the kernel, and the fitted attributes."""

import numbers
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_array
from sklearn.utils.validation import validate_data

from svmcore._checks import (
    Floats,
    Indices,
    PointArray,
    as_points,
    as_row_values,
    is_sparse,
    require_choice,
    require_finite,
)
from svmcore._estimators.machines import Machines
from svmcore._estimators.results import Solutions
from svmcore._estimators.training import Training, train
from svmcore._function import VALUES_PER_BLOCK, KernelSums
from svmcore._kernels import Kernel
from svmcore._matrix import KernelMatrix
from svmcore._solution import Solution
from svmcore._solve import check_options, warn_of
from svmcore._solvers.contract import Limits
from svmcore._threads import count_threads


class BaseSVM(BaseEstimator):
    C: float
    kernel: Any
    degree: int
    gamma: float | str
    coef0: float
    imq_c: float
    tol: float
    shrinking: bool
    cache_size: float
    verbose: bool
    max_iter: int
    loss: str
    solver: str
    warm_start: bool
    n_jobs: int | None

    _solutions: Solutions
    _losses: tuple[str, str]
    """The names of the plain loss and of its square."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to dense or sparse rows. A whole-number weight equals repeating the row.

        A fit that fails or is interrupted leaves the estimator as it was.
        """
        before = dict(vars(self))
        try:
            self._fit(X, y, sample_weight)
        except BaseException:
            self.__dict__.clear()
            self.__dict__.update(before)
            raise
        return self

    def _fit(self, X: Any, y: Any, sample_weight: Any) -> None:
        raise NotImplementedError

    @property
    def solutions_(self) -> tuple[Solution, ...]:
        """Each machine's solution, with the figures that prove it."""
        self._require_fitted()
        return self._solutions.all

    @property
    def coef_(self) -> Any:
        """The weights of the features, one row for each machine. Linear kernel only."""
        if self.kernel != "linear":
            raise AttributeError("coef_ is only available with kernel='linear'.")
        self._require_fitted()
        return self._sums.weights.copy()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.sparse = self.kernel != "precomputed"
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_solutions")

    def _require_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")

    def _check_training(self) -> Training:
        if not (isinstance(self.C, numbers.Real) and self.C > 0):
            raise ValueError(f"C must be a number above 0, or infinity; got {self.C!r}.")
        require_choice(self.loss, "loss", self._losses)
        limits = Limits(self.tol, self.max_iter, count_threads(self.n_jobs), None, self.shrinking)
        check_options(self.solver, limits)
        is_warm = self.warm_start and self.__sklearn_is_fitted__()
        return Training(self.solver, limits, self._solutions.results.coef if is_warm else None)

    def _check_data(self, X: Any, y: Any, sample_weight: Any) -> tuple[PointArray, Any, Floats]:
        # scikit-learn's validation takes longer than a small fit; plain arrays need little of it.
        if _is_plain(X, 2, "fiu") and _is_plain(y, 1, "fiubU") and len(X) == len(y):
            self.n_features_in_ = X.shape[1]
            self.__dict__.pop("feature_names_in_", None)
        else:
            X, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64, order="C")
        if y.dtype.kind == "f":
            require_finite(y, "y")
        X = as_points(X)
        if self.kernel == "precomputed" and X.shape[0] != X.shape[1]:
            raise ValueError(f"A precomputed kernel must be a square matrix; X is {X.shape}.")
        return X, y, _check_weights(sample_weight, X.shape[0])

    def _check_queries(self, X: Any) -> PointArray:
        self._require_fitted()
        is_unnamed = not hasattr(self, "feature_names_in_")
        if not (is_unnamed and _is_plain(X, 2, "fiu") and X.shape[1] == self.n_features_in_):
            sparse = False if self.kernel == "precomputed" else "csr"
            X = validate_data(self, X, reset=False, accept_sparse=sparse, dtype=np.float64)
        return as_points(X)

    def _make_matrix(self, X: PointArray, used: Indices, weights: Floats) -> KernelMatrix:
        """The kernel matrix of the rows `used`."""
        is_whole = len(used) == X.shape[0]
        if self.kernel == "precomputed":
            matrix = KernelMatrix(X, self._make_kernel(X, weights), self.cache_size)
            return matrix if is_whole else matrix._subset(used)
        X = X if is_whole else X[used]
        return KernelMatrix(X, self._make_kernel(X, weights[used]), self.cache_size)

    def _make_kernel(self, X: PointArray, weights: Floats) -> Kernel:
        gamma: Any = self.gamma
        if isinstance(gamma, str):
            require_choice(gamma, "gamma, unless a number,", ("scale", "auto"))
            spread = float(X.shape[1])
            if gamma == "scale" and self.kernel in ("poly", "sigmoid", "rbf", "exponential"):
                spread *= _variance(X, weights)
            gamma = 1 / spread if spread > 1e-300 else 1.0
            if self.kernel == "exponential":  # its gamma multiplies a distance, not a square
                gamma **= 0.5
        return Kernel(self.kernel, gamma, self.degree, self.coef0, self.imq_c)

    def _train(
        self, X: PointArray, used: Indices, weights: Floats, machines: Machines, training: Training
    ) -> Indices:
        """Solve the machines on the rows `used`, and set the attributes in scikit-learn's layout.

        Returns the support vectors' places among those rows.
        """
        matrix = self._make_matrix(X, used, weights)
        results, doubt = train(matrix, machines, training)
        warn_of(doubt, stacklevel=5)
        support = machines.arrange(np.flatnonzero(results.coef.any(axis=1)))
        vectors, coef = matrix._vectors(support), results.coef[support]
        outputs = machines.outputs(support)
        self._sums = KernelSums(matrix.kernel, vectors, coef, self.tol, machines.count, outputs)
        self._solutions = Solutions(machines, results, support, self._sums)
        self.shape_fit_ = X.shape
        self.support_ = used[support].astype(np.int32)
        self.support_vectors_ = np.empty((0, 0)) if self.kernel == "precomputed" else vectors
        self.dual_coef_ = coef.T
        if is_sparse(X):
            from scipy.sparse import csr_array

            self.dual_coef_ = csr_array(self.dual_coef_)
        self.intercept_ = results.intercept.copy()
        self.n_iter_: Any = results.counts[:, 0].copy()
        self.fit_status_ = int(not results.converged.all())
        if self.verbose:
            for solution in self.solutions_:
                print(
                    f"{solution.n_iter} iterations, KKT gap {solution.kkt_gap:.3g}, "
                    f"objective {solution.dual_objective:.6g}, "
                    f"{len(solution.free)} free and {len(solution.bounded)} bounded support vectors"
                )
        return support

    def _decide(self, X: PointArray) -> Floats:
        values = self._sums.at(X, count_threads(self.n_jobs))
        values += self.intercept_
        return values


def _is_plain(array: Any, ndim: int, kinds: str) -> bool:
    is_array = type(array) is np.ndarray
    return is_array and array.ndim == ndim and array.dtype.kind in kinds and array.size > 0


def _check_weights(sample_weight: Any, n_rows: int) -> Floats:
    if sample_weight is None:
        return np.ones(n_rows)
    if isinstance(sample_weight, numbers.Real):
        sample_weight = np.full(n_rows, sample_weight)
    elif not _is_plain(sample_weight, 1, "fiub"):
        sample_weight = check_array(sample_weight, ensure_2d=False, input_name="sample_weight")
    weights = as_row_values(sample_weight, n_rows, "sample_weight")
    require_finite(weights, "sample_weight")
    if weights.min() < 0:
        raise ValueError(f"sample_weight must not be negative; row {weights.argmin()} has one.")
    if weights.max() == 0:
        raise ValueError("sample_weight is all zero; at least one weight must be above zero.")
    return weights


def _variance(X: PointArray, weights: Floats) -> float:
    """The variance of all of X's entries, with each row counted by its weight."""
    n_rows, n_features = X.shape
    shares = weights / (weights.sum() * n_features)
    with np.errstate(over="ignore", invalid="ignore"):
        mean = (shares * np.asarray(X.sum(axis=1)).ravel()).sum()
        if is_sparse(X):
            stored = np.diff(X.indptr)
            variance = (np.repeat(shares, stored) * (X.data - mean) ** 2).sum()
            variance += (shares * (n_features - stored)).sum() * mean**2
        else:
            variance, size = 0.0, max(1, VALUES_PER_BLOCK // 16 // n_features)
            for first in range(0, n_rows, size):
                part = X[first : first + size] - mean
                variance += (shares[first : first + size] * np.einsum("ij,ij->i", part, part)).sum()
    if not np.isfinite(variance):
        raise ValueError("The variance of X overflows, so gamma='scale' fails. Scale the features.")
    # Equal entries leave only the rounding of their mean.
    return float(variance) if np.sqrt(variance) > 1e-15 * abs(mean) else 0.0
