"""How the fills of one column's hidden cells compare with their true values."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass

import numpy as np

from .._options.settings import BASELINE
from .._table import Coding
from .._types import Floats


@dataclass(frozen=True)
class Score:
    """One method on one column. docs/evaluation.md describes the fields."""

    column: Hashable
    method: str
    n_hidden: int
    metric: str
    error: float
    relative_error: float
    distance: float
    mean_bias: float
    variance_bias: float


def score_column(
    coding: Coding, truth: Floats, fills: Mapping[str, Floats], weights: Floats
) -> list[Score]:
    """A score for each method's fills, among which are the baseline's."""
    compare = _compare_levels if coding.levels else _compare_numbers
    name, metric = coding.name, coding.metric
    shares = weights / weights.sum()
    figures = {method: compare(truth, filled, shares) for method, filled in fills.items()}
    baseline = figures[BASELINE][0]
    return [
        Score(name, method, len(truth), metric, error, _ratio(error, baseline), *others)
        for method, (error, *others) in figures.items()
    ]


def _compare_numbers(truth: Floats, filled: Floats, shares: Floats) -> tuple[float, ...]:
    from scipy.stats import wasserstein_distance

    unit = max(np.abs(truth).max(), np.abs(filled).max()) or 1.0  # keeps squares within range
    truth, filled = truth / unit - truth[0] / unit, filled / unit - truth[0] / unit
    variance = shares @ (truth - shares @ truth) ** 2
    return (
        float(unit * np.sqrt(shares @ (filled - truth) ** 2)),
        _ratio(wasserstein_distance(truth, filled, shares, shares), np.sqrt(variance)),
        _ratio(shares @ (filled - truth), np.sqrt(variance)),
        _ratio(shares @ (filled - shares @ filled) ** 2, variance) - 1,
    )


def _compare_levels(truth: Floats, filled: Floats, shares: Floats) -> tuple[float, ...]:
    n_levels = int(max(truth.max(), filled.max())) + 1
    true, made = (np.bincount(codes.astype(np.intp), shares, n_levels) for codes in (truth, filled))
    true, made = true / true.sum(), made / made.sum()
    return (
        float(shares @ (filled != truth)),
        float(np.abs(made - true).sum() / 2),
        float((made - true)[true.argmax()]),
        # The summed variance of the one-hot columns, which is Gini's diversity.
        _ratio(1 - made @ made, 1 - true @ true) - 1,
    )


def _ratio(top: float, bottom: float) -> float:
    return float(top) / float(bottom) if bottom > 0 else math.nan
