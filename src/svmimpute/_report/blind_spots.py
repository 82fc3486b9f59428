"""What no model can know: rows far from all others, and columns that never meet."""

from dataclasses import replace

import numpy as np

from .._inputs.encoding import LevelEncoding, NumberEncoding
from .._types import Floats, Mask
from .facts import ColumnReport

_ROWS_NAMED = 10
_FIRST_ROWS = 500  # nearly every pair of columns meets in so many, and needs no further look
_MOST_NAMED = 20  # a matrix design leaves each column apart from hundreds


def far_rows(
    encoding: NumberEncoding | LevelEncoding, values: Floats, holes: Mask, codes: tuple[float, ...]
) -> tuple[int, ...]:
    """The first rows that have a hole, and in this column a wild value that is not a code."""
    if not isinstance(encoding, NumberEncoding):
        return ()
    rows = np.flatnonzero(np.isnan(encoding.standardise(values)) & ~np.isnan(values))
    rows = rows[holes[rows].any(axis=1) & ~np.isin(values[rows], codes)]
    return tuple(rows[:_ROWS_NAMED].tolist())


def with_far_rows_of(column: ColumnReport, later: ColumnReport) -> ColumnReport:
    """A column's report, with the far rows of a later part of the table too."""
    rows = (*column.far_rows, *later.far_rows)[:_ROWS_NAMED]
    return replace(column, far_rows=rows, _row_word=later._row_word)


def never_together(holes: Mask) -> dict[int, list[int]]:
    """For each column, the others that have a hole in every row in which it has none."""
    counts = np.count_nonzero(holes, axis=0)
    columns = np.flatnonzero((counts + counts.max(initial=0) >= len(holes)) & (counts < len(holes)))
    rows = np.linspace(0, len(holes) - 1, min(len(holes), _FIRST_ROWS)).astype(np.intp)
    seen = (~holes[np.ix_(rows, columns)]).astype(np.float32)
    suspects = seen.T @ seen == 0
    if not suspects.any():
        return {}
    packed, found = np.packbits(~holes[:, columns], axis=0).T.copy(), {}
    for k in np.flatnonzero(suspects.any(axis=1)):
        others = np.flatnonzero(suspects[k])
        if len(apart := others[~(packed[others] & packed[k]).any(axis=1)]):
            found[int(columns[k])] = columns[apart[:_MOST_NAMED]].tolist()
    return found
