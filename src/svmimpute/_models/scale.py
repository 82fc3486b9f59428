"""What an SVR for a number is fitted to: each row's distance from its trend, over its size.

The loss stays squared and in the column's own units, so the fills aim at the mean on any scale.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from .._inputs.design import Cases
from .._inputs.logs import Logs
from .._inputs.numbers import NumberEncoding
from .._types import Floats
from .amounts import Amounts
from .linear import Linear
from .machines import Points
from .straight import (
    Encodings,
    Straight,
    fit_blend,
    fit_exact,
    fit_to_sure_rows,
    has_rows_for_a_tight_fit,
    is_tight,
)
from .target import Target

_POWERS = np.linspace(0, 1, 6)
_POWER_SHARE = 0.8  # of the likeliest power, since large rows count for more in a total
_MOST_SHARED = 1.25  # an outlier that holds more of the total is taken for a slip
_NEARLY_ALL = 0.85  # a straight trend that earns this share may be exact, as that of a sum is
_TRIAL_ROWS = 4000  # more leave the straight trend and the power as they are


@dataclass(frozen=True, eq=False)
class Scale:
    top: float = math.inf
    """No fill is higher, unless the trend of an amount is."""
    amounts: Amounts | None = None
    power: float = 0.0
    """A row's size goes with this power of its amount."""
    straight: Straight | None = None
    noise: Floats | None = None
    """Under a tight trend, how a row's squared size grows with the variance in each input."""
    unit: float = 1.0
    slope: float = 1.0
    offset: float = 0.0
    """With `slope`, the last step to a fill."""

    def residuals(self, values: Floats, trend: Floats, features: Points, cases: Cases) -> Floats:
        centres, sizes, _ = self.place(trend, features, cases)
        return (values - centres) / sizes

    def fills(self, outputs: Floats, trend: Floats, features: Points, cases: Cases) -> Floats:
        """Undo `residuals`."""
        centres, sizes, tops = self.place(trend, features, cases)
        return np.minimum((centres + sizes * outputs) * self.slope + self.offset, tops)

    def place(
        self, trend: Floats, features: Points, cases: Cases
    ) -> tuple[Floats, Floats | float, Floats | float]:
        """Each row's centre, its size, and the most that it may be filled with."""
        sizes: Floats | float = self.unit
        if self.amounts is not None:
            trend = self.amounts(trend, cases.variances)
            sizes = sizes * self.amounts.logs.size(trend) ** self.power
        if self.straight is not None:
            trend = self.straight(trend, features, cases)
        if self.noise is not None:
            sizes = sizes * np.sqrt(1 + cases.variances @ self.noise)
        return trend, sizes, self.top if self.amounts is None else np.maximum(self.top, trend)


UNSCALED = Scale()


@dataclass(frozen=True, eq=False)
class Numbers:
    """The encodings of a target and of its numeric inputs, the latter by their places."""

    target: NumberEncoding
    inputs: Encodings
    exact: bool = True
    blend: bool = True
    """Which kinds of straight trend are worth a try."""
    trust: float = 1.0
    """The share of its way from the mean that a fill goes."""

    def for_trend(self, target: Target) -> Target:
        """The target on the scale that its trend, its lookups and its metric are learnt on."""
        logs = self.target.logs
        return target if logs is None else replace(target, values=logs(target.values))

    def like(self, scale: Scale) -> "Numbers":
        """For a fit to more rows, which need not try again what came to nothing."""
        return replace(self, exact=scale.noise is not None, blend=scale.straight is not None)

    def fit(
        self, target: Target, linear: Linear, features: Points, cases: Cases
    ) -> tuple[Linear, Scale, Target]:
        """The trend, perhaps made closer; the scale; and what they leave for the SVR."""
        logs, part = self.target.logs, slice(_TRIAL_ROWS)
        trend, slopes = linear(features)[:, 0], linear.slopes[: cases.variances.shape[1], 0]
        scale = Scale(float(self.target.knots[-1]), slope=self.trust)
        sample, bent = (features[part], cases[part]), self.for_trend(target[part])
        misses = bent.values - trend[part]
        tight = self.exact and is_tight(misses) and has_rows_for_a_tight_fit(features)
        if logs is None:
            given = target[part], trend[part], np.ones(len(misses)), slopes
            if not (found := tight and fit_exact(self.inputs, *sample, *given)):
                return linear, scale, replace(target, values=target.values - trend)
            scale = replace(scale, straight=found[0], noise=found[1])
            return linear, *_normalised(scale, target, trend, features, cases)

        noise = None
        if tight and sample[1].variances.any():
            linear, noise, _ = fit_to_sure_rows(*sample, bent, 1.0, slopes, misses)
            trend, slopes = linear(features)[:, 0], linear.slopes[: len(slopes), 0]
        low, high = logs(self.target.knots[[0, -1]]).tolist()
        amounts, tamed = Amounts.fit(logs, (low, high), target, trend, slopes, cases.variances)
        scale = replace(scale, amounts=amounts, noise=noise)
        means = amounts(trend[part], sample[1].variances)
        sizes = logs.size(means)
        blend = None
        if self.blend:
            power = _power(scale, tamed[part], trend[part], *sample)
            errors = replace(scale, power=power).place(trend[part], *sample)[1]
            blend = fit_blend(self.inputs, *sample, tamed[part], means, errors)
        tight |= self.exact and blend is not None and blend.share > _NEARLY_ALL
        if found := tight and fit_exact(self.inputs, *sample, target[part], means, sizes, slopes):
            scale = replace(scale, straight=found[0], noise=found[1])
        else:
            scale, target = _sharing_out(replace(scale, straight=blend), logs, target, tamed), tamed
        scale = replace(scale, power=_power(scale, target[part], trend[part], *sample))
        return linear, *_normalised(scale, target, trend, features, cases)


def _normalised(
    scale: Scale, target: Target, trend: Floats, features: Points, cases: Cases
) -> tuple[Scale, Target]:
    """With sizes whose mean is 1, so that the residuals are about in standard deviations."""
    centres, sizes, _ = scale.place(trend, features, cases)
    unit = 1 / float(np.mean(sizes))
    rest = replace(target, values=(target.values - centres) / (sizes * unit))
    return replace(scale, unit=unit), rest


def _sharing_out(scale: Scale, logs: Logs, target: Target, tamed: Target) -> Scale:
    """What was taken off the outliers goes to all the fills, or totals would come out low."""
    whole, kept = (t.weights @ (t.values - logs.zero) for t in (target, tamed))
    factor = float(np.clip(whole / kept, 1, _MOST_SHARED)) if kept > 0 else 1.0
    return replace(scale, slope=factor * scale.slope, offset=logs.zero * (1 - factor) * scale.slope)


def _power(scale: Scale, target: Target, trend: Floats, features: Points, cases: Cases) -> float:
    """By the normal likelihood, in which the sizes' geometric mean is all that else enters."""
    assert scale.amounts is not None
    logs = np.log(scale.amounts.logs.size(scale.amounts(trend, cases.variances)))
    squares = target.weights * scale.residuals(target.values, trend, features, cases) ** 2
    losses = np.exp(-2 * _POWERS[:, None] * (logs - logs.mean())) @ squares
    return _POWER_SHARE * float(_POWERS[losses.argmin()])
