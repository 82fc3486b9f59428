"""An amount that is often zero is two questions, whether and how much, with a model for each."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from .._inputs.design import Cases
from .._inputs.lookups import Repeats
from .._inputs.numbers import NumberEncoding
from .._types import Floats, Mask
from .linear import Linear
from .scale import Numbers
from .scores import Scores
from .svm import SVMModel, Tune, TunedSVM
from .target import Target

_LEAST_SHARE = 0.2  # with fewer zeros, one model does as well in half the time
_LEAST_ROWS = 40  # of each kind; fewer cannot tune a model of their own
_LEAST_VALUES = 12  # fewer are small counts, among which zero is nothing special
_LEAST_BLEND = -0.5  # under 0 it undoes the classifier's pull to the mean; further is noise
_PRIOR = 0.5  # as if the trend had been right over so much squared disagreement between the two
_NEWTON_STEPS = 6  # more would only steepen a trend that parts the rows already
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
    odds: Linear
    """A trend in the log-odds of an amount. The classifier's chances bend less at 0 and at 1."""
    blend: float
    """That trend's weight beside the classifier."""
    factor: float = 1.0
    """On the unsure chances. It makes the fills of the training rows add up to their total."""

    def combine(self, cases: Cases, whether: Scores, how_much: Scores) -> Scores:
        """The chance times the amount, which keeps totals."""
        chances = np.minimum(self.factor * self.chances(cases, whether), 1)
        return Scores.sure(self.zero + chances * self.encoding.restore(how_much.best))

    def chances(self, cases: Cases, whether: Scores) -> Floats:
        """A near certainty of zero is taken as one."""
        chances = _chances(whether)
        chances += self.blend * (expit(self.odds(cases.inputs)[:, 0]) - chances)
        chances[chances < _SURE * self.share] = 0
        return np.minimum(chances, 1)

    def matching(self, cases: Cases, whether: Scores, how_much: Scores, target: Target) -> "Parts":
        chances = self.chances(cases, whether)
        fills = target.weights * chances * np.abs(self.encoding.restore(how_much.best))
        short = target.weights @ np.abs(target.values - self.zero) - fills.sum()
        factor = 1 + short / (fills[chances < 1].sum() + 1e-12)
        return replace(self, factor=float(np.clip(factor, 1 / _MOST_FACTOR, _MOST_FACTOR)))


@dataclass(frozen=True, eq=False)
class TwoPartModel:
    whether: SVMModel
    how_much: SVMModel
    parts: Parts

    def scores(self, cases: Cases) -> Scores:
        return self.parts.combine(cases, self.whether.scores(cases), self.how_much.scores(cases))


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
        parts = replace(self.parts, share=_share(flags), odds=_fit_odds(cases, flags))
        if len(cases) <= _MATCHED_ROWS:
            parts = parts.matching(cases, whether.scores(cases), how_much.scores(cases), target)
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
    odds = _fit_odds(cases, flags)
    trend = expit(odds(held.inputs)[:, 0])
    gaps, weights = _chances(said) - trend, true_flags.weights / true_flags.weights.mean()
    gain = (weights * gaps) @ (true_flags.values - trend) / (weights @ gaps**2 + _PRIOR)
    parts = Parts(zero, encoding, _share(flags), odds, float(np.clip(1 - gain, _LEAST_BLEND, 1)))
    return TunedTwoPart(whether, how_much, parts), parts.combine(held, said, sizes)


def _fit_odds(cases: Cases, flags: Target) -> Linear:
    """A logistic regression on a ridge trend, which needs one pass over the inputs."""
    ridge = Linear.tuned(cases.inputs, flags.signals(), flags.weights)
    terms = np.column_stack([ridge(cases.inputs), np.ones(len(cases))])
    line = np.array([0, logit(np.clip(_share(flags), 1e-6, 1 - 1e-6))])
    for _ in range(_NEWTON_STEPS):
        chances = expit(terms @ line)
        curvature = terms.T * (flags.weights * chances * (1 - chances)) @ terms + 1e-3 * np.eye(2)
        pull = (flags.weights * (flags.values - chances)) @ terms
        line += np.linalg.solve(curvature, pull)
    slope, offset = line
    return Linear(ridge.centre, slope * ridge.slopes, slope * ridge.offsets + offset)


def _share(flags: Target) -> float:
    return float(np.average(flags.values, weights=flags.weights))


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
    return np.where(whether.best > 0, whether.merits[:, 0], 1 - whether.merits[:, 0]).clip(0, 1)
