"""Where a filter question is unanswered, its whole section may have been skipped.

Blank follow-ups are then weaker evidence for "no" than they are in the rows that a model learns
from. So as many of those rows are shown blank as it takes to make them like the rows to be filled.
"""

from collections.abc import Sequence

import numpy as np

from .._coded import CodedTable
from .._inputs.design import Design
from .._inputs.encoding import Encoder
from .._types import Mask
from .linear import Linear

_SURE_Z = 2.0  # low, since trusting blanks wrongly costs more than doubting them wrongly


def skipped_sections(
    table: CodedTable,
    design: Design,
    encoder: Encoder,
    column: int,
    follow_ups: Sequence[int],
    rng: np.random.Generator,
) -> Mask:
    """The rows, of those with the filter observed, whose follow-ups are to be shown blank."""
    holes, seen = table.holes[:, column], ~np.isnan(table.values[:, column])
    for condition in table.conditions:
        if condition.follow_up == column:  # such a hole may not apply, and is then blank anyway
            holes = holes & ~condition.undecided
    answered = np.where(np.isnan(table.values[:, list(follow_ups)]).all(axis=1), 0.0, 1.0)
    others = [j for j in range(len(table.n_levels)) if j != column and j not in follow_ups]
    inputs = design.matrix[:, encoder.dims(others)]
    inputs = np.where(np.isnan(inputs), encoder.typical_row[encoder.dims(others)], inputs)
    inputs = np.column_stack([inputs, np.zeros(len(inputs))])  # so that there is always one
    linear = Linear.tuned(inputs[seen], answered[seen, None], np.ones(seen.sum()))
    chances = linear(inputs)[:, 0]
    expected, found = chances[holes].sum(), answered[holes].sum()
    error = (answered - chances)[seen].std() * np.sqrt(holes.sum() * (1 + holes.sum() / seen.sum()))
    share = 1 - found / expected if expected - found > _SURE_Z * error else 0.0
    return seen & (rng.random(len(seen)) < share)
