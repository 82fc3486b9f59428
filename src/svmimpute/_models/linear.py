"""Weighted ridge regression with a free intercept."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from svmcore._products import moments, project

from .._types import Floats

_TUNED_ROWS = 12_000  # slopes are then far surer than the SVM that is fitted on top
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
        centre, offsets, xx, xy, _ = _moments(features, signals, weights)
        gram = xx + penalty / weights.sum() * np.eye(len(centre))
        return cls(centre, np.linalg.solve(gram, xy), offsets)

    @classmethod
    def tuned(cls, features: Features, signals: Floats, weights: Floats) -> "Linear":
        """On the first rows, with the penalty set by generalised cross-validation."""
        first = slice(_TUNED_ROWS)
        shares = weights[first] / weights[first].sum()
        centre, offsets, xx, xy, yy = _moments(features[first], signals[first], shares)
        eigenvalues, axes = np.linalg.eigh(xx)
        along = axes.T @ xy
        damped = np.maximum(eigenvalues, 0) + _PENALTIES
        explained = ((damped + _PENALTIES) / damped**2) @ (along**2).sum(axis=1)
        spare_rows = 1 / (shares @ shares) - 1 - 1.2 * (1 - _PENALTIES / damped).sum(axis=1)
        errors = np.maximum(yy - explained, 1e-12) / np.maximum(spare_rows, 1e-9) ** 2
        best = len(errors) - 1 - np.argmin(errors[::-1])
        return cls(centre, axes @ (along / damped[best, :, None]), offsets)

    @classmethod
    def left_out(
        cls, features: Features, values: Floats, weights: Floats
    ) -> tuple["Linear", Floats]:
        """For heavy tails: the fit with the least leave-one-out error, and each row's own."""
        shares = weights / weights.sum()
        centre, offsets = shares @ features, shares @ values[:, None]
        roots = np.sqrt(shares)[:, None]
        x, y = (features - centre) * roots, (values[:, None] - offsets) * roots
        sizes = np.sqrt(np.einsum("ij,ij->j", x, x)) + 1e-9
        x /= sizes
        eigenvalues, axes = np.linalg.eigh(x.T @ x)
        rotated = x @ axes
        inverses = 1 / (np.maximum(eigenvalues, 0) + _PENALTIES[:-2:2])
        slopes = inverses * (y.T @ rotated)
        spare = 1 - shares[:, None] - rotated**2 @ inverses.T
        misses = (y - rotated @ slopes.T) / np.maximum(spare, 1e-3)
        best = np.einsum("ij,ij->j", misses, misses).argmin()
        fitted = cls(centre, (axes @ slopes[best] / sizes)[:, None], offsets)
        return fitted, misses[:, best] / np.sqrt(shares + 1e-300)

    def __call__(self, features: Features) -> Floats:
        return np.asarray(project(features, self.centre, self.slopes, self.offsets), np.float64)


def _moments(
    features: Features, signals: Floats, weights: Floats
) -> tuple[Floats, Floats, Floats, Floats, float]:
    """The two means, the covariances of x with x and with y, and the total variance of y."""
    d, (means, sums) = features.shape[1], moments(features, signals, weights)
    return means[:d], means[d:], sums[:d, :d], sums[:d, d:], float(sums[d:, d:].trace())
