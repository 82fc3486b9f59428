"""Draws under the rules: deduce, run the chains on what is left, and make each table exact."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._coded import Plan
from .._rules import RuledTable, with_gaps
from .chains import Drawn, run_chains
from .settling import Settling


def draw_holes(ruled: RuledTable, plan: Plan, m: int, sweeps: int, **how: Any) -> dict[int, Drawn]:
    """As `run_chains`, whose keywords it takes."""
    if not (ruled.is_touched and plan.targets):
        return run_chains(ruled.table, plan, m, sweeps, **how)
    wide, wide_plan = with_gaps(ruled, plan)
    settling, known, holes = Settling.of(wide), ruled.known, ruled.table.holes
    table = settling.restricted(wide.known)
    drawn = run_chains(table, settling.plan(table, wide_plan), m, sweeps, settling=settling, **how)
    drawn = {
        j: replace(column, inputs=tuple(sorted({*column.inputs, *wide.book.leaders.get(j, ())})))
        for j, column in drawn.items()
        if j < len(known.n_levels)
    }
    fills = {j: np.empty((m, np.count_nonzero(holes[:, j]))) for j in plan.targets}
    for chain in range(m):
        values = known.values.copy()
        for j, column in drawn.items():
            values[known.holes[:, j], j] = column.values[chain]
        ruled.finish(values, settling.errors)
        for j, own in fills.items():
            own[chain] = values[holes[:, j], j]
    return {
        j: replace(drawn[j], values=own) if j in drawn else Drawn.settled(own, sweeps)
        for j, own in fills.items()
    }
