"""One column's turn in a sweep: a fresh model, then a value for each hole."""

import numpy as np

from .._inputs.encoding import Floats
from .curve import Curve, leading_parts
from .donors import nearest, pick
from .knobs import K
from .targets import Target
from .trend import LEAST_PENALTY, Trend
from .tuning import Recipe


def fit_curve(
    target: Target, recipe: Recipe, inputs: Floats, rng: np.random.Generator
) -> Curve | None:
    """SVRs for what the trend leaves of the donors' signals, if the recipe has any."""
    if recipe.smoothness is None:
        return None
    given = inputs[: target.n_donors]
    trend = Trend.fit(given, target.signals, target.weights, recipe.penalty)
    parts = leading_parts(target.signals - trend(given), K.pcs)
    if not parts.size:
        return None
    return Curve.fit(given @ recipe.metric, parts, target.weights, recipe.smoothness, rng)


def draw_values(
    target: Target, recipe: Recipe, curve: Curve | None, inputs: Floats, rng: np.random.Generator
) -> Floats:
    n = target.n_donors
    points = inputs @ recipe.metric
    penalty = recipe.penalty
    if curve is not None:
        inputs = np.hstack([inputs, curve(points)])
        penalty = np.append(penalty, [LEAST_PENALTY] * curve.n_parts)
    luck = rng.gamma(K.shape, 1 / K.shape, n) + 1e-9
    weights = target.weights * (1 + np.sqrt(K.shape) * (luck - 1))
    predicted = Trend.fit(inputs[:n], target.signals, weights, penalty)(inputs)
    spread = np.sqrt(predicted.var(axis=0).sum()) + 1e-6
    places = np.hstack([points, predicted * ((K.cpw if target.grid is None else K.pw) / spread)])
    candidates = nearest(places, n, K.k, rng)
    odds = (target.weights ** ((K.k * K.shape + 1) / (K.k * K.shape - K.shape)) * luck)[candidates]
    if K.kap:
        odds = odds * np.arange(1.0, odds.shape[1] + 1) ** -K.kap
    if K.tilt and (target.grid is None or target.grid.shape[1] == 2):
        s = target.signals
        if s.shape[1] == 1:
            lo, hi = s.min(), s.max()
            p = (predicted - lo) / (hi - lo + 1e-9)
            p, level = np.hstack([1 - p, p]), (s[:, 0] > lo).astype(int)
        else:
            p, level = predicted, s.argmax(axis=1)
        p = np.clip(p, K.tilt, 1)
        odds = odds * (
            np.take_along_axis(p[n:], level[candidates], 1) / p[candidates, level[candidates]]
        )
    donors = pick(candidates, odds, rng)
    if target.grid is None:
        return target.values[donors]
    residuals = target.signals[:, 0] - predicted[:n, 0]
    given = residuals[donors]
    if K.scale:
        size = np.abs(residuals)
        scale = Trend.fit(
            inputs[:n], (size / (size.mean() + 1e-12))[:, None], weights, 10.0 * inputs.shape[1]
        )(inputs)[:, 0]
        given = given * np.exp(np.clip(scale[n:] - scale[donors], -0.7, 0.7))
    values, signals = target.grid
    return values[np.searchsorted((signals[1:] + signals[:-1]) / 2, predicted[n:, 0] + given)]
