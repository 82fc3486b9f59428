"""Levels that fitting did not see. No model can name one, but a row's neighbours can hand it on."""

import numpy as np

from .._coded import CodedTable
from .._options.settings import BASELINE
from .._types import Floats
from .constants import spread
from .interpolation import GROUP_MEAN, INTERPOLATION, simple_fill, typical
from .model import PanelModel
from .panel import Panel

_LASTING = 0.5  # of the mode's error: with more, the neighbours' level says too little


def hand_on_new_levels(
    model: PanelModel, fitted: tuple[int, ...], table: CodedTable, values: Floats
) -> None:
    """Overrule fills in `values`. In `table`, a column's new levels follow the `fitted` ones."""
    columns = np.flatnonzero(table.holes.any(axis=0) & np.greater(table.n_levels, fitted)).tolist()
    if not columns:
        return
    panel = Panel.of(table, model.memory)
    for j in columns:
        rows, found = np.flatnonzero(table.holes[:, j]), _from_neighbours(model, panel, j)
        is_new = (found >= fitted[j]) & ~np.isnan(values[rows, j])
        values[rows[is_new], j] = found[is_new]


def _from_neighbours(model: PanelModel, panel: Panel, j: int) -> Floats:
    """At a category's holes, the level that they give, or NaN."""
    layout, codes, wanted = panel.layout, panel.values[:, j], panel.hole_places(j)
    if j in panel.keys.columns:
        return panel.placed(j)
    choices = model.choices
    if (tier := model.constants.get(j)) is not None:
        codes, choices = spread(layout, codes, tier), model.collapsed[tier].choices
    errors = choices[j].errors if j in choices else {}
    by_line, by_mode = (errors.get(name, np.inf) for name in (INTERPOLATION, GROUP_MEAN))
    lasts = min(by_line, by_mode) < _LASTING * errors.get(BASELINE, 0)
    has_own = np.isin(layout.unit[wanted], layout.unit[~np.isnan(codes)])
    found = (simple_fill if by_line < by_mode else typical)(layout, codes, True, wanted)
    return np.where(lasts & has_own & np.isnan(codes[wanted]), found, codes[wanted])
