"""What to do about holes in a model's inputs: the four strategies."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .._runtime.tasks import sharing, spread
from .._types import Floats, Indices, Mask
from .background import Background
from .design import Cases, Design
from .encoding import Encoder

LEAST_ROWS = 4  # fewer cannot show a slope and its error
_CHUNK_CELLS = 1_000_000  # a task for a thread: long beside its overhead, small in memory


class NothingToTrainOn(Exception):
    """A strategy leaves too few rows, or no input. The message says which."""


@dataclass(frozen=True, eq=False)
class Inputs:
    """The columns that one model reads, and what stands in for their holes."""

    columns: Indices
    dims: Indices
    stand_in: Background | Floats
    """A model of these dims alone, so that the target never enters; or the means and modes."""

    def read(self, design: Design, rows: Indices, n_jobs: int | None = 1) -> Cases:
        if design.memo is None or not isinstance(self.stand_in, Background):
            inputs, variances = self._work_out(design, rows, n_jobs)
        else:
            key = self.dims.tobytes()
            if key not in design.memo:
                if design.matrix.size > _CHUNK_CELLS:
                    design.memo.clear()
                design.memo[key] = self._work_out(design, np.arange(len(design.matrix)), n_jobs)
            inputs, variances = design.memo[key].take(rows, axis=1)
        return Cases(inputs, variances, design.values, rows)

    def _work_out(self, design: Design, rows: Indices, n_jobs: int | None) -> NDArray[np.floating]:
        step = max(1, _CHUNK_CELLS // design.matrix.shape[1])
        if len(rows) <= step:
            return self._stand_in(design.matrix.take(rows, axis=0).take(self.dims, axis=1))
        moments = np.empty((2, len(rows), len(self.dims)), np.float32)

        def work(start: int) -> None:
            part = slice(start, start + step)
            moments[:, part] = self._work_out(design, rows[part], 1)

        with sharing(n_jobs):
            spread(work, range(0, len(rows), step), _CHUNK_CELLS)
        return moments

    def _stand_in(self, cells: NDArray[np.float32]) -> NDArray[np.floating]:
        if isinstance(self.stand_in, Background):
            return self.stand_in.condition(cells)
        filled = np.where(np.isnan(cells), self.stand_in, cells)
        return np.array([filled, np.zeros_like(cells)], dtype=np.float32)


def apply_strategy(
    strategy: str,
    every: Inputs,
    kept: Mask,
    known: Mask,
    encoder: Encoder,
    rows: Indices | slice = slice(None),
) -> tuple[Inputs, Floats]:
    """The inputs under a strategy, and the share of C of each of `rows`; 0 leaves the row out.

    `every` has a column's conditional inputs, of which some are `kept`. `known` says, for each
    training row, which of them all have a value.
    """
    columns = every.columns[kept]
    shares = np.einsum("ij,j->i", known[rows], kept, dtype=np.int32) / len(columns)
    if strategy == "conditional":
        if kept.all():
            return every, np.ceil(shares)
        assert isinstance(every.stand_in, Background)
        dims = encoder.dims(columns)
        background = every.stand_in.marginal(np.flatnonzero(np.isin(every.dims, dims)))
        return Inputs(columns, dims, background), np.ceil(shares)
    if strategy == "complete_rows":
        shares = np.floor(shares)
    elif strategy == "drop_columns":
        columns, shares = every.columns[kept & known.all(axis=0)], np.ones(len(shares))
        if not len(columns):
            raise NothingToTrainOn("every input has holes")
    dims = encoder.dims(columns)
    return Inputs(columns, dims, encoder.typical_row[dims]), shares
