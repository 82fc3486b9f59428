"""Weighted ridge regression with a free intercept."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .._types import Floats

_TUNED_ROWS = 30_000  # slopes are then far surer than the SVM that is fitted on top
_CHUNK_ROWS = 30_000  # bounds the float64 copy of a long table
_PENALTIES = np.logspace(-6, 2, 17)[:, None]  # from least squares to a flat fit

Features = NDArray[np.floating]


@dataclass(frozen=True, eq=False)
class Linear:
    """x ↦ (x − centre) @ slopes + offsets."""

    centre: Floats
    slopes: Floats
    offsets: Floats

    @classmethod
    def fit(
        cls, features: Features, signals: Floats, weights: Floats, penalty: float = 0.1
    ) -> "Linear":
        """With a penalty in rows. The default copes with collinear inputs, and biases no slope."""
        centre, offsets, x, y = _centred(features, signals, weights / weights.sum())
        gram = x.T @ x + penalty / weights.sum() * np.eye(len(centre))
        return cls(centre, np.linalg.solve(gram, x.T @ y), offsets)

    @classmethod
    def tuned(cls, features: Features, signals: Floats, weights: Floats) -> "Linear":
        """On the first rows, with the penalty set by generalised cross-validation."""
        first = slice(_TUNED_ROWS)
        shares = weights[first] / weights[first].sum()
        centre, offsets, x, y = _centred(features[first], signals[first], shares)
        eigenvalues, axes = np.linalg.eigh(x.T @ x)
        along = axes.T @ (x.T @ y)
        damped = np.maximum(eigenvalues, 0) + _PENALTIES
        explained = ((damped + _PENALTIES) / damped**2) @ (along**2).sum(axis=1)
        spare_rows = 1 / (shares @ shares) - 1 - 1.2 * (1 - _PENALTIES / damped).sum(axis=1)
        errors = np.maximum((y**2).sum() - explained, 1e-12) / np.maximum(spare_rows, 1e-9) ** 2
        best = len(errors) - 1 - np.argmin(errors[::-1])
        return cls(centre, axes @ (along / damped[best, :, None]), offsets)

    def __call__(self, features: Features) -> Floats:
        results = np.empty((len(features), self.slopes.shape[1]))
        for start in range(0, len(features), _CHUNK_ROWS):
            part = slice(start, start + _CHUNK_ROWS)
            results[part] = (features[part] - self.centre) @ self.slopes + self.offsets
        return results


def _centred(
    features: Features, signals: Floats, shares: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    """The two means, and the deviations from them times the root of each row's share."""
    centre, offsets, root = shares @ features, shares @ signals, np.sqrt(shares)[:, None]
    x = features - centre
    x *= root
    return centre, offsets, x, (signals - offsets) * root
