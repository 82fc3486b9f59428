"""For each hole, a donor: an observed row drawn from those most like it."""

from dataclasses import dataclass

import numpy as np

from svmcore import _products

from .._models.partition import split
from .._runtime.tasks import check_cancelled
from .._types import Floats, Indices

NEIGHBOURS = 7  # more would blur local structure, and fewer would hand on the same few values
_CELL_ROWS = 2000  # each hole is compared with every donor of its cell
_REACH = 1.4  # of the usual distance; the spacing of donors varies about so much by chance
_TIE_BREAK = 0.01  # far below any distance that matters, and far above float32's rounding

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


def nearest(places: Floats, n_donors: int, rng: np.random.Generator, lots: int = 1) -> Indices:
    """For each place after the first `n_donors`, its neighbours among those, nearest first.

    With many donors the search keeps to one cell of them, so its cost is linear in the rows.
    With several `lots`, each hole searches a random one, and so draws on that many times as many.
    """
    # Without the random coordinates, all the holes of one kind would share the same few donors.
    points = np.empty((len(places), places.shape[1] + 3), np.float32)
    np.subtract(places, places.mean(axis=0), out=points[:, :-3])
    points[:, -3:] = _TIE_BREAK * rng.standard_normal((len(places), 3), dtype=np.float32)
    donors, holes = points[:n_donors], points[n_donors:]
    partition, members = split(donors, _CELL_ROWS)
    found = np.empty((len(holes), min(NEIGHBOURS, n_donors)), np.intp)
    for cell, rows in partition.route(holes):
        given, taken = members[cell], rows
        if (n_lots := max(1, min(lots, len(given) // NEIGHBOURS))) > 1:
            given, taken = rng.permutation(given), rng.permutation(taken)
        for lot in range(n_lots):
            own, served = given[lot::n_lots], taken[lot::n_lots]
            check_cancelled()
            near, _ = _products.nearest(donors.take(own, 0), holes.take(served, 0), found.shape[1])
            found[served] = own[near]
    return found


def share_in_reach(places: Floats, donors: Indices) -> Floats:
    """For each hole, the share of its donors that are as near as donors usually are; one at least.

    At the edge of the data the nearest donors are far, and say less than their number suggests.
    """
    gaps = places.take(donors, axis=0)
    gaps -= places[len(places) - len(donors) :, None]
    squares = np.einsum("ijk,ijk->ij", gaps, gaps)
    reach = _REACH * np.sqrt(np.sort(squares[:, -1])[len(squares) // 2]) + _TIE_BREAK
    return np.maximum((squares <= reach**2).sum(axis=1), 1) / donors.shape[1]
