"""A rule, and the four kinds of statement that it is made of. All are in coded units.

A statement is false of a row that lacks one of its cells.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from .._types import Floats, Mask
from .expressions import Tree, evaluate, invert, is_invertible, root


@dataclass(frozen=True, eq=False)
class Comparison:
    """Σ weight · cell, compared with a bound."""

    columns: tuple[int, ...]
    weights: tuple[float, ...]
    relation: Literal["==", "<=", "<"]
    bound: float
    tolerance: float
    precision: float
    """Adds to the tolerance, for each unit of Σ |weight · cell|."""

    @property
    def deduces(self) -> bool:
        return self.relation == "=="

    def holds(self, values: Floats) -> Mask:
        terms = values[:, self.columns] * self.weights
        return self._meets(terms.sum(axis=1), np.abs(terms).sum(axis=1))

    def admits(self, values: Floats, column: int, candidates: Floats) -> Mask:
        """Rows by candidates: whether it holds with each in the column's place."""
        terms = values[:, self.columns] * self.weights
        terms[:, k := self.columns.index(column)] = 0
        own = candidates * self.weights[k]
        return self._meets(
            terms.sum(axis=1)[:, None] + own, np.abs(terms).sum(axis=1)[:, None] + np.abs(own)
        )

    def _meets(self, total: Floats, size: Floats) -> Mask:
        slack, excess = self.tolerance + self.precision * size, total - self.bound
        if self.relation == "<":
            return excess < -slack
        return (np.abs(excess) if self.deduces else excess) <= slack

    def solve(self, values: Floats, column: int, spread: float) -> Floats:
        """The cell that puts each row on the bound."""
        terms = values[:, self.columns] * self.weights
        terms[:, k := self.columns.index(column)] = 0
        rest = self.bound - terms.sum(axis=1)
        rest[np.abs(rest) < self.precision * np.abs(terms).sum(axis=1)] = 0  # a zero stays exact
        return rest / self.weights[k] + 0.0


@dataclass(frozen=True, eq=False)
class Formula:
    """The first column equals a function of the others, which is not linear."""

    columns: tuple[int, ...]
    tree: Tree
    """Its columns are places in `columns`."""
    tolerance: float
    precision: float

    @cached_property
    def deduces(self) -> bool:
        return is_invertible(self.tree)

    def excess(self, values: Floats) -> Floats:
        with np.errstate(invalid="ignore"):
            return values[:, self.columns[0]] - evaluate(self.tree, self._cells(values))

    def holds(self, values: Floats) -> Mask:
        slack = self.tolerance + self.precision * np.abs(values[:, self.columns[0]])
        return np.abs(self.excess(values)) <= slack

    def slopes(self, values: Floats, spreads: Floats) -> Floats:
        """The derivatives of the excess: rows by `columns`, and 0 where there is none."""
        cells = values[:, self.columns]
        steps = 1e-6 * np.where(cells != 0, np.abs(cells), spreads[list(self.columns)])
        nudged = cells[:, None, :] + steps[:, None, :] * np.eye(len(self.columns))
        with np.errstate(all="ignore"):
            at = evaluate(self.tree, list(np.moveaxis(nudged, 2, 0)))
            slopes = (at[:, :1] - at) / steps  # no value depends on the first nudge
        slopes[:, 0] = 1
        return np.where(np.isfinite(slopes), slopes, 0)

    def solve(self, values: Floats, column: int, spread: float) -> Floats:
        """The cell that makes each row exact, or NaN. Of several, the nearest to the present."""
        cells, k = self._cells(values), self.columns.index(column)
        if k == 0:
            found = evaluate(self.tree, cells)
        elif self.deduces:
            found = invert(self.tree, k, cells[0], cells)
        else:

            def excess(trials: Floats) -> Any:
                tried = [trials if i == k else cell[:, None] for i, cell in enumerate(cells)]
                return evaluate(self.tree, tried) - tried[0]

            found = root(excess, cells[k], spread)
        return np.where(np.isfinite(found), found, np.nan)

    def _cells(self, values: Floats) -> list[Floats]:
        return [values[:, j] for j in self.columns]


@dataclass(frozen=True, eq=False)
class Membership:
    """A cell is one of some values, or is none of them."""

    columns: tuple[int]
    values: tuple[float, ...]
    inside: bool

    @property
    def deduces(self) -> bool:
        return self.inside and len(self.values) == 1

    def holds(self, values: Floats) -> Mask:
        cells = values[:, self.columns[0]]
        return self._has(cells) & ~np.isnan(cells)

    def admits(self, values: Floats, column: int, candidates: Floats) -> Mask:
        return np.atleast_2d(self._has(candidates))

    def _has(self, cells: Floats) -> Mask:
        among = cells == self.values[0] if len(self.values) == 1 else np.isin(cells, self.values)
        return among if self.inside else ~among

    def solve(self, values: Floats, column: int, spread: float) -> Floats:
        return np.full(len(values), self.values[0])


@dataclass(frozen=True, eq=False)
class Dependency:
    """The first column's value fixes the second's. A value that is not a key fixes nothing."""

    columns: tuple[int, int]
    keys: Floats
    """In rising order."""
    images: Floats
    grid: float
    """A cell counts as the key that it rounds to on this grid, unless that is 0."""

    deduces = True

    @cached_property
    def midpoints(self) -> Floats:
        return (self.keys[1:] + self.keys[:-1]) / 2

    def image(self, cells: Floats) -> Floats:
        if self.grid:
            cells = np.rint(cells * self.grid) / self.grid
        places = np.minimum(np.searchsorted(self.keys, cells), len(self.keys) - 1)
        return np.where(self.keys[places] == cells, self.images[places], np.nan)

    def holds(self, values: Floats) -> Mask:
        key, cells = values[:, self.columns[0]], values[:, self.columns[1]]
        image = self.image(key)
        return (image == cells) | (np.isnan(image) & ~np.isnan(key) & ~np.isnan(cells))

    def admits(self, values: Floats, column: int, candidates: Floats) -> Mask:
        key, fixed = (candidates if j == column else values[:, j, None] for j in self.columns)
        images = self.image(key)
        return (images == fixed) | np.isnan(images)

    def solve(self, values: Floats, column: int, spread: float) -> Floats:
        if column == self.columns[0]:
            return np.full(len(values), np.nan)
        return self.image(values[:, self.columns[0]])


Atom = Comparison | Formula | Membership | Dependency
Clause = tuple[Atom, ...]
"""At least one of them is true."""


@dataclass(frozen=True, eq=False)
class Rule:
    """Clauses that all hold. A formula or a dependency is always a rule's only statement."""

    text: str
    clauses: tuple[Clause, ...]
    source: Literal["declared", "derived", "found"] = "declared"
    subject: int = -1
    """For an equality, the column that stands alone on one side, if one does."""
    support: int = 0
    """For a found rule, the observed rows that could have broken it."""
    evidence: float = 0.0
    """For a found rule, −ln of the chance that independent columns would all have kept it."""

    @cached_property
    def columns(self) -> tuple[int, ...]:
        atoms = (atom for clause in self.clauses for atom in clause)
        return tuple(dict.fromkeys(j for atom in atoms for j in atom.columns))

    @property
    def equation(self) -> Comparison | Formula | None:
        """Its statement, if it is just one equality between columns."""
        if len(self.clauses) != 1 or len(self.clauses[0]) != 1:
            return None
        atom = self.clauses[0][0]
        if isinstance(atom, Comparison):
            return atom if atom.deduces and len(atom.columns) > 1 else None
        return atom if isinstance(atom, Formula) else None

    @property
    def meaning(self) -> set[frozenset[Hashable]]:
        """Equal for two rules that differ only in how they were written."""

        def of(atom: Atom) -> Hashable:
            if isinstance(atom, Comparison):
                terms = frozenset(zip(atom.columns, atom.weights, strict=True))
                return terms, atom.relation, atom.bound
            if isinstance(atom, Membership):
                return atom.columns, frozenset(atom.values), atom.inside
            return isinstance(atom, Formula), atom.columns

        return {frozenset(map(of, clause)) for clause in self.clauses}

    def broken(self, values: Floats) -> Mask:
        """The rows that have all the cells of a clause, and break it."""
        broken = np.zeros(len(values), bool)
        for clause in self.clauses:
            columns = list({j for atom in clause for j in atom.columns})
            kept = np.isnan(values[:, columns]).any(axis=1)
            for atom in clause:
                kept |= atom.holds(values)
            broken |= ~kept
        return broken
