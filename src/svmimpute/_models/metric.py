"""A metric that stretches the directions along which a fitted function changes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from svmcore._products import moments, project

from .._types import Floats
from .machines import Points, Recipe, Trainer
from .target import GUIDING_CLASSES, Target

_PROBES = 200  # gradients at more points change the metric little
_SURE_AXES = 24  # so few cost the solver little, whatever they hold
_DROPPED_SHARE = 0.004  # of the variance; the axes that hold it cost time and tell nothing
_POWER = 0.4  # 0.5 would follow the gradients fully, and drop weak inputs on one noisy fit
_SCARCE_POWER = 0.3  # a few hundred rows give noisier gradients
_SETTLED = 0.7  # a smaller cosine between two rounds' metrics shows that the first was blind
_SLOPE_FLOOR = 0.3  # of the mean squared slope, so that inputs without one get their chance


@dataclass(frozen=True, eq=False)
class Metric:
    """Where a row lies for the kernel: its features rescaled, and how unsure they are."""

    centre: Floats
    transform: Floats
    input_scales: Floats
    """For each input, the squared distance in this metric that a unit of its variance means."""

    @classmethod
    def scaled(cls, features: NDArray[np.floating], transform: Floats, n_inputs: int) -> "Metric":
        """Give these features a total variance of 1, and drop the axes that hold next to none."""
        centre, covariance = moments(features)
        covariance = transform.T @ covariance @ transform
        if (total := covariance.trace()) > 1e-12:
            if len(covariance) > _SURE_AXES:
                variances, axes = np.linalg.eigh(covariance)
                kept = np.cumsum(variances) > _DROPPED_SHARE * total
                kept[-_SURE_AXES:] = True
                transform = transform @ axes[:, kept]
            transform = transform / np.sqrt(total)
        return cls(centre, transform, (transform[:n_inputs] ** 2).sum(axis=1))

    def likeness(self, other: "Metric") -> float:
        """The cosine between the two metrics' quadratic forms: 1 if they differ only in scale."""
        a, b = (metric.transform @ metric.transform.T for metric in (self, other))
        return float(np.vdot(a, b) / np.sqrt(np.vdot(a, a) * np.vdot(b, b) + 1e-300))

    def place(
        self, features: NDArray[np.floating], variances: NDArray[np.floating] | None = None
    ) -> NDArray[np.float32]:
        """The points. The last coordinate keeps rows of guesses apart from rows of facts."""
        points = np.zeros((len(features), self.transform.shape[1] + 1), dtype=np.float32)
        project(features, self.centre, self.transform, out=points)
        if variances is not None:
            scales = self.input_scales
            np.sqrt(project(variances, 0 * scales, scales[:, None]), out=points[:, -1:])
        return points


def learn_metric(
    features: Points,
    variances: Points,
    target: Target,
    slopes: Floats,
    recipe: Recipe,
    rounds: int,
    floor: float = 0.0,
    scarcity: float = 0.0,
) -> tuple[Metric, Floats]:
    """The metric and its gradient products: from a trend's slopes, then from an SVM each round.

    A last round that turns the metric far has found what the trend missed, and earns one more.
    Every input keeps at least the share `floor` of the mean product.
    """
    squares, power = (slopes**2).sum(axis=1), _POWER + scarcity * (_SCARCE_POWER - _POWER)
    # A slope within its own sampling error says nothing of its input.
    noise = 1.0 if target.classes is not None else (target.signals() - features @ slopes).var()
    squares += _SLOPE_FLOOR * squares.mean() + noise / len(features)
    products = np.diag(squares)
    scales = (squares / squares.sum()) ** power if squares.any() else np.ones(len(squares))
    metric = Metric.scaled(features, np.diag(scales), variances.shape[1])
    for done in range(1, rounds + 2 if rounds else 0):
        trainer = Trainer(metric.place(features, variances), target)
        fitted = trainer.machines(recipe, GUIDING_CLASSES)
        if not len(fitted.vectors):
            break
        in_metric = gradient_products(fitted.vectors, fitted.coef, recipe.kernel.gamma)[:-1, :-1]
        products = metric.transform @ in_metric @ metric.transform.T
        products += floor * np.trace(products) / len(products) * np.eye(len(products))
        before = metric
        metric = Metric.scaled(features, stretch(products, power), variances.shape[1])
        if done >= rounds and metric.likeness(before) > _SETTLED:
            break
    return metric, products


def gradient_products(
    points: NDArray[np.floating], coef: NDArray[np.floating], gamma: float
) -> Floats:
    """The mean outer product of ∇f, for f = Σ coefᵢ·exp(−γ‖x − pointᵢ‖), at the first points.

    `coef` has one column for each function; their products are summed.
    """
    points = np.asarray(points, dtype=np.float32)
    coefs = np.asarray(coef, dtype=np.float32).reshape(len(points), -1)
    probes = points[:_PROBES]
    norms = np.einsum("ij,ij->i", points, points)
    distance = probes @ (-2 * points.T)
    distance += norms
    # f has a kink at each point. Rounding it off keeps near neighbours from drowning the trend.
    distance += norms[: len(probes), None] + np.float32(0.01 * norms.mean() + 1e-12)
    np.sqrt(distance, out=distance)
    pull = np.exp(np.float32(-gamma) * distance)
    pull /= distance
    with_ones = np.column_stack([points, np.ones(len(points), dtype=np.float32)])
    sums = pull @ (coefs[:, :, None] * with_ones[:, None]).reshape(len(points), -1)
    sums = sums.reshape(len(probes), coefs.shape[1], -1).astype(np.float64)
    gradients = (sums[..., :-1] - sums[..., -1:] * probes[:, None]).reshape(-1, points.shape[1])
    return gradients.T @ gradients * (gamma**2 / len(probes))


def stretch(products: Floats, power: float, diagonal_share: float = 0.5) -> Floats:
    """The matrix that rescales inputs by a power of the products, mixed with their diagonal."""
    if not np.trace(products) > 0:
        return np.eye(len(products))
    mixed = (1 - diagonal_share) * products + diagonal_share * np.diag(np.diag(products))
    eigenvalues, axes = np.linalg.eigh(mixed / np.trace(mixed))
    return axes[:, ::-1] * np.maximum(eigenvalues[::-1], 0) ** power
