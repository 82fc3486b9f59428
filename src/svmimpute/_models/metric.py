"""A metric that stretches the directions along which a fitted function changes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .._types import Floats

_PROBES = 200
_CHUNK_ROWS = 30_000
_SURE_AXES = 24
_DROPPED_SHARE = 0.004


@dataclass(frozen=True, eq=False)
class Metric:
    """Where a row lies for the kernel: its features rescaled, and how unsure they are."""

    centre: Floats
    transform: Floats
    doubts: Floats
    """For each input, the squared distance in this metric that a unit of its variance means."""

    @classmethod
    def scaled(cls, features: NDArray[np.floating], transform: Floats, n_inputs: int) -> "Metric":
        """Give these features a total variance of 1, and drop the axes that hold next to none."""
        centre = features.mean(axis=0, dtype=np.float64)
        moved = (features - centre) @ transform
        variances, axes = np.linalg.eigh(moved.T @ moved / len(features))
        if variances.sum() > 1e-12:
            kept = np.cumsum(variances) > _DROPPED_SHARE * variances.sum()
            kept[-_SURE_AXES:] = True
            transform = transform @ axes[:, kept] / np.sqrt(variances.sum())
        return cls(centre, transform, (transform[:n_inputs] ** 2).sum(axis=1))

    def likeness(self, other: "Metric") -> float:
        """The cosine between the two metrics' quadratic forms: 1 if they differ only in scale."""
        a, b = (metric.transform @ metric.transform.T for metric in (self, other))
        return float(np.vdot(a, b) / np.sqrt(np.vdot(a, a) * np.vdot(b, b) + 1e-300))

    def place(
        self, features: NDArray[np.floating], variances: NDArray[np.floating]
    ) -> NDArray[np.float32]:
        """The points. The last coordinate keeps rows of guesses apart from rows of facts."""
        points = np.empty((len(features), self.transform.shape[1] + 1), dtype=np.float32)
        for start in range(0, len(features), _CHUNK_ROWS):
            part = slice(start, start + _CHUNK_ROWS)
            points[part, :-1] = (features[part] - self.centre) @ self.transform
            points[part, -1] = np.sqrt(variances[part] @ self.doubts)
        return points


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
    products = np.zeros((points.shape[1], points.shape[1]))
    with_ones = np.column_stack([points, np.ones(len(points), dtype=np.float32)])
    for column in coefs.T:
        sums = pull @ (column[:, None] * with_ones)
        gradient = sums[:, :-1] - sums[:, -1:] * probes
        products += gradient.T @ gradient
    return products * (gamma**2 / len(probes))


def stretch(products: Floats, power: float, diagonal_share: float = 0.5) -> Floats:
    """The matrix that rescales inputs by a power of the products, mixed with their diagonal."""
    if not np.trace(products) > 0:
        return np.eye(len(products))
    mixed = (1 - diagonal_share) * products + diagonal_share * np.diag(np.diag(products))
    eigenvalues, axes = np.linalg.eigh(mixed / np.trace(mixed))
    return axes[:, ::-1] * np.maximum(eigenvalues[::-1], 0) ** power
