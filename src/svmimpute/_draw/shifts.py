"""Delta adjustment: from values drawn as if missing at random, to those that the user supposes."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit, softmax

from .._coded import Shift
from .._models.effects import DrawnTrend
from .._models.linear import Linear
from .._types import Floats
from .donors import nearest
from .targets import DrawTarget

_NEWTON_STEPS = 12  # enough even where the score all but separates the levels


def shift_numbers(
    shift: Shift, target: DrawTarget, drawn: Floats, rng: np.random.Generator
) -> Floats:
    """Whole steps are rounded at random, so that the shift holds on average."""
    moved = drawn + shift.sizes[target.holes, 0]
    if not shift.whole:
        return np.clip(moved, *shift.limits)
    low, high = shift.limits
    return np.clip(np.floor(moved + rng.random(len(moved))), np.ceil(low), np.floor(high))


def shift_levels(
    shift: Shift,
    target: DrawTarget,
    drawn: Floats,
    points: Floats,
    regress: Callable[[Floats], DrawnTrend],
    rng: np.random.Generator,
) -> Floats:
    """Change as few of the levels as it takes to give each hole its shifted odds.

    The levels that are not named count as one, and a hole that moves there takes a near donor's.
    """
    n, named = target.n_donors, np.array(shift.levels)
    marks = (target.values[:, None] == named).astype(np.float64)
    others = np.flatnonzero(~marks.any(axis=1))
    trend = regress(marks)
    scores = np.vstack([marks - trend.residuals, trend.predicted[n:]])
    chances = np.column_stack(
        [_chances(*pair, target.weights) for pair in zip(scores.T, marks.T, strict=True)]
    )
    chances = np.column_stack(
        [chances, np.maximum(1 - chances.sum(axis=1), 1e-9) * bool(len(others))]
    )
    chances = np.maximum(chances / chances.sum(axis=1, keepdims=True), 1e-300)
    shifted = softmax(np.log(chances) + np.pad(shift.sizes[target.holes], [(0, 0), (0, 1)]), axis=1)

    rows = np.arange(len(drawn))
    own = np.column_stack([drawn[:, None] == named, np.ones(len(drawn), bool)]).argmax(axis=1)
    stays = rng.random(len(drawn)) * chances[rows, own] <= shifted[rows, own] * (1 + 1e-9)
    gains = np.maximum(shifted - chances, 0).cumsum(axis=1)
    goals = (gains < rng.random((len(drawn), 1)) * gains[:, -1:]).sum(axis=1)
    levels = np.append(named, np.nan)[goals]
    if len(others):
        near, _ = nearest(np.vstack([points[others], points[n:]]), len(others), rng)
        lenders = others[near[rows, rng.integers(near.shape[1], size=len(rows))]]
        levels = np.where(np.isnan(levels), target.values[lenders], levels)
    return np.where(stays | np.isnan(levels), drawn, levels)


def _chances(scores: Floats, marks: Floats, weights: Floats) -> Floats:
    """At the holes, by Platt's logistic fit of the donors' marks to their scores."""
    n, ones = len(marks), marks.sum()
    goals = np.where(marks, (ones + 1) / (ones + 2), 1 / (n - ones + 2))[:, None]
    logits = np.zeros((len(scores), 1))
    for _ in range(_NEWTON_STEPS):
        chances = expit(logits[:n])
        spreads = chances * (1 - chances) + 1e-9
        working = logits[:n] + (goals - chances) / spreads
        fit = Linear.fit(scores[:n, None], working, weights * spreads[:, 0], penalty=1e-3)
        logits = fit(scores[:, None])
    return np.asarray(expit(logits[n:, 0]))
