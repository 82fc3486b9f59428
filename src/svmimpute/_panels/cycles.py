"""Finding a series' cycles: peaks in its spectrum, preferably at the calendar's periods."""

import numpy as np
from scipy.fft import next_fast_len, rfft
from scipy.ndimage import uniform_filter1d

from .._types import Floats
from .layout import Layout

_YEAR = 365.2425
_USUAL = (4, 5, 7, 12, 24, 48, _YEAR / 7, 96, 144, 168, 288, _YEAR, 1440)
"""In steps: quarters, working days, days, months, hours and so on down to minutes."""
_DAYS = (24, 48, 96, 144, 288, 1440)
_USUAL_PEAK, _OTHER_PEAK = 6.0, 18.0
"""Over the spectrum nearby. Chance gives the first once in 200, the second once in 300,000."""
_MOST_SLOTS = 2**16
_PADDING = 4
_MOST_CYCLES = 3


def find_periods(layout: Layout, series: Floats, day: float) -> tuple[float, ...]:
    """The periods at which a series without holes repeats. `day` is 0 unless times are dates."""
    if not layout.step or layout.spans.max() < 8 * layout.step:
        return ()
    peaks, longest = _peaks(layout, series)
    n_bins = 2 * (len(peaks) - 1)
    days = [day / layout.step] if day else _DAYS
    usual = [days[0] * count for count in (1, 7, _YEAR)] if day else _USUAL
    heights = {p: peaks[round(n_bins / p)] for p in usual if 2.5 < p <= longest}
    found = [p for p in sorted(heights, key=heights.__getitem__)[::-1] if heights[p] > _USUAL_PEAK]
    # A sharp cycle has overtones, which are no cycles of their own.
    found = [p for p in found if not any(_is_overtone(p, q, 6, longest) for q in found if q > p)]
    lowest = int(n_bins / longest) + 1
    top = lowest + int(peaks[lowest:].argmax())
    if peaks[top] > _OTHER_PEAK and not any(
        _is_overtone(n_bins / top, q, 24, longest) for q in found
    ):
        found.append(n_bins / top)
    # Where each day has a shape, the shape may well depend on the day of the week.
    found += [7 * p for p in found if p in days and 7 * p <= longest and 7 * p not in found]
    return tuple(float(p * layout.step) for p in found[:_MOST_CYCLES])


def _peaks(layout: Layout, series: Floats) -> tuple[Floats, float]:
    """The spectrum of the units' steps over its surroundings, and the longest period it shows."""
    rows = np.flatnonzero(layout.follows)
    began = layout.time[layout.firsts][layout.unit[rows]]
    slots = np.rint(np.minimum((layout.time[rows] - began) / layout.step, _MOST_SLOTS))
    length = int(min(slots.max() + 1, _MOST_SLOTS))
    # The longest units tell most, and a few of them are enough.
    units = np.argsort(-layout.spans, kind="stable")[: min(_MOST_SLOTS // length, 64)]
    ranks = np.full(layout.n_units, -1)
    ranks[units] = np.arange(len(units))
    used = (ranks[layout.unit[rows]] >= 0) & (slots < length)
    rows, slots = rows[used], slots[used].astype(np.intp)
    steps = series[rows] - series[rows - 1]
    steps = np.clip(steps - steps.mean(), -4 * steps.std(), 4 * steps.std())
    grid = np.bincount(ranks[layout.unit[rows]] * length + slots, steps, len(units) * length)
    spectra = rfft(grid.reshape(-1, length), 2 * next_fast_len(_PADDING * length // 2))
    power = (spectra.real**2 + spectra.imag**2).sum(axis=0)
    wide, narrow = 24 * _PADDING + 1, 3 * _PADDING + 1
    ring = wide * uniform_filter1d(power, wide) - narrow * uniform_filter1d(power, narrow)
    return power / (ring / (wide - narrow) + 1e-9 * power.mean() + 1e-18), length / 2


def _is_overtone(period: float, other: float, most: int, longest: float) -> bool:
    ratio = round(other / period)
    return 1 <= ratio <= most and abs(1 / period - ratio / other) < 0.75 / longest
