"""The observed cells that rules are sought in, and what a search returns."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..._table import Coding
from ..._types import Floats, Indices, Mask
from ..domains import units
from ..syntax import spell_name

_FALSE_ALARMS = 0.002
"""The chance that one of the four searches finds a rule among independent columns, at most."""


@dataclass(frozen=True)
class Finding:
    """A rule that the sample keeps, as a user would write it."""

    text: str
    support: int
    evidence: float


@dataclass(frozen=True, eq=False)
class Sample:
    """Some rows of some neighbouring columns."""

    cells: Floats
    """Columns by rows, coded, with NaN where empty."""
    codings: Sequence[Coding]
    wanted: Mask
    """The columns that may need fills. A rule among the others is of no use."""
    always_apply: Mask
    """The columns with no cell that is not applicable."""
    n_samples: int
    """How many like it are searched, since each is another chance of a false alarm."""

    @cached_property
    def seen(self) -> Mask:
        return ~np.isnan(self.cells)

    @cached_property
    def counts(self) -> Indices:
        return np.count_nonzero(self.seen, axis=1)

    @cached_property
    def ordered(self) -> Floats:
        """Each column's values, rising, with NaN last."""
        return np.sort(self.cells, axis=1)

    @cached_property
    def n_values(self) -> Indices:
        rises = np.count_nonzero(self.ordered[:, 1:] > self.ordered[:, :-1], axis=1)
        return rises + (self.counts > 0)

    @cached_property
    def numeric(self) -> Mask:
        return np.array([not coding.levels for coding in self.codings])

    @cached_property
    def steps(self) -> Floats:
        """The size of each column's coded unit in a rule's text."""
        return np.array([step / per for step, _, per in map(units, self.codings)])

    @cached_property
    def origins(self) -> Floats:
        return np.array([origin / per for _, origin, per in map(units, self.codings)])

    def in_units(self, cells: Floats, columns: Indices) -> Floats:
        """Those columns' cells as a rule's text means them."""
        steps, origins = self.steps[columns, None], self.origins[columns, None]
        return cells * steps + origins if origins.any() or (steps != 1).any() else cells

    def name(self, column: int) -> str:
        return spell_name(self.codings[column].name)

    def threshold(self, n_tried: float) -> float:
        """The evidence that a rule needs, when it is the best of so many."""
        return math.log(max(n_tried, 1) * self.n_samples / _FALSE_ALARMS)

    def pairs(self, first: Indices, second: Indices) -> Iterator[tuple[Indices, Indices]]:
        """Blocks that cover the pairs, one from each list, of which either is wanted."""
        wanted = self.wanted
        for block in (
            (first[wanted[first]], second),
            (first[~wanted[first]], second[wanted[second]]),
        ):
            if len(block[0]) and len(block[1]):
                yield block


def standardised(cells: Floats) -> Floats:
    """Columns by rows, with 0 for an empty cell."""
    seen = cells == cells
    counts = np.maximum(seen.sum(axis=1, keepdims=True), 1)
    cells = np.fmax(cells, -1e308) * seen  # a third of the time of a choice that NaN decides
    cells *= 1 / (np.abs(cells).max(axis=1, keepdims=True) + 1e-300)
    cells -= cells.sum(axis=1, keepdims=True) / counts
    cells *= seen
    cells *= (np.einsum("ij,ij->i", cells, cells)[:, None] / counts + 1e-300) ** -0.5
    return cells


def rounded_up(value: float, digits: int) -> float:
    """The least number of so many significant digits that is not below a positive value."""
    unit = 10.0 ** (math.floor(math.log10(value)) - digits + 1)
    return float(f"{math.ceil(value / unit - 1e-6) * unit:.{digits}g}")
