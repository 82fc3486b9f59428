"""Specialists: models that do without one telling input, for the rows that lack it.

Such rows are few among the training rows, or none, and other inputs matter for them. With the
input left out every training row is like them, and the metric is learnt for them.
"""

from collections.abc import Sequence

import numpy as np

from .._types import Floats, Indices, Mask
from .scores import Scores

_TELLING_SHARE = 0.1  # an input behind less of the variance does not repay a second model

Opinion = tuple[Mask, Scores]
"""Some rows, and a model's scores at them."""


def telling_inputs(variances: Floats, owners: Indices) -> list[int]:
    """The columns behind much of the variance left in the rows to be filled, the most first.

    Both arguments run over design columns: what each brings, and the column that it encodes.
    """
    by_column = np.bincount(owners, variances)
    order = np.argsort(-by_column, kind="stable")
    return order[by_column[order] > _TELLING_SHARE * by_column.sum()].tolist()


def overrule(usual: Opinion, opinions: Sequence[Opinion], is_number: bool) -> Scores:
    """Give each row the mean of its specialists' numbers, or the first one's levels.

    The `usual` opinion covers at least the rows that have no specialist.
    """
    if not opinions:
        return usual[1]
    n_rows = len(usual[0])
    if not is_number:
        return Scores.gathered(n_rows, [usual, *reversed(opinions)])
    guesses, counts = np.zeros((2, n_rows))
    guesses[usual[0]] = usual[1].best
    for rows, special in opinions:
        counts[rows] += 1
        guesses[rows] += (special.best - guesses[rows]) / counts[rows]
    return Scores.sure(guesses)
