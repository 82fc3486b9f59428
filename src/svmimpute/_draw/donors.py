"""For each hole, a donor: an observed row drawn from those most like it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from svmcore import _products

from .._models.partition import Rows, split
from .._models.straight import median_size
from .._runtime.tasks import check_cancelled
from .._types import Floats, Indices

NEIGHBOURS = 7  # more would blur local structure, and fewer would hand on the same few values
_CELL_ROWS = 2000  # each hole is compared with every donor of its cell
_REACH = 1.4  # of the usual distance; the spacing of donors varies about so much by chance
_TIE_BREAK = 0.01  # far below any distance that matters, and far above float32's rounding
_TIED = (4 * _TIE_BREAK) ** 2  # the squared distance that it seldom exceeds between equal rows

# With gamma weights of shape a, a donor's share among k neighbours has the relative variance
# (k − 1)/(ka + 1). This shape makes it 1, as in a true resample; the usual a = 1 falls short.
_SHAPE = (NEIGHBOURS - 2) / NEIGHBOURS
# The weights often decide among so few, which flattens the odds. This power of a merit undoes that.
_MERIT_POWER = 1 + 1 / (NEIGHBOURS * _SHAPE)


@dataclass(frozen=True, eq=False)
class Bootstrap:
    """Random weights on the donors, through which a draw carries the model's uncertainty."""

    counts: Floats
    """Like the times that each donor is taken in a resample, but not whole."""

    @classmethod
    def draw(cls, n_donors: int, rng: np.random.Generator) -> "Bootstrap":
        return cls(rng.gamma(_SHAPE, 1 / _SHAPE, n_donors) + 1e-12)

    @property
    def weights(self) -> Floats:
        """The counts at variance 1, for a fit to all the donors at once."""
        return 1 + np.sqrt(_SHAPE) * (self.counts - 1)

    def pick(
        self,
        candidates: Indices,
        merits: Floats,
        rng: np.random.Generator,
        support: Floats | float = 1.0,
    ) -> Indices:
        """A place in each row of candidates; over many bootstraps, about in proportion to merit.

        `support` is the share of a row's candidates that count as evidence. A root of a gamma
        weight is about one of a smaller shape, so chains differ as they would with so few donors.
        """
        odds = merits**_MERIT_POWER * self.counts[candidates]
        running = (odds ** (1 / np.reshape(support, (-1, 1)))).cumsum(axis=1)
        passed = running < rng.random((len(running), 1)) * running[:, -1:]
        return np.asarray(passed.sum(axis=1))


def nearest(
    places: Rows, n_donors: int, rng: np.random.Generator, lots: int = 1
) -> tuple[Indices, NDArray[np.float32]]:
    """For each place after the first `n_donors`, its neighbours among those, nearest first; and
    their squared distances.

    With many donors the search keeps to one cell of them, so its cost is linear in the rows.
    With several `lots`, each hole searches a random one, and so draws on that many times as many.
    """
    # Without the random coordinates, all the holes of one kind would share the same few donors.
    noise = _TIE_BREAK * rng.standard_normal((len(places), 3), dtype=np.float32)
    points = np.hstack([places - places[0], noise], dtype=np.float32)
    donors, holes, k = points[:n_donors], points[n_donors:], min(NEIGHBOURS, n_donors)
    if n_donors <= _CELL_ROWS and lots == 1:
        return _products.nearest(donors, holes, k)
    partition, members = split(donors, _CELL_ROWS)
    found, squares = np.empty((len(holes), k), np.intp), np.empty((len(holes), k), np.float32)
    for cell, rows in partition.route(holes):
        given, taken = members[cell], rows
        if (n_lots := max(1, min(lots, len(given) // NEIGHBOURS))) > 1:
            given, taken = rng.permutation(given), rng.permutation(taken)
        for lot in range(n_lots):
            own, served = given[lot::n_lots], taken[lot::n_lots]
            check_cancelled()
            near, squares[served] = _products.nearest(donors.take(own, 0), holes.take(served, 0), k)
            found[served] = own[near]
    return found, squares


def fair_shares(donors: Indices) -> Floats:
    """Lower merits for the donors that are near to more holes than their rivals are.

    Those few would otherwise lend so often that their noise would move every estimate. A full
    correction would send holes to far donors, so the root is taken.
    """
    return np.asarray(np.bincount(donors.ravel())[donors] ** -0.5)


def share_in_reach(squares: NDArray[np.float32]) -> Floats:
    """For each hole, the share of its donors that are as near as donors usually are; one at least.

    At the edge of the data the nearest donors are far, and say less than their number suggests.
    """
    reach = _REACH * np.sqrt(median_size(squares[:, -1]))
    within = squares[:, 1:] <= reach**2 + _TIED
    return np.asarray((1 + within.sum(axis=1)) / squares.shape[1])
