"""A table as the models see it: numbers and level codes, with NaN for holes."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np

from .._types import Floats, Indices, Mask
from .conditions import Condition
from .keys import Keys


class Constraint(Protocol):
    """Something that every filled row must obey."""

    def allows(self, values: Floats, column: int, rows: Indices, candidates: Floats) -> Mask | bool:
        """Rows by candidates: whether the column may take it, beside the row's other `values`."""


@dataclass(frozen=True, eq=False)
class CodedTable:
    """The columns that take part in imputation, free of names and frame libraries."""

    values: Floats
    """Rows by columns. A category holds its level's code, from 0. An empty cell is NaN."""
    n_levels: tuple[int, ...]
    """For each column, its number of levels, or 0 if it is numeric."""
    weights: Floats | None = None
    """Row weights, with mean 1."""
    not_applicable: Mask | None = None
    """Empty cells that are not holes: they stay empty, and being empty is itself an input."""
    conditions: tuple[Condition, ...] = ()
    units: Indices | None = None
    """If given, rows with the same number are always held out together."""
    keys: Keys | None = None
    """Each row's groups and time, if the user named them."""

    @property
    def row_weights(self) -> Floats:
        """The weights, or ones."""
        return np.ones(len(self.values)) if self.weights is None else self.weights

    @cached_property
    def holes(self) -> Mask:
        """The empty cells that have a true value."""
        empty = np.isnan(self.values)
        return empty if self.not_applicable is None else empty & ~self.not_applicable

    @property
    def constraints(self) -> tuple[Constraint, ...]:
        return self.conditions

    def allows(self, values: Floats, column: int, rows: Indices, candidates: Floats) -> Mask:
        """What all the constraints allow."""
        allowed = np.ones(candidates.shape, bool)
        for constraint in self.constraints:
            allowed &= constraint.allows(values, column, rows, candidates)
        return allowed

    def skipped(self, values: Floats) -> dict[int, Mask]:
        """For each follow-up, the holes that the filters' `values` leave without a true value."""
        found: dict[int, Mask] = {}
        for condition in self.conditions:
            if (j := condition.follow_up) is not None:
                rows = condition.undecided & condition.skips(values[:, condition.filter])
                found[j] = (rows & self.holes[:, j]) | found.get(j, False)
        return found

    def hiding(self, hidden: Mask) -> "CodedTable":
        """The table with more holes."""
        conditions = tuple(condition.hiding(hidden) for condition in self.conditions)
        return replace(self, values=np.where(hidden, np.nan, self.values), conditions=conditions)


@dataclass(frozen=True)
class Plan:
    """Which columns get a model, and what each model may look at."""

    targets: tuple[int, ...]
    inputs: tuple[tuple[int, ...], ...]
    """For every column of the table, the columns that may be used to fill it; never itself."""

    @property
    def columns_read(self) -> list[int]:
        """The inputs of any target."""
        return sorted({j for target in self.targets for j in self.inputs[target]})
