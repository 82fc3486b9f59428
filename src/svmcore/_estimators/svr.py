"""Support vector regression."""

from typing import Any

import numpy as np
from sklearn.base import RegressorMixin

from svmcore._checks import Floats, as_row_values, require_choice, require_finite, require_number
from svmcore._estimators.base import BaseSVM, require_cost, require_nu
from svmcore._estimators.inputs import check_training_data, check_weights
from svmcore._estimators.training import Training
from svmcore._problem import Loss


class BaseRegressor(RegressorMixin, BaseSVM):
    def _make_loss(self, y: Floats, weights: Floats) -> Loss:
        raise NotImplementedError

    def _fit(self, X: Any, y: Any, sample_weight: Any, training: Training) -> None:
        X, y = check_training_data(self, X, y)
        weights = check_weights(sample_weight, X)
        y = as_row_values(y, len(weights), "y")
        require_finite(y, "y")
        used = np.flatnonzero(weights)
        self._train_one(X, used, weights, self._make_loss(y[used], weights[used]), training)

    def predict(self, X: Any) -> Floats:
        """The value of the fitted function at each row."""
        return self._decide(self._check_queries(X))[:, 0]


class SVR(BaseRegressor):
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

    def _check_parameters(self) -> None:
        require_cost(self.C)
        require_number(self.epsilon, "epsilon", at_least=0)
        require_choice(self.loss, "loss", ("epsilon_insensitive", "squared_epsilon_insensitive"))

    def _make_loss(self, y: Floats, weights: Floats) -> Loss:
        squared = self.loss != "epsilon_insensitive"
        return Loss(y, self.C * weights, float(self.epsilon), False, squared)


class NuSVR(BaseRegressor):
    """A regressor that stands in for scikit-learn's, with a share of the rows in place of ε.

    Parameters
    ----------
    nu : float
        At most this share of the rows, by weight, lie outside the tube. Unless the tube closes,
        at least this share are support vectors.
    C : float
        The price of the loss; it must be finite.
    solver : {"smo"}
        The others cannot take this problem, and say so.
    kernel, degree, gamma, coef0, imq_c, tol, shrinking, cache_size, verbose, max_iter
        See `SVC`, also for `warm_start` and `n_jobs`.

    Attributes
    ----------
    solutions_ : tuple of one Solution
        That of the `SVR` with the same function. The other attributes are those of `SVR`.

    Examples
    --------
    >>> from svmcore import NuSVR
    >>> NuSVR(kernel="linear", C=10).fit([[0], [1], [2]], [1, 3, 5]).predict([[3]]).round(2)
    array([7.])
    """

    def __init__(
        self,
        *,
        nu: float = 0.5,
        C: float = 1.0,
        kernel: Any = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        imq_c: float = 1.0,
        tol: float = 1e-3,
        shrinking: bool = True,
        cache_size: float = 200,
        verbose: bool = False,
        max_iter: int = -1,
        solver: str = "smo",
        warm_start: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.nu = nu
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.imq_c = imq_c
        self.tol = tol
        self.shrinking = shrinking
        self.cache_size = cache_size
        self.verbose = verbose
        self.max_iter = max_iter
        self.solver = solver
        self.warm_start = warm_start
        self.n_jobs = n_jobs

    def _check_parameters(self) -> None:
        require_nu(self.nu)
        require_number(self.C, "C", above=0)

    def _make_loss(self, y: Floats, weights: Floats) -> Loss:
        return Loss(y, self.C * weights, 0.0, False, False, float(self.nu))
