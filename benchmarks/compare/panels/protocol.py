"""The panels, how their cells are hidden, and how fills are scored."""

from pathlib import Path

import numpy as np
import pandas as pd

from ..tables import load

PANELS = ("gapminder", "produc", "cigar", "empluk", "psid", "pbc", "housing", "weather")
KEYS = ["unit", "time"]
HIDDEN = 0.2
MEAN_RUN = 4
FLOOR = 0.1


def load_panel(name: str, folder: str) -> pd.DataFrame:
    """A table with the columns `unit` and `time` and then its measures, sorted by the two."""
    table = load(name, Path(folder) / "panels").sort_values(KEYS, ignore_index=True)
    return table.astype(dict.fromkeys(table.columns[2:], float))


def runs(n_rows: int, rng: np.random.Generator, mean: float = MEAN_RUN) -> np.ndarray:
    """Holes down one column, in runs whose lengths are geometric, as are those between them."""
    lengths = rng.geometric([HIDDEN / (1 - HIDDEN) / mean, 1 / mean], (n_rows, 2))
    if rng.random() < HIDDEN:
        lengths[0, 0] = 0
    return np.repeat(np.tile([False, True], n_rows), lengths.ravel())[:n_rows]


def hide(table: pd.DataFrame, in_runs: bool, seed: int) -> pd.DataFrame:
    """The table with a fifth of each measure's cells hidden, each measure on its own."""
    rng, holed = np.random.default_rng([seed, in_runs, len(table)]), table.copy()
    for name in table.columns[2:]:
        holes = runs(len(table), rng) if in_runs else rng.random(len(table)) < HIDDEN
        holed[name] = table[name].mask(holes)
    return holed


def interpolate(holed: pd.DataFrame) -> pd.DataFrame:
    """Linear within the unit, the nearest value at an end, the mean for a unit with none."""
    filled, time = holed.copy(), holed["time"].to_numpy(float)
    units = holed.groupby("unit").indices.values()
    for name in holed.columns[2:]:
        values = holed[name].to_numpy(copy=True)
        for rows in units:
            seen = rows[~np.isnan(values[rows])]
            if len(seen):
                values[rows] = np.interp(time[rows], time[seen], values[seen])
        filled[name] = np.where(np.isnan(values), holed[name].mean(), values)
    return filled


def errors(filled: pd.DataFrame, holed: pd.DataFrame, table: pd.DataFrame) -> pd.Series:
    """Each measure's RMSE at its holes."""
    measures = table.columns[2:]
    return ((filled[measures] - table[measures])[holed[measures].isna()] ** 2).mean() ** 0.5


def geometric_mean(values: np.ndarray | pd.Series | list[float]) -> float:
    return float(np.exp(np.mean(np.log(values))))
