"""Weighing a column's fill from its neighbours against the ordinary one, from its own row.

Where groups and time say little, or the other columns act in curves, the ordinary model may be
the better one. It is fitted as well in those cases, so that naming groups does no harm.
"""

from dataclasses import replace

import numpy as np

from .._guess import Choice
from .._inputs.calendar import Night
from .._models.scores import Scores
from .._options.settings import BASELINE
from .finish import NEIGHBOURS, share_of_second

ROW_BY_ROW = "row by row"
_CLEAR = 0.92
"""A category has no average, and leaves the ordinary model only for an error below this share."""


def weigh(panel: Choice, rowwise: Choice, is_category: bool) -> tuple[float, Choice]:
    """The ordinary model's share of the fill, and the choice that results."""
    # Each error over the mean's on its own cells, so that the luck of those cells cancels.
    ours, theirs = (c.error / (c.errors.get(BASELINE) or np.nan) for c in (panel, rowwise))
    if not ours * theirs > 0:
        return (1.0, rowwise) if theirs == 0 else (0.0, panel)
    share = float(ours > _CLEAR * theirs) if is_category else share_of_second(ours, theirs)
    # What averaging gains is assumed and not measured, so the report claims none of it.
    baseline = panel.errors[BASELINE]
    error = (share * theirs + (1 - share) * ours) * baseline
    errors = {**panel.errors, ROW_BY_ROW: theirs * baseline}
    if share == 1:
        strategy = BASELINE if rowwise.strategy == BASELINE else ROW_BY_ROW
        return share, Choice(strategy, errors, error, note=rowwise.note, inputs=rowwise.inputs)
    if not share:
        return share, replace(panel, errors=errors)
    note = f"{share:.0%} of each fill is from the row alone"
    return share, replace(panel, strategy=NEIGHBOURS, errors=errors, error=error, note=note)


def blend(panel: Scores, rowwise: Scores | None, share: float, night: Night | None) -> Scores:
    """With a `night`, the panel's times run on past midnight, and the others start again."""
    if rowwise is not None and share:
        if share == 1:
            return rowwise
        other = rowwise.best if night is None else night.unwrap(rowwise.best)
        low, high = np.minimum(panel.best, other), np.maximum(panel.best, other)
        panel = Scores.sure(np.clip((1 - share) * panel.best + share * other, low, high))
    return panel if night is None else Scores.sure(night.wrap(panel.best))
