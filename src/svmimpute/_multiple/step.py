"""One column's turn in a sweep: a fresh model, then a value for each hole."""

import numpy as np

from .._inputs.encoding import Floats, Indices
from .curve import Curve, leading_parts
from .donors import Bootstrap, nearest
from .targets import Target
from .trend import Trend
from .tuning import Recipe

_MOST_PARTS = 3
_LEAST_CHANCE = 0.03


def fit_curve(
    target: Target, recipe: Recipe, inputs: Floats, rng: np.random.Generator
) -> Curve | None:
    """SVRs for what the trend leaves of the donors' signals; None if they predict nothing."""
    if recipe.smoothness is None:
        return None
    given = inputs[: target.n_donors]
    residuals = target.signals - Trend.fit(given, target.signals, target.weights)(given)
    parts = leading_parts(residuals, _MOST_PARTS)
    if not parts.size:
        return None
    curve = Curve.fit(given @ recipe.metric, parts, target.weights, recipe.smoothness, rng)
    return curve if curve.evidence > 0 else None


def draw_values(
    target: Target, recipe: Recipe, curve: Curve | None, inputs: Floats, rng: np.random.Generator
) -> Floats:
    """A value for each hole, given the inputs of the donors and then of the holes."""
    n = target.n_donors
    points = inputs @ recipe.metric
    if curve is not None:  # as one more input, so that the trend undoes the SVR's shrinkage
        inputs = np.hstack([inputs, curve(points)])
    bootstrap = Bootstrap.draw(n, _doubt(curve, n), rng)
    predicted = Trend.fit(inputs[:n], target.signals, target.weights * bootstrap.weights)(inputs)
    # Nearness in the prediction alone would lose whatever else depends on the inputs.
    spread = np.sqrt(predicted.var(axis=0).sum()) + 1e-6
    candidates = nearest(np.hstack([points, predicted / spread]), n, rng)
    merits = target.weights[candidates]
    if target.grid is None:
        merits *= _level_odds(target.signals, predicted, candidates)
        return target.values[bootstrap.pick(candidates, merits, rng)]
    donors = bootstrap.pick(candidates, merits, rng)
    drawn = predicted[n:] + target.signals[donors] - predicted[donors]
    return target.grid.nearest(drawn[:, 0])


def _doubt(curve: Curve | None, n_donors: int) -> float:
    """The variance of the donors' weights, where a plain bootstrap has 1.

    A curve is least known at the edge of the data, where holes gather and few donors can correct
    it. No resampling of those donors shows that error. The figures come from simulated coverage.
    """
    curved = 0.0 if curve is None else min(1.0, curve.evidence / 2)
    return 1.1 + 1.2 * curved * min(1.0, 400 / n_donors)


def _level_odds(signals: Floats, predicted: Floats, candidates: Indices) -> Floats:
    """How much likelier each candidate's level is at the hole than it was in its own row."""
    at_donors, at_holes = predicted[: len(signals)], predicted[len(signals) :]
    there = np.einsum("ij,ij->i", at_donors, signals)[candidates]
    here = np.column_stack([np.einsum("ij,ij->i", at_holes, signals[c]) for c in candidates.T])
    return np.clip(here, _LEAST_CHANCE, 1) / np.clip(there, _LEAST_CHANCE, 1)
