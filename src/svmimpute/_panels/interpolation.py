"""The simple fills that a panel's are compared with: interpolation, and the group's mean."""

from collections.abc import Callable
from functools import partial

import numpy as np

from .._coded import CodedTable, Keys
from .._types import Floats, Indices
from .layout import Layout, group_means, group_modes, starts
from .smoother import nearest

SIMPLE_FILLS = INTERPOLATION, GROUP_MEAN = "interpolation", "group mean"


def simple_name(layout: Layout) -> str:
    return INTERPOLATION if layout.step or not layout.tiers else GROUP_MEAN


def simple_methods(keys: Keys) -> dict[str, Callable[[CodedTable], Floats]]:
    """The simple fill of a whole table with these keys, under its name."""
    layout = Layout.of(keys)
    return {simple_name(layout): partial(_fill_table, layout)}


def _fill_table(layout: Layout, table: CodedTable) -> Floats:
    values = table.values[layout.order]
    for column, n_levels in zip(values.T, table.n_levels, strict=True):
        wanted = np.flatnonzero(np.isnan(column))
        column[wanted] = simple_fill(layout, column, bool(n_levels), wanted)
    return values[layout.places]


def simple_fill(layout: Layout, values: Floats, is_category: bool, wanted: Indices) -> Floats:
    """The line between a unit's nearest values in time, or a category's nearer level.

    At an end it is the nearest value. Without either it is the unit's mean or mode.
    """
    before, after, share = around(layout, values, is_category, wanted)
    if is_category:
        fills = np.where(np.isnan(before) | (share > 0.5), after, before)
    else:
        fills = np.where(share == 1, after, before)
        inside = (share > 0) & (share < 1)
        fills[inside] += share[inside] * (after[inside] - before[inside])
    lacking = np.isnan(fills)
    fills[lacking] = typical(layout, values, is_category, wanted[lacking])
    return fills


def around(
    layout: Layout, values: Floats, is_category: bool, wanted: Indices
) -> tuple[Floats, Floats, Floats]:
    """The values at the occasions before and after, or NaN, and how near the latter is: 0 to 1.

    Other rows of a row's own occasion count as after it.
    """
    known = np.flatnonzero(~np.isnan(values) & layout.timed)
    if not len(known):
        return np.full(len(wanted), np.nan), np.full(len(wanted), np.nan), np.zeros(len(wanted))
    is_first, seen = starts(layout.occasion[known]), values[known]
    if not is_first.all():
        seen = summarise(np.cumsum(is_first) - 1, seen, is_category)
    near, valid = nearest(layout, known[is_first], wanted, 1)
    since, until = np.abs(layout.time[known[is_first][near]] - layout.time[wanted, None]).T
    share = np.divide(since, since + until, out=valid[:, 1] * 1.0, where=valid.all(axis=1))
    before, after = np.where(valid, seen[near], np.nan).T
    return before, after, share


def typical(layout: Layout, values: Floats, is_category: bool, wanted: Indices) -> Floats:
    """The mean or mode of each wanted row's innermost group that has one, or of the table."""
    fills = np.full(len(wanted), np.nan)
    for groups in (*layout.tiers[::-1], np.zeros(len(layout), dtype=np.intp)):
        if (lacking := np.isnan(fills)).any():
            fills[lacking] = summarise(groups, values, is_category)[groups[wanted[lacking]]]
    return fills


def summarise(groups: Indices, values: Floats, is_category: bool) -> Floats:
    """Each group's mode or mean; NaN for one without a value."""
    if is_category:
        return group_modes(groups, values, int(groups.max()) + 1)
    return group_means(groups, values[:, None])[:, 0]
