"""A linear trend on the inputs as they were before the design bent them.

Logs and ranks make the kernel's work easy, but a sum or a difference is straight only without them.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._inputs.design import Cases
from .._inputs.logs import Logs
from .._inputs.numbers import NumberEncoding
from .._types import Floats, Mask
from .linear import Features, Linear
from .machines import Points
from .target import Target

_TIGHT = 0.1  # a median residual, in standard deviations; the bend in the inputs is no larger
_STRAIGHTER = 0.7  # of that residual; a smaller gain the SVR makes up by itself
_LEAST_FLOOR = 1e-6  # of the variance, so that an exact row's weight stays finite
_ROWS_AN_INPUT = 8  # with fewer, a fit to the surer half is tight by chance
_PRIOR_SHARE, _PRIOR_ROWS = 0.2, 100  # a few large rows decide the share, and often wrongly
_LEAST_SHARE = 0.05  # a smaller one is not worth its time
_WIDEST_LEFT_OUT = 3  # departures; each may be the very accident to guard against

Encodings = Mapping[int, NumberEncoding]
"""Of numbers, by their places among the inputs."""


@dataclass(frozen=True, eq=False)
class Straight:
    encodings: Encodings
    linear: Linear
    share: float
    """Its weight beside the trend on the bent inputs."""
    leeway: float = math.inf
    """How far it may lie from that trend, in the row's sizes."""

    def __call__(
        self, bent: Floats, sizes: Floats | float, features: Points, cases: Cases
    ) -> Floats:
        own = self.linear(unbent(self.encodings, features, cases.variances))[:, 0]
        leeway = self.leeway * sizes
        return bent + self.share * np.minimum(np.maximum(own - bent, -leeway), leeway)


def unbent(encodings: Encodings, inputs: Points, variances: Points | None = None) -> Points:
    """The inputs, with each of these numbers in its standard deviations."""
    # By columns and in float32, which is all that the inputs hold, since that is far faster.
    straight: Any = inputs.T.copy()
    logged = {place: e.logs for place, e in encodings.items() if e.logs is not None}
    if places := list(logged):
        unsure: Any = 0.0 if variances is None else variances.T[places]
        straight[places] = Logs.stacked(logged.values()).undo(straight[places], unsure)
    for place in encodings.keys() - logged:
        straight[place] = encodings[place].unbend(straight[place])
    return straight.T


def is_tight(residuals: Floats) -> bool:
    """Whether a trend on bent inputs is so close that the bend may be most of what it misses."""
    return median_size(residuals) < _TIGHT


def has_rows_for_a_tight_fit(features: Points) -> bool:
    return len(features) >= _ROWS_AN_INPUT * features.shape[1]


def median_size(residuals: Features) -> float:
    middle = len(residuals) // 2
    return float(np.partition(np.abs(residuals), middle)[middle])


def fit_exact(
    encodings: Encodings,
    features: Points,
    cases: Cases,
    target: Target,
    bent: Floats,
    sizes: Floats | float,
    slopes: Floats,
) -> tuple[Straight, Floats] | None:
    """A trend to replace the `bent` one, if it fits the sure rows far better; and its noise."""
    sure = _sure(cases, slopes)
    if not has_rows_for_a_tight_fit(features):
        return None
    before = ((target.values - bent) / sizes)[sure]
    inputs = unbent(encodings, features, cases.variances)
    linear, noise, misses = fit_to_sure_rows(inputs, cases, target, sizes, slopes, before)
    better = median_size(misses) < _STRAIGHTER * median_size(before)
    return (Straight(encodings, linear, 1.0), noise) if better else None


def fit_to_sure_rows(
    inputs: Features,
    cases: Cases,
    target: Target,
    sizes: Floats | float,
    slopes: Floats,
    misses: Floats,
) -> tuple[Linear, Floats, Floats]:
    """A tight trend, which the rows with holes in its inputs must not pull about.

    Also how fast its squared error grows with the variance in each input, and its misses at the
    surest rows. `slopes` and `misses` are those of an earlier trend.
    """
    sure = _sure(cases, slopes)
    for _ in range(2):  # the tighter the fit, the less the rows with holes may count
        noise = slopes**2 / max((median_size(misses) / 0.675) ** 2, _LEAST_FLOOR)
        weights = target.weights / sizes**2 / (1 + cases.variances @ noise)
        linear = Linear.fit(inputs, target.signals(), weights / weights.mean(), penalty=1e-6)
        misses = ((target.values - linear(inputs)[:, 0]) / sizes)[sure]
    return linear, noise, misses


def _sure(cases: Cases, slopes: Floats) -> Mask:
    passed_on = cases.variances @ slopes**2
    return np.asarray(passed_on <= median_size(passed_on))


def fit_blend(
    encodings: Encodings,
    features: Points,
    cases: Cases,
    target: Target,
    bent: Floats,
    sizes: Floats | float,
) -> Straight | None:
    """A trend to average with an amount's `bent` one, in the shares that err least."""
    encodings = {place: e for place, e in encodings.items() if e.logs is not None}
    inputs = unbent(encodings, features, cases.variances)
    linear, misses = Linear.left_out(inputs, target.values, target.weights / sizes**2)
    others = (target.values - bent) / max(1 - inputs.shape[1] / len(inputs), 0.5)
    weights = target.weights / sizes
    own, other, both = weights @ misses**2, weights @ others**2, weights @ (misses * others)
    share = np.clip((other - both) / (own + other - 2 * both + 1e-300), 0, 1)
    share = (len(misses) * share + _PRIOR_ROWS * _PRIOR_SHARE) / (len(misses) + _PRIOR_ROWS)
    if share < _LEAST_SHARE:
        return None
    # One large input carries a straight line far off, where too few rows lie to have warned of it.
    departures = np.abs(target.values - misses - bent) / sizes
    usual = np.partition(departures, -_WIDEST_LEFT_OUT)[-_WIDEST_LEFT_OUT]
    return Straight(encodings, linear, float(share), float(usual))
