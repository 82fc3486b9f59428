"""An ordered category as one regression on its levels' normal scores, so that a miss is near."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from .._inputs.design import Cases
from .._inputs.encoding import normal_scores
from .._inputs.lookups import Repeats
from .._types import Floats, Indices
from .scores import Scores
from .svm import SVMModel, Tune, TunedSVM
from .target import Target


@dataclass(frozen=True, eq=False)
class Grades:
    levels: Indices
    """Rising."""
    places: Floats
    """Each one's standardised normal score."""
    noise: float
    """The regression's held-out variance."""

    def of(self, target: Target) -> Target:
        return Target(np.interp(target.values, self.levels, self.places), target.weights, None)

    def rank(self, numbers: Scores) -> Scores:
        chances = softmax(-((numbers.candidates - self.places) ** 2) / (2 * self.noise), axis=1)
        return Scores.ranked(self.levels, chances)


@dataclass(frozen=True, eq=False)
class GradeModel:
    svm: SVMModel
    grades: Grades

    def scores(self, cases: Cases) -> Scores:
        return self.grades.rank(self.svm.scores(cases))


@dataclass(frozen=True, eq=False)
class TunedGrades:
    svm: TunedSVM
    grades: Grades

    def train(
        self, cases: Cases, target: Target, repeats: Repeats | None, n_jobs: int | None
    ) -> GradeModel:
        model = self.svm.train(cases, self.grades.of(target), repeats, n_jobs)
        return GradeModel(model, self.grades)


def tune_grades(
    tune: Tune, cases: Cases, target: Target, held: Cases, truth: Target, every: Target
) -> tuple[TunedGrades, Scores]:
    """`every` has all the column's observed cells, so that no level is without a place."""
    levels, codes = np.unique(every.values, return_inverse=True)
    scores = normal_scores(np.bincount(codes))[codes]
    places = np.unique((scores - scores.mean()) / scores.std())
    grades = Grades(levels.astype(np.intp), places, 1.0)
    truth = grades.of(truth)
    svm, found = tune(cases, grades.of(target), held, truth, None)
    grades = replace(grades, noise=float(np.mean((found.best - truth.values) ** 2)) + 1e-3)
    return TunedGrades(svm, grades), grades.rank(found)
