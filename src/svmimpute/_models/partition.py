"""Cells of nearby rows, each small enough for one SVM, so that cost grows linearly with rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from .._types import Floats, Indices

_AXIS_ROWS = 400  # a rough main axis cuts as well as an exact one
_KEPT_SHARE = 0.55  # more overlap helps the rows at an edge, and costs its square in time
_OVERLAPPING_CUTS = 2  # overlap at every cut would make the cost grow faster than the rows
_NUMBERS_AT_ONCE = 500_000  # a copy of so many stays near the processor

Rows = NDArray[np.floating]


@dataclass(frozen=True, eq=False)
class Partition:
    """A full binary tree of cuts, in heap order: node i has the children 2i + 1 and 2i + 2."""

    axes: Floats
    thresholds: Floats

    def sort(self, points: Rows) -> tuple[Indices, list[int]]:
        """The points' positions in the order of their cells, and the edges between the cells."""
        if not (n_cuts := len(self.thresholds)):
            return np.arange(len(points)), [0, len(points)]
        axes, nodes = self.axes.astype(points.dtype), np.zeros(len(points), np.intp)
        for _ in range(n_cuts.bit_length()):
            place = np.einsum("ij,ij->i", points, axes.take(nodes, axis=0))
            nodes += nodes + 1 + (place > self.thresholds.take(nodes))
        order = nodes.astype(np.min_scalar_type(2 * n_cuts)).argsort(kind="stable")
        return order, np.bincount(nodes, minlength=2 * n_cuts + 1).cumsum()[n_cuts - 1 :].tolist()

    def route(self, points: Rows) -> Iterator[tuple[int, Indices]]:
        """Each cell that some of the points fall in, with those points' positions."""
        order, edges = self.sort(points)
        return ((cell, order[a:b]) for cell, (a, b) in enumerate(pairwise(edges)) if a < b)


def split(points: Rows, max_rows: int) -> tuple[Partition, Indices]:
    """Halve the points along their main axis until a cell holds at most `max_rows`.

    Gives a row of members for each cell. The halves of the last cuts overlap, so that a row near
    an edge has neighbours on both sides.
    """
    depth = 0
    while len(points) * (2 * _KEPT_SHARE) ** min(depth, _OVERLAPPING_CUTS) > max_rows * 2**depth:
        depth += 1
    axes, thresholds = np.empty((2**depth - 1, points.shape[1])), np.empty(2**depth - 1)
    members = np.arange(len(points))[None]
    for level in range(depth):
        count, size = members.shape
        nodes = slice(count - 1, 2 * count - 1)
        axes[nodes] = _main_axes(points.take(members[:, :: -(-size // _AXIS_ROWS)], axis=0))
        place = _along(points, members, axes[nodes].astype(points.dtype))
        kept = int(np.ceil((_KEPT_SHARE if depth - level <= _OVERLAPPING_CUTS else 0.5) * size))
        order = place.argpartition([size - kept, size // 2, kept - 1])
        order += size * np.arange(count)[:, None]
        # Just past the median, so that rounding cannot send equal rows different ways.
        thresholds[nodes] = place.take(order[:, size // 2]) + 1e-4
        members = members.take(order)
        members = np.hstack([members[:, :kept], members[:, size - kept :]]).reshape(-1, kept)
    return Partition(axes, thresholds), members


def _along(points: Rows, members: Indices, axes: Rows) -> Rows:
    """The members' places, each row's along its own axis."""
    step = 1 + _NUMBERS_AT_ONCE // axes.size
    parts = (members[:, first : first + step] for first in range(0, members.shape[1], step))
    return np.hstack([np.einsum("nij,nj->ni", points.take(part, axis=0), axes) for part in parts])


def _main_axes(samples: Rows) -> Floats:
    centred = samples - samples.mean(axis=1, dtype=np.float64, keepdims=True)
    return np.linalg.eigh(centred.swapaxes(1, 2) @ centred)[1][..., -1]
