"""Which values of a number are wild: cut off from the rest, so that no model should learn them."""

import math
from dataclasses import dataclass

import numpy as np

from .._coded.oddities import find_codes
from .._types import Floats
from .logs import find_knee

_WILD_RANGES = 3.0  # a heavy tail leaves smaller gaps than this, and a slip of the pen larger
_WILD_LOG_RANGES = 0.5  # the same on the log scale, where even a power law leaves no such gap
_CREDIBLE = 1000.0  # times the largest amount; a value beyond is no firm or fortune, but a fault


@dataclass(frozen=True)
class Extent:
    """Where a column's values lie. All but `unit` and `limits` is in units of `unit`."""

    unit: float
    limits: tuple[float, float]
    fences: tuple[float, float]
    credible: float
    knee: float
    """Of the log scale, or 0."""


def find_extent(seen: Floats, may_be_amount: bool) -> Extent:
    ordered, codes = np.sort(seen), find_codes(seen)
    if codes:
        ordered = ordered[~np.isin(ordered, codes)]
    first, last = _tame_span(ordered)
    # A power of two divides exactly, so a constant column is filled with its very value.
    unit = math.ldexp(0.5, math.frexp(max(abs(ordered[first]), abs(ordered[last])))[1])
    with np.errstate(over="ignore", under="ignore"):
        scaled = ordered / unit
    knee = find_knee(scaled[first : last + 1]) if may_be_amount else 0.0
    low, far = float(scaled[first]), -math.inf
    while knee:
        top, bottom = math.asinh(scaled[last] / knee), math.asinh(low / knee)
        far = knee * math.sinh(min(top + _WILD_LOG_RANGES * (top - bottom), 200))
        if (reached := int(np.searchsorted(scaled, far, "right")) - 1) <= last:
            break
        last = reached
    high = float(scaled[last])
    reach = _WILD_RANGES * (high - low)
    floor = max([low - reach, *((c / unit + low) / 2 for c in codes if c / unit < low)])
    roof = min([math.inf, *((c / unit + high) / 2 for c in codes if c / unit > high)])
    fence = min(max(high + reach, far), roof)
    credible = min(_CREDIBLE * high, roof) if may_be_amount and low >= 0 else fence
    limits = float(ordered[first]), float(ordered[last])
    return Extent(unit, limits, (floor, fence), max(credible, fence), knee)


def _tame_span(ordered: Floats) -> tuple[int, int]:
    """Start from the bulk, and take in each tail for as long as no wide gap cuts it off."""
    n = len(ordered)
    trimmed = max(1, min(n // 100, 3), n // 500) if n >= 5 else 0
    if ordered[trimmed] == ordered[-1 - trimmed]:  # nearly constant, as a rare flag is
        trimmed = min(trimmed, 1)
    span = trimmed, n - 1 - trimmed
    while True:
        low, high = float(ordered[span[0]]), float(ordered[span[1]])
        reach = _WILD_RANGES * (high - low)
        first = int(np.searchsorted(ordered, low - reach))
        last = int(np.searchsorted(ordered, high + reach, "right")) - 1
        if (first, last) == span:
            return span
        span = first, last
