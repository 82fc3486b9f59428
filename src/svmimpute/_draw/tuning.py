"""What every chain shares about a column's model: the metric, and how smooth its SVR is."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from svmcore import Kernel, KernelMatrix

from .._models.linear import Linear
from .._models.metric import gradient_products, stretch
from .._types import Floats
from .curve import Smoothness, leading_parts
from .targets import DrawTarget

_LEAST_DONORS = 40
_MOST_DONORS = 1100
_TRAINING_SHARE = 0.7
_METRIC_ROUNDS = 2
_METRIC_POWER = 0.35
_MOST_AXES = 32

_GENTLE = Smoothness(Kernel("rbf", gamma=0.3), C=0.25)
_PROBE = Smoothness(Kernel("exponential", gamma=0.7), C=1.0)
_SHARPER = (
    _PROBE,
    Smoothness(_PROBE.kernel, C=8.0),
    Smoothness(Kernel("rbf", gamma=0.5), C=5.0),
    Smoothness(Kernel("rbf", gamma=2.0), C=2.0),
)


@dataclass(frozen=True, eq=False)
class Tuning:
    """How one column is modelled."""

    metric: Floats
    """Inputs times this are points of unit total variance, near where the target is alike."""
    smoothness: Smoothness | None
    """None where the trend is all the model."""


def tune(target: DrawTarget, design: NDArray[np.float32], rng: np.random.Generator) -> Tuning:
    """Learn from a sample of the donors, in a design without holes."""
    sample = rng.permutation(target.n_donors)[:_MOST_DONORS]
    inputs = design[target.rows[sample]][:, target.dims].astype(np.float64)
    inputs -= inputs.mean(axis=0)
    signals, weights = target.signals[sample], target.weights[sample]
    weights = weights / weights.mean()
    trend = Linear.fit(inputs, signals, weights, penalty=1 + 0.2 * inputs.shape[1])
    residuals = signals - trend(inputs)
    slopes = trend.slopes @ trend.slopes.T
    parts = leading_parts(residuals, most=2)
    # The trend says little about what else matters, so the first metric is nearly even.
    metric = _metric(slopes, inputs, floor=0.5)
    if len(sample) < _LEAST_DONORS or not parts.size or not metric.size:
        return Tuning(_metric(slopes, inputs), None)

    cut = int(_TRAINING_SHARE * len(sample))
    for _ in range(_METRIC_ROUNDS):
        points = inputs[:cut] @ metric
        matrix = KernelMatrix(points, _PROBE.kernel)
        coefs = [_PROBE.solve(matrix, part, weights[:cut]).coef for part in parts[:cut].T]
        bends = gradient_products(points, np.column_stack(coefs), _PROBE.kernel.gamma)
        bends *= residuals.var(axis=0).sum() / parts.shape[1]
        metric = _metric(slopes + metric @ bends @ metric.T, inputs)
    return Tuning(metric, _smoothness(inputs @ metric, parts[:, 0], weights, cut))


def _metric(products: Floats, inputs: Floats, floor: float = 0.02) -> Floats:
    """Stretch by the gradient's products. The floor keeps inputs that set only the spread."""
    if not len(products):
        return products
    products = products + floor * np.trace(products) / len(products) * np.eye(len(products))
    metric = stretch(products, _METRIC_POWER)
    if metric.shape[1] > _MOST_AXES:
        points = inputs @ metric
        metric = metric @ np.linalg.eigh(points.T @ points)[1][:, -_MOST_AXES:]
    spread = np.sqrt((inputs @ metric).var(axis=0).sum())
    return metric / spread if spread > 1e-6 else metric[:, :0]


def _smoothness(points: Floats, y: Floats, weights: Floats, cut: int) -> Smoothness:
    """The SVR that, trained on the rows before `cut`, correlates best with y on the others."""
    truth = y[cut:] - y[cut:].mean()
    weights = np.where(np.arange(len(y)) < cut, weights, 0.0)
    matrix, explained = None, {}
    for smoothness in (_GENTLE, *_SHARPER):
        if matrix is None or matrix.kernel != smoothness.kernel:
            matrix = KernelMatrix(points, smoothness.kernel)
        held = smoothness.solve(matrix, y, weights).fitted[cut:]
        held = held - held.mean()
        explained[smoothness] = max(held @ truth, 0) ** 2 / (held @ held * (truth @ truth) + 1e-12)
    explained[_GENTLE] += 4 / len(truth)  # a sharper one must win by more than chance would
    return max(explained, key=explained.__getitem__)
