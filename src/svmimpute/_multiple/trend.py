"""The linear part of a column's model."""

from dataclasses import dataclass

import numpy as np

from .._inputs.encoding import Floats

LEAST_PENALTY = 0.1


@dataclass(frozen=True, eq=False)
class Trend:
    """A weighted ridge regression with a free intercept."""

    slopes: Floats
    intercept: Floats

    @classmethod
    def fit(
        cls, inputs: Floats, signals: Floats, weights: Floats, penalty: Floats | float
    ) -> "Trend":
        shares = weights / weights.sum()
        centre = shares @ inputs
        root = np.sqrt(weights)[:, None]
        rooted = (inputs - centre) * root
        gram = rooted.T @ rooted
        gram.ravel()[:: len(gram) + 1] += penalty
        slopes = np.linalg.solve(gram, rooted.T @ (signals * root))
        return cls(slopes, shares @ signals - centre @ slopes)

    def __call__(self, inputs: Floats) -> Floats:
        return inputs @ self.slopes + self.intercept
