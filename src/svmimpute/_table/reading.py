"""Tell a column's observed cells from its holes and its cells that are not applicable."""

import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from .._types import Mask
from .cells import Cells, holding
from .coding import Coding
from .request import Rule
from .source import Source

ABSENT = -1
"""The position of a column that the table may lack, and does. It has no value, and no hole."""


@dataclass(frozen=True, eq=False)
class Reading:
    """One column under its rule."""

    stored: Cells
    """As the table holds it, but with codes made empty."""
    typed: Cells
    """The same, with Python numbers, dates and the like as such."""
    not_applicable: Mask
    blank: bool
    """Whether the column holds nothing that has to be kept, so that it may change its type."""

    @property
    def holes(self) -> Mask:
        return self.stored.empty & ~self.not_applicable

    def cells_for(self, coding: Coding) -> Cells:
        """The cells as a fitted coding reads them: as labels, or as quantities if they can be."""
        return self.stored if coding.levels else self.typed.typed()


class Reader:
    """Reads a table's columns by their places in the table that the rules were made for."""

    def __init__(self, source: Source, positions: Sequence[int], rules: Sequence[Rule]) -> None:
        self.source = source
        self.positions = positions
        self._rules = rules

    def name(self, column: int) -> Hashable:
        return self.source.names[self.positions[column]]

    def read(self, column: int) -> Reading:
        if self.positions[column] == ABSENT:
            nothing = Cells.of_array(np.full(self.source.n_rows, np.nan))
            return Reading(nothing, nothing, nothing.empty, True)
        rule = self._rules[column]
        raw = self.source.read(self.positions[column])
        not_applicable = holding(raw, rule.not_applicable) | raw.not_applicable
        stored = raw.without(not_applicable | holding(raw, rule.missing))
        ruled_out = self._ruled_out(column)
        if (ruled_out & ~stored.empty).any():
            raise ValueError(
                f"not_applicable= says that {self.name(column)!r} has no value in "
                f"{first_row(ruled_out & ~stored.empty)}, but it has one. Empty the cell, give "
                "its code in missing_values=, or change the condition."
            )
        # A declared category stays one, whatever its labels are.
        typed = stored if stored.kind == "category" else stored.typed()
        blank = bool(stored.empty.all() and not not_applicable.any())
        return Reading(stored, typed, not_applicable | ruled_out, blank)

    def _ruled_out(self, column: int) -> Mask:
        rule, n_rows = self._rules[column], self.source.n_rows
        rows = np.zeros(n_rows, bool) if rule.rows is None else rule.rows
        for other, values in rule.conditions:
            rows = rows | holding(self.source.read(self.positions[other]), values)
        return rows


def first_row(rows: Mask) -> str:
    """The first marked row, for a message."""
    return f"row {int(np.argmax(rows))} (counting from 0)"


def located(error: Exception | str, place: Callable[[int], str]) -> ValueError:
    """An error about some rows of a larger table, with each row's place in that."""
    rows = r"\brow (\d+) \(counting from 0\)"
    return ValueError(re.sub(rows, lambda match: place(int(match[1])), str(error)))


def check_finite(name: Hashable, cells: Cells) -> None:
    """Refuse ±∞, which is neither a value to learn from nor a hole."""
    if cells.kind == "number" and (infinite := np.isinf(cells.values) & ~cells.empty).any():
        raise ValueError(
            f"Column {name!r} holds {cells.values[infinite][0]} in {first_row(infinite)}. "
            "Replace infinite values, or list them in missing_values= to have them filled."
        )
