"""For each hole, a donor: an observed row drawn from those most like it."""

import numpy as np
from numpy.typing import NDArray

from .._inputs.encoding import Floats, Indices
from .._models.cells import split
from .._tasks import check_cancelled

_CELL_ROWS = 2000
_BATCH_CELLS = 200_000
_TIE_BREAK = 0.01


def nearest(places: Floats, n_donors: int, k: int, rng: np.random.Generator) -> Indices:
    """For each place after the first `n_donors`, k of those first ones that lie near it.

    The search is exact up to a few thousand donors, and beyond that keeps to one cell of them.
    """
    # Without the random coordinates, all the holes of one kind would share the same k donors.
    ties = _TIE_BREAK * rng.standard_normal((len(places), 3), dtype=np.float32)
    points = np.hstack([(places - places.mean(axis=0)).astype(np.float32), ties])
    donors, holes = points[:n_donors], points[n_donors:]
    cells, members = split(donors, _CELL_ROWS)
    found = np.empty((len(holes), min(k, n_donors)), np.intp)
    for cell, rows in cells.route(holes):
        check_cancelled()
        found[rows] = members[cell][_search(donors[members[cell]], holes[rows], found.shape[1])]
    return found


def _search(donors: NDArray[np.float32], holes: NDArray[np.float32], k: int) -> Indices:
    # ‖d‖²/2 − h·d orders the donors as their distance from h does, and is one product.
    right = np.vstack([-donors.T, np.einsum("ij,ij->i", donors, donors) / 2])
    left = np.hstack([holes, np.ones((len(holes), 1), np.float32)])
    found = np.empty((len(holes), k), np.intp)
    step = _BATCH_CELLS // len(donors)
    for start in range(0, len(holes), step):
        distances = left[start : start + step] @ right
        rows = np.arange(len(distances))
        for rank in range(k):  # for a small k, several times quicker than a partition
            found[start : start + step, rank] = best = distances.argmin(axis=1)
            distances[rows, best] = np.inf
    return found


def pick(candidates: Indices, odds: Floats, rng: np.random.Generator) -> Indices:
    """One candidate from each row, with chances in proportion to the odds."""
    running = odds.cumsum(axis=1)
    passed = running < rng.random((len(odds), 1)) * running[:, -1:]
    return candidates[np.arange(len(odds)), passed.sum(axis=1)]
