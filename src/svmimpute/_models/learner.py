"""What the SVM, the vote and the user's own estimator have in common."""

from typing import Protocol

from .._inputs.design import Cases
from .._inputs.lookups import Repeats
from .scores import Scores
from .target import Target


class Predictor(Protocol):
    def scores(self, cases: Cases) -> Scores:
        """Standardised numbers, or ranked levels."""


class Learner(Protocol):
    def train(
        self, cases: Cases, target: Target, repeats: Repeats | None, n_jobs: int | None
    ) -> Predictor:
        """A model of the target, which may look up the inputs in `repeats`."""
