"""Some rows under a rulebook: what it settles in them, and how it moves their other fills."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from .._coded import CodedTable
from .._panels import Ties
from .._runtime.tasks import check_cancelled
from .._types import Floats, Indices, Mask
from .book import Rulebook
from .deduction import deduce
from .mending import mend
from .system import System

_LEAST_ERROR = 1e-3  # of a column's spread: a fill that is thought exact must still be able to move
_SIZE_POWER = 0.75
"""An amount's error grows as this power of its size: between a count's 0.5 and a share's 1."""
_FEW_VALUES = 12  # no more are small counts, among which a zero is nothing special
_LEAST_SIZE = 0.3  # of the median amount: a small fill may be as far off as one of that size


class RuledTable:
    def __init__(self, book: Rulebook, table: CodedTable) -> None:
        self.book, self.table = book, table
        self.deduced = np.zeros(len(book.rules), np.intp)
        """For each rule, the cells that it left no choice about."""
        self.moved = np.zeros(len(book.rules), np.intp)
        """For each rule, the rows whose fills would have broken it."""

    @cached_property
    def is_touched(self) -> bool:
        """Whether any rule reads a hole."""
        return bool(self.book.rules) and bool(self.table.holes[:, self.book.columns].any())

    @cached_property
    def known(self) -> CodedTable:
        """The table with the deduced cells filled in, and the constants that rules read."""
        values = self.table.values
        if self._ties.groups:  # a constant that one row settles may settle more in the others
            values = self._deduced(self._ties.spread(values, self._sure_holes))
            values = self._ties.spread(values, self._sure_holes)
        values = self._deduced(values)
        return self.table if values is self.table.values else replace(self.table, values=values)

    @cached_property
    def _ties(self) -> Ties:
        return Ties.of(self.table, self.book.columns) if self.is_touched else Ties({})

    def _deduced(self, values: Floats) -> Floats:
        for system, cells in self._batches():
            if not system.ranks_that_deduce:
                continue
            part, holes = values[cells], self._sure_holes[cells]
            for rank in system.ranks_that_deduce:
                deduce(system, part, holes, rank, self.deduced)
            if (holes & ~np.isnan(part)).any():
                values = values.copy() if values is self.table.values else values
                values[cells] = part
        return values

    def mend(self, values: Floats, errors: Mapping[int, float]) -> None:
        """Move the fills in `values`, in place, until their rows keep the rules, or nearly all do.

        `errors` has a column's typical error. By default that is its spread.
        """
        self._mend(values, errors, self.table, thorough=False)

    def finish(self, values: Floats, errors: Mapping[int, float]) -> None:
        """As `mend`, with the deduced cells put in, and an exact solver for rows that resist."""
        table, known, columns = self.table, self.known, self.book.columns
        if known is not table:
            own = known.values[:, columns]
            values[:, columns] = np.where(np.isnan(own), values[:, columns], own)
        self._mend(values, errors, known, thorough=True)
        if table.conditions and self._follow_filters(values):
            self._mend(values, errors, known, thorough=True)
        if self._ties.level(values, known.holes, self._count_broken):
            tied = np.isin(np.arange(values.shape[1]), list(self._ties.groups))
            levelled = replace(known, values=np.where(tied, values, known.values))
            self._mend(values, errors, levelled, thorough=True)

    def _count_broken(self, values: Floats) -> Floats:
        """For each row. Where the two kinds disagree, declared rules must outweigh found ones."""
        rules = self.book.rules
        weights = [1.0 if rule.source == "found" else len(rules) * len(values) for rule in rules]
        return np.array(weights) @ [rule.broken(values) for rule in rules]

    def broken(self, values: Floats) -> dict[int, Indices]:
        """For each declared rule that any row of `values` breaks, those rows."""
        rules = ((i, rule) for i, rule in enumerate(self.book.rules) if rule.source != "found")
        rows = {i: np.flatnonzero(rule.broken(values)) for i, rule in rules}
        return {i: own for i, own in rows.items() if len(own)}

    def _mend(
        self, values: Floats, errors: Mapping[int, float], known: CodedTable, thorough: bool
    ) -> None:
        # A filter question moves last of all, since its follow-ups were filled to suit it.
        errors = {**errors, **{condition.filter: 0.0 for condition in self.table.conditions}}
        for system, cells in self._batches():
            part, holes = values[cells], self.table.holes[cells]
            usual = [
                errors.get(j, d.spread)
                for j, d in zip(system.columns.tolist(), system.domains, strict=True)
            ]
            scale = np.maximum(usual, _LEAST_ERROR * system.spreads) * _sizes(system, part)
            scale = np.where(holes & ~np.isnan(part), scale, 0)
            deduced = holes & ~known.holes[cells]
            # A total follows its parts, so its own zero says nothing.
            amounts = [
                len(d.values) > _FEW_VALUES and not d.category and j not in self.book.leaders
                for j, d in zip(system.columns.tolist(), system.domains, strict=True)
            ]
            zeros = (part == 0) & amounts
            values[cells] = mend(system, part, scale, deduced, zeros, self.moved, thorough)

    def _follow_filters(self, values: Floats) -> bool:
        """Where a rule changed a filter question, blank its follow-ups or give them a value."""
        changed = False
        for j, skipped in self.table.skipped(values).items():
            values[skipped, j] = np.nan
            if (lacking := self.table.holes[:, j] & ~skipped & np.isnan(values[:, j])).any():
                values[lacking, j], changed = self.book.domains[j].middle, True
        return changed

    @cached_property
    def _sure_holes(self) -> Mask:
        """Not the follow-ups that may yet turn out not to apply, nor the filter questions, whose
        models learn from how many of their holes have answered follow-ups.
        """
        holes = self.table.holes.copy() if self.table.conditions else self.table.holes
        for condition in self.table.conditions:
            holes[:, condition.filter] = False
            if condition.follow_up is not None:
                holes[:, condition.follow_up] &= ~condition.undecided
        return holes

    def _batches(self) -> Iterator[tuple[System, tuple[Indices, Indices]]]:
        """Each system, with the cells of some rows in which it reads a hole."""
        for system in self.book.systems if self.is_touched else ():
            rows = np.flatnonzero(self.table.holes[:, system.columns].any(axis=1))
            for start in range(0, len(rows), system.batch):
                check_cancelled()
                yield system, (rows[start : start + system.batch, None], system.columns)


def _sizes(system: System, values: Floats) -> Floats:
    """What a column's typical error is multiplied by for each cell."""
    least = np.where(system.positive, _LEAST_SIZE, 1) * system.middles
    sizes = (np.maximum(np.abs(values), least) / system.typical) ** _SIZE_POWER
    return np.where(system.category, 1, sizes)
