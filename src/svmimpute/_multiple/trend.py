"""The linear part of a column's model, which keeps slopes free of an SVR's shrinkage."""

from dataclasses import dataclass

import numpy as np

from .._inputs.encoding import Floats

_LEAST_PENALTY = 0.1  # enough for one-hot and collinear inputs, and too little to bias a slope


@dataclass(frozen=True, eq=False)
class Trend:
    """A weighted ridge regression with a free intercept."""

    slopes: Floats
    intercept: Floats

    @classmethod
    def fit(
        cls, inputs: Floats, signals: Floats, weights: Floats, penalty: float = _LEAST_PENALTY
    ) -> "Trend":
        shares = weights / weights.sum()
        centre = shares @ inputs
        root = np.sqrt(weights)[:, None]
        rooted = inputs - centre
        rooted *= root
        gram = rooted.T @ rooted + penalty * np.eye(len(centre))
        slopes = np.linalg.solve(gram, rooted.T @ (signals * root))
        return cls(slopes, shares @ signals - centre @ slopes)

    def __call__(self, inputs: Floats) -> Floats:
        return inputs @ self.slopes + self.intercept
