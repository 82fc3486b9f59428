"""A date's place in the week, the month, the year and the day; and nights over midnight."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import fdtrc

from .._coded.traits import Traits
from .._types import Floats

_YEAR = 365.2425
# Each part's period in days, and its number of inputs.
PARTS = {"hour": (1.0, 4), "weekday": (7.0, 7), "day": (_YEAR / 12, 4), "season": (_YEAR, 4)}
_LEAST_CYCLES = 1.5  # over fewer, the date itself says as much
_LEVEL = 1e-3  # of the test; a part that tells nothing only blurs the kernel a little
_NARROWER = 0.8  # times of day are cut elsewhere than at midnight if that shrinks their spread so
_ROUNDING = 1e-9  # of a day, so that midnight is not taken for the day before


@dataclass(frozen=True)
class Calendar:
    day: float
    epoch: float
    parts: tuple[str, ...]

    @property
    def width(self) -> int:
        return sum(PARTS[part][1] for part in self.parts)

    def __call__(self, values: Floats) -> Floats:
        """The parts' inputs, side by side."""
        days = np.nan_to_num(values) / self.day + self.epoch + _ROUNDING
        return np.hstack([_inputs(part, days) for part in self.parts])


def find_calendar(values: Floats, traits: Traits, residuals: Floats) -> Calendar | None:
    """The parts that explain some of what a linear fit leaves of the other columns, if any do."""
    parts, span = [], np.ptp(values) / traits.day
    for part, (period, _) in PARTS.items():
        if span < (0.8 if traits.clock else _LEAST_CYCLES) * period:
            continue
        inputs = Calendar(traits.day, traits.epoch, (part,))(values)
        axes, sizes, _ = np.linalg.svd(inputs - inputs.mean(axis=0), full_matrices=False)
        axes = axes[:, sizes > 0.5]  # a part that is the same in nearly every row has none
        used, spare = axes.shape[1], len(values) - axes.shape[1] - 1
        if not used or spare < used:
            continue
        shares = ((axes.T @ residuals) ** 2).sum(axis=0) / ((residuals**2).sum(axis=0) + 1e-12)
        best = min(shares.max(initial=0), 1 - 1e-9)
        if fdtrc(used, spare, best / (1 - best) * spare / used) * len(shares) < _LEVEL:
            parts.append(part)
    return Calendar(traits.day, traits.epoch, tuple(parts)) if parts else None


@dataclass(frozen=True)
class Night:
    """Times of day in one unbroken run: those before `start` count as the next day's."""

    start: float
    midnight: float
    """The one that ends the day."""
    day: float

    def unwrap(self, times: Floats) -> Floats:
        return np.where(times < self.start, times + self.day, times)

    def wrap(self, times: Floats) -> Floats:
        return np.where(np.rint(times) >= self.midnight, times - self.day, times)


def find_night(seen: Floats, traits: Traits) -> Night | None:
    """Cut the clock where the times then spread least, unless midnight does nearly as well."""
    times, day = np.sort(seen), traits.day
    moved = np.arange(len(times)) / len(times)
    before = np.concatenate([[0], np.cumsum(times - times.mean())[:-1]]) / len(times)
    variances = times.var() + 2 * day * before + day**2 * moved * (1 - moved)
    best = int(variances.argmin())
    if not variances[best] < _NARROWER**2 * variances[0]:
        return None
    start = float(times[best - 1] + times[best]) / 2
    return Night(start, float(np.rint((1 - traits.epoch) * day)), day)


def split_days(days: Floats) -> tuple[NDArray[np.int64], Floats]:
    """Whole days since 1970, and the share of the day that has passed."""
    whole = np.floor(days + _ROUNDING)
    return whole.astype(np.int64), np.maximum(days - whole, 0)


def in_month(days: NDArray[np.int64]) -> tuple[NDArray[np.int64], ...]:
    """Months since 1970, and the days of the month that lie before and after each day."""
    months = days.astype("M8[D]").astype("M8[M]")
    later = months + np.timedelta64(1, "M")
    first, following = (m.astype("M8[D]").astype(np.int64) for m in (months, later))
    return months.astype(np.int64), days - first, following - 1 - days


def _inputs(part: str, days: Floats) -> Floats:
    if part == "weekday":
        return (np.floor(days)[:, None] % 7 == np.arange(7)).astype(np.float64)
    if part == "day":
        _, before, after = in_month(split_days(np.clip(days, -1e9, 1e9))[0])
        turn = 2 * np.pi * before / (before + after + 1)
        return np.column_stack([np.cos(turn), np.sin(turn), before == 0, after == 0])
    turn = 2 * np.pi * (days / PARTS[part][0] % 1)
    return np.column_stack([np.cos(turn), np.sin(turn), np.cos(2 * turn) / 2, np.sin(2 * turn) / 2])
