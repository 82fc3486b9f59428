"""A column's observed values beside its fills, as shares of levels or of bins."""

import datetime as dt
import math
from typing import Any

import numpy as np

from .._table import Coding
from .facts import Distribution

_AXIS_LETTERS = 44
_BINS = 24
_LEVELS_SHOWN = 8


def compare(coding: Coding, observed: np.ndarray, fills: np.ndarray) -> Distribution:
    """Both are coded values; the fills are first rounded and bounded as the table's were."""
    shares = _level_shares if coding.levels else _bin_shares
    return shares(coding, observed, coding.snap(fills.ravel()))


def _level_shares(coding: Coding, observed: np.ndarray, filled: np.ndarray) -> Distribution:
    n_levels = len(coding.levels)
    shares = np.array([_shares(codes, n_levels) for codes in (observed, filled)])
    if n_levels <= _LEVELS_SHOWN + 1:
        return Distribution(shares[0], shares[1], tuple(map(str, coding.levels)))
    order = np.argsort(-shares.sum(axis=0), kind="stable")
    shown, rest = order[:_LEVELS_SHOWN], order[_LEVELS_SHOWN:]
    shares = np.column_stack([shares[:, shown], shares[:, rest].sum(axis=1)])
    labels = (*(str(coding.levels[code]) for code in shown), f"({len(rest):,} others)")
    return Distribution(shares[0], shares[1], labels)


def _bin_shares(coding: Coding, observed: np.ndarray, filled: np.ndarray) -> Distribution:
    """Bins of a round width over all but the farthest values, which join the end bins."""
    parts = [part for part in (observed, filled) if len(part)]
    ends = [end for part in parts for end in _main_range(part)]
    low, high = min(ends), max(ends)
    width = _round_up(high / _BINS - low / _BINS or abs(high) / _BINS or 1.0)
    whole = coding.kind != "number" or bool((observed == np.rint(observed)).all())
    # Whole numbers that have a bin each lie at its middle, not at its edge.
    shift, width = (0.5, 1.0) if whole and width <= 1 else (0.0, width)
    first = math.floor(low / width + shift)
    n_bins = math.floor(high / width + shift) - first + 1

    def shares(values: np.ndarray) -> np.ndarray:
        bins = np.floor(np.clip(values, low, high) / width + shift) - first
        return _shares(np.clip(bins, 0, n_bins - 1), n_bins)

    last = n_bins - 1 if shift else n_bins
    labels = [show_value(coding, (first + k) * width, width) for k in range(last + 1)]
    if any(part.min() < (first - shift) * width for part in parts):
        labels[0] = f"≤ {labels[0]}"
    if any(part.max() > (first + last + shift) * width for part in parts):
        labels[-1] = f"≥ {labels[-1]}"
    longest = max(map(len, labels))
    shown = list(range(last + 1))
    if (longest + 2) * len(labels) > _AXIS_LETTERS:
        shown = [0, last // 2, last] if longest <= 12 else [0, last]
    ticks = tuple(k + shift for k in shown)
    return Distribution(shares(observed), shares(filled), tuple(labels[k] for k in shown), ticks)


def _main_range(values: np.ndarray) -> tuple[float, float]:
    """The middle 99%, or as little as the middle 90% where a long tail would squash the rest."""
    shares = [0.005, 0.05, 0.25, 0.75, 0.95, 0.995]
    lowest, low, q1, q3, high, highest = np.quantile(values, shares, method="nearest").tolist()
    reach = 4 * (q3 - q1) or math.inf
    return max(lowest, min(low, q1 - reach)), min(highest, max(high, q3 + reach))


def _round_up(width: float) -> float:
    power = 10.0 ** math.floor(math.log10(max(width, 1e-307)))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= width * 0.999)


def _shares(codes: np.ndarray, n: int) -> np.ndarray:
    return np.bincount(codes.astype(np.intp), minlength=n) / max(len(codes), 1)


def show_value(coding: Coding, coded: float, width: float) -> str:
    """A coded value in the column's own terms, as exactly as bins of `width` need."""
    if coding.kind == "number":
        if 1e-4 <= width < 1e12:
            return f"{coded:,.{max(0, -math.floor(math.log10(width)))}f}"
        return f"{coded:.6g}"
    exact = coding.origin + round(coded) * coding.step
    if coding.kind == "integer":
        return f"{exact:,}"
    if coding.kind == "duration":
        return "-" * (exact < 0) + str(dt.timedelta(microseconds=abs(exact) // 1000))
    seconds = width * coding.step / 1e9
    unit: Any = (
        "D" if seconds >= 86_400 else "m" if seconds >= 60 else "s" if seconds >= 1 else "us"
    )
    return str(np.datetime_as_string(np.datetime64(exact // 1000, "us"), unit)).replace("T", " ")
