"""Support vector classification."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import type_of_target

from svmcore._checks import Floats, Indices, require_choice, require_number
from svmcore._estimators import voting
from svmcore._estimators.base import BaseSVM
from svmcore._estimators.machines import OneVsOne, OneVsRest

MAX_CLASSES = 1000
_DECISIONS_AT_ONCE = 1 << 22


class SVC(ClassifierMixin, BaseSVM):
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
        Must be False. Wrap the classifier in `CalibratedClassifierCV` for probabilities.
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
    random_state
        Unused, since nothing here is random.
    loss : {"hinge", "squared_hinge"}
    multi_class : {"ovo", "ovr"}
        A machine for each pair of classes, or for each class against the rest.
    solver : {"smo", "chunking", "interior_point", "active_set"}
    warm_start : bool
        Start from the last fit, if that had the same shape.
    n_jobs : int, optional
        Threads; by default every core that the process may use. It changes no bit of the result.

    Attributes
    ----------
    classes_, class_weight_, support_, support_vectors_, n_support_, dual_coef_, intercept_, coef_
        As in scikit-learn, as are ``n_iter_``, ``fit_status_`` and ``shape_fit_``. Under
        one-vs-rest, ``dual_coef_`` has a row for each class.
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

    _losses = ("hinge", "squared_hinge")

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

    def _fit(self, X: Any, y: Any, sample_weight: Any) -> None:
        if self.probability and self.probability != "deprecated":  # scikit-learn's own default
            raise ValueError(
                "probability=True is not supported. For probabilities use "
                "sklearn.calibration.CalibratedClassifierCV(SVC(), ensemble=False)."
            )
        require_choice(self.multi_class, "multi_class", ("ovo", "ovr"))
        require_choice(self.decision_function_shape, "decision_function_shape", ("ovr", "ovo"))
        training = self._check_training()
        X, y, weights = self._check_data(X, y, sample_weight)
        classes, labels = _find_classes(y)
        totals = np.bincount(labels, weights).astype(np.float64)
        class_weight = self._weigh_classes(classes, totals)

        is_present = (totals > 0) & (class_weight > 0)
        n_classes = int(is_present.sum())
        if n_classes < 2:
            raise ValueError(
                f"SVC needs at least two classes, but the rows with a weight above zero hold "
                f"{n_classes} class: {classes[is_present].tolist()}."
            )
        used = np.flatnonzero((weights > 0) & is_present[labels])
        C = self.C * (weights[used] * class_weight[labels[used]])
        labels = (np.cumsum(is_present) - 1)[labels[used]]

        scheme = OneVsOne if n_classes > 2 and self.multi_class == "ovo" else OneVsRest
        machines = scheme(labels, n_classes, C, self.loss == "squared_hinge")
        support = self._train(X, used, weights, machines, training)
        self.classes_, self.class_weight_ = classes[is_present], class_weight[is_present]
        self.n_support_ = np.bincount(labels[support], minlength=n_classes).astype(np.int32)

    def decision_function(self, X: Any) -> Floats:
        """For two classes, f(x), positive for the second; otherwise a column a class or pair."""
        X = self._check_queries(X)
        if len(self.classes_) == 2:
            return self._decide(X)[:, 0]
        if self._sums.outputs is None or self.decision_function_shape == "ovo":
            return self._decide(X)
        return self._by_class(X, voting.class_scores)

    def predict(self, X: Any) -> np.ndarray:
        """The class of each row."""
        X = self._check_queries(X)
        if self.break_ties and self.decision_function_shape == "ovo":
            raise ValueError("break_ties must be False when decision_function_shape is 'ovo'.")
        if len(self.classes_) == 2:
            return self.classes_[(self._decide(X)[:, 0] >= 0).astype(np.intp)]
        if self._sums.outputs is None:
            scores = self._decide(X)
        elif self.break_ties:
            scores = self._by_class(X, voting.class_scores)
        else:
            scores = self._by_class(X, lambda pairs, n: voting.count_votes(pairs > 0, n))
        return self.classes_[scores.argmax(axis=1)]

    def _by_class(self, X: Any, score: Callable[[Floats, int], Floats]) -> Floats:
        """Score the classes from the pairs' decisions, which are too many to hold for all rows."""
        size = max(64, _DECISIONS_AT_ONCE // self._sums.n_outputs)
        parts = (X[first : first + size] for first in range(0, X.shape[0], size))
        return np.concatenate([score(self._decide(part), len(self.classes_)) for part in parts])

    def _weigh_classes(self, classes: np.ndarray, totals: Floats) -> Floats:
        given = self.class_weight
        if given is None:
            return np.ones(len(classes))
        if not isinstance(given, Mapping):
            require_choice(given, "class_weight, unless a dict,", ("balanced",))
            share = totals.sum() / np.count_nonzero(totals)
            return np.divide(share, totals, out=np.zeros(len(totals)), where=totals > 0)
        names = classes.tolist()
        # A fold may lack a class that has a weight, so a stray name alone is not a mistake.
        strays = [name for name in given if name not in names]
        if strays and any(name not in given for name in names):
            raise ValueError(f"class_weight names {strays}, but the classes of y are {names}.")
        for name, weight in given.items():
            require_number(weight, f"class_weight[{name!r}]", at_least=0)
        return np.array([given.get(name, 1.0) for name in names], dtype=np.float64)


def _find_classes(y: np.ndarray) -> tuple[np.ndarray, Indices]:
    if y.dtype.kind == "f" and (y != np.round(y)).any():
        raise ValueError(
            "Unknown label type: continuous. SVC needs classes; for a numeric target use SVR."
        )
    if y.dtype.kind == "O":
        type_of_target(y[:1], input_name="y", raise_unknown=True)
    try:
        classes, labels = np.unique(y, return_inverse=True)
    except TypeError as error:
        raise ValueError("y mixes text with other labels or missing values.") from error
    if len(classes) > MAX_CLASSES:
        raise ValueError(
            f"y has {len(classes)} classes, and SVC takes at most {MAX_CLASSES}. "
            "Merge rare classes, or for a numeric target use SVR."
        )
    return classes, labels
