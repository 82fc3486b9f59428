"""A column as the signals that are smoothed: a number's power, or a category's indicators."""

from dataclasses import dataclass

import numpy as np

from .._inputs.encoding import NumberEncoding
from .._types import Floats
from .covariance import Contrasts
from .layout import Layout, group_means

_INDICATORS = 4
"""The commonest levels have one. The others count through the levels before and after."""
_FEW_VALUES = 7
"""So few are codes or points on a scale, where a power would only stretch one end."""
_NEAR_ZERO = 0.02
"""As a share of the mean. Below it a root's slope is not taken to shrink any further."""


@dataclass(frozen=True)
class Power:
    """A number itself, its square root or its logarithm (the power 0), standardised."""

    unit: float
    """A power of two that values are divided by first, so that no square leaves a float's range."""
    power: float
    floor: float
    """Before a root or a logarithm is taken, a smaller value is raised to this."""
    centre: float = 0.0
    spread: float = 1.0

    @classmethod
    def fit(cls, values: Floats, contrasts: Contrasts) -> "Power":
        """The power under which a row is likeliest given its neighbours, as Box and Cox choose."""
        seen = values[~np.isnan(values)]
        unit = float(np.ldexp(0.5, np.frexp(np.abs(seen).max(initial=0))[1]))
        low = float(seen.min(initial=np.inf)) / unit
        options = [cls(unit, 1.0, -np.inf)]
        if low >= 0 and len(np.unique(seen)) > _FEW_VALUES:
            options += [cls(unit, 0.5, 0.0)] + [cls(unit, 0.0, low / 2)] * (low > 1e-100)
            size = np.log(seen / unit + (low == 0) * _NEAR_ZERO * (seen / unit).mean()).mean()
            options.sort(key=lambda o: contrasts.roughness(o(values)) + 2 * (1 - o.power) * size)
        best, signal = options[0], options[0](seen)
        if not len(seen):
            return best
        return cls(unit, best.power, best.floor, float(signal.mean()), float(signal.std()) or 1.0)

    def __call__(self, values: Floats) -> Floats:
        raised = np.maximum(values / self.unit, self.floor)
        powers = raised**self.power / self.power if self.power else np.log(raised)
        return ((powers - self.centre) / self.spread)[:, None]

    def undo(self, signal: Floats) -> tuple[Floats, Floats]:
        """The values as multiples of `unit`, and how fast they change with the signal."""
        powers = signal * self.spread + self.centre
        if self.power == 1:
            return powers, np.full(len(powers), self.spread)
        if self.power == 0:
            return np.exp(powers), self.spread * np.exp(powers)
        roots = np.maximum(powers, 0) / 2
        return roots**2, self.spread * np.sqrt(roots**2 + _NEAR_ZERO * (self.centre / 2) ** 2)


@dataclass(frozen=True, eq=False)
class Indicators:
    """Whether a category has each of some levels, less the level's share."""

    levels: Floats
    shares: Floats
    other: int
    """The level without an indicator if there is just one, and otherwise −1."""

    @classmethod
    def fit(cls, codes: Floats) -> "Indicators":
        counts = np.bincount(codes[~np.isnan(codes)].astype(np.intp), minlength=1)
        count = 1 if np.count_nonzero(counts) <= 2 else _INDICATORS
        order = np.argsort(-counts, kind="stable")[: max(np.count_nonzero(counts), 1)]
        levels, other = order[:count], int(order[-1]) if len(order) == count + 1 else -1
        return cls(levels.astype(np.float64), counts[levels] / max(counts.sum(), 1), other)

    def __call__(self, codes: Floats) -> Floats:
        signals = 2 * ((codes[:, None] == self.levels) - self.shares)
        signals[np.isnan(codes)] = np.nan
        return signals


def without_wild(layout: Layout, values: Floats) -> Floats:
    """With NaN for values far from all others, unless they are usual in their own unit."""
    known = ~np.isnan(values)
    wild = known & np.isnan(NumberEncoding.fit(values[known]).standardise(values))
    if not wild.any():
        return values
    shares = group_means(layout.unit, np.where(known, wild, np.nan)[:, None])[layout.unit, 0]
    company = np.bincount(layout.unit, wild)[layout.unit] > 1
    return np.where(wild & ~(company & (shares > 0.5)), np.nan, values)
