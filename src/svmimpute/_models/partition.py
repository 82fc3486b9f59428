"""Cells of nearby rows, each small enough for one SVM, so that cost grows linearly with rows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .._types import Floats, Indices

_AXIS_ROWS = 1000  # a rough main axis cuts as well as an exact one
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
                beyond = _along(points[rows], self.axes[node]) > self.thresholds[node]
                pending += [(2 * node + 2, rows[beyond]), (2 * node + 1, rows[~beyond])]


def split(points: NDArray[np.floating], max_rows: int) -> tuple[Partition, list[Indices]]:
    """Halve the points along their main axis until a cell holds at most `max_rows`.

    The halves of the last cuts overlap, so that a row near an edge has neighbours on both sides.
    """
    depth = 0
    while len(points) * (2 * _KEPT_SHARE) ** min(depth, _OVERLAPPING_CUTS) > max_rows * 2**depth:
        depth += 1
    members = [np.arange(len(points))]
    axes, thresholds = [], []
    for cuts_left in range(depth, 0, -1):
        share = _KEPT_SHARE if cuts_left <= _OVERLAPPING_CUTS else 0.5
        halves = []
        for rows in members:
            axis = _main_axis(points[rows[:: -(-len(rows) // _AXIS_ROWS)]])
            place = _along(points[rows], axis)
            order = np.argsort(place, kind="stable")
            kept = int(np.ceil(share * len(rows)))
            axes.append(axis)
            # Just past the median, so that rounding cannot send equal rows different ways.
            thresholds.append(place[order[len(rows) // 2]] + 1e-4)
            halves += [np.sort(rows[order[:kept]]), np.sort(rows[order[-kept:]])]
        members = halves
    return Partition(np.reshape(axes, (len(axes), points.shape[1])), np.array(thresholds)), members


def _along(points: NDArray[np.floating], axis: Floats) -> NDArray[np.floating]:
    return np.einsum("ij,j->i", points, axis.astype(points.dtype))


def _main_axis(points: NDArray[np.floating]) -> Floats:
    centred = points - points.mean(axis=0, dtype=np.float64)
    return np.linalg.eigh(centred.T @ centred)[1][:, -1]
