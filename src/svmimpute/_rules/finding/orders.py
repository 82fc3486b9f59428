"""One column that is never above another, and limits on the gap between two that stay close."""

from collections.abc import Iterator

import numpy as np

from ..._types import Floats, Indices, Mask
from ..syntax import spell_value
from .overlap import Overlap
from .sample import Finding, Sample, rounded_up

_FIRST_ROWS = 24
"""All pairs are compared on so many rows, which few survive, and then on ever more."""
_MOST_ORDERS = 400  # pairs whose evidence is worked out: somewhat more than are kept in the end
_CLOSE = 0.5
"""Two columns stay close if their gap's standard deviation is under this share of their own."""
_EDGE_ROWS = 10
"""So many of the extreme gaps show whether gaps stop at a limit or only thin out."""


def find_orders(sample: Sample, overlap: Overlap) -> Iterator[Finding]:
    kinds = np.array([coding.kind if coding.unit else "" for coding in sample.codings])
    usable = sample.numeric & (sample.n_values > 1)
    threshold = sample.threshold(2 * int(usable.sum()) * int(sample.wanted.sum()))
    for kind in np.unique(kinds[usable]):
        columns = np.flatnonzero(usable & (kinds == kind))
        # No order can have more evidence than the rows have permutations.
        if len(columns) > 1 and np.log(np.arange(1, sample.counts.max() + 1)).sum() > threshold:
            yield from _orders_among(sample, overlap, columns, threshold, timed=bool(kind))


def _orders_among(
    sample: Sample, overlap: Overlap, columns: Indices, threshold: float, timed: bool
) -> Iterator[Finding]:
    cells = sample.in_units(sample.cells[columns], columns)
    low, high = _unbroken(cells, sample.wanted[columns])
    kept = np.zeros((len(columns),) * 2, bool)
    found = {}
    for a, b in zip(*_likeliest(sample, columns, low, high), strict=True):
        both = sample.seen[columns[a]] & sample.seen[columns[b]]
        under, over = cells[a, both], cells[b, both]
        evidence = _evidence(under, over)
        clear = evidence > threshold and (under < over).any()
        if clear and not overlap.hides_disorder(columns[a], columns[b], 1, 0.0):
            kept[a, b], found[a, b] = True, (under, over, evidence)
    through = (kept * sample.always_apply[columns]).astype(np.float32) @ kept.astype(np.float32) > 0
    for (a, b), (under, over, evidence) in found.items():
        first, second = sample.name(columns[a]), sample.name(columns[b])
        least, most = _gap_limits(under, over, timed)
        if least and overlap.hides_disorder(columns[a], columns[b], 1, least):
            least = None
        if most and overlap.hides_disorder(columns[a], columns[b], -1, -most):
            most = None
        text = f"{second} - {first}"
        if most:
            text = f"{spell_value(least or 0.0)} <= {text} <= {spell_value(most)}"
        elif least:
            text = f"{text} >= {spell_value(least)}"
        elif through[a, b]:
            continue
        else:
            text = f"{first} <= {second}"
        yield Finding(text, len(under), evidence)


def _unbroken(cells: Floats, wanted: Mask) -> tuple[Indices, Indices]:
    """The pairs whose ranges overlap, and whose first is in no row above the second."""
    open_pairs = np.fmax.reduce(cells, axis=1)[:, None] > np.fmin.reduce(cells, axis=1)
    open_pairs &= (wanted[:, None] | wanted) & ~np.eye(len(cells), dtype=bool)
    for row in np.ascontiguousarray(cells[:, :_FIRST_ROWS].T):
        open_pairs &= ~(row[:, None] > row)
    low, high = np.nonzero(open_pairs)
    start = _FIRST_ROWS
    while start < cells.shape[1] and len(low):
        part = cells[:, start : (start := start + min(3 * start, 1 + 2_000_000 // len(low)))]
        unbroken = ~(part[low] > part[high]).any(axis=1)
        low, high = low[unbroken], high[unbroken]
    return low, high


def _likeliest(
    sample: Sample, columns: Indices, low: Indices, high: Indices
) -> tuple[Indices, Indices]:
    """Of too many pairs, those whose ranges overlap most, by their 64 quantiles."""
    if len(low) <= _MOST_ORDERS:
        return low, high
    places = (np.linspace(0, 1, 64) * (sample.counts[columns, None] - 1)).astype(np.intp)
    quantiles = sample.in_units(sample.ordered[columns[:, None], places], columns)
    overlap = np.empty(len(low))
    for b in np.unique(high):
        overlap[high == b] = np.searchsorted(quantiles[b], quantiles[low[high == b]]).sum(axis=1)
    best = np.argsort(-overlap, kind="stable")[:_MOST_ORDERS]
    return low[best], high[best]


def _evidence(under: Floats, over: Floats) -> float:
    """−ln of the share of all pairings of these values in which none is above its partner.

    The largest value picks first among the partners that are no smaller, then the next, and so on.
    """
    left = np.arange(1, len(under) + 1)
    too_small = np.searchsorted(np.sort(over), np.sort(under))
    return float(-np.log1p(-too_small / left).sum())


def _gap_limits(under: Floats, over: Floats, timed: bool) -> tuple[float | None, float | None]:
    """The least and the most gap, where the columns stay close and the gaps stop sharply there."""
    gaps, n = over - under, len(under)
    if n < 5 * _EDGE_ROWS or not gaps.std() < _CLOSE * under.std():
        return None, None
    gaps.sort()
    span = gaps[-1] - gaps[0]
    limits: list[float | None] = []
    for end, inner in ((gaps[0], gaps[_EDGE_ROWS - 1]), (gaps[-1], gaps[-_EDGE_ROWS])):
        edge = end - inner
        if np.count_nonzero(np.abs(gaps - end) <= 1e-9 * span) >= max(_EDGE_ROWS // 2, n / 50):
            limits.append(float(f"{end:.9g}"))
        elif timed and abs(edge) < 2 * _EDGE_ROWS * span / n and end + edge > 0:
            outer = rounded_up(end + edge, 2)
            limits.append(outer if edge > 0 else float(f"{2 * (end + edge) - outer:.2g}"))
        else:
            limits.append(None)
    return (limits[0], limits[1]) if span else (None, None)
