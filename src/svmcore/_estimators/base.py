"""What the estimators share: their parameters, making the kernel, and the fitted attributes."""

import numbers
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils._param_validation import InvalidParameterError

from svmcore._checks import (
    Floats,
    Indices,
    PointArray,
    count_rows,
    is_sparse,
    require_choice,
    require_number,
    take_rows,
)
from svmcore._estimators.inputs import check_queries, find_variance
from svmcore._estimators.machines import Machines, OneMachine
from svmcore._estimators.results import Solutions
from svmcore._estimators.training import Training, train
from svmcore._function import KernelSums
from svmcore._kernels import Kernel
from svmcore._matrix import KernelMatrix
from svmcore._problem import Loss
from svmcore._solution import Solution
from svmcore._solve import check_options, warn_of
from svmcore._solvers.contract import Limits
from svmcore._threads import count_threads
from svmcore._values import PrecomputedValues, choose_values


class BaseSVM(BaseEstimator):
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
    solver: str
    warm_start: bool
    n_jobs: int | None

    _solutions: Solutions

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to dense or sparse rows. A whole-number weight equals repeating the row.

        A fit that fails or is interrupted leaves the estimator as it was.
        """
        before = dict(vars(self))
        try:
            self.__dict__.pop("dual_coef_", None)
            self._fit(X, y, sample_weight, self._plan_training())
        except BaseException:
            self.__dict__.clear()
            self.__dict__.update(before)
            raise
        return self

    def _fit(self, X: Any, y: Any, sample_weight: Any, training: Training) -> None:
        raise NotImplementedError

    def _check_parameters(self) -> None:
        """Those that are not the kernel's or the solver's."""
        raise NotImplementedError

    @property
    def solutions_(self) -> tuple[Solution, ...]:
        """Each machine's solution, with the figures that prove it."""
        self._require_fitted()
        return self._solutions.all

    @cached_property
    def dual_coef_(self) -> Any:
        """The support vectors' coefficients, with a column for each; sparse if they are."""
        self._require_fitted()
        if not is_sparse(self.support_vectors_):
            return self._sums.coef.T
        from scipy.sparse import csr_array

        return csr_array(self._sums.coef.T)

    @property
    def coef_(self) -> Any:
        """The weights of the features, one row for each machine. Linear kernel only."""
        if self.kernel != "linear":
            raise AttributeError("coef_ is only available with kernel='linear'.")
        self._require_fitted()
        weights = self._sums.expansion.coef_by_output @ self._sums.vectors
        (weights.data if is_sparse(weights) else weights).flags.writeable = False  # it is a copy
        return weights

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.sparse = self.kernel != "precomputed"
        return tags

    def __getstate__(self) -> dict[str, Any]:
        return {k: v for k, v in super().__getstate__().items() if k != "dual_coef_"}

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_solutions")

    def _require_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")

    def _plan_training(self) -> Training:
        try:
            self._check_parameters()
            if isinstance(self.gamma, str):
                require_choice(self.gamma, "gamma, unless a number,", ("scale", "auto"))
            gamma = 1.0 if isinstance(self.gamma, str) else self.gamma
            kernel = Kernel(self.kernel, gamma, self.degree, self.coef0, self.imq_c)
            require_number(self.cache_size, "cache_size", above=0)
            n_threads = count_threads(self.n_jobs)
            limits = Limits(self.tol, self.max_iter, n_threads, None, self.shrinking)
            check_options(self.solver, limits)
        except ValueError as error:
            raise InvalidParameterError(str(error)) from None
        is_warm = self.warm_start and self.__sklearn_is_fitted__()
        start = self._solutions.results.coef if is_warm else None
        return Training(kernel, self.solver, limits, start)

    def _check_queries(self, X: Any) -> PointArray:
        self._require_fitted()
        return check_queries(self, X)

    def _make_matrix(
        self, X: PointArray, used: Indices, weights: Floats, kernel: Kernel
    ) -> KernelMatrix:
        """The kernel matrix of the rows `used`."""
        is_whole = len(used) == count_rows(X)
        if kernel.name == "precomputed":
            values = PrecomputedValues(X, kernel, None if is_whole else used)
            return KernelMatrix._of(values, None, self.cache_size)
        X = X if is_whole else take_rows(X, used)
        if isinstance(self.gamma, str) and not callable(kernel.name):
            kernel = replace(kernel, gamma=self._find_gamma(X, weights[used]))
        return KernelMatrix._of(choose_values(X, kernel), None, self.cache_size)

    def _find_gamma(self, X: PointArray, weights: Floats) -> float:
        spread = float(X.shape[1])
        if self.gamma == "scale" and self.kernel in ("poly", "sigmoid", "rbf", "exponential"):
            spread *= find_variance(X, weights)
        gamma = 1 / spread if spread > 1e-300 else 1.0
        # The exponential kernel's gamma multiplies a distance, not a square.
        return gamma**0.5 if self.kernel == "exponential" else gamma

    def _train(
        self, X: PointArray, used: Indices, weights: Floats, machines: Machines, training: Training
    ) -> KernelMatrix:
        """Solve the machines on the rows `used`, and set scikit-learn's attributes."""
        matrix = self._make_matrix(X, used, weights, training.kernel)
        results, doubt = train(matrix, machines, training)
        warn_of(doubt)
        support = machines.arrange(np.flatnonzero(results.coef.any(axis=1)))
        vectors, coef = matrix._vectors(support), results.coef[support]
        if is_sparse(vectors):
            from scipy.sparse import csr_array

            vectors = vectors if isinstance(vectors, csr_array) else csr_array(vectors)
        outputs = machines.outputs(support)
        sums = KernelSums(matrix.kernel, vectors, coef, self.tol, machines.count, outputs)
        self._solutions = Solutions(machines, results, support, sums)
        self.shape_fit_ = X.shape if hasattr(X, "shape") else (len(X),)
        self.support_ = used[support].astype(np.int32)
        self.support_vectors_ = np.empty((0, 0)) if self.kernel == "precomputed" else vectors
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
        return matrix

    def _train_one(
        self, X: PointArray, used: Indices, weights: Floats, loss: Loss, training: Training
    ) -> None:
        self._train(X, used, weights, OneMachine(loss), training)
        self.n_support_ = np.array([len(self.support_)], dtype=np.int32)
        self.n_iter_ = int(self.n_iter_[0])

    @property
    def _sums(self) -> KernelSums:
        return self._solutions.sums

    def _decide(self, X: PointArray) -> Floats:
        values = self._sums.at(X, self.n_jobs)
        values += self.intercept_
        return values


def require_cost(C: Any) -> None:
    if not (isinstance(C, numbers.Real) and float(C) > 0):
        raise ValueError(f"C must be a number above 0, or infinity; got {C!r}.")


def require_nu(nu: Any) -> None:
    if not (isinstance(nu, numbers.Real) and 0 < float(nu) <= 1):
        raise ValueError(f"nu must be a number above 0 and at most 1; got {nu!r}.")
