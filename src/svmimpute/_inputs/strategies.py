"""What to do about holes in a model's inputs: the four strategies."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .._coded import CodedTable
from .._tasks import run
from .background import Background
from .encoding import Encoder, Floats, Indices

LEAST_ROWS = 4
_CHUNK_CELLS = 1_000_000


class NothingToTrainOn(Exception):
    """A strategy leaves too few rows, or no input. The message says which."""


@dataclass(frozen=True, eq=False)
class View:
    """A table in the two forms that models read."""

    values: Floats
    design: NDArray[np.float32]
    known: NDArray[np.bool_]
    """Rows by columns: whether the design has a value for the cell."""
    memo: dict[bytes, NDArray[np.float32]] | None = None
    """If present, conditional inputs are worked out for all rows at once and kept, since one
    column's race, tuning, training and filling all read them. A long table keeps only the last."""

    @classmethod
    def of(cls, table: CodedTable, encoder: Encoder) -> "View":
        design = encoder.encode(table)
        return cls(table.values, design, ~np.isnan(design[:, encoder.edges[:-1]]))

    def has_any(self, rows: Indices, columns: Indices) -> NDArray[np.bool_]:
        return np.asarray(self.known[rows][:, columns].any(axis=1))

    def hiding(self, rows: Indices, hidden: NDArray[np.bool_], encoder: Encoder) -> "View":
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


@dataclass(frozen=True, eq=False)
class Inputs:
    """The columns that one model reads, and what stands in for their holes."""

    columns: Indices
    dims: Indices
    stand_in: Background | Floats
    """A model of these dims alone, so that the target never enters; or the means and modes."""

    def read(self, view: View, rows: Indices, n_jobs: int | None = 1) -> Cases:
        if view.memo is None or not isinstance(self.stand_in, Background):
            inputs, variances = self._work_out(view, rows, n_jobs)
        else:
            key = self.dims.tobytes()
            if key not in view.memo:
                if view.design.size > _CHUNK_CELLS:
                    view.memo.clear()
                view.memo[key] = self._work_out(view, np.arange(len(view.design)), n_jobs)
            inputs, variances = view.memo[key].take(rows, axis=1)
        return Cases(inputs, variances, view.values, rows)

    def _work_out(self, view: View, rows: Indices, n_jobs: int | None) -> NDArray[np.float32]:
        step = max(1, _CHUNK_CELLS // view.design.shape[1])
        chunks = (
            view.design.take(rows[start : start + step], axis=0).take(self.dims, axis=1)
            for start in range(0, len(rows), step)
        )
        return np.concatenate(run(self._stand_in, chunks, n_jobs=n_jobs), axis=1)

    def _stand_in(self, cells: NDArray[np.float32]) -> NDArray[np.float32]:
        if isinstance(self.stand_in, Background):
            return np.array(self.stand_in.condition(cells), dtype=np.float32)
        filled = np.where(np.isnan(cells), self.stand_in, cells)
        return np.array([filled, np.zeros_like(cells)], dtype=np.float32)


def apply_strategy(
    strategy: str,
    columns: Indices,
    known: NDArray[np.bool_],
    encoder: Encoder,
    background: Background,
) -> tuple[Inputs, Floats]:
    """The inputs under a strategy, and each training row's share of C; 0 leaves the row out.

    `known` says, for each training row, which of `columns` have a value.
    """
    shares = np.count_nonzero(known, axis=1) / len(columns)
    if strategy == "conditional":
        dims = encoder.dims(columns)
        return Inputs(columns, dims, background.marginal(dims)), np.ceil(shares)
    if strategy == "complete_rows":
        shares = np.floor(shares)
    elif strategy == "drop_columns":
        columns, shares = columns[known.all(axis=0)], np.ones(len(shares))
        if not len(columns):
            raise NothingToTrainOn("every input has holes")
    dims = encoder.dims(columns)
    return Inputs(columns, dims, encoder.typical_row[dims]), shares
