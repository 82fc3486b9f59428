"""An amount that is often zero is two questions, whether and how much, with a model for each."""

from dataclasses import dataclass, replace

import numpy as np

from .._inputs.design import Cases
from .._inputs.lookups import Repeats
from .._inputs.numbers import NumberEncoding
from .._types import Mask
from .scale import Numbers
from .scores import Scores
from .svm import SVMModel, Tune, TunedSVM
from .target import Target

_LEAST_SHARE = 0.2  # with fewer zeros, one model does as well in half the time
_LEAST_ROWS = 40  # of each kind; fewer cannot tune a model of their own
_LEAST_VALUES = 12  # fewer are small counts, among which zero is nothing special
_SURE = 0.3  # a chance under this share of its mean over the rows is the SVM's noise


def has_many_zeros(target: Target, encoding: NumberEncoding, least: float = _LEAST_SHARE) -> bool:
    if encoding.limits[0] > 0:
        return False
    some = target.values != _zero(encoding)
    count = np.count_nonzero(some)
    enough = _LEAST_ROWS <= count <= min((1 - least) * len(some), len(some) - _LEAST_ROWS)
    return bool(enough and len(np.unique(target.values[some][:1000])) >= _LEAST_VALUES)


@dataclass(frozen=True, eq=False)
class TwoPartModel:
    whether: SVMModel
    share: float
    """Of the training rows that have an amount."""
    how_much: SVMModel
    zero: float
    encoding: NumberEncoding
    """Of the amounts' distances from `zero`, all in the column's standard deviations."""

    def scores(self, cases: Cases) -> Scores:
        given = self.whether.scores(cases), self.how_much.scores(cases)
        return _combined(*given, self.share, self.zero, self.encoding)


@dataclass(frozen=True, eq=False)
class TunedTwoPart:
    whether: TunedSVM
    svm: TunedSVM
    """For how much."""
    zero: float
    encoding: NumberEncoding

    def train(
        self, cases: Cases, target: Target, repeats: Repeats | None, n_jobs: int | None
    ) -> TwoPartModel:
        flags, (some, amounts) = (
            _flags(target, self.zero),
            _amounts(target, self.zero, self.encoding),
        )
        return TwoPartModel(
            self.whether.train(cases, flags, repeats, n_jobs),
            float(np.average(flags.values, weights=flags.weights)),
            self.svm.train(cases[some], amounts, repeats, n_jobs),
            self.zero,
            self.encoding,
        )


def tune_two_parts(
    tune: Tune, cases: Cases, target: Target, held: Cases, truth: Target, numbers: Numbers
) -> tuple[TunedTwoPart, Scores]:
    zero = _zero(numbers.target)
    flags = _flags(target, zero)
    whether, chances = tune(cases, flags, held, _flags(truth, zero), None)
    encoding = NumberEncoding.fit(target.values[flags.values > 0] - zero)
    some, amounts = _amounts(target, zero, encoding)
    # Every held row needs an amount, but only those that have one can judge it.
    true_amounts = encoding.standardise(truth.values - zero)
    judges = (truth.values != zero) & ~np.isnan(true_amounts)
    truth = Target(np.where(judges, true_amounts, 0), truth.weights * judges, None)
    how_much, sizes = tune(cases[some], amounts, held, truth, replace(numbers, target=encoding))
    share = float(np.average(flags.values, weights=flags.weights))
    scores = _combined(chances, sizes, share, zero, encoding)
    return TunedTwoPart(whether, how_much, zero, encoding), scores


def _zero(encoding: NumberEncoding) -> float:
    return float(encoding.standardise(np.zeros(1))[0])


def _flags(target: Target, zero: float) -> Target:
    return Target((target.values != zero).astype(np.float64), target.weights, np.array([1, 0]))


def _amounts(target: Target, zero: float, encoding: NumberEncoding) -> tuple[Mask, Target]:
    values = encoding.standardise(target.values - zero)
    some = (target.values != zero) & ~np.isnan(values)
    return some, Target(values, target.weights, None)[some]


def _combined(
    whether: Scores, how_much: Scores, share: float, zero: float, encoding: NumberEncoding
) -> Scores:
    """The chance times the amount, which keeps totals; but a near certainty is taken as one."""
    chance = np.where(whether.best > 0, whether.merits[:, 0], 1 - whether.merits[:, 0])
    chance = np.where(
        chance < _SURE * share, 0, np.where(1 - chance < _SURE * (1 - share), 1, chance)
    )
    return Scores.sure(zero + chance * encoding.restore(how_much.best))
