"""What the two classifiers share: classes, votes and probabilities."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import type_of_target

from svmcore import _native
from svmcore._checks import (
    Floats,
    Indices,
    PointArray,
    require_choice,
    require_number,
    take_rows,
)
from svmcore._estimators.base import BaseSVM
from svmcore._estimators.inputs import check_training_data, check_weights
from svmcore._estimators.machines import Classifiers, OneVsOne, OneVsRest
from svmcore._estimators.probability import Calibration, calibrate
from svmcore._estimators.training import Training
from svmcore._expansions import in_parts

MAX_CLASSES = 1000
_DECISIONS_AT_ONCE = 1 << 22


def _wants_probability(svm: "BaseClassifier") -> bool:
    return bool(svm.probability) and svm.probability != "deprecated"  # scikit-learn's own default


def _offers_probability(svm: "BaseClassifier") -> bool:
    if not _wants_probability(svm):
        raise AttributeError("predict_proba is not available when probability=False.")
    return True


class BaseClassifier(ClassifierMixin, BaseSVM):
    probability: bool | str
    class_weight: Mapping[Any, float] | str | None
    decision_function_shape: str
    break_ties: bool
    random_state: Any
    multi_class: str

    _calibration: Calibration | None = None

    def _make_machines(
        self, scheme: type[Classifiers], labels: Indices, classes: np.ndarray, weights: Floats
    ) -> Classifiers:
        raise NotImplementedError

    def _check_parameters(self) -> None:
        require_choice(self.multi_class, "multi_class", ("ovo", "ovr"))
        require_choice(self.decision_function_shape, "decision_function_shape", ("ovr", "ovo"))
        if self.probability not in (True, False, "deprecated"):
            raise ValueError(f"probability must be True or False; got {self.probability!r}.")
        seed = self.random_state
        if _wants_probability(self) and not isinstance(seed, np.random.RandomState | None):
            require_number(seed, "random_state", at_least=0, whole=True)
        if not (self.class_weight is None or isinstance(self.class_weight, Mapping)):
            require_choice(self.class_weight, "class_weight, unless a dict,", ("balanced",))

    def _fit(self, X: Any, y: Any, sample_weight: Any, training: Training) -> None:
        X, y = check_training_data(self, X, y)
        weights = check_weights(sample_weight, X)
        classes, labels = _find_classes(y)
        totals = np.bincount(labels, weights).astype(np.float64)
        class_weight = self._weigh_classes(classes, totals)

        is_present = (totals > 0) & (class_weight > 0)
        classes = classes[is_present]
        if len(classes) < 2:
            raise ValueError(
                f"{type(self).__name__} needs at least two classes, but the rows with a weight "
                f"above zero hold {len(classes)} class: {classes.tolist()}."
            )
        used = np.flatnonzero((weights > 0) & is_present[labels])
        row_weights = weights[used] * class_weight[labels[used]]
        labels = (np.cumsum(is_present) - 1)[labels[used]]

        scheme = OneVsOne if len(classes) > 2 and self.multi_class == "ovo" else OneVsRest
        machines = self._make_machines(scheme, labels, classes, row_weights)
        matrix = self._train(X, used, weights, machines, training)
        self.classes_, self.class_weight_ = classes, class_weight[is_present]
        support = labels[self._solutions.support]
        self.n_support_ = np.bincount(support, minlength=len(classes)).astype(np.int32)
        self._calibration = None
        if _wants_probability(self):
            self._calibration = calibrate(
                matrix,
                machines,
                self._solutions.results,
                weights[used],
                lambda rows: self._decide(take_rows(X, used[rows])),
                self.random_state,
                training.limits,
            )

    def decision_function(self, X: Any) -> Floats:
        """For two classes, f(x), positive for the second; otherwise a column a class or pair."""
        X, n = self._check_queries(X), len(self.classes_)
        if n == 2:
            return self._decide(X)[:, 0]
        if self._sums.outputs is None or self.decision_function_shape == "ovo":
            return self._decide(X)
        return self._by_class(X, lambda pairs: _native.score_classes(pairs, n, True))

    def predict(self, X: Any) -> np.ndarray:
        """The class of each row."""
        if self.break_ties and self.decision_function_shape == "ovo":
            raise ValueError("break_ties must be False when decision_function_shape is 'ovo'.")
        X = self._check_queries(X)
        if len(self.classes_) == 2:
            return self.classes_[(self._decide(X)[:, 0] >= 0).astype(np.intp)]
        if self._sums.outputs is None:
            scores = self._decide(X)
        else:
            n, break_ties = len(self.classes_), bool(self.break_ties)
            scores = self._by_class(X, lambda pairs: _native.score_classes(pairs, n, break_ties))
        return self.classes_[scores.argmax(axis=1)]

    @available_if(_offers_probability)
    def predict_proba(self, X: Any) -> Floats:
        """The probability of each class, with a column for each. It needs ``probability=True``.

        Near a boundary, the likeliest class need not be the one that `predict` gives.
        """
        return np.exp(self.predict_log_proba(X))

    @available_if(_offers_probability)
    def predict_log_proba(self, X: Any) -> Floats:
        """The logarithm of `predict_proba`."""
        X = self._check_queries(X)
        if self._calibration is None:
            raise NotFittedError(
                "predict_proba is not available when fitted with probability=False. Fit again."
            )
        return self._by_class(X, self._calibration.log_probabilities)

    @property
    def probA_(self) -> Floats:
        """With `probB_`, each machine's sigmoid in LIBSVM's form; empty without `probability`."""
        return self._libsvm_sigmoids()[:, 0]

    @property
    def probB_(self) -> Floats:
        return self._libsvm_sigmoids()[:, 1]

    def _libsvm_sigmoids(self) -> Floats:
        self._require_fitted()
        if self._calibration is None:
            return np.empty((0, 2))
        # LIBSVM's one machine for two classes is positive for the first, and ours for the second.
        return self._calibration.sigmoids * [-1, 1 if len(self.classes_) == 2 else -1]

    def _by_class(self, X: PointArray, score: Callable[[Floats], Floats]) -> Floats:
        """Score the classes from the pairs' decisions, which are too many to hold for all rows."""
        size = max(64, _DECISIONS_AT_ONCE // self._sums.n_outputs)
        return in_parts(X, size, lambda rows: score(self._decide(rows)))

    def _weigh_classes(self, classes: np.ndarray, totals: Floats) -> Floats:
        given = self.class_weight
        if given is None:
            return np.ones(len(classes))
        if not isinstance(given, Mapping):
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
            "Unknown label type: continuous. This needs classes; for a numeric target use SVR."
        )
    if y.dtype.kind == "O":
        type_of_target(y[:1], input_name="y", raise_unknown=True)
    try:
        classes, labels = np.unique(y, return_inverse=True)
    except TypeError as error:
        raise ValueError("y mixes text with other labels or missing values.") from error
    if len(classes) > MAX_CLASSES:
        raise ValueError(
            f"y has {len(classes)} classes, and a classifier takes at most {MAX_CLASSES}. "
            "Merge rare classes, or for a numeric target use SVR."
        )
    return classes, labels
