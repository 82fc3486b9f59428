"""What draws need along time: a regression with correlated errors, and gaps drawn as wholes."""

from collections.abc import Iterator

import numpy as np

from .._types import Floats, Indices, Mask
from .covariance import Covariance
from .layout import Layout, starts
from .smoother import krige, on_neighbours

_PAST_ROWS = 6  # that a row is predicted from; with the unit's level, more add next to nothing
_SPARE_PASSES = 1  # so that holes drawn together lie at least two whole gaps apart


class Innovations:
    """What is new in each of some rows given its unit's earlier ones, at a variance of 1.

    Innovations are all but uncorrelated, so least squares on them is generalised least squares,
    and resampling them is a valid bootstrap.
    """

    def __init__(self, layout: Layout, covariance: Covariance, rows: Indices) -> None:
        near = np.arange(len(rows))[:, None] - np.arange(1, _PAST_ROWS + 1)
        unit, time = layout.unit[rows], layout.time[rows]
        valid, near = near >= 0, np.maximum(near, 0)
        lags = time[near] - time[:, None]
        valid &= (unit[near] == unit[:, None]) & ~np.isnan(lags)
        level = np.full(len(rows), covariance.tiers.sum())
        weights, variances = krige(covariance, lags, valid.astype(np.intp), level)
        self._past = on_neighbours(weights, near, len(rows))
        self._spreads = np.sqrt(variances)[:, None]

    def __call__(self, values: Floats) -> Floats:
        return (values - self.expected(values)) / self._spreads

    def expected(self, values: Floats) -> Floats:
        return np.asarray(self._past @ values)


def least_squares(x: Floats, y: Floats, weights: Floats) -> Floats:
    """Slopes through the origin. A trace of ridge copes with inputs that repeat each other."""
    scales = np.sqrt(weights @ x**2)
    x = x / np.where(scales > 1e-7 * scales.max(), scales, np.inf)
    weighted = x.T * weights
    slopes = np.linalg.solve(weighted @ x + 1e-6 * np.eye(len(scales)), weighted @ y)
    return slopes / (scales[:, None] + 1e-300)


def passes(layout: Layout, holes: Mask) -> Iterator[tuple[Indices, Indices]]:
    """The rows that are known, and the holes to draw given those, until no hole is left.

    Each pass halves what is left of the gaps. A hole is drawn given all that earlier passes drew,
    and those of one pass have known rows between them, so a gap is one draw of a whole path.
    """
    places = np.flatnonzero(holes)
    first = np.flatnonzero(starts(layout.unit[places]))
    ranks = np.arange(len(places)) - np.repeat(first, np.diff(first, append=len(places))) + 1
    gaps = np.diff(np.flatnonzero(np.diff(places, prepend=-2) > 1), append=len(places))
    known = ~holes
    for level in reversed(range(int(gaps.max(initial=0)).bit_length() + _SPARE_PASSES + 1)):
        wanted = places[(ranks % 2**level == 0) & ~known[places]]
        if len(wanted):
            yield np.flatnonzero(known), wanted
            known[wanted] = True


def neighbouring(layout: Layout, values: Floats) -> Floats:
    """Each row's values one row before and one after; its own at a unit's end."""
    rows = np.arange(len(layout))
    before, after = rows - layout.follows, rows + np.append(layout.follows[1:], False)
    return np.hstack([values[before], values[after]])
