"""Novelty detection."""

from typing import Any, Self

import numpy as np
from sklearn.base import OutlierMixin

from svmcore._checks import Floats
from svmcore._estimators.base import BaseSVM, require_nu
from svmcore._estimators.inputs import check_training_data, check_weights
from svmcore._estimators.training import Training
from svmcore._problem import Loss


class OneClassSVM(OutlierMixin, BaseSVM):
    """An estimate of the region that holds most rows, which stands in for scikit-learn's.

    Parameters
    ----------
    nu : float
        At most this share of the rows, by weight, lie outside the region, and at least this share
        are support vectors.
    kernel, degree, gamma, coef0, imq_c, tol, shrinking, cache_size, verbose, max_iter
        See `SVC`, also for `solver`, `warm_start` and `n_jobs`.

    Attributes
    ----------
    offset_ : ndarray of one float
        `score_samples` less `decision_function`. The other attributes are those of `SVR`.

    Examples
    --------
    >>> from svmcore import OneClassSVM
    >>> model = OneClassSVM(nu=0.2, gamma=0.1).fit([[0], [1], [2], [3], [4]])
    >>> model.predict([[2], [9]]).tolist()
    [1, -1]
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
        nu: float = 0.5,
        shrinking: bool = True,
        cache_size: float = 200,
        verbose: bool = False,
        max_iter: int = -1,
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
        self.nu = nu
        self.shrinking = shrinking
        self.cache_size = cache_size
        self.verbose = verbose
        self.max_iter = max_iter
        self.solver = solver
        self.warm_start = warm_start
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Fit to dense or sparse rows; `y` is ignored. A whole-number weight repeats the row."""
        return super().fit(X, None, sample_weight)

    def _check_parameters(self) -> None:
        require_nu(self.nu)

    def _fit(self, X: Any, y: Any, sample_weight: Any, training: Training) -> None:
        X, _ = check_training_data(self, X, None)
        weights = check_weights(sample_weight, X)
        used = np.flatnonzero(weights)
        loss = Loss(np.zeros(len(used)), weights[used], 0.0, False, False, float(self.nu), True)
        self._train_one(X, used, weights, loss, training)
        self.offset_ = -self.intercept_

    def decision_function(self, X: Any) -> Floats:
        """Positive inside the region, and negative outside it."""
        return self._decide(self._check_queries(X))[:, 0]

    def score_samples(self, X: Any) -> Floats:
        """The decision function without its offset."""
        return self.decision_function(X) + self.offset_

    def predict(self, X: Any) -> np.ndarray:
        """+1 inside the region, and −1 outside it."""
        return np.where(self.decision_function(X) >= 0, 1, -1)
