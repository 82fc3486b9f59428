"""The log scale of a skewed amount, on which its errors are of one size and its laws are linear."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from .._types import Floats

_QUANTILES = 128  # enough to tell the shape of a distribution
_LEAST_VALUES = 12  # fewer are grades or small counts, whose steps are even
_LEAST_SKEW = 0.8  # under this, logs are nearly a straight line or overshoot
_MOST_MISFIT = 0.7  # to a normal curve, as a share of that of the values themselves
_PURE_LOGS = 4.0  # times the misfit that they may have, since only they make a power law exact
_MOST_GROWTH = 3.0  # in logs: a larger correction would rest wholly on the normal curve's far tail


@dataclass(frozen=True)
class Logs:
    """x ↦ asinh((x − zero) / knee), standardised: linear within a knee of zero, and logs beyond."""

    zero: float
    knee: float
    mean: float
    spread: float

    @classmethod
    def fit(cls, values: Floats, zero: float, knee: float) -> "Logs":
        logs = np.arcsinh((values - zero) / knee)
        return cls(zero, knee, float(logs.mean()), float(logs.std()))

    @classmethod
    def stacked(cls, scales: Iterable["Logs"]) -> "Logs":
        """Several as one, for an array of single precision with a line for each."""
        fields = np.array([(s.zero, s.knee, s.mean, s.spread) for s in scales], np.float32)
        return cls(*fields.T[:, :, None])

    def __call__(self, values: Floats) -> Floats:
        return (np.arcsinh((values - self.zero) / self.knee) - self.mean) / self.spread

    def undo(self, logs: Floats, variances: Floats | float = 0.0) -> Floats:
        """The mean of the values whose logs are normal with these means and variances."""
        values = self.knee * np.sinh(logs * self.spread + self.mean)
        if np.ndim(variances):
            values *= np.exp(np.minimum(variances * (self.spread**2 / 2), _MOST_GROWTH))
        return self.zero + values

    def size(self, values: Floats) -> Floats:
        """In proportion to how far a value moves for one step in its logs."""
        return np.sqrt((values - self.zero) ** 2 + self.knee**2)


def find_knee(ordered: Floats) -> float:
    """The knee that makes rising values most nearly normal, or 0 if they do not call for logs."""
    sample = ordered[np.linspace(0, len(ordered) - 1, min(len(ordered), _QUANTILES)).astype(int)]
    if np.count_nonzero(np.diff(sample)) < _LEAST_VALUES:
        return 0.0
    centred = sample - sample.mean()
    if not centred**2 @ centred > _LEAST_SKEW * (centred @ centred) ** 1.5 / len(sample) ** 0.5:
        return 0.0
    sizes = np.sort(np.abs(sample[sample != 0]))
    knees = np.array([sizes[0] / 8, *sizes[len(sizes) // np.array([20, 4, 2])]])
    knees = np.maximum(knees, 1e-9 * sizes[-1])  # finer steps are lost in standardising
    ranks = np.searchsorted(sample, sample) + np.searchsorted(sample, sample, "right")
    curves = [ndtri(ranks / (2 * len(sample))), sample, np.arcsinh(sample / knees[:, None])]
    shapes = np.vstack(curves)
    shapes -= shapes.mean(axis=1, keepdims=True)
    products = shapes @ shapes.T
    plain, *misfits = 1 - products[0, 1:] ** 2 / (products[0, 0] * products.diagonal()[1:])
    pure = misfits[0] / _PURE_LOGS if sample[0] > 0 else np.inf
    best = int(np.argmin([pure, *misfits[1:]]))
    return float(knees[best]) if misfits[best] < _MOST_MISFIT * plain else 0.0
