"""The numbers that are drawn better on another scale than that of the design."""

from dataclasses import dataclass, replace

import numpy as np

from .._inputs.design import Cases
from .._inputs.numbers import NumberEncoding
from .._models.linear import Linear
from .._models.straight import fit_exact, is_tight
from .._models.target import Target
from .._models.zeros import has_many_zeros
from .._types import Floats
from .state import State
from .targets import DrawTarget, SeenValues

_TRIAL_ROWS = 2000  # so tight a fit needs no more
_LEAST_ZEROS = 0.05  # as a share; fewer are drawn about as often by their berth alone
_ROWS_A_VALUE = 2  # values that recur more often leave few gaps that the column could take


@dataclass(frozen=True, eq=False)
class AnyValues(SeenValues):
    """For a number whose noise is finer than the gaps between its values, as a discharge date's."""

    encoding: NumberEncoding
    whole: bool

    def nearest(self, signals: Floats) -> Floats:
        values = self.encoding.restore(signals)
        return self.encoding.settle(np.rint(values) if self.whole else values)


def rescaled(target: DrawTarget, pilot: State) -> DrawTarget:
    encoding = pilot.training.encoder.encodings[target.column]
    if target.seen_values is None or not isinstance(encoding, NumberEncoding):
        return target
    values = Target(encoding.standardise(target.values), target.weights, None)
    if has_many_zeros(values, encoding, _LEAST_ZEROS):
        return _in_two_parts(target)
    # A donor's residual suits a hole only in logs, if the amounts differ much in size.
    if encoding.logs is not None or np.isnan(values.values).any():
        return target
    return _straightened(target, values, encoding, pilot)


def _in_two_parts(target: DrawTarget) -> DrawTarget:
    """With signals for how much, for whether at all, and for the opposite."""
    some, signal = target.values != 0, target.signals[:, 0]
    signal = np.where(some, (signal - signal[some].mean()) / signal[some].std(), 0)
    seen_values = SeenValues.of(target.values[some], signal[some])
    return replace(target, signals=np.column_stack([signal, some, ~some]), seen_values=seen_values)


def _straightened(
    target: DrawTarget, values: Target, encoding: NumberEncoding, pilot: State
) -> DrawTarget:
    part, training = slice(min(target.n_donors, _TRIAL_ROWS)), pilot.training
    inputs, signals, values = pilot.inputs(target, part), target.signals[part], values[part]
    linear = Linear.fit(inputs, signals, values.weights)
    bent = linear(inputs)[:, 0]
    if not is_tight(signals[:, 0] - bent):
        return target
    rows, encodings = target.rows[part], training.encoder.numbers_among(target.dims)
    drawn = np.isnan(training.design.matrix[np.ix_(rows, target.dims)]).astype(np.float32)
    cases, slopes = Cases(inputs, drawn, pilot.values, rows), linear.slopes[:, 0]
    given = values, encoding.unbend(bent), 1.0, slopes
    if fit_exact(encodings, inputs, cases, *given) is None:
        return target
    signals = encoding.standardise(target.values)
    seen = SeenValues.of(target.values, signals)
    if _ROWS_A_VALUE * len(seen.values) > target.n_donors:
        seen = AnyValues(seen.values, seen.midpoints, encoding, not (target.values % 1).any())
    return replace(target, signals=signals[:, None], seen_values=seen, straight=encodings)
