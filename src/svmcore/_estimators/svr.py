"""Support vector regression."""

from typing import Any

import numpy as np
from sklearn.base import RegressorMixin

from svmcore._checks import Floats, as_row_values, require_finite, require_number
from svmcore._estimators.base import BaseSVM
from svmcore._estimators.machines import OneMachine
from svmcore._problem import Loss


class SVR(RegressorMixin, BaseSVM):
    """An ε-insensitive support vector regressor that stands in for scikit-learn's.

    Parameters
    ----------
    epsilon : float
        Errors up to this size cost nothing. It may be zero.
    loss : {"epsilon_insensitive", "squared_epsilon_insensitive"}
        The plain loss aims near the conditional median, the squared one near the mean.
    C, kernel, degree, gamma, coef0, imq_c, tol, shrinking, cache_size, verbose, max_iter
        See `SVC`, also for `solver`, `warm_start` and `n_jobs`.

    Attributes
    ----------
    support_, support_vectors_, n_support_, dual_coef_, intercept_, coef_
        As in scikit-learn, as are ``n_iter_``, ``fit_status_`` and ``shape_fit_``.
    solutions_ : tuple of one Solution
        Its arrays cover the rows with a weight above zero.

    Examples
    --------
    >>> from svmcore import SVR
    >>> model = SVR(kernel="linear", C=10, epsilon=0).fit([[0], [1], [2]], [1, 3, 5])
    >>> model.predict([[3]]).round(3)
    array([7.])
    """

    _losses = ("epsilon_insensitive", "squared_epsilon_insensitive")

    def __init__(
        self,
        *,
        kernel: Any = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        imq_c: float = 1.0,
        tol: float = 1e-3,
        C: float = 1.0,
        epsilon: float = 0.1,
        shrinking: bool = True,
        cache_size: float = 200,
        verbose: bool = False,
        max_iter: int = -1,
        loss: str = "epsilon_insensitive",
        solver: str = "smo",
        warm_start: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.imq_c = imq_c
        self.tol = tol
        self.C = C
        self.epsilon = epsilon
        self.shrinking = shrinking
        self.cache_size = cache_size
        self.verbose = verbose
        self.max_iter = max_iter
        self.loss = loss
        self.solver = solver
        self.warm_start = warm_start
        self.n_jobs = n_jobs

    def _fit(self, X: Any, y: Any, sample_weight: Any) -> None:
        require_number(self.epsilon, "epsilon", at_least=0)
        training = self._check_training()
        X, y, weights = self._check_data(X, y, sample_weight)
        y = as_row_values(y, X.shape[0], "y")
        require_finite(y, "y")
        used = np.flatnonzero(weights)
        squared = self.loss != "epsilon_insensitive"
        loss = Loss(y[used], self.C * weights[used], self.epsilon, False, squared)
        support = self._train(X, used, weights, OneMachine(loss), training)
        self.n_support_ = np.array([len(support)], dtype=np.int32)
        self.n_iter_ = int(self.n_iter_[0])

    def predict(self, X: Any) -> Floats:
        """The value of the fitted function at each row."""
        return self._decide(self._check_queries(X))[:, 0]
