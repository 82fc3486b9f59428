"""What values a column takes: its precision, its range and its commonest values."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._table import Coding
from .._types import Floats

PRINTING_ERROR = 5e-6
"""Of a value that was written with six significant digits."""
_DAY = 86_400 * 10**9
_POWERS = 10.0 ** np.arange(7)  # a finer grid is no longer how the values were written
_MOST_VALUES = 64
"""Of a number, to choose from when it must leave a value. More would only be nearer."""
_TIES_AT_AN_END = 3
"""An extreme that is seen so often is a limit, such as minute 59, and not a sample's luck."""


@dataclass(frozen=True, eq=False)
class Domain:
    """One column, in coded units."""

    category: bool
    whole: bool
    """Whether its type holds only whole numbers, as those of integers, times and levels do."""
    grid: float
    """Its observed values times this are whole: 100 for cents. Zero if there is no such number."""
    precision: float
    """The relative error that storage leaves in a value."""
    low: float
    high: float
    """With `low`, the bounds that the user gave."""
    least: float
    most: float
    """With `least`, the observed extremes, or infinite where an extreme is a rare value."""
    signed: bool
    """Whether it may be negative."""
    mean: float
    spread: float
    values: Floats
    """Its levels, commonest first, or some of its observed numbers."""

    @property
    def middle(self) -> float:
        """Its commonest level, or a middling number."""
        return float(self.values[0 if self.category else len(self.values) // 2])

    @classmethod
    def of(cls, coding: Coding, column: Floats) -> "Domain":
        seen = column[~np.isnan(column)]
        if n := len(coding.levels):
            common = np.argsort(-np.bincount(seen.astype(np.intp), minlength=n), kind="stable")
            ends = (0, n - 1, -math.inf, math.inf)
            return cls(True, True, 1, 1e-14, *ends, True, 0, 0.5, common.astype(np.float64))
        values, counts = np.unique(seen, return_counts=True)
        whole = coding.kind != "number"
        grid = 1.0 if whole else grid_of(values)
        with np.errstate(over="ignore"):
            single = not whole and grid != 1 and (values.astype(np.float32) == values).all()
        size = float(np.abs(values).max()) or 1.0  # so that squares stay within a float's range
        mean = float(counts @ (values / size)) / len(seen)
        spread = math.sqrt(counts @ (values / size - mean) ** 2 / len(seen))
        places = np.linspace(0, len(values) - 1, min(len(values), _MOST_VALUES))
        return cls(
            category=False,
            whole=whole,
            grid=grid,
            precision=2e-7 if single else 1e-14 if grid else 1e-9,
            low=float(np.ceil(coding.low)) if whole else coding.low,
            high=float(np.floor(coding.high)) if whole else coding.high,
            least=float(values[0]) if counts[0] >= _TIES_AT_AN_END else -math.inf,
            most=float(values[-1]) if counts[-1] >= _TIES_AT_AN_END else math.inf,
            signed=bool(values[0] < 0 or coding.origin),
            mean=size * mean,
            spread=size * (spread if len(values) > 1 else 1.0),
            values=values[places.astype(np.intp)],
        )


def grid_of(values: Floats) -> float:
    """The least power of ten that makes these values whole, or 0. None of them is NaN."""
    with np.errstate(over="ignore", invalid="ignore"):
        single = (values.astype(np.float32) == values).all()

        def are_whole(part: Floats, powers: Any) -> Any:
            scaled = powers[:, None] * part
            noise = np.abs(scaled) * np.where(single & (powers > 1), 1e-7, 1e-14)[:, None]
            return ~((np.abs(scaled - np.rint(scaled)) > noise) | (noise > 0.01)).any(axis=1)

        likely = _POWERS[are_whole(values[:: len(values) // 16 + 1], _POWERS)]
        return next((float(power) for power in likely if are_whole(values, power[None])), 0.0)


def units(coding: Coding) -> tuple[int, int, int]:
    """A rule's text reads a coded value x as (step · x + origin) / per. Times are in days."""
    return coding.step, coding.origin, _DAY if coding.unit else 1
