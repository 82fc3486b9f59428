"""A column as the signals that are smoothed: a number on a scale, or a category's indicators."""

from dataclasses import dataclass

import numpy as np

from .._coded.oddities import find_codes
from .._inputs.logs import Logs
from .._inputs.numbers import NumberEncoding
from .._types import Floats
from .covariance import Contrasts
from .layout import Layout, group_means

_INDICATORS = 4
"""The commonest levels have one. The others count through the levels before and after."""
_FEW_VALUES = 7
"""So few are codes or points on a scale, where logs would only stretch one end."""
_STRAIGHT = 2.0**30
"""So far beyond every value, a knee leaves a straight line."""


@dataclass(frozen=True)
class Bend:
    """A number, standardised: straight up to a knee, and in logs beyond it."""

    unit: float
    """A power of two that values are divided by first, so that no square leaves a float's range."""
    logs: Logs

    @classmethod
    def fit(cls, values: Floats, contrasts: Contrasts) -> "Bend":
        """The knee with which a row is likeliest given its neighbours.

        A flat table's scale goes by skew. Here what counts is that steps are of one size.
        """
        seen = values[~np.isnan(values)]
        unit = float(np.ldexp(0.5, np.frexp(np.abs(seen).max(initial=0))[1]))
        seen, knees = seen / unit, [_STRAIGHT]
        if not len(seen) or not np.ptp(seen):
            return cls(unit, Logs(float(seen[:1].sum()), _STRAIGHT, 0.0, 1 / _STRAIGHT))
        if seen.min() >= 0 and len(np.unique(seen)) > _FEW_VALUES:
            knees += [float(seen.mean())] + [float(seen.min()) / 8] * bool(seen.min() > 1e-100)

        def misfit(logs: Logs) -> float:
            stretch = np.log(logs.spread * logs.size(seen)).mean()
            return contrasts.roughness(logs(values / unit)[:, None]) + 2 * float(stretch)

        return cls(unit, min((Logs.fit(seen, 0.0, knee) for knee in knees), key=misfit))

    def __call__(self, values: Floats) -> Floats:
        return self.logs(values / self.unit)[:, None]

    def undo(self, signal: Floats, variances: Floats | float = 0.0) -> tuple[Floats, Floats]:
        """The mean values as multiples of `unit`, and how fast they change with the signal."""
        values = self.logs.undo(signal, variances)
        return values, self.logs.spread * self.logs.size(values)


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
    """With NaN for codes, and for values far from all others that are not usual in their unit."""
    known = ~np.isnan(values)
    wild = known & np.isnan(NumberEncoding.fit(values[known]).standardise(values))
    if not wild.any():
        return values
    shares = group_means(layout.unit, np.where(known, wild, np.nan)[:, None])[layout.unit, 0]
    company = np.bincount(layout.unit, wild)[layout.unit] > 1
    usual = company & (shares > 0.5) & ~np.isin(values, find_codes(values[known]))
    return np.where(wild & ~usual, np.nan, values)
