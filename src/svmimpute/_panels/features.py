"""What a column's SVM reads at its empty rows, once the linear stage is done."""

from collections.abc import Mapping

import numpy as np

from .._types import Floats
from .interpolation import around, simple_fill, typical
from .series import Series, Smoothing


def features(
    table: Smoothing, j: int, series: Mapping[int, Series], n_levels: tuple[int, ...]
) -> Floats:
    """Empty rows by features: first the numbers, then the categories."""
    layout, wanted, smoother, one = table.layout, table.wanted[j], table.smoothers[j], series[j]
    guess, spreads = table.corrected[j][wanted], smoother.spreads[:, None]
    numbers = [guess, (guess - table.smoothed[j][wanted]) / spreads, np.log(spreads)]
    levels: list[Floats] = []

    if len(layout.times):  # not the time itself, since a course learnt on it ends with the fit
        numbers.append(table.companions.waves(one.periods)[wanted])
    values = table.values[:, j] if n_levels[j] else one.scale(table.values[:, j])[:, 0]
    usual = typical(layout, values, bool(n_levels[j]), wanted)
    if n_levels[j]:
        levels.append(usual)
    if one.covariance.variances.size:
        before, after, share = around(layout, values, bool(n_levels[j]), wanted)
        numbers.append((np.isnan(after) * 1.0 - np.isnan(before))[:, None])
        if n_levels[j]:
            numbers.append(np.abs(share - 0.5)[:, None])
            sides = np.where(np.isnan(before) | (share > 0.5), [after, before], [before, after])
            levels += [np.where(np.isnan(side), usual, side) for side in sides]
        else:
            numbers.append(np.nan_to_num((np.column_stack([before, after]) - guess) / spreads))

    moving = []
    for k, signals in zip(one.inputs, table.inputs(one), strict=True):
        if n_levels[k] <= 2:
            moving.append(signals)
        else:
            codes, lacking = table.values[wanted, k], table.empty[wanted, k]
            codes[lacking] = simple_fill(layout, table.values[:, k], True, wanted[lacking])
            levels.append(codes)
    if moving:
        inputs = np.hstack(moving)
        numbers += [inputs[wanted], (inputs[wanted] - smoother(inputs)) / spreads]
    return np.column_stack([*numbers, *levels])


def feature_levels(
    j: int, series: Mapping[int, Series], n_levels: tuple[int, ...], width: int
) -> tuple[int, ...]:
    """Each of those features' number of levels, or 0 for a number."""
    own = [n_levels[j]] * (bool(n_levels[j]) * (3 if series[j].covariance.variances.size else 1))
    counts = (*own, *(n_levels[k] for k in series[j].inputs if n_levels[k] > 2))
    return (0,) * (width - len(counts)) + counts
