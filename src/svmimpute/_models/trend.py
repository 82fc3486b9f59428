"""The linear part of a model: a ridge trend under the kernel, and lookups on what it leaves."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from .._inputs.encoding import Floats
from .._inputs.lookups import Groups, Lookup, choose_lookups, fit_lookup
from .._inputs.strategies import Cases
from .machines import Points
from .target import Target

_RIDGE_ROWS = 30_000
_CHUNK_ROWS = 30_000
_PENALTIES = np.logspace(-6, 2, 17)[:, None]


@dataclass(frozen=True, eq=False)
class Linear:
    """x ↦ (x − centre) @ slopes + offsets."""

    centre: Floats
    slopes: Floats
    offsets: Floats

    @classmethod
    def ridge(cls, features: Points, signals: Floats, weights: Floats) -> "Linear":
        """Ridge regression on the first rows, its penalty set by generalised cross-validation."""
        first = slice(_RIDGE_ROWS)
        features, signals, weights = features[first], signals[first], weights[first]
        shares = weights / weights.sum()
        centre, offsets = shares @ features, shares @ signals
        root = np.sqrt(shares)[:, None]
        x, y = (features - centre) * root, (signals - offsets) * root
        eigenvalues, axes = np.linalg.eigh(x.T @ x)
        along = axes.T @ (x.T @ y)
        damped = np.maximum(eigenvalues, 0) + _PENALTIES
        explained = ((damped + _PENALTIES) / damped**2) @ (along**2).sum(axis=1)
        spare_rows = 1 / (shares @ shares) - 1 - 1.2 * (1 - _PENALTIES / damped).sum(axis=1)
        errors = np.maximum((y**2).sum() - explained, 1e-12) / np.maximum(spare_rows, 1e-9) ** 2
        best = len(errors) - 1 - np.argmin(errors[::-1])
        return cls(centre, axes @ (along / damped[best, :, None]), offsets)

    def __call__(self, features: Points) -> Floats:
        results = np.empty((len(features), self.slopes.shape[1]))
        for start in range(0, len(features), _CHUNK_ROWS):
            part = slice(start, start + _CHUNK_ROWS)
            results[part] = (features[part] - self.centre) @ self.slopes + self.offsets
        return results


@dataclass(frozen=True, eq=False)
class Trend:
    lookups: tuple[Lookup, ...]
    linear: Linear
    """From the inputs and lookups to the target's signals."""

    def features(self, cases: Cases) -> Points:
        """The inputs, and a column for each lookup."""
        return _beside(cases.inputs, [lookup(cases) for lookup in self.lookups])


def fit_trend(
    cases: Cases,
    target: Target,
    groups: Mapping[int, Groups],
    chosen: list[tuple[int, int]] | None,
    most_signals: int,
) -> tuple[Trend, Points, list[tuple[int, int]]]:
    """The trend, the training rows' features, and the lookups in use, chosen here if not given."""
    signals, weights = target.signals(most_signals), target.weights
    linear = Linear.ridge(cases.inputs, signals, weights)
    if not groups or chosen == []:
        return Trend((), linear), cases.inputs, []
    residuals = signals - linear(cases.inputs)
    if chosen is None:
        chosen = choose_lookups(groups, cases.rows, residuals, weights)
    fitted = [fit_lookup(j, groups[j], cases.rows, residuals[:, k], weights) for j, k in chosen]
    features = _beside(cases.inputs, [feature for _, feature in fitted])
    if fitted:
        linear = Linear.ridge(features, signals, weights)
    return Trend(tuple(lookup for lookup, _ in fitted), linear), features, chosen


def _beside(inputs: Points, columns: list[Floats]) -> Points:
    if not columns:
        return inputs
    return np.concatenate([inputs, *(c[:, None] for c in columns)], axis=1, dtype=np.float32)
