"""A kernel vote among nearby rows, for a category with too many levels for one machine each."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from .._inputs.design import Cases
from .._inputs.lookups import Repeats
from .._runtime.tasks import check_cancelled
from .._types import Floats, Indices
from .machines import Points
from .metric import Metric
from .partition import Partition, split
from .scores import Scores
from .target import Target

_CELL_ROWS = 2000  # each hole is compared with every row of its cell
_CHUNK_ROWS = 250  # their distances then fit in the processor's cache
_ROUNDING = 1e-10  # a variance that float32 alone can give a constant input


@dataclass(frozen=True, eq=False)
class Voters:
    """The training rows of one cell, sorted by level."""

    points: Points
    weights: Floats
    levels: Floats
    starts: Indices
    """Where each of `levels` begins."""

    def elect(self, points: Points) -> Scores:
        check_cancelled()
        voters, points64 = self.points.astype(np.float64), points.astype(np.float64)
        squares = points64 @ (-2 * voters.T) + (voters**2).sum(axis=1)
        squares += (points64**2).sum(axis=1, keepdims=True) + 1e-9
        # The nearest voter sets the kernel's width, so an exact match outvotes all the rest.
        votes = np.exp(-np.minimum(squares / squares.min(axis=1, keepdims=True), 50)) * self.weights
        votes = np.add.reduceat(votes, self.starts, axis=1)
        return Scores.ranked(self.levels, votes / votes.sum(axis=1, keepdims=True))


@dataclass(frozen=True, eq=False)
class VoteModel:
    metric: Metric
    partition: Partition
    voters: tuple[Voters, ...]

    def scores(self, cases: Cases) -> Scores:
        points = self.metric.place(cases.inputs, cases.variances)
        parts = [
            (part, self.voters[cell].elect(points[part]))
            for cell, rows in self.partition.route(points)
            for part in np.array_split(rows, -(-len(rows) // _CHUNK_ROWS))
        ]
        return Scores.gathered(len(cases), parts)


class Vote:
    """A vote has nothing to tune: its metric has a closed form."""

    def train(
        self, cases: Cases, target: Target, repeats: Repeats | None, n_jobs: int | None
    ) -> VoteModel:
        scales = _separation(cases, target)
        metric = Metric.scaled(cases.inputs[:_CELL_ROWS], np.diag(scales), len(scales))
        points = metric.place(cases.inputs, cases.variances)
        partition, members = split(points, _CELL_ROWS)
        voters = []
        for rows in members:
            rows = rows[np.argsort(target.values[rows], kind="stable")]
            levels, starts = np.unique(target.values[rows], return_index=True)
            voters.append(Voters(points[rows], target.weights[rows], levels, starts))
        return VoteModel(metric, partition, tuple(voters))


def _separation(cases: Cases, target: Target) -> Floats:
    """A scale for each input, from how much less it varies within a level than over all rows."""
    _, levels = np.unique(target.values, return_inverse=True)
    membership = csr_array((np.ones(len(levels)), (levels, np.arange(len(levels)))))
    scales = np.zeros(cases.inputs.shape[1])
    for dim, (values, variances) in enumerate(zip(cases.inputs.T, cases.variances.T, strict=True)):
        seen = (variances == 0).astype(np.float64)
        centred = (values - values @ seen / max(seen.sum(), 1)) * seen
        counts, sums = membership @ seen, membership @ centred
        repeats = seen.sum() - np.count_nonzero(counts)
        total = centred @ centred / max(seen.sum(), 1)
        if repeats > 0 and total > _ROUNDING:
            within = (centred @ centred - sums**2 @ (1 / np.maximum(counts, 1))) / repeats
            scales[dim] = np.sqrt(max(1 - within / total, 0) / (max(within, 0) + 1e-6 * total))
    return scales
