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
from .._types import Floats
from .finish import NEIGHBOURS, share_of_second

ROW_BY_ROW = "row by row"
_CLEAR = 0.92
"""A category has no average, and leaves the ordinary model only for an error below this share."""


def weigh(panel: Choice, rowwise: Choice, is_category: bool, told: Floats) -> tuple[Floats, Choice]:
    """The ordinary model's shares of the fill, and the choice that results.

    The shares are by whether a row's unit is new, and whether its time is. That model knows only
    the fitted ones, so elsewhere it loses up to the shares of the variance that those have `told`.
    """
    # Each error over the mean's on its own cells, so that the luck of those cells cancels.
    ours, theirs = (c.error / (c.errors.get(BASELINE) or np.nan) for c in (panel, rowwise))
    if not ours * theirs > 0:
        return np.full((2, 2), float(theirs == 0)), rowwise if theirs == 0 else panel
    lost = np.add.outer([0, told[0]], [0, told[1]])
    if is_category:
        shares = np.where(ours > _CLEAR * (theirs + lost), 1.0, 0.0)
    else:
        shares = np.vectorize(share_of_second)(ours, np.sqrt(theirs**2 + lost))
    share = float(shares[0, 0])
    # What averaging gains is assumed and not measured, so the report claims none of it.
    baseline = panel.errors[BASELINE]
    error = (share * theirs + (1 - share) * ours) * baseline
    errors = {**panel.errors, ROW_BY_ROW: theirs * baseline}
    if share == 1:
        strategy = BASELINE if rowwise.strategy == BASELINE else ROW_BY_ROW
        return shares, Choice(strategy, errors, error, note=rowwise.note, inputs=rowwise.inputs)
    if not share:
        return shares, replace(panel, errors=errors)
    note = f"{share:.0%} of each fill is from the row alone"
    return shares, replace(panel, strategy=NEIGHBOURS, errors=errors, error=error, note=note)


def blend(
    panel: Scores, rowwise: Scores | None, shares: Floats | float, night: Night | None
) -> Scores:
    """With a `night`, the panel's times run on past midnight, and the others start again."""
    shares = np.broadcast_to(shares, len(panel.best))
    alone, mixed = shares == 1, shares * (shares < 1)
    if rowwise is not None and mixed.any():
        other = rowwise.best if night is None else night.unwrap(rowwise.best)
        low, high = np.minimum(panel.best, other), np.maximum(panel.best, other)
        panel = Scores.sure(np.clip((1 - mixed) * panel.best + mixed * other, low, high))
    panel = panel if night is None else Scores.sure(night.wrap(panel.best))
    if rowwise is None or not alone.any():
        return panel
    return Scores.gathered(len(alone), [(~alone, panel[~alone]), (alone, rowwise[alone])])
