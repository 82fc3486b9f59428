"""A table, and some of its rows, in the forms that models read."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .._coded import CodedTable
from .._types import Floats, Indices, Mask
from .encoding import Encoder

LONG_ROWS = 100_000  # from here on, memory counts for more than the few rows that tuning reads


@dataclass(frozen=True, eq=False)
class Design:
    """A table's coded values beside its design matrix."""

    values: Floats
    matrix: NDArray[np.float32]
    known: Mask
    """Rows by columns: whether the matrix has a value for the cell."""
    memo: dict[bytes, NDArray[np.float32]] | None = None
    """If present, conditional inputs are worked out for all rows at once and kept, since one
    column's race, tuning, training and filling all read them. A large table keeps only the last."""

    @classmethod
    def of(cls, table: CodedTable, encoder: Encoder) -> "Design":
        matrix = encoder.encode(table)
        return cls(table.values, matrix, ~np.isnan(matrix[:, encoder.edges[:-1]]))

    @property
    def is_long(self) -> bool:
        return len(self.matrix) > LONG_ROWS

    def has_any(self, rows: Indices, columns: Indices) -> Mask:
        return np.asarray(self.known[rows][:, columns].any(axis=1))

    def hiding(self, rows: Indices, hidden: Mask, encoder: Encoder) -> "Design":
        """These rows alone, with more holes."""
        matrix = self.matrix[rows]
        matrix[np.repeat(hidden, np.diff(encoder.edges), axis=1)] = np.nan
        values = np.where(hidden, np.nan, self.values[rows])
        return Design(values, matrix, self.known[rows] & ~hidden)

    def as_shown(
        self, follow_ups: Sequence[int], encoder: Encoder, blank: Mask | bool = False
    ) -> "Design":
        """The design for a filter question, in which a follow-up is either answered or blank.

        Whether a blank one applies is read off the filter, so it cannot help to fill the filter.
        The rows in `blank` are shown without any answer.
        """
        if not follow_ups:
            return self
        matrix, known = self.matrix.copy(), self.known.copy()
        for j in follow_ups:
            encoder.mark_not_applicable(matrix, np.isnan(self.values[:, j]) | blank, j)
            known[:, j] = ~np.isnan(matrix[:, encoder.edges[j]])
        return Design(self.values, matrix, known)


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

    def __getitem__(self, part: slice | Mask) -> "Cases":
        return Cases(self.inputs[part], self.variances[part], self.table, self.rows[part])
