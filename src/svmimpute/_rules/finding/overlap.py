"""Whether the holes may hide a rule's exceptions.

A rule was seen to hold only in rows that have all its cells. If the other columns say that the
rows with a hole are far likelier to break it than any of those were, it is not trusted there.
"""

from functools import cached_property

import numpy as np

from ..._types import Floats, Mask
from .sample import Sample, standardised

_SELECTIVE_Z = 3.5
"""Holes that go with no column more than this are taken to lie at random, and hide nothing."""
_MOST_INPUTS = 24  # the most telling columns; more would add noise to the prediction
_FEWEST_ROWS, _LEAST_SHARE = 5, 0.05
"""Of the holes. Some always lie beyond the rows that were checked, and a few do little harm."""
_MARGIN = 0.1
"""In standard deviations. A prediction that hardly varies says nothing, however it is ordered."""


class Overlap:
    def __init__(self, sample: Sample) -> None:
        self._sample = sample

    def hides_disorder(self, low: int, high: int, sign: int, bound: float) -> bool:
        """For the rule sign · (high − low) ≥ bound."""
        sample, pair = self._sample, np.array([low, high])
        if not self._selective[pair].any():
            return False
        cells = sample.in_units(sample.cells[pair], pair)
        for side, column in enumerate(pair):
            if self._selective[column]:
                guessed = cells.copy()
                guessed[side] = self._predict(column, cells[side])
                risk = bound - sign * (guessed[1] - guessed[0])
                if self._beyond(column, risk, sample.seen[pair[1 - side]], 0.0, floor=0.0):
                    return True
        return False

    def hides_exceptions(self, key: int, condition: Mask, fixed: int, value: float) -> bool:
        """For the rule that `fixed` has `value` in the rows where `key` meets a condition."""
        differs = self._sample.seen[fixed] & (self._sample.cells[fixed] != value)
        for column, breach, rows in ((fixed, differs, condition), (key, condition, differs)):
            if self._selective[column]:
                margin = _MARGIN * float(breach[self._sample.seen[column]].std())
                if self._beyond(column, self._predict(column, breach.astype(float)), rows, margin):
                    return True
        return False

    def _beyond(
        self, column: int, risk: Floats, rows: Mask, margin: float, floor: float = -np.inf
    ) -> bool:
        seen = self._sample.seen[column]
        limit = risk[rows & seen].max(initial=floor) + margin
        risks = risk[rows & ~seen]
        return int(np.count_nonzero(risks > limit)) >= max(_FEWEST_ROWS, _LEAST_SHARE * len(risks))

    @cached_property
    def _scores(self) -> Floats:
        return standardised(self._sample.cells)

    @cached_property
    def _selective(self) -> Mask:
        """The columns whose holes go with another column's values."""
        sample = self._sample
        share = sample.counts / sample.cells.shape[1]
        selective = sample.wanted & (share > 0) & (share < 1)
        sums = np.abs((~sample.seen[selective]) @ self._scores.T) / np.sqrt(sample.counts + 1)
        chance = np.sqrt(share * (1 - share))[selective]
        selective[selective] = sums.max(axis=1, initial=0) > _SELECTIVE_Z * chance
        return selective

    def _predict(self, column: int, target: Floats) -> Floats:
        """A regression on the other columns, fitted where this one is observed, at every row."""
        seen = self._sample.seen[column]
        mean = target[seen].mean()
        centred = np.where(seen, target - mean, 0)
        telling = np.abs(self._scores @ centred)
        telling[column] = -1
        inputs = self._scores[np.argsort(-telling)[: min(_MOST_INPUTS, len(telling) - 1)]]
        inputs = inputs - inputs[:, seen].mean(axis=1, keepdims=True)
        gram = (inputs * seen) @ inputs.T + 0.1 * np.eye(len(inputs))
        return mean + np.linalg.solve(gram, inputs @ centred) @ inputs
