"""Kernel machines in cells of nearby rows, trained once for guesses or by folds for draws."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from .._runtime.tasks import run
from .._types import Floats, Indices
from .machines import Machines, Points, Recipe, Trainer
from .partition import Partition, split
from .target import Target

GRID_STEPS = 128
"""Points of total variance 1 are rounded to so many steps a unit, so that a coordinate is saved
in a few bits. That moves a point by about 0.01, a tenth of the way to a near neighbour."""
_LEAST_AXES_ON_GRID = 9  # with fewer, neighbours are nearer, and models are small anyway


@dataclass(frozen=True, eq=False)
class LocalMachines:
    partition: Partition
    cells: tuple[Machines, ...]

    @classmethod
    def fit(
        cls, points: Points, target: Target, recipe: Recipe, cell_rows: int, n_jobs: int | None
    ) -> "LocalMachines":
        partition, members = split(points, cell_rows)
        cells = (_Cell(points, target, rows) for rows in members)
        return cls(partition, tuple(run(partial(_fit_cell, recipe), cells, n_jobs=n_jobs)))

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
        """Machines with outputs for each of k folds in turn, and the out-of-fold outputs."""
        partition, members = split(points, cell_rows)
        cells, held = [], np.empty(target.signals().shape)
        for rows in members:
            trainer = Trainer(points[rows], target[rows])
            machines, held[rows] = trainer.cross_fit(recipe, folds[rows], k)
            cells.append(machines)
        return cls(partition, tuple(cells)), held

    def outputs(self, points: Points) -> Floats:
        outputs = np.empty((len(points), len(self.cells[0].intercepts)))
        for cell, rows in self.partition.route(points):
            outputs[rows] = self.cells[cell].outputs(points[rows])
        return outputs


@dataclass(frozen=True, eq=False)
class _Cell:
    """Its rows are copied out only when it is fitted, or sent to another process."""

    points: Points
    target: Target
    rows: Indices

    def own(self) -> tuple[Points, Target]:
        return self.points.take(self.rows, axis=0), self.target[self.rows]

    def __reduce__(self) -> tuple[type, tuple]:
        return _Cell, (*self.own(), np.arange(len(self.rows)))


def _fit_cell(recipe: Recipe, cell: _Cell) -> Machines:
    points, target = cell.own()
    if points.shape[1] >= _LEAST_AXES_ON_GRID:
        points = np.divide(np.rint(points * GRID_STEPS), GRID_STEPS, dtype=np.float32)
    return Trainer(points, target).machines(recipe)
