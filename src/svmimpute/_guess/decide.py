"""From every column's scores to one value for each hole."""

from collections.abc import Mapping

import numpy as np

from .._coded import CodedTable
from .._inputs.encoding import Encoder
from .._models.scores import Scores, best_allowed
from .._types import Floats


def decide(table: CodedTable, scores: Mapping[int, Scores], encoder: Encoder) -> Floats:
    """The table's values, with the best allowed score in each hole that is still to have one."""
    values = table.values.copy()
    scores = {
        j: Scores(encoder.encodings[j].settle(found.candidates), found.merits)
        for j, found in scores.items()
    }
    for j, found in scores.items():
        values[table.holes[:, j], j] = found.best
    for j, found in scores.items() if table.constraints else ():
        rows = np.flatnonzero(table.holes[:, j])
        values[rows, j] = best_allowed(
            table, values, j, rows, found.candidates, encoder.encodings[j]
        )
    for j, rows_skipped in table.skipped(values).items():
        values[rows_skipped, j] = np.nan
    return values
