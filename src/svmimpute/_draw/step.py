"""One column's turn in a sweep: a fresh model, then a value for each hole."""

import numpy as np

from .._models.linear import Linear
from .._types import Floats, Indices
from .curve import Curve, leading_parts
from .donors import Bootstrap, nearest
from .targets import DrawTarget
from .tuning import Tuning

_MOST_PARTS = 3
_LEAST_CHANCE = 0.03
_MOST_DOUBT = 5.0
# Without any curve the evidence is about −2, as the folds' residuals pull against each other.
_SOME_EVIDENCE, _CLEAR_EVIDENCE = -0.5, 1.0


def fit_curve(
    target: DrawTarget, tuning: Tuning, inputs: Floats, rng: np.random.Generator
) -> Curve | None:
    """SVRs for what the trend leaves of the donors' signals; None if they predict nothing."""
    if tuning.smoothness is None:
        return None
    given = inputs[: target.n_donors]
    residuals = target.signals - Linear.fit(given, target.signals, target.weights)(given)
    parts = leading_parts(residuals, _MOST_PARTS)
    if not parts.size:
        return None
    curve = Curve.fit(given @ tuning.metric, parts, target.weights, tuning.smoothness, rng)
    return curve if curve.evidence > _SOME_EVIDENCE else None


def draw_values(
    target: DrawTarget,
    tuning: Tuning,
    curve: Curve | None,
    inputs: Floats,
    rng: np.random.Generator,
) -> Floats:
    """A value for each hole, given the inputs of the donors and then of the holes."""
    n = target.n_donors
    points = inputs @ tuning.metric
    if curve is not None:  # as one more input, so that the trend undoes the SVR's shrinkage
        inputs = np.hstack([inputs, curve(points)])
    bootstrap = Bootstrap.draw(n, rng)
    predicted = Linear.fit(inputs[:n], target.signals, target.weights * bootstrap.weights)(inputs)
    # Nearness in the prediction alone would lose whatever else depends on the inputs.
    spread = np.sqrt(predicted.var(axis=0).sum()) + 1e-6
    places = np.hstack([points, predicted / spread])
    candidates = nearest(places, n, rng)
    doubt = _doubt(curve, reach=np.linalg.norm(places[n:] - places[candidates[:, -1]], axis=1))
    merits = target.weights[candidates]
    if target.seen_values is None:
        merits *= _level_odds(target.signals, predicted, candidates)
        return target.values[bootstrap.pick(candidates, merits, doubt, rng)]
    donors = bootstrap.pick(candidates, merits, doubt, rng)
    drawn = predicted[n:] + target.signals[donors] - predicted[donors]
    return target.seen_values.nearest(drawn[:, 0])


def _doubt(curve: Curve | None, reach: Floats) -> Floats:
    """For each hole 1, or more where the relation curves and its donors are unusually far.

    A curve is least known at the edge of the data, where holes gather and few donors can correct
    it. Resampling those donors does not show that error, and intervals would be too narrow.
    """
    if curve is None:
        return np.ones(len(reach))
    curved = np.interp(curve.evidence, [_SOME_EVIDENCE, _CLEAR_EVIDENCE], [0, 1])
    remote = np.clip(reach / (np.median(reach) + 0.01) - 1, 0, 1)
    return 1 + (_MOST_DOUBT - 1) * curved * remote


def _level_odds(signals: Floats, predicted: Floats, candidates: Indices) -> Floats:
    """How much likelier each candidate's level is at the hole than it was in its own row."""
    at_donors, at_holes = predicted[: len(signals)], predicted[len(signals) :]
    there = np.einsum("ij,ij->i", at_donors, signals)[candidates]
    here = np.column_stack([np.einsum("ij,ij->i", at_holes, signals[c]) for c in candidates.T])
    return np.clip(here, _LEAST_CHANCE, 1) / np.clip(there, _LEAST_CHANCE, 1)
