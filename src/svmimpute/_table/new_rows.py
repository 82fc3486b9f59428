"""Rows for a fitted schema, read no more often than need be, since serving is mostly reading."""

from collections.abc import Mapping, Sequence
from typing import Any

from .column import Column
from .reading import ABSENT, Reader, Reading
from .request import Rule
from .source import FEW_ROWS, Source

_PLAIN_TYPES = (str, int, float)

Shortcut = Mapping[Any, float] | None
"""A category's code for each level, or None for a number that is its own code."""


def shortcuts(columns: Sequence[Column]) -> dict[int, Shortcut]:
    """For the columns whose every observed cell has the same code in any table."""
    found: dict[int, Shortcut] = {}
    for i, column in enumerate(columns):
        coding, rule = column.coding, column.rule
        if coding is None or rule.missing or rule.not_applicable or rule.conditions:
            continue
        types = set(map(type, coding.levels))
        if types and (types == {str} or types <= {int, float}):
            found[i] = {level: code for code, level in enumerate(coding.levels)}
        elif not types and coding.is_plain_number:
            found[i] = None
    return found


class NewRows(Reader):
    def __init__(self, source: Source, positions: Sequence[int], rules: Sequence[Rule]) -> None:
        super().__init__(source, positions, rules)
        self.complete: set[int] = set()
        """The columns that are known to have no hole."""
        self._readings: dict[int, Reading] = {}

    def read(self, column: int) -> Reading:
        reading = self._readings.get(column) or super().read(column)
        if self.source.n_rows <= FEW_ROWS:
            self._readings[column] = reading
        if not reading.stored.empty.any():
            self.complete.add(column)
        return reading

    def plain_codes(self, shortcuts: Mapping[int, Shortcut]) -> dict[int, list[float]]:
        """In a few rows, the codes of each column that holds only known levels or numbers."""
        cells = self.source.as_objects() if 0 < self.source.n_rows <= FEW_ROWS else None
        found: dict[int, list[float]] = {}
        if cells is None:
            return found
        for i, codes in shortcuts.items():
            if self.positions[i] == ABSENT:
                continue
            column = cells[self.positions[i]]
            if codes is None:
                if all(type(cell) in (int, float) and abs(cell) < 2**53 for cell in column):
                    found[i] = column
            elif all(type(cell) in _PLAIN_TYPES and cell in codes for cell in column):
                found[i] = [codes[cell] for cell in column]
        self.complete.update(found)
        return found
