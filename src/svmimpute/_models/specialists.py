"""Specialists: models that do without one telling input, for the rows that lack it.

Such rows are few among the training rows, or none, and other inputs matter for them. With the
input left out every training row is like them, and the metric is learnt for them.
"""

from collections.abc import Sequence

import numpy as np

from .._types import Floats, Indices, Mask
from .scores import Scores

_TELLING_SHARE = 0.1  # an input behind less of the variance does not repay a second model


def telling_inputs(variances: Floats, owners: Indices) -> list[int]:
    """The columns behind much of the variance left in the rows to be filled, the most first.

    Both arguments run over design columns: what each brings, and the column that it encodes.
    """
    by_column = np.bincount(owners, variances)
    order = np.argsort(-by_column, kind="stable")
    return order[by_column[order] > _TELLING_SHARE * by_column.sum()].tolist()


def overrule(scores: Scores, opinions: Sequence[tuple[Mask, Scores]], is_number: bool) -> Scores:
    """Give each row the mean of its specialists' numbers, or the first one's levels.

    An opinion is a mask of rows, and a specialist's scores at them.
    """
    if not opinions:
        return scores
    n_rows = len(scores.best)
    if not is_number:
        return Scores.gathered(n_rows, [(np.arange(n_rows), scores), *reversed(opinions)])
    guesses, counts = scores.best.copy(), np.zeros(n_rows)
    for rows, special in opinions:
        counts[rows] += 1
        guesses[rows] += (special.best - guesses[rows]) / counts[rows]
    return Scores.sure(guesses)
