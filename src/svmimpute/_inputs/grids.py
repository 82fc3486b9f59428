"""The values that a number can take, where it cannot take all: postcodes, Mondays, office hours."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .._coded.oddities import are_labels
from .._coded.traits import Traits
from .._types import Floats, Mask
from .calendar import in_month, split_days

_MOST_PLACES = 100_000  # a saved model holds them
_CHANCE = 1e-3  # that dates free of any pattern would have kept to the one found
_HOURS, _SECONDS = 24, 86_400


@dataclass(frozen=True, eq=False)
class Grid:
    """Stretches of one width, which may be zero."""

    starts: Floats
    width: float

    def nearest(self, values: Floats) -> Floats:
        middles = (self.starts[1:] + self.starts[:-1] + self.width) / 2
        starts = self.starts[np.searchsorted(middles, values)]
        return np.clip(values, starts, starts + self.width)


def find_grid(seen: Floats, traits: Traits) -> Grid | None:
    """From a column's observed values that are not wild."""
    if traits.day and not traits.clock:
        return _of_dates(seen, traits)
    discrete = _recur(seen) if traits.clock else are_labels(seen)
    return Grid(np.unique(seen), 0.0) if discrete else None


def _of_dates(seen: Floats, traits: Traits) -> Grid | None:
    day, stamps = traits.day, np.unique(seen)
    days, shares = split_days(stamps / day + traits.epoch)
    if not 0 < days[-1] - days[0] < _MOST_PLACES:
        return None
    every = np.arange(days[0], days[-1] + 1)
    allowed = _allowed_days(every, np.unique(days) - days[0], len(stamps))
    midnights = (every[allowed] - traits.epoch) * day
    moments = np.unique(np.rint(shares * _SECONDS)) / _SECONDS
    if len(moments) == 2 and math.isclose(np.ptp(moments) * _HOURS, 1):
        # One local time, in a zone with summer time. Each day takes that of the nearest stamp.
        nearest = np.searchsorted((stamps[1:] + stamps[:-1]) / 2, midnights + moments[0] * day)
        return _within(midnights + shares[nearest] * day, 0.0, stamps)
    times, width = _times_of_day(shares, day, int(np.ptp(days)))
    if allowed.all() and len(times) * (width + 1) >= day:
        return None
    if len(midnights) * len(times) > _MOST_PLACES:
        times, width = times[:1], width + times[-1] - times[0]
    return _within((midnights[:, None] + times).ravel(), width, stamps)


def _times_of_day(shares: Floats, day: float, n_days: int) -> tuple[Floats, float]:
    """The starts of the stretches of a day in which stamps lie, and their width, in steps."""
    times = np.rint(shares * day)
    if day == 1:  # dates, though perhaps all at one hour
        return shares[:1], 0.0
    if _recur(times):
        return np.unique(times), 0.0
    step = math.gcd(int(day), *(times[:1000] - times[0]).astype(np.int64).tolist())
    if step > 1 and day / step <= _MOST_PLACES and _is_no_accident(1, 1, 1 / step, len(times) - 1):
        starts, width = np.arange(times[0] % step, day, step), 0.0
    else:
        starts, width = np.arange(_HOURS) * day / _HOURS, day / _HOURS - 1
    hours = np.unique(times * _HOURS // day)
    if n_days > 2 and _is_no_accident(len(hours), _HOURS, len(hours) / _HOURS, len(times)):
        return starts[np.isin(starts * _HOURS // day, hours)], width
    return (np.zeros(1), day - 1) if width else (starts, width)


def _within(starts: Floats, width: float, stamps: Floats) -> Grid | None:
    starts = np.rint(starts)
    starts = starts[(starts + width >= stamps[0]) & (starts <= stamps[-1])]
    return Grid(starts, float(np.rint(width))) if len(starts) else None


def _allowed_days(every: NDArray[np.int64], seen: NDArray[np.int64], count: int) -> Mask:
    """Rule out the weekdays, days of the month and months that are lacking beyond chance."""
    months, before, after = in_month(every)
    allowed = np.ones(len(every), bool)
    kinds = [after, before, every % 7, every % math.gcd(*seen.tolist()), months % 12]
    while kinds:  # the narrowest first, since it may account for the others
        kept = [np.isin(kind, kind[seen]) & allowed for kind in kinds]
        best = min(range(len(kinds)), key=lambda k: kept[k].sum())
        kind, share = kinds.pop(best), kept[best].sum() / allowed.sum()
        found, possible = len(np.unique(kind[seen])), len(np.unique(kind[allowed]))
        if _is_no_accident(found, possible, share, count):
            allowed = kept[best]
    return allowed


def _is_no_accident(found: int, possible: int, share: float, count: int) -> bool:
    """Whether so many values would hardly all fall in some `found` of the `possible` classes."""
    return share < 1 and math.comb(possible, found) * share**count < _CHANCE


def _recur(values: Floats) -> bool:
    """Whether a new value would be a surprise: its chance is the share of those seen only once."""
    counts = np.unique(values, return_counts=True)[1]
    return bool(np.count_nonzero(counts == 1) + 1 < 0.05 * len(values))
