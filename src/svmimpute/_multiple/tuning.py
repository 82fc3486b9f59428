"""What every chain shares about a column's model: the metric, and how smooth its SVR is."""

from dataclasses import dataclass

import numpy as np

from .._inputs.encoding import Floats
from .._models.metric import gradient_products, stretch
from .curve import Smoothness, leading_parts
from .knobs import K
from .targets import Target
from .trend import LEAST_PENALTY, Trend

_LEAST_DONORS = 40
_TRAINING_SHARE = 0.7
_MOST_AXES = 32
_PROBE = Smoothness("exponential", 0.7, 1.0)
_SMOOTH = Smoothness("rbf", 0.3, 0.25)
_SHARPER = [
    Smoothness("exponential", 0.7, 8.0),
    Smoothness("rbf", 0.5, 5.0),
    Smoothness("rbf", 2.0, 2.0),
]


@dataclass(frozen=True, eq=False)
class Recipe:
    metric: Floats
    """Inputs times this are points of unit total variance, near where the target is alike."""
    penalty: Floats
    """The trend's ridge on each input."""
    smoothness: Smoothness | None
    """None where the trend is all the model."""
    gain: float = 0.0


def tune(target: Target, design: np.ndarray, rng: np.random.Generator, svr=True) -> Recipe:
    """Learn a recipe from a sample of the donors, in a design without holes."""
    sample = rng.permutation(target.n_donors)[: K.trows]
    inputs = design[target.rows[sample]][:, target.dims].astype(np.float64)
    inputs -= inputs.mean(axis=0)
    signals, weights = target.signals[sample], target.weights[sample]
    penalty = np.full(inputs.shape[1], LEAST_PENALTY)
    trend = Trend.fit(inputs, signals, weights, 1 + 0.2 * inputs.shape[1])
    residuals = signals - trend(inputs)
    if K.ard and inputs.shape[1]:
        for _ in range(K.ard):
            penalty = LEAST_PENALTY + residuals.var(axis=0).sum() / (
                (trend.slopes**2).sum(axis=1) + 1e-9
            )
            trend = Trend.fit(inputs, signals, weights, penalty)
        residuals = signals - trend(inputs)
    linear = trend.slopes @ trend.slopes.T
    metric = _metric(linear, inputs, 0.5)
    parts = leading_parts(residuals, 2)
    if len(sample) < _LEAST_DONORS or not parts.size or not metric.size or not (K.svr and svr):
        return Recipe(_metric(linear, inputs, K.floor), penalty, None)

    cut = int(_TRAINING_SHARE * len(sample))
    weights = np.where(np.arange(len(sample)) < cut, weights / weights.mean(), 0.0)
    unexplained = residuals.var(axis=0).sum()
    for _ in range(K.rounds):
        points = inputs[:cut] @ metric
        matrix = _PROBE.matrix(points)
        coefs = np.column_stack(
            [_PROBE.solve(matrix, y, weights[:cut]).coef for y in parts[:cut].T]
        )
        bends = metric @ gradient_products(points, coefs, _PROBE.gamma) @ metric.T
        metric = _metric(K.bw * unexplained * bends / parts.shape[1] + linear, inputs, K.floor)

    points = inputs @ metric
    gains = {}
    for smoothness in [_SMOOTH, _PROBE, *_SHARPER]:
        matrix = smoothness.matrix(points)
        held = np.column_stack([smoothness.solve(matrix, y, weights).fitted[cut:] for y in parts.T])
        held -= held.mean(axis=0)
        truth = parts[cut:] - parts[cut:].mean(axis=0)
        fit = np.maximum((held * truth).sum(axis=0), 0) ** 2
        gains[smoothness] = np.mean(fit / ((held**2).sum(axis=0) * (truth**2).sum(axis=0) + 1e-12))
    gains[_SMOOTH] += 4 / (len(sample) - cut)
    best = max(gains, key=gains.__getitem__)
    return Recipe(metric, penalty, best, gains[best])


def _metric(products: Floats, inputs: Floats, floor: float) -> Floats:
    """Stretch by the products, with a floor: an input may set the spread and not the mean."""
    if not len(products):
        return products
    products = products + floor * np.trace(products) / len(products) * np.eye(len(products))
    metric = stretch(products, K.power)
    if metric.shape[1] > _MOST_AXES:
        points = inputs @ metric
        metric = metric @ np.linalg.eigh(points.T @ points)[1][:, -_MOST_AXES:]
    spread = np.sqrt((inputs @ metric).var(axis=0).sum())
    return metric / spread if spread > 1e-6 else metric[:, :0]
