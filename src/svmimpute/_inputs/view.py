"""A table, and some of its rows, in the forms that models read."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .._coded import CodedTable
from .._types import Floats, Indices, Mask
from .encoding import Encoder


@dataclass(frozen=True, eq=False)
class View:
    """A table in the two forms that models read."""

    values: Floats
    design: NDArray[np.float32]
    known: Mask
    """Rows by columns: whether the design has a value for the cell."""
    memo: dict[bytes, NDArray[np.float32]] | None = None
    """If present, conditional inputs are worked out for all rows at once and kept, since one
    column's race, tuning, training and filling all read them. A long table keeps only the last."""

    @classmethod
    def of(cls, table: CodedTable, encoder: Encoder) -> "View":
        design = encoder.encode(table)
        return cls(table.values, design, ~np.isnan(design[:, encoder.edges[:-1]]))

    def has_any(self, rows: Indices, columns: Indices) -> Mask:
        return np.asarray(self.known[rows][:, columns].any(axis=1))

    def hiding(self, rows: Indices, hidden: Mask, encoder: Encoder) -> "View":
        """These rows alone, with more holes."""
        design = self.design[rows]
        design[np.repeat(hidden, np.diff(encoder.edges), axis=1)] = np.nan
        return View(np.where(hidden, np.nan, self.values[rows]), design, self.known[rows] & ~hidden)


@dataclass(frozen=True, eq=False)
class Cases:
    """Rows as one model sees them."""

    inputs: NDArray[np.float32]
    variances: NDArray[np.float32]
    """The variance left in each value that stands in for a hole; zero for an observed one."""
    table: Floats
    rows: Indices
    """Where the cases lie in `table`, whose raw values the lookups read."""

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, part: slice) -> "Cases":
        return Cases(self.inputs[part], self.variances[part], self.table, self.rows[part])
