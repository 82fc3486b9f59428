"""What a model is to predict, and the signals that its machines are fitted to."""

from dataclasses import dataclass

import numpy as np

from .._types import Floats, Indices, Mask
from .scores import Scores

GUIDING_CLASSES = 6  # the commonest guide the lookups, the metric and the search; each costs a fit
ABSENT = -1000.0
"""The score of a class that a machine has not seen, so that it never wins the vote."""


@dataclass(frozen=True, eq=False)
class Target:
    """The target at some rows, with the rows' weights."""

    values: Floats
    """Standardised numbers, with a column for each if there are several; or level codes."""
    weights: Floats
    classes: Indices | None
    """The level codes that may be predicted, commonest first; None for a number."""

    def __getitem__(self, part: slice | Indices | Mask) -> "Target":
        return Target(self.values[part], self.weights[part], self.classes)

    def weighted(self, factors: Floats) -> "Target":
        return Target(self.values, self.weights * factors, self.classes)

    def signals(self, most: int | None = None) -> Floats:
        """One column for each machine: the number, or ±1 for a class against the rest.

        With `most`, only the commonest classes have one.
        """
        if self.classes is None:
            return self.values.reshape(len(self.values), -1)
        classes = self.classes[: 1 if len(self.classes) == 2 else most]
        return np.where(self.values[:, None] == classes, 1.0, -1.0)

    def losses(self, scores: Floats) -> Floats:
        """Each row's squared error or squared hinge, which is less noisy than the share wrong."""
        signals = self.signals(scores.shape[1])
        if self.classes is None:
            return ((scores - signals) ** 2).sum(axis=1)
        return (np.maximum(1 - signals * np.maximum(scores, -2), 0) ** 2).sum(axis=1)


def rank(outputs: Floats, classes: Indices | None) -> Scores:
    """Standardised numbers or ranked levels, from one output for each signal."""
    if classes is None:
        return Scores.sure(outputs[:, 0])
    if len(classes) == 2:
        outputs = np.hstack([outputs, -outputs])
    return Scores.ranked(classes, (outputs + 1) / 2)
