"""A table as the models see it: numbers and level codes, with NaN for holes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from .._types import Floats, Indices, Mask
from .conditions import Condition
from .keys import Keys
from .shifts import Shift
from .traits import Traits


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
    rules: tuple[Constraint, ...] = ()
    shifts: Mapping[int, Shift] = field(default_factory=dict)
    """For the columns whose draws are shifted."""
    traits: Mapping[int, Traits] = field(default_factory=dict)
    """For the columns that have any. Only fitting reads them."""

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
        return (*self.conditions, *self.rules)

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


class InputLists(Sequence[tuple[int, ...]]):
    """For every column, the columns that may be used to fill it; never itself.

    Columns that are given the very same tuple share it, so a wide table costs no square.
    """

    def __init__(self, lists: Iterable[tuple[int, ...]]) -> None:
        places: dict[int, tuple[int, tuple[int, ...]]] = {}
        self.which = [places.setdefault(id(own), (len(places), own))[0] for own in lists]
        self.distinct = [own for _, own in places.values()]

    def __len__(self) -> int:
        return len(self.which)

    def __getitem__(self, column: Any) -> Any:
        return tuple(j for j in self.distinct[self.which[column]] if j != column)


@dataclass(frozen=True)
class Plan:
    """Which columns get a model, and what each model may look at."""

    targets: tuple[int, ...]
    inputs: Sequence[tuple[int, ...]]
    """For every column of the table, the columns that may be used to fill it; never itself."""
    named: frozenset[int] = frozenset()
    """The columns whose inputs the user listed. None of those is screened out."""

    @cached_property
    def input_lists(self) -> InputLists:
        return self.inputs if isinstance(self.inputs, InputLists) else InputLists(self.inputs)

    @property
    def columns_read(self) -> list[int]:
        """The inputs of any target, and perhaps the targets."""
        lists = self.input_lists
        return sorted(
            {j for k in {lists.which[t] for t in self.targets} for j in lists.distinct[k]}
        )
