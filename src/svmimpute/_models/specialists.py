"""Specialists: models that do without one telling input, for the rows that lack it.

Such rows are few among the training rows, or none, and other inputs matter for them. With the
input left out every training row is like them, and the metric is learnt for them.
"""

from collections.abc import Sequence

import numpy as np

from .._types import Floats, Indices, Mask

_TELLING_SHARE = 0.1


def telling_inputs(doubts: Floats, owners: Indices) -> list[int]:
    """The columns behind much of the doubt in the rows to be filled, the most first.

    Both arguments run over design columns: the doubt that each brings, and the column it encodes.
    """
    by_column = np.bincount(owners, doubts)
    order = np.argsort(-by_column, kind="stable")
    return order[by_column[order] > _TELLING_SHARE * by_column.sum()].tolist()


def overrule(guesses: Floats, opinions: Sequence[tuple[Mask, Floats]], is_number: bool) -> Floats:
    """Give each row the mean of its specialists' numbers, or the first one's level.

    An opinion is a mask of rows, and a specialist's guesses at them.
    """
    guesses, counts = guesses.copy(), np.zeros(len(guesses))
    for rows, special in reversed(opinions):
        counts[rows] += 1
        guesses[rows] += (special - guesses[rows]) / (counts[rows] if is_number else 1)
    return guesses
