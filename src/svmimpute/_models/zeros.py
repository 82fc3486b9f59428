"""An amount that is often zero is two questions, whether and how much, with a model for each."""

from dataclasses import dataclass, replace

import numpy as np

from .._inputs.design import Cases
from .._inputs.lookups import Repeats
from .._inputs.numbers import NumberEncoding
from .._types import Floats, Mask
from .scale import Numbers
from .scores import Scores
from .svm import SVMModel, Tune, TunedSVM
from .target import Target

_LEAST_SHARE = 0.2  # with fewer zeros, one model does as well in half the time
_LEAST_ROWS = 40  # of each kind; fewer cannot tune a model of their own
_LEAST_VALUES = 12  # fewer are small counts, among which zero is nothing special
_STRETCHES = 1.0, 1.6  # a held-out slope outside these is mostly noise
_MATCHED_ROWS, _MOST_FACTOR = 3000, 1.2  # on more rows the chances are close without a factor
_SURE = 0.3  # a chance under this share of its mean over the rows is the SVM's noise


def has_many_zeros(target: Target, encoding: NumberEncoding, least: float = _LEAST_SHARE) -> bool:
    if encoding.limits[0] > 0:
        return False
    some = target.values != _zero(encoding)
    count = np.count_nonzero(some)
    enough = _LEAST_ROWS <= count <= min((1 - least) * len(some), len(some) - _LEAST_ROWS)
    return bool(enough and len(np.unique(target.values[some][:1000])) >= _LEAST_VALUES)


@dataclass(frozen=True, eq=False)
class Parts:
    """How the two models' answers become one fill."""

    zero: float
    encoding: NumberEncoding
    """Of the amounts' distances from `zero`, all in the column's standard deviations."""
    share: float
    """Of the training rows that have an amount."""
    stretch: float
    """Undoes the classifier's pull towards that share, which would leave totals low."""
    factor: float = 1.0
    """On the unsure chances. It makes the fills of the training rows add up to their total."""

    def combine(self, whether: Scores, how_much: Scores) -> Scores:
        """The chance times the amount, which keeps totals."""
        chances = np.minimum(self.factor * self.chances(whether), 1)
        return Scores.sure(self.zero + chances * self.encoding.restore(how_much.best))

    def chances(self, whether: Scores) -> Floats:
        """A near certainty is taken as one."""
        chances = self.share + self.stretch * (_chances(whether) - self.share)
        chances[chances < _SURE * self.share] = 0
        chances[1 - chances < _SURE * (1 - self.share)] = 1
        return chances

    def matching(self, whether: Scores, how_much: Scores, target: Target) -> "Parts":
        chances = self.chances(whether)
        fills = target.weights * chances * np.abs(self.encoding.restore(how_much.best))
        short = target.weights @ np.abs(target.values - self.zero) - fills.sum()
        factor = 1 + short / (fills[chances < 1].sum() + 1e-12)
        return replace(self, factor=float(np.clip(factor, 1, _MOST_FACTOR)))


@dataclass(frozen=True, eq=False)
class TwoPartModel:
    whether: SVMModel
    how_much: SVMModel
    parts: Parts

    def scores(self, cases: Cases) -> Scores:
        return self.parts.combine(self.whether.scores(cases), self.how_much.scores(cases))


@dataclass(frozen=True, eq=False)
class TunedTwoPart:
    whether: TunedSVM
    svm: TunedSVM
    """For how much."""
    parts: Parts

    def train(
        self, cases: Cases, target: Target, repeats: Repeats | None, n_jobs: int | None
    ) -> TwoPartModel:
        flags = _flags(target, self.parts.zero)
        some, amounts = _amounts(target, self.parts.zero, self.parts.encoding)
        whether = self.whether.train(cases, flags, repeats, n_jobs)
        how_much = self.svm.train(cases[some], amounts[some], repeats, n_jobs)
        parts = replace(self.parts, share=float(np.average(flags.values, weights=flags.weights)))
        if len(cases) <= _MATCHED_ROWS:
            parts = parts.matching(whether.scores(cases), how_much.scores(cases), target)
        return TwoPartModel(whether, how_much, parts)


def tune_two_parts(
    tune: Tune, cases: Cases, target: Target, held: Cases, truth: Target, numbers: Numbers
) -> tuple[TunedTwoPart, Scores]:
    zero = _zero(numbers.target)
    flags, true_flags = _flags(target, zero), _flags(truth, zero)
    whether, said = tune(cases, flags, held, true_flags, None)
    encoding = NumberEncoding.fit(target.values[flags.values > 0] - zero)
    some, amounts = _amounts(target, zero, encoding)
    # Every held row needs an amount, but only those that have one can judge it.
    judges, truth = _amounts(truth, zero, encoding)
    numbers = replace(numbers, target=encoding)
    truth = truth.weighted(judges.astype(np.float64))
    how_much, sizes = tune(cases[some], amounts[some], held, truth, numbers)
    share = float(np.average(flags.values, weights=flags.weights))
    leaning = _chances(said) - np.average(_chances(said), weights=truth.weights)
    stretch = (truth.weights * leaning) @ true_flags.values / (truth.weights @ leaning**2 + 1e-9)
    parts = Parts(zero, encoding, share, float(np.clip(stretch, *_STRETCHES)))
    return TunedTwoPart(whether, how_much, parts), parts.combine(said, sizes)


def _zero(encoding: NumberEncoding) -> float:
    return float(encoding.standardise(np.zeros(1))[0])


def _flags(target: Target, zero: float) -> Target:
    return Target((target.values != zero).astype(np.float64), target.weights, np.array([1, 0]))


def _amounts(target: Target, zero: float, encoding: NumberEncoding) -> tuple[Mask, Target]:
    values = encoding.standardise(target.values - zero)
    some = (target.values != zero) & ~np.isnan(values)
    return some, Target(np.where(some, values, 0), target.weights, None)


def _chances(whether: Scores) -> Floats:
    """The squared hinge aims at 2p − 1, so a class's merit is its chance."""
    return np.where(whether.best > 0, whether.merits[:, 0], 1 - whether.merits[:, 0])
