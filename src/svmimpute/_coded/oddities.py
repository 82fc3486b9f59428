"""Numbers that are not what they seem: codes for a missing value, labels, and record numbers."""

import re

import numpy as np

from .._types import Floats

_NINES = re.compile(r"-?(9+[6-9]|8{3,}|7{3,})(\.9+)?|9|-[1-9]")
_MOST_CODES = 5  # at each end: refused, not known, not asked and the like
_NINES_GAP, _OTHER_GAP = 3.0, 10.0  # in ranges of the rest; top codes and real peaks lie nearer
_MOST_NINES, _MOST_OTHERS = 0.5, 0.25  # of the cells; a commoner value is one of the column's own
_LEAST_VALUES = 12  # among fewer, a value that stands apart is one more level
_LEAST_ROWS = 50  # fewer are often all different, or all of one length, by chance


def looks_like_code(value: float) -> bool:
    """Whether a value is written as codes are: 99, 9998, -999, -1."""
    return _NINES.fullmatch(f"{value:.15g}") is not None


def find_codes(seen: Floats) -> tuple[float, ...]:
    """The observed values that stand so far from the rest that they must mean "missing"."""
    rest, suspects = seen, []
    for extreme in (np.max, np.min):
        for place in range(_MOST_CODES):
            if len(rest) < _LEAST_VALUES:
                return ()
            value = float(extreme(rest))
            count, nines = np.count_nonzero(same := rest == value), looks_like_code(value)
            if not (nines or (count > 2 and value and not place)) or count == len(rest):
                break
            rest = rest[~same]
            suspects.append((value, count, nines))
    if not suspects:
        return ()
    low, high = float(rest.min()), float(rest.max())
    # A lone whole number below zero is a code too, unless the counts just run on down to it.
    below = [value for value, _, nines in suspects if value < 0 and nines]
    signed = bool(below) and low >= 0 and (low - max(below) > 2 or bool((rest % 1).any()))
    codes = []
    for value, count, nines in suspects if high > low else ():
        gap, share = max(value - high, low - value) / (high - low), count / len(seen)
        if nines and gap > _NINES_GAP:
            found = share < _MOST_NINES and (count > 1 or abs(value) > 100)
        else:
            found = (gap > _OTHER_GAP or (signed and value in below)) and count > 2
            found = found and share < _MOST_OTHERS and len(np.unique(rest)) >= _LEAST_VALUES
        if found:
            codes.append(value)
    return tuple(sorted(codes))


def are_labels(seen: Floats) -> bool:
    """Whether whole numbers recur and lie scattered with no round step, as postcodes do."""
    if len(seen) < _LEAST_ROWS or not (1000 <= seen[0] < 2**53 and _are_whole(seen)):
        return False
    values, counts = np.unique(seen, return_counts=True)
    sparse = values[-1] - values[0] > 4 * len(values) and values[0] >= 500
    # The share of cells whose value occurs once is the chance that a hole's value is new.
    recurring = np.count_nonzero(counts == 1) < 0.05 * len(seen) and len(values) > 2
    return bool(
        sparse and recurring and values[-1] < 100 * values[0] and np.mean(values % 5 > 0) > 0.5
    )


def are_record_numbers(seen: Floats, n_rows: int) -> bool:
    """Whether whole numbers are all different, and either nearly consecutive or of one length."""
    if len(seen) < _LEAST_ROWS or not _are_whole(seen):
        return False
    low, high = float(seen.min()), float(seen.max())
    long = low >= 1e6 and len(f"{low:.0f}") == len(f"{high:.0f}")
    # In so narrow a range, any measurement would have repeated itself.
    narrow = len(seen) - 1 <= high - low < min(3 * n_rows, len(seen) ** 2 / 20)
    return (long or narrow) and len(np.unique(seen)) == len(seen)


def _are_whole(seen: Floats) -> bool:
    return seen[0] % 1 == 0 and bool((seen == np.rint(seen)).all())
