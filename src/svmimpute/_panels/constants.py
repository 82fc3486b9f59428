"""Columns that never vary within a group, or at a time. They are modelled on one row for each."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from .._coded import CodedTable, Keys
from .._types import Floats, Indices
from .interpolation import summarise
from .layout import Layout, starts

AT_A_TIME = -1
"""In place of a tier: the column is the same for all rows at one time."""
_LEAST_EVIDENCE = 3.0
"""Unrelated values would have differed so often, so chance passes the test once in twenty."""


def find_constants(layout: Layout, values: Floats, columns: Iterable[int]) -> dict[int, int]:
    """For each such column, the outermost tier in whose groups it is constant, or `AT_A_TIME`."""
    tiers = [*range(len(layout.tiers)), *[AT_A_TIME] * (len(layout.times) > 0)]
    found = {}
    for j in columns:
        known = np.flatnonzero(~np.isnan(values[:, j]))
        seen = values[known, j]
        for tier in tiers:
            groups = groups_of(layout, tier)[known]
            one_each = np.full(len(layout), np.nan)
            one_each[groups] = seen
            if len(seen) and (one_each[groups] == seen).all():
                shares = np.unique(seen, return_counts=True)[1] / len(seen)
                repeats = len(seen) - np.count_nonzero(~np.isnan(one_each))
                if repeats * (1 - shares @ shares) >= _LEAST_EVIDENCE:
                    found[j] = tier
                    break
    return found


def groups_of(layout: Layout, tier: int) -> Indices:
    return layout.moment if tier == AT_A_TIME else layout.tiers[tier]


def spread(layout: Layout, values: Floats, tier: int) -> Floats:
    """A constant column with its empty cells copied from their group, where that has a value."""
    groups = groups_of(layout, tier)
    return np.where(np.isnan(values), value_of_each(groups, values)[groups], values)


def value_of_each(groups: Indices, values: Floats) -> Floats:
    """Each group's commonest value: a mean might differ in the last bit, and new rows may vary."""
    distinct, ranks = np.unique(values, return_inverse=True)
    modes = summarise(groups, np.where(np.isnan(values), np.nan, ranks), True)
    return np.where(np.isnan(modes), np.nan, distinct[np.nan_to_num(modes).astype(np.intp)])


def collapse(
    layout: Layout, table: CodedTable, tier: int, constants: Mapping[int, int], keys: Keys
) -> CodedTable:
    """One row for each group or time, with the means and modes of a table in layout order."""
    groups, kept = groups_of(layout, tier), {j for j in constants if constants[j] == tier}
    # A varying flag tells more as a share than as its commoner level.
    n_levels = tuple(n if n > 2 or j in kept else 0 for j, n in enumerate(table.n_levels))
    values = np.column_stack(
        [
            value_of_each(groups, column)
            if j in kept
            else summarise(groups, column, bool(n_levels[j]))
            for j, column in enumerate(table.values.T)
        ]
    )
    weights = None if table.weights is None else summarise(groups, table.weights, False)
    # The key columns stay in place, so that every column keeps its number, but are left blank.
    values[:, list(keys.columns)] = 0
    weights = None if weights is None else weights / weights.mean()
    traits = {j: table.traits[j] for j in kept & table.traits.keys()}
    return CodedTable(
        values, n_levels, weights, keys=keys_beyond(layout, tier, keys), traits=traits
    )


def keys_beyond(layout: Layout, tier: int, keys: Keys) -> Keys | None:
    """For each group its groups further out, or for each time that time; None if there are none."""
    if tier == AT_A_TIME:
        times = np.append(layout.times, np.full(np.count_nonzero(~layout.timed), np.nan))
        return replace(keys, groups=np.empty((len(times), 0)), time=times)
    if not tier:
        return None
    outer = np.column_stack(layout.tiers[:tier])[starts(layout.tiers[tier])]
    return replace(keys, groups=outer.astype(np.float64), time=None)
