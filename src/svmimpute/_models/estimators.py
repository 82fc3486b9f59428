"""The user's own scikit-learn regressor or classifier in place of an SVM."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._inputs.design import Cases
from .._inputs.encoding import LevelEncoding, NumberEncoding
from .._inputs.lookups import Repeats
from .scores import Scores
from .target import Target


@dataclass(frozen=True, eq=False)
class EstimatorModel:
    estimator: Any
    encoding: NumberEncoding | LevelEncoding

    def scores(self, cases: Cases) -> Scores:
        guesses = np.ravel(self.estimator.predict(cases.inputs.astype(np.float64))).astype(float)
        if not np.isfinite(guesses).all():
            raise ValueError(
                f"{self.estimator!r} predicted NaN or infinity. Pass another as regressor= or "
                "classifier=, or None for an SVM."
            )
        if isinstance(self.encoding, LevelEncoding):
            return Scores.sure(guesses)
        scaled = guesses / self.encoding.unit
        return Scores.sure(self.encoding.clip((scaled - self.encoding.mean) / self.encoding.spread))


@dataclass(frozen=True, eq=False)
class Estimator:
    """An unfitted estimator. It sees encoded inputs, and the target in the column's own units."""

    prototype: Any
    encoding: NumberEncoding | LevelEncoding
    seed: int

    def train(
        self, cases: Cases, target: Target, repeats: Repeats | None, n_jobs: int | None
    ) -> EstimatorModel:
        from sklearn.base import clone
        from sklearn.dummy import DummyClassifier
        from sklearn.utils.validation import has_fit_parameter

        estimator = clone(self.prototype)
        unseeded = [
            name
            for name, value in estimator.get_params().items()
            if name.split("__")[-1] == "random_state" and value is None
        ]
        estimator.set_params(**dict.fromkeys(unseeded, self.seed))
        if isinstance(self.encoding, NumberEncoding):
            y = self.encoding.restore(target.values)
        else:
            y = target.values.astype(np.intp)
            if np.all(y == y[0]):  # most classifiers refuse a single class
                estimator = DummyClassifier()
        weighted = np.ptp(target.weights) > 0 and has_fit_parameter(estimator, "sample_weight")
        extra = {"sample_weight": target.weights} if weighted else {}
        estimator.fit(cases.inputs.astype(np.float64), y, **extra)
        return EstimatorModel(estimator, self.encoding)
