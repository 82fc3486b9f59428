"""How cells are hidden and how a filled table is scored."""

import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

SMALL = (
    "abalone", "wine_white", "california", "concrete", "airfoil", "power_plant",
    "bike_hour", "credit_g", "adult", "magic", "letter", "protein",
)  # fmt: skip
FULL = ("california", "bike_hour", "magic", "letter", "protein", "adult")
SMALL_ROWS = 3000


@dataclass(frozen=True, eq=False)
class Case:
    """A complete table as numbers and level codes, and the cells to hide in it."""

    truth: np.ndarray
    n_levels: tuple[int, ...]
    hidden: np.ndarray

    @property
    def holed(self) -> np.ndarray:
        return np.where(self.hidden, np.nan, self.truth)

    @property
    def categorical(self) -> list[int]:
        return [j for j, levels in enumerate(self.n_levels) if levels]

    def score(self, filled: np.ndarray) -> float:
        """The error on the hidden cells over that of the mean or mode, averaged over columns."""
        plain = mean_or_mode(self.holed, self.n_levels)
        ratios = []
        for j in np.flatnonzero(self.hidden.any(axis=0)):
            rows = self.hidden[:, j]
            truth = self.truth[rows, j]
            ours, baseline = (
                np.mean(guess != truth)
                if self.n_levels[j]
                else np.sqrt(np.mean((guess - truth) ** 2))
                for guess in (filled[rows, j], plain[rows, j])
            )
            if baseline > 0:
                ratios.append(ours / baseline)
        return float(np.mean(ratios))


def mean_or_mode(values: np.ndarray, n_levels: tuple[int, ...]) -> np.ndarray:
    filled = values.copy()
    for column, levels in zip(filled.T, n_levels, strict=True):
        empty = np.isnan(column)
        seen = column[~empty]
        column[empty] = np.bincount(seen.astype(int)).argmax() if levels else seen.mean()
    return filled


def make_case(frame: pd.DataFrame, mechanism: str, mask: int, rows: int | None = None) -> Case:
    """Drop the rows with real holes, code the text columns and choose the cells to hide."""
    frame = frame.dropna().iloc[:rows]
    columns, n_levels = [], []
    for _, column in frame.items():
        if pd.api.types.is_numeric_dtype(column):
            columns.append(column.to_numpy(float))
            n_levels.append(0)
        else:
            codes, levels = pd.factorize(column, sort=True)
            columns.append(codes.astype(float))
            n_levels.append(len(levels))
    truth = np.column_stack(columns)
    return Case(truth, tuple(n_levels), hide(truth, mechanism, np.random.default_rng(mask)))


def smooth_case(n_rows: int, n_columns: int) -> Case:
    """Each column is a wave along its own direction through four hidden factors, plus noise."""
    rng = np.random.default_rng(0)
    directions, phases = rng.normal(scale=0.7, size=(4, n_columns)), rng.uniform(0, 6, n_columns)
    truth = np.sin(rng.normal(size=(n_rows, 4)) @ directions + phases)
    truth += rng.normal(scale=0.05, size=truth.shape)
    return Case(truth, (0,) * n_columns, rng.random(truth.shape) < 0.2)


def peak_megabytes() -> int:
    """The whole process's peak, the table and Python included."""
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit // 10**6


def hide(truth: np.ndarray, mechanism: str, rng: np.random.Generator) -> np.ndarray:
    """Cells missing completely at random, by other columns (mar) or by their own value (mnar)."""
    if mechanism == "mcar":
        return rng.random(truth.shape) < 0.2
    n_columns = truth.shape[1]
    complete = rng.permutation(n_columns)[: max(1, n_columns // 3)]
    drive = _standardised(truth)
    if mechanism == "mar":
        drive = _standardised(drive[:, complete] @ rng.normal(size=(len(complete), n_columns)))
    hidden = rng.random(truth.shape) < expit(drive - 1.2)
    hidden[:, complete] = False
    return hidden


def _standardised(values: np.ndarray) -> np.ndarray:
    spread = values.std(axis=0)
    return (values - values.mean(axis=0)) / np.where(spread > 0, spread, 1)
