"""Support vector classification."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from svmcore._checks import Floats, Indices, require_choice
from svmcore._estimators.base import require_cost, require_nu
from svmcore._estimators.classifier import BaseClassifier
from svmcore._estimators.machines import Classifiers


class SVC(BaseClassifier):
    """A support vector classifier that stands in for scikit-learn's.

    Parameters
    ----------
    C : float
        The price of the loss. ``inf`` is the hard margin.
    kernel : {"rbf", "exponential", "imq", "linear", "poly", "sigmoid", "precomputed"} or callable
        See `Kernel`, also for `degree`, `coef0` and `imq_c`.
    gamma : {"scale", "auto"} or float
        ``"scale"`` is 1 / (n_features · the variance of X's entries, by row weight) and ``"auto"``
        is 1 / n_features. The exponential kernel takes the square root of either.
    shrinking : bool
        Whether SMO sets aside, for a while, the rows that have settled at a bound.
    probability : bool
        Calibrate on five folds, so that `predict_proba` and `predict_log_proba` can be called.
    tol : float
        The KKT gap to reach, in float64; a `ConvergenceWarning` says if it was not.
    cache_size : float
        The most memory for kernel rows, in MB.
    class_weight : dict or "balanced", optional
        Multiplies C by class. ``"balanced"`` gives each class the same total row weight.
    verbose : bool
        Print a line for each machine.
    max_iter : int
        The most steps for each machine. With -1 it goes on while the gap keeps shrinking.
    decision_function_shape : {"ovr", "ovo"}
        For one-vs-one: a score for each class, or the decision of each pair.
    break_ties : bool
        Settle tied votes by the classes' scores, not in favour of the first.
    random_state : int or RandomState, optional
        Deals the rows into the folds of `probability`. None is a fixed deal.
    loss : {"hinge", "squared_hinge"}
    multi_class : {"ovo", "ovr"}
        A machine for each pair of classes, or for each class against the rest.
    solver : {"smo", "chunking", "interior_point", "active_set"}
    warm_start : bool
        Start from the last fit, if that had the same shape.
    n_jobs : int, optional
        Threads; by default every core, within any outer limit. It changes no bit of the result.

    Attributes
    ----------
    classes_, class_weight_, support_, support_vectors_, n_support_, dual_coef_, intercept_, coef_
        As in scikit-learn, as are ``n_iter_``, ``fit_status_``, ``shape_fit_``, ``probA_`` and
        ``probB_``. Under one-vs-rest, ``dual_coef_`` has a row for each class.
    solutions_ : tuple of Solution
        One for each machine, over the rows with a weight above zero. A pair's has the rows of its
        first class, then those of its second.

    Examples
    --------
    >>> from svmcore import SVC
    >>> model = SVC(C=10).fit([[0, 0], [1, 1], [0, 1], [1, 0]], ["same", "same", "odd", "odd"])
    >>> model.predict([[0.9, 0.8]]).tolist()
    ['same']
    """

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: Any = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        imq_c: float = 1.0,
        shrinking: bool = True,
        probability: bool | str = False,
        tol: float = 1e-3,
        cache_size: float = 200,
        class_weight: Mapping[Any, float] | str | None = None,
        verbose: bool = False,
        max_iter: int = -1,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: Any = None,
        loss: str = "hinge",
        multi_class: str = "ovo",
        solver: str = "smo",
        warm_start: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.imq_c = imq_c
        self.shrinking = shrinking
        self.probability = probability
        self.tol = tol
        self.cache_size = cache_size
        self.class_weight = class_weight
        self.verbose = verbose
        self.max_iter = max_iter
        self.decision_function_shape = decision_function_shape
        self.break_ties = break_ties
        self.random_state = random_state
        self.loss = loss
        self.multi_class = multi_class
        self.solver = solver
        self.warm_start = warm_start
        self.n_jobs = n_jobs

    def _check_parameters(self) -> None:
        super()._check_parameters()
        require_cost(self.C)
        require_choice(self.loss, "loss", ("hinge", "squared_hinge"))

    def _make_machines(
        self, scheme: type[Classifiers], labels: Indices, classes: np.ndarray, weights: Floats
    ) -> Classifiers:
        return scheme(labels, len(classes), self.C * weights, self.loss == "squared_hinge")


class NuSVC(BaseClassifier):
    """A classifier that stands in for scikit-learn's, with a share of the rows in place of C.

    Parameters
    ----------
    nu : float
        At most this share of a machine's rows, by weight, fall short of its margin, and at least
        this share are support vectors. It cannot exceed twice the smaller class's share.
    solver : {"smo"}
        The others cannot take this problem, and say so.
    kernel, degree, gamma, coef0, imq_c, shrinking, probability, tol, cache_size, class_weight
        See `SVC`, also for the other parameters.

    Attributes
    ----------
    solutions_ : tuple of Solution
        Each is that of the `SVC` with the same function, so `tol` is in the function's units.
        The other attributes are those of `SVC`.

    Examples
    --------
    >>> from svmcore import NuSVC
    >>> NuSVC(nu=0.5).fit([[0], [1], [3], [4]], ["low", "low", "high", "high"]).predict([[3.5]])
    array(['high'], dtype='<U4')
    """

    def __init__(
        self,
        *,
        nu: float = 0.5,
        kernel: Any = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        imq_c: float = 1.0,
        shrinking: bool = True,
        probability: bool | str = False,
        tol: float = 1e-3,
        cache_size: float = 200,
        class_weight: Mapping[Any, float] | str | None = None,
        verbose: bool = False,
        max_iter: int = -1,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: Any = None,
        multi_class: str = "ovo",
        solver: str = "smo",
        warm_start: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.nu = nu
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.imq_c = imq_c
        self.shrinking = shrinking
        self.probability = probability
        self.tol = tol
        self.cache_size = cache_size
        self.class_weight = class_weight
        self.verbose = verbose
        self.max_iter = max_iter
        self.decision_function_shape = decision_function_shape
        self.break_ties = break_ties
        self.random_state = random_state
        self.multi_class = multi_class
        self.solver = solver
        self.warm_start = warm_start
        self.n_jobs = n_jobs

    def _check_parameters(self) -> None:
        super()._check_parameters()
        require_nu(self.nu)

    def _make_machines(
        self, scheme: type[Classifiers], labels: Indices, classes: np.ndarray, weights: Floats
    ) -> Classifiers:
        machines = scheme(labels, len(classes), weights, False, float(self.nu))
        totals = np.bincount(labels, weights)
        first, second = machines.pairs.T
        own, other = (
            totals[first],
            np.where(second < 0, totals.sum() - totals[first], totals[second]),
        )
        most = 2 * np.minimum(own, other) / (own + other)
        worst = int(most.argmin())
        if self.nu > most[worst] * (1 + 1e-12):
            names = classes.tolist()
            rival = "the rest" if second[worst] < 0 else repr(names[second[worst]])
            raise ValueError(
                f"The specified nu is infeasible: class {names[first[worst]]!r} against {rival} "
                f"allows at most {most[worst]:.3g}, twice the smaller one's share of their weight. "
                "Lower nu, or use class_weight='balanced'."
            )
        return machines
