"""The figures that a report holds. They are summaries: their size does not grow with the rows."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np

# A validation error has more noise than this, so a smaller gain is no evidence of one.
_LEAST_GAIN = 0.01


@dataclass(frozen=True, eq=False)
class Distribution:
    """The shares of a column's observed and of its filled cells, in each bin or level."""

    observed: np.ndarray
    filled: np.ndarray
    labels: tuple[str, ...]
    """One for each level, or one for each edge of the bins."""

    @property
    def binned(self) -> bool:
        return len(self.labels) > len(self.observed)

    @property
    def ticks(self) -> tuple[int, ...]:
        """The edges that get a label on an axis."""
        n_bins, wide = len(self.observed), max(map(len, self.labels)) > 12
        return (0, n_bins) if wide or n_bins < 4 else (0, n_bins // 2, n_bins)


@dataclass(frozen=True, eq=False)
class Chains:
    """The mean and standard deviation of one column's drawn values: chains by sweeps."""

    mean: np.ndarray
    spread: np.ndarray
    r_hat: float


@dataclass(frozen=True, eq=False)
class Pattern:
    """Where the holes lie."""

    names: tuple[Hashable, ...]
    shares: np.ndarray
    """For each of those columns, the share of holes in each band of consecutive rows."""
    combinations: tuple[tuple[tuple[Hashable, ...], int], ...]
    """The commonest sets of columns that a row lacks, each with its number of rows."""


@dataclass(frozen=True, eq=False)
class ColumnReport:
    """What was done to one column. docs/report.md describes the fields."""

    name: Hashable
    kind: str
    holes: int
    not_applicable: int = 0
    skipped: str = ""
    strategy: str = ""
    metric: str = ""
    error: float = math.nan
    errors: dict[str, float] = field(default_factory=dict)
    dropped: dict[str, str] = field(default_factory=dict)
    note: str = ""
    looks_like_codes: bool = False
    distribution: Distribution | None = None
    chains: Chains | None = None

    @property
    def baseline(self) -> str:
        """The simple fill that this column's is compared with."""
        return "mode" if self.kind == "category" else "mean"

    @property
    def baseline_error(self) -> float:
        return self.errors.get("baseline", math.nan)

    @property
    def relative_error(self) -> float:
        """The validation error over the mean's or mode's; NaN if there is nothing to compare."""
        return self.error / self.baseline_error if self.baseline_error > 0 else math.nan

    @property
    def no_better(self) -> bool:
        """Whether the fill is the mean or mode, or did no better than that in validation."""
        return self.strategy == "baseline" or self.relative_error > 1 - _LEAST_GAIN
