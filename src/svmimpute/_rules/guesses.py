"""Best guesses under the rules: levels are chosen among those allowed, and numbers then moved."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from .._coded import CodedTable
from .._guess import Choice
from .._types import Floats, Indices, Mask
from .ruled_table import RuledTable

_WRONG = (0.01, 0.45)  # no level is so sure that it cannot give way, or so unsure that it is free


class Guessing:
    """Give `table` to the models, and their fills to `finish`."""

    def __init__(self, ruled: RuledTable) -> None:
        self._ruled = ruled
        self._counted: set[int] = set()

    @cached_property
    def table(self) -> CodedTable:
        ruled = self._ruled
        # In a panel a deduced cell is a neighbour too, and worth as much as an observed one.
        table = ruled.table if ruled.table.keys is None else ruled.known
        if ruled.is_touched and table.holes[:, ruled.book.restricted_levels].any():
            return replace(table, rules=(self,))
        return table

    def allows(self, values: Floats, column: int, rows: Indices, candidates: Floats) -> Mask | bool:
        """What a category's observed and deduced neighbours allow. Other guesses may yet move."""
        ruled = self._ruled
        if column not in ruled.book.restricted_levels:
            return True
        allowed, known = np.ones(candidates.shape, bool), ruled.known.values
        is_first = column not in self._counted
        self._counted.add(column)
        for i, at, kept in ruled.book.restriction.verdicts(known, known, column, rows, candidates):
            allowed[at] &= kept
            ruled.moved[i] += is_first * np.count_nonzero(
                ~kept[:, 0] & np.isnan(known[rows[at], column])
            )
        return allowed

    def finish(self, values: Floats, choices: Mapping[int, Choice]) -> Floats:
        """The fills, changed in place. Each moves in units of its column's error in validation."""
        ruled = self._ruled
        if ruled.is_touched:
            levels = ruled.table.n_levels
            errors = {j: choices[j].error for j in ruled.book.domains if j in choices}
            usable = {j: error for j, error in errors.items() if math.isfinite(error)}
            ruled.finish(values, {j: _of_level(e) if levels[j] else e for j, e in usable.items()})
        return values


def _of_level(wrong: float) -> float:
    """The error of a number that is as unlikely to be off by 1 as a level is to be wrong."""
    wrong = min(max(wrong, _WRONG[0]), _WRONG[1])
    return 1 / math.sqrt(2 * math.log((1 - wrong) / wrong))
