"""The rules inside a chain: each step takes an allowed value, and equalities are then restored.

One cell at a time cannot move along a sum. So the parts are drawn without sight of their total,
and the row is then moved, in units of the parts' errors, until the sum holds. For normal errors
that is a draw given the sum. For others it is so only as the move is small, so a row keeps the
parts of the sweep that came closest. A total that is itself a hole just follows.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._coded import CodedTable, Plan
from .._coded.conditions import follow_ups
from .._coded.table import InputLists
from .._models.linear import Linear
from .._rules import Rulebook, RuledTable
from .._types import Floats, Indices, Mask
from .state import State
from .targets import DrawTarget

_DONORS = 2000  # enough to weigh one column's error against another's
_FOLLOWING = 30.0  # times its spread: the error of a column that is worked out, so that it moves

_NO_MOVE = 0.05  # in errors; parts move less than this where their total follows them


class Closest(NamedTuple):
    """The columns of linked equalities, from the sweep in which each row had to move least."""

    columns: list[int]
    values: Floats
    moves: Floats


@dataclass(frozen=True, eq=False)
class Settling:
    book: Rulebook
    known: Floats
    """The observed and the deduced cells."""
    errors: dict[int, float]

    @classmethod
    def of(cls, ruled: RuledTable) -> "Settling":
        book = ruled.book
        errors = {j: _FOLLOWING * book.domains[j].spread for j in book.leaders}
        return cls(book, ruled.known.values, errors)

    def restricted(self, table: CodedTable) -> CodedTable:
        return replace(table, rules=(self,))

    def allows(self, values: Floats, column: int, rows: Indices, candidates: Floats) -> Mask | bool:
        restriction = self.book.restriction
        if column not in restriction.entries:
            return True
        allowed = np.ones(candidates.shape, bool)
        for _, at, kept in restriction.verdicts(values, self.known, column, rows, candidates):
            allowed[at] &= kept
        return allowed

    def plan(self, table: CodedTable, plan: Plan) -> Plan:
        """Every hole that a rule reads is drawn, and no column from one that follows it."""
        lists = plan.input_lists
        inputs = [lists.distinct[k] for k in lists.which]
        for j in set().union(*self.book.leaders.values()):
            # A filter question reads a follow-up only as the table shows it, so it keeps that.
            hidden = self.book.followers(j).difference(follow_ups(table.conditions, j))
            inputs[j] = tuple(k for k in inputs[j] if k not in hidden)
        wanted = {*plan.targets, *self.book.domains}
        holed = np.flatnonzero(table.holes.any(axis=0)).tolist()
        return replace(
            plan, targets=tuple(j for j in holed if j in wanted), inputs=InputLists(inputs)
        )

    @cached_property
    def first(self) -> list[int]:
        """The columns of equalities, each after its leaders. Later steps then see them agree.

        A gap, being last in the table, is drawn while its pair still agree.
        """
        leaders = self.book.leaders
        linked = set(leaders).union(*leaders.values())
        return sorted(linked, key=lambda j: (len(leaders.get(j, ())), -j))

    def weighed(self, pilot: State, targets: list[DrawTarget]) -> "Settling":
        """With the error of each number that leads: what a linear fit leaves of its spread."""
        errors, sources = dict(self.errors), set(self.first) - set(self.errors)
        for target in targets:
            if target.column in sources and target.seen_values is not None:
                part = slice(min(target.n_donors, _DONORS))
                inputs, signals = pilot.inputs(target, part), target.signals[part]
                left = signals - Linear.fit(inputs, signals, target.weights[part])(inputs)
                share = float(left.std() / (signals.std() or 1))
                errors[target.column] = share * self.book.domains[target.column].spread
        return replace(self, errors=errors)

    def settle(self, state: State, earlier: list[Closest] | None) -> list[Closest]:
        """Move the drawn cells until their rows keep the rules. The result is for the next call."""
        table, drawn, values = state.training.table, state.values, state.values.copy()
        for j, skipped in table.skipped(values).items():
            values[skipped, j] = np.nan
        RuledTable(self.book, table).mend(values, self.errors)
        closest = [self._measured(system.columns, drawn, values) for system in self.book.systems]
        for now, before in zip(closest, earlier or (), strict=False):
            rows = np.flatnonzero(now.moves > np.maximum(before.moves, _NO_MOVE))
            now.values[rows], now.moves[rows] = before.values[rows], before.moves[rows]
            values[:, now.columns] = now.values
        for j in self.book.domains:
            changed = (values[:, j] != drawn[:, j]) & ~np.isnan(values[:, j])
            if len(rows := np.flatnonzero(changed)):
                state.write(j, rows, values[rows, j])
        return closest

    def _measured(self, columns: Indices, drawn: Floats, values: Floats) -> Closest:
        linked = sorted(set(columns.tolist()).intersection(self.first))
        parts = [j for j in linked if self.errors.get(j) and j not in self.book.leaders]
        moves = np.abs(values[:, parts] - drawn[:, parts]) / [self.errors[j] for j in parts]
        moves += (values[:, parts] == 0) != (drawn[:, parts] == 0)
        return Closest(linked, values[:, linked], np.nansum(moves, axis=1))
