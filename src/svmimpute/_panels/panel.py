"""A coded table sorted by group and time, and the way back from there to its holes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from .._coded import CodedTable, Keys
from .._inputs.calendar import Night
from .._inputs.design import LONG_ROWS
from .._models.scores import Scores
from .._types import Floats, Indices
from .companions import Companions
from .constants import collapse, groups_of, spread
from .layout import Layout, starts
from .memory import Memory
from .placing import Placer, coded_key
from .scales import without_wild


@dataclass(frozen=True, eq=False)
class Panel:
    source: CodedTable
    """The table as it came."""
    keys: Keys
    layout: Layout
    values: Floats
    """The table's rows and any remembered ones, in layout order."""
    n_levels: tuple[int, ...]

    @classmethod
    def of(cls, table: CodedTable, memory: Memory | None = None) -> "Panel":
        keys = table.keys
        assert keys is not None
        values, keys = (table.values, keys) if memory is None else memory.beside(table.values, keys)
        keys = Placer(values, table.n_levels, len(table.values)).place(keys)
        layout = Layout.of(keys)
        return cls(table, keys, layout, values[layout.order], table.n_levels)

    @property
    def is_long(self) -> bool:
        return len(self.layout) > LONG_ROWS

    @property
    def measures(self) -> list[int]:
        """The columns other than those of the groups and the time, and the flags."""
        return [j for j in range(len(self.source.n_levels)) if j not in self.keys.columns]

    def companions(self) -> Companions:
        """Labels are coded in order, but those that fitting did not see come last."""
        if not self.layout.tiers:
            return Companions(self.layout)
        labels = self.keys.groups[self.layout.order[starts(self.layout.tiers[0])], 0]
        in_order = labels < (self.n_levels[self.keys.columns[0]] or np.inf)
        return Companions(self.layout, int(in_order.sum()))

    def prepared(
        self, constants: Mapping[int, int], blanks: Iterable[int], nights: Mapping[int, Night]
    ) -> "Panel":
        """With constants copied, nights unbroken, no wild values, and a flag for each blank."""
        flags = np.isnan(self.values[:, list(blanks)])
        values = np.hstack([self.values, flags], dtype=np.float64)
        for j in self.measures:
            if j in constants:
                values[:, j] = spread(self.layout, values[:, j], constants[j])
            elif not self.n_levels[j]:
                column = nights[j].unwrap(values[:, j]) if j in nights else values[:, j]
                values[:, j] = without_wild(self.layout, column)
        return replace(self, values=values, n_levels=self.n_levels + (2,) * flags.shape[1])

    def hole_places(self, j: int) -> Indices:
        """Where a column's holes lie in the layout, in the table's order."""
        return self.layout.places[np.flatnonzero(self.source.holes[:, j])]

    def collapsed(self, tier: int, constants: Mapping[int, int]) -> CodedTable:
        """One row for each group or time. The other rows' weights count only in fitting."""
        width, weights = len(self.source.n_levels), self.source.weights
        fitting = weights is not None and len(weights) == len(self.layout)
        table = CodedTable(
            self.values[:, :width],
            self.source.n_levels,
            self.source.row_weights[self.layout.order] if fitting else None,
            traits=self.source.traits,
        )
        return collapse(self.layout, table, tier, constants, self.keys)

    def at_holes(self, j: int, wanted: Indices, scores: Scores) -> Scores:
        """From scores at all the places where a column is empty."""
        return scores[np.searchsorted(wanted, self.hole_places(j))]

    def copied(
        self,
        tier: int,
        constants: Mapping[int, int],
        small: CodedTable,
        found: Mapping[int, Scores],
    ) -> dict[int, Scores]:
        """The scores of a tier's constants at their holes: their group's value, or its scores."""
        scores = {}
        for j in (j for j in constants if constants[j] == tier):
            lacking = small.holes[:, j]
            parts = [(~lacking, Scores.sure(small.values[~lacking, j]))]
            parts += [(lacking, found[j])] if lacking.any() else []
            each = Scores.gathered(len(lacking), parts)
            scores[j] = each[groups_of(self.layout, tier)[self.hole_places(j)]]
        return scores

    def placed(self, j: int) -> Floats:
        """At a key column's holes, the value that the row's place has; NaN if it found none."""
        values = self.values[self.layout.places]
        coded = coded_key(values, self.keys, j, bool(self.n_levels[j]))
        return coded[np.flatnonzero(self.source.holes[:, j])]
