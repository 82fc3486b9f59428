"""From a trend in logs back to amounts, without the shortfall that taking logs brings."""

from dataclasses import dataclass, replace

import numpy as np

from .._inputs.logs import Logs
from .._types import Floats
from .machines import Points
from .straight import median_size
from .target import Target

SLIP = 4.0  # standard deviations above the trend, in logs: further lies a slip or a one-off
_MOST_PASSED = 2.0  # inputs that are unsure together pass on more than their own variances


@dataclass(frozen=True, eq=False)
class Amounts:
    logs: Logs
    span: tuple[float, float]
    """The logs of the least and the greatest observed value."""
    reach: float
    """How much of its way beyond the greatest the trend may go: all, only if it is exact."""
    growth: Floats
    """For each input, the variance in the target's logs that a unit of its own variance brings."""
    factor: float

    @classmethod
    def fit(
        cls,
        logs: Logs,
        span: tuple[float, float],
        target: Target,
        trend: Floats,
        slopes: Floats,
        variances: Points,
    ) -> tuple["Amounts", Target, Floats]:
        """Also the target, with the few values far above the trend brought in; and the means."""
        own, passed_on = logs(target.values), variances @ slopes**2
        squares = (own - trend) ** 2
        centred = passed_on - passed_on.mean()
        share = centred @ squares / (centred @ centred + 1e-12 * len(own))
        share = min(max(share, 0), _MOST_PASSED)
        floor = np.mean(squares[passed_on <= median_size(passed_on)]) + 1e-12
        noise = floor + share * passed_on
        values = np.minimum(target.values, logs.undo(np.minimum(trend + SLIP * np.sqrt(noise), 50)))
        # The trend must explain most of the spread, and be right to within a small factor.
        reach = max(0.0, 1 - floor / (own.var() + 1e-12)) ** 2 * np.exp(-floor * logs.spread**2)
        found = cls(logs, span, float(reach), share * slopes**2, 1.0)
        # Between matching the total, which a few rows decide, and matching the mean ratio.
        means = found(trend, variances) - logs.zero
        shares = target.weights * np.sign(means) / np.sqrt(logs.size(means + logs.zero)) / noise
        factor = shares @ (values - logs.zero) / (shares @ means + 1e-300)
        found = replace(found, factor=float(factor) if factor > 0 else 1.0)
        return found, replace(target, values=values), logs.zero + found.factor * means

    def __call__(self, trend: Floats, variances: Points) -> Floats:
        """The mean standardised amount, given the trend in its logs."""
        means = self.logs.undo(self._within_reach(trend), variances @ self.growth)
        return self.logs.zero + self.factor * (means - self.logs.zero)

    def medians(self, trend: Floats) -> Floats:
        return self.logs.undo(self._within_reach(trend))

    def _within_reach(self, trend: Floats) -> Floats:
        low, high = self.span
        trend = np.minimum(np.maximum(trend, low), 2 * high - low)
        return np.minimum(trend, high + self.reach * (trend - high))
