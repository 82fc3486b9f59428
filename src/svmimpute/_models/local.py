"""Kernel machines in cells of nearby rows, trained once for guesses or by folds for draws."""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from .._runtime.tasks import run, spread
from .._types import Floats, Indices
from .machines import Machines, Points, Recipe, Trainer
from .partition import Partition, split
from .target import Target

GRID_STEPS = 128
"""Points of total variance 1 are rounded to so many steps a unit, so that a coordinate is saved
in a few bits. That moves a point by about 0.01, a tenth of the way to a near neighbour."""
_LEAST_AXES_ON_GRID = 9  # with fewer, neighbours are nearer, and models are small anyway
_BATCH_CELLS = 8  # in one native call; more would leave cores idle at the end of a table


@dataclass(frozen=True, eq=False)
class LocalMachines:
    partition: Partition
    batches: tuple[Machines, ...]
    """Each has as many of the cells, in their order."""

    @classmethod
    def fit(
        cls, points: Points, target: Target, recipe: Recipe, cell_rows: int, n_jobs: int | None
    ) -> "LocalMachines":
        partition, members = split(points, cell_rows)
        batches = (_Batch(points, target, cells) for cells in _in_batches(members))
        return cls(partition, tuple(run(partial(_fit_batch, recipe), batches, n_jobs=n_jobs)))

    @classmethod
    def cross_fit(
        cls,
        points: Points,
        target: Target,
        recipe: Recipe,
        cell_rows: int,
        folds: NDArray[np.int8],
        k: int,
    ) -> tuple["LocalMachines", Floats]:
        """Machines with outputs for each of k folds in turn, and those outputs at the points."""
        partition, members = split(points, cell_rows)
        batches, outputs = [], np.empty((len(points), k * target.signals().shape[1]))
        for cells in _in_batches(members):
            rows = cells.ravel()
            trainer = Trainer(*_Batch(points, target, cells).own(), n_cells=len(cells))
            machines, outputs[rows] = trainer.cross_fit(recipe, folds[rows], k)
            batches.append(machines)
        return cls(partition, tuple(batches)), outputs

    def outputs(self, points: Points) -> Floats:
        if not len(self.partition.thresholds):
            return self.batches[0].outputs(points)
        (order, edges), size = self.partition.sort(points), self.batches[0].n_cells
        outputs = np.empty((len(points), len(self.batches[0].intercepts) // size))

        def enter(batch: int) -> None:
            first, *cuts, end = edges[batch * size : (batch + 1) * size + 1]
            own = points.take(order[first:end], axis=0)
            # Kept for every batch, compiled sums would triple the memory of a long table's model.
            given = own, [c - first for c in cuts], len(self.batches) == 1
            outputs[order[first:end]] = self.batches[batch].outputs(*given)

        used = [i for i, (first, end) in enumerate(pairwise(edges[::size])) if first < end]
        spread(enter, used, points.size)
        return outputs


def _in_batches(members: Indices) -> Indices:
    return members.reshape(-1, min(len(members), _BATCH_CELLS), members.shape[1])


@dataclass(frozen=True, eq=False)
class _Batch:
    """Its rows are copied out only when it is fitted, or sent to another process."""

    points: Points
    target: Target
    cells: Indices

    def own(self) -> tuple[Points, Target]:
        rows = self.cells.ravel()
        return self.points.take(rows, axis=0), self.target[rows]

    def __reduce__(self) -> tuple[type, tuple]:
        return _Batch, (*self.own(), np.arange(self.cells.size).reshape(self.cells.shape))


def _fit_batch(recipe: Recipe, batch: _Batch) -> Machines:
    points, target = batch.own()
    if points.shape[1] >= _LEAST_AXES_ON_GRID:
        points *= GRID_STEPS
        np.rint(points, out=points)
        points /= GRID_STEPS
    return Trainer(points, target, n_cells=len(batch.cells)).machines(recipe)
