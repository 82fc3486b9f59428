"""The linear part of a model: a ridge trend under the kernel, and lookups on what it leaves."""

from dataclasses import dataclass

import numpy as np

from .._inputs.design import Cases
from .._inputs.lookups import Lookup, Repeats, choose_lookups, fit_lookup
from .._types import Floats
from .amounts import SLIP
from .linear import Linear
from .machines import Points
from .target import Target


@dataclass(frozen=True, eq=False)
class Trend:
    lookups: tuple[Lookup, ...]
    linear: Linear
    """From the inputs and lookups to the target's signals."""

    def features(self, cases: Cases) -> Points:
        """The inputs, and a column for each lookup."""
        return _beside(cases.inputs, [lookup(cases) for lookup in self.lookups])


def fit_trend(
    cases: Cases,
    target: Target,
    repeats: Repeats | None,
    chosen: list[tuple[int, int]] | None,
    most_signals: int,
    is_amount: bool = False,
) -> tuple[Trend, Points, list[tuple[int, int]]]:
    """The trend, the training rows' features, and the lookups in use, chosen here if not given."""
    signals, weights = target.signals(most_signals), target.weights
    linear = Linear.tuned(cases.inputs, signals, weights)
    if repeats is None or not repeats.groups or chosen == []:
        return Trend((), linear), cases.inputs, []
    residuals = signals - linear(cases.inputs)
    if is_amount:  # or one slip would multiply the guesses of its whole group
        residuals = np.minimum(residuals, SLIP * residuals.std())
    if chosen is None:
        chosen = choose_lookups(repeats, cases.rows, residuals, weights)
    fitted = [fit_lookup(j, repeats, cases.rows, residuals[:, k], weights) for j, k in chosen]
    features = _beside(cases.inputs, [feature for _, feature in fitted])
    if fitted:
        linear = Linear.tuned(features, signals, weights)
    return Trend(tuple(lookup for lookup, _ in fitted), linear), features, chosen


def _beside(inputs: Points, columns: list[Floats]) -> Points:
    if not columns:
        return inputs
    return np.concatenate([inputs, *(c[:, None] for c in columns)], axis=1, dtype=np.float32)
