"""A chain's completed table, as it stands between two steps."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .._coded.conditions import follow_ups
from .._coded.groups import place_among
from .._models.straight import unbent
from .._models.training import Training
from .._types import Floats, Indices
from .targets import DrawTarget

_STOCK_ROWS = 10_000  # rows that starting values are taken from; more would start no better
_BATCH_ROWS = 50_000  # bounds the float64 copy of a long table


@dataclass(frozen=True, eq=False)
class State:
    training: Training
    values: Floats
    """NaN until a hole is first drawn. A follow-up keeps its value while its filter skips it."""
    matrix: NDArray[np.float32]

    @classmethod
    def start(cls, training: Training, rng: np.random.Generator) -> "State":
        """Holes take a random row's values, moved by the Gaussian to fit their own row.

        Conditional means are too tame a start: two holes that determine each other keep the
        values that they start with, and so must start with the right spread.
        """
        matrix, gaussian = training.design.matrix.copy(), training.background.single
        weights, size = training.table.row_weights, min(_STOCK_ROWS, 2 * len(matrix))
        rows = np.unique(rng.choice(len(matrix), size, p=weights / weights.sum()))
        stock = gaussian.fill(matrix[rows]) - gaussian.means[0]
        for first in range(0, len(matrix), _BATCH_ROWS):
            batch = matrix[first : first + _BATCH_ROWS]
            others = stock[rng.integers(len(stock), size=len(batch))]
            batch[:] = gaussian.fill(batch - others) + others
        return cls(training, training.table.values.copy(), matrix)

    def inputs(self, target: DrawTarget, part: slice = slice(None)) -> NDArray[np.float32]:
        """The target's inputs, at its donors and then its holes."""
        inputs = self.matrix.take(target.rows[part], axis=0).take(target.dims, axis=1)
        inputs[:, target.shown] = target.shown_values[part]
        return unbent(target.straight, inputs) if target.straight else inputs

    def given(self, target: DrawTarget) -> Floats:
        """The values that limit the target's. A filter is not bound by what its follow-ups drew."""
        table = self.training.table
        if not (later := list(follow_ups(table.conditions, target.column))):
            return self.values
        values = self.values.copy()
        values[:, later] = table.values[:, later]
        return values

    def group_ids(self, target: DrawTarget, column: int) -> Indices:
        """Each of the target's rows' group, by an input as it is now; a follow-up, as shown."""
        groups = self.training.splitter.groups[column]
        ids = groups.ids[target.rows].astype(np.intp)
        if column in follow_ups(self.training.table.conditions, target.column):
            return ids
        drawn = np.flatnonzero(ids == len(groups.keys))
        ids[drawn] = place_among(groups.keys, self.values[target.rows[drawn], column])
        return ids

    def write(self, column: int, rows: Indices, drawn: Floats) -> None:
        """Put in a column's new values, and blank the follow-ups that no longer apply."""
        table, encoder = self.training.table, self.training.encoder
        self.values[rows, column] = drawn
        skipped = table.skipped(self.values)
        for j in (column, *follow_ups(table.conditions, column)):
            at = rows if j == column else np.flatnonzero(table.holes[:, j])
            at = at[~np.isnan(self.values[at, j])]
            self.matrix[at, encoder.edges[j] : encoder.edges[j + 1]] = 0
            block = encoder.encodings[j].encode(self.values[at, j])
            self.matrix[at, encoder.block(j)] = np.nan_to_num(block)
            if j in skipped:
                encoder.mark_not_applicable(self.matrix, skipped[j], j)

    def drawn(self, target: DrawTarget) -> Floats:
        """The values in the target's holes; NaN where it does not apply."""
        values = self.values[target.holes, target.column]
        if (skipped := self.training.table.skipped(self.values).get(target.column)) is not None:
            values[skipped[target.holes]] = np.nan
        return values
