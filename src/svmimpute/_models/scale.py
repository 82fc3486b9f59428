"""What an SVR for a number is fitted to: each row's distance from its trend, over its size.

The loss stays squared and in the column's own units, so the fills aim at the mean on any scale.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from svmcore._products import nearest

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

_POWERS = np.linspace(0, 1, 6, dtype=np.float32)
_POWER_SHARE = 0.8  # of the likeliest power, since large rows count for more in a total
_MOST_SHARED = 1.25  # an outlier that holds more of the total is taken for a slip
_NEARLY_ALL = 0.75  # a straight trend that earns this share may be exact, as that of a sum is
_LEFT_TO_THE_KERNEL = 0.6  # of a weak trend on few rows, which would take clusters for slopes
_NEIGHBOURS = 3  # fewer give a noisier mean, and more reach beyond a short table's clusters
_CURVED = 0.2  # a correlation between neighbours' misses that is usual in real tables
_DOUBT, _PROOF = 1.5, 3.0  # standard errors below that, between which a law is taken as straight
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
        centres, sizes = self.place(trend, features, cases)
        return (values - centres) / sizes

    def fills(self, outputs: Floats, trend: Floats, features: Points, cases: Cases) -> Floats:
        """Undo `residuals`."""
        centres, sizes = self.place(trend, features, cases)
        fills = (centres + sizes * outputs) * self.slope + self.offset
        if self.amounts is None or not (fills > self.top).any():
            return np.minimum(fills, self.top)
        # A mean can be high through doubt alone, which is no ground to pass all that was seen.
        beyond = self.amounts.medians(trend)
        if self.straight is not None and self.straight.share == 1:
            sure = replace(cases, variances=0 * cases.variances)
            beyond = self.straight(beyond, 1.0, features, sure)
        return np.minimum(fills, np.maximum(self.top, beyond))

    def place(self, trend: Floats, features: Points, cases: Cases) -> tuple[Floats, Floats | float]:
        """Each row's centre and its size."""
        means = trend if self.amounts is None else self.amounts(trend, cases.variances)
        return self.around(means, features, cases)

    def around(
        self, centres: Floats, features: Points, cases: Cases
    ) -> tuple[Floats, Floats | float]:
        """As `place`, from the trend in the target's own units."""
        sizes = 1.0 if self.amounts is None else self.amounts.logs.size(centres) ** self.power
        if self.noise is not None:
            sizes = sizes * np.sqrt(1 + cases.variances @ self.noise)
        if self.straight is not None:
            centres = self.straight(centres, sizes, features, cases)
        return centres, sizes * self.unit


UNSCALED = Scale()


@dataclass(frozen=True, eq=False)
class Numbers:
    """The encodings of a target and of its numeric inputs, the latter by their places."""

    target: NumberEncoding
    inputs: Encodings
    scarcity: float = 0.0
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
        logs, part, n_inputs = self.target.logs, slice(_TRIAL_ROWS), cases.variances.shape[1]
        trend, bent = linear(features)[:, 0], self.for_trend(target[part])
        sample, misses = (features[part], cases[part]), bent.values - trend[part]
        tight = self.exact and is_tight(misses) and has_rows_for_a_tight_fit(features)
        scale = Scale(float(self.target.knots[-1]), slope=self.trust)
        if self.scarcity and not tight:
            weakness = min(misses.std() / (bent.values.std() + 1e-12), 1.0)
            kept = 1 - _LEFT_TO_THE_KERNEL * self.scarcity * weakness * _curvature(
                sample[0], misses
            )
            linear = replace(linear, slopes=kept * linear.slopes)
            trend = linear(features)[:, 0]
        slopes = linear.slopes[:n_inputs, 0]
        if logs is not None:
            if tight and sample[1].variances.any():
                linear, noise, _ = fit_to_sure_rows(*sample, bent, 1.0, slopes, misses)
                trend, slopes = linear(features)[:, 0], linear.slopes[:n_inputs, 0]
                scale = replace(scale, noise=noise)
            low, high = logs(self.target.knots[[0, -1]]).tolist()
            amounts, tamed, trend = Amounts.fit(
                logs, (low, high), target, trend, slopes, cases.variances
            )
            scale, means = replace(scale, amounts=amounts), trend[part]
            scale, target = self._of_amounts(scale, target, tamed, means, slopes, *sample, tight)
        elif found := tight and fit_exact(self.inputs, *sample, bent, trend[part], 1.0, slopes):
            scale = replace(scale, straight=found[0], noise=found[1])
        else:
            return linear, scale, replace(target, values=target.values - trend)
        return linear, *_normalised(scale, target, trend, features, cases)

    def _of_amounts(
        self,
        scale: Scale,
        target: Target,
        tamed: Target,
        means: Floats,
        slopes: Floats,
        features: Points,
        cases: Cases,
        tight: bool,
    ) -> tuple[Scale, Target]:
        """Add the straight trend and the power, from the first rows; and the target to go by."""
        assert scale.amounts is not None
        logs, part, blend = scale.amounts.logs, slice(len(cases)), None
        sizes, given = logs.size(means), (self.inputs, features, cases)
        unsure = 1.0 if scale.noise is None else np.sqrt(1 + cases.variances @ scale.noise)
        power = _power((tamed.values[part] - means) / unsure, target.weights[part], sizes)
        if self.blend:
            blend = fit_blend(*given, tamed[part], means, unsure * sizes**power)
        tight |= self.exact and blend is not None and blend.share > _NEARLY_ALL
        if found := tight and fit_exact(*given, target[part], means, sizes, slopes):
            scale = replace(scale, straight=found[0], noise=found[1])
            centres, unsure = scale.around(means, features, cases)
            power = _power((target.values[part] - centres) / unsure, target.weights[part], sizes)
        else:
            scale, target = _sharing_out(replace(scale, straight=blend), logs, target, tamed), tamed
        return replace(scale, power=power), target


def _curvature(features: Points, misses: Floats) -> float:
    """1, or down to 0 if neighbouring rows clearly do not share the trend's misses."""
    theirs = misses[nearest(features, features, _NEIGHBOURS + 1)[0][:, 1:]].mean(axis=1)
    agreement = misses @ theirs / (np.linalg.norm(misses) * np.linalg.norm(theirs) + 1e-300)
    return float(np.interp((_CURVED - agreement) * len(misses) ** 0.5, (_DOUBT, _PROOF), (1, 0)))


def _normalised(
    scale: Scale, target: Target, means: Floats, features: Points, cases: Cases
) -> tuple[Scale, Target]:
    """With sizes whose mean is 1, so that the residuals are about in standard deviations."""
    centres, sizes = scale.around(means, features, cases)
    unit = 1 / float(np.mean(sizes))
    rest = replace(target, values=(target.values - centres) / (sizes * unit))
    return replace(scale, unit=unit), rest


def _sharing_out(scale: Scale, logs: Logs, target: Target, tamed: Target) -> Scale:
    """What was taken off the outliers goes to all the fills, or totals would come out low."""
    whole, kept = (t.weights @ (t.values - logs.zero) for t in (target, tamed))
    factor = float(np.clip(whole / kept, 1, _MOST_SHARED)) if kept > 0 else 1.0
    return replace(scale, slope=factor * scale.slope, offset=logs.zero * (1 - factor) * scale.slope)


def _power(residuals: Floats, weights: Floats, sizes: Floats) -> float:
    """By the normal likelihood, in which the sizes' geometric mean is all that else enters."""
    logs, squares = np.log(sizes, dtype=np.float32), weights * residuals**2
    losses = np.exp(-2 * _POWERS[:, None] * (logs - logs.mean())) @ squares
    return _POWER_SHARE * float(_POWERS[losses.argmin()])
