"""Cells of nearby rows, each small enough for one SVM, so that cost grows linearly with rows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .._types import Floats, Indices, Mask

_AXIS_ROWS = 400  # a rough main axis cuts as well as an exact one
_KEPT_SHARE = 0.55  # more overlap helps the rows at an edge, and costs its square in time
_OVERLAPPING_CUTS = 2  # overlap at every cut would make the cost grow faster than the rows


@dataclass(frozen=True, eq=False)
class Partition:
    """A full binary tree of cuts, in heap order: node i has the children 2i + 1 and 2i + 2."""

    axes: Floats
    thresholds: Floats

    def route(self, points: NDArray[np.floating]) -> Iterator[tuple[int, Indices]]:
        """Each cell that some of the points fall in, with those points' positions."""
        pending = [(0, np.arange(len(points)))]
        while pending:
            node, rows = pending.pop()
            if not len(rows):
                continue
            if node >= len(self.thresholds):
                yield node - len(self.thresholds), rows
            else:
                place = _along(points.take(rows, axis=0), self.axes[node])
                beyond = place > self.thresholds[node]
                pending += [(2 * node + 2, rows[beyond]), (2 * node + 1, rows[~beyond])]


def split(points: NDArray[np.floating], max_rows: int) -> tuple[Partition, list[Indices]]:
    """Halve the points along their main axis until a cell holds at most `max_rows`.

    The halves of the last cuts overlap, so that a row near an edge has neighbours on both sides.
    """
    depth = 0
    while len(points) * (2 * _KEPT_SHARE) ** min(depth, _OVERLAPPING_CUTS) > max_rows * 2**depth:
        depth += 1
    axes, thresholds = np.empty((2**depth - 1, points.shape[1])), np.empty(2**depth - 1)
    members = []
    # Depth first, each node with a copy of its own points, so that the deep ones stay in the cache.
    pending = [(0, depth, np.arange(len(points)), points)]
    while pending:
        node, cuts_left, rows, own = pending.pop()
        if not cuts_left:
            members.append(rows)
            continue
        axes[node] = _main_axis(own[:: -(-len(rows) // _AXIS_ROWS)])
        place = _along(own, axes[node])
        ordered = np.sort(place)
        # Just past the median, so that rounding cannot send equal rows different ways.
        thresholds[node] = ordered[len(rows) // 2] + 1e-4
        kept = int(np.ceil((_KEPT_SHARE if cuts_left <= _OVERLAPPING_CUTS else 0.5) * len(rows)))
        low, high = _lowest(place, ordered, kept), ~_lowest(place, ordered, len(rows) - kept)
        for child, half in ((2 * node + 2, high), (2 * node + 1, low)):
            picks = np.flatnonzero(half)
            part = own.take(picks, axis=0) if cuts_left > 1 else own
            pending.append((child, cuts_left - 1, rows[picks], part))
    return Partition(axes, thresholds), members


def _lowest(values: NDArray[np.floating], ordered: NDArray[np.floating], count: int) -> Mask:
    """That many of the values, the earlier first among equals."""
    edge = ordered[max(count - 1, 0)]
    chosen = values < edge
    chosen[np.flatnonzero(values == edge)[: count - np.count_nonzero(chosen)]] = True
    return chosen


def _along(points: NDArray[np.floating], axis: Floats) -> NDArray[np.floating]:
    return np.einsum("ij,j->i", points, axis.astype(points.dtype))


def _main_axis(points: NDArray[np.floating]) -> Floats:
    centred = points - points.mean(axis=0, dtype=np.float64)
    return np.linalg.eigh(centred.T @ centred)[1][:, -1]
