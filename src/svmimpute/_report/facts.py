"""The figures that a report holds. They are summaries: their size does not grow with the rows."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, field, replace

import numpy as np

from .._options.settings import BASELINE
from .._panels import SIMPLE_FILLS

# A validation error has more noise than this, so a smaller gain is no evidence of one.
_LEAST_GAIN = 0.01


@dataclass(frozen=True, eq=False)
class Distribution:
    """The shares of a column's observed and of its filled cells, in each bin or level."""

    observed: np.ndarray
    filled: np.ndarray
    labels: tuple[str, ...]
    """One for each level, or for each of the `ticks`."""
    ticks: tuple[float, ...] = ()
    """For bins, the labels' places on an axis where bin k runs from k to k + 1."""


@dataclass(frozen=True, eq=False)
class Trace:
    """The mean and standard deviation of one column's drawn values: chains by sweeps."""

    mean: np.ndarray
    spread: np.ndarray
    r_hat: float


@dataclass(frozen=True, eq=False)
class Excerpt:
    """Some of one unit's rows in one column, laid out on axes that run from 0 to 1."""

    unit: str
    places: np.ndarray
    heights: np.ndarray
    """Draws by rows; best guesses count as one draw."""
    filled: np.ndarray
    ends: tuple[str, ...]
    """The first and the last time; empty if the rows do not lie along time."""
    ticks: tuple[float, ...]
    labels: tuple[str, ...]
    """One for each of the `ticks`, which are heights."""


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
    unseen: int = 0
    skipped: str = ""
    strategy: str = ""
    metric: str = ""
    error: float = math.nan
    errors: dict[str, float] = field(default_factory=dict)
    dropped: dict[str, str] = field(default_factory=dict)
    note: str = ""
    inputs: tuple[Hashable, ...] | None = None
    looks_like_codes: bool = False
    looks_like_numbers: bool = False
    looks_like_groups: bool = False
    looks_like_time: bool = False
    missing_codes: tuple[str, ...] = ()
    far_rows: tuple[int, ...] = ()
    never_with: tuple[Hashable, ...] = ()
    _row_word: str = field(default="", repr=False)
    _distribution: Distribution | None = field(default=None, repr=False)
    _trace: Trace | None = field(default=None, repr=False)
    _excerpts: tuple[Excerpt, ...] = field(default=(), repr=False)

    @property
    def baseline(self) -> str:
        """Which of `errors` the fill is compared with: that of the best of the simple fills."""
        tried = [name for name in (*SIMPLE_FILLS, BASELINE) if name in self.errors]
        return min(tried, key=self.errors.__getitem__, default=BASELINE)

    @property
    def baseline_error(self) -> float:
        return self.errors.get(self.baseline, math.nan)

    @property
    def relative_error(self) -> float:
        """The validation error over the baseline's; NaN if there is nothing to compare."""
        return self.error / self.baseline_error if self.baseline_error > 0 else math.nan

    @property
    def no_better(self) -> bool:
        """Whether the fill is a simple one, or did no better than that in validation."""
        is_simple = self.strategy in (BASELINE, *SIMPLE_FILLS)
        return is_simple or self.relative_error > 1 - _LEAST_GAIN


@dataclass(frozen=True)
class RuleReport:
    """What one rule did. docs/rules.md describes the fields."""

    text: str
    source: str
    support: int
    evidence: float
    deduced: int
    moved: int
    broken: int
    rows: tuple[int, ...]
    _row_word: str = field(default="", repr=False)
    """What a file calls its rows, if `rows` are places in one."""


@dataclass(frozen=True, eq=False)
class Procedure:
    """What a methods section must say, beside the columns' own facts."""

    version: str
    seed: int | None = None
    learners: str = ""
    weighted: bool = False
    groups: tuple[Hashable, ...] = ()
    time: tuple[Hashable, ...] = ()
    shifts: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Summary:
    """All that a report knows."""

    n_rows: int
    columns: tuple[ColumnReport, ...]
    pattern: Pattern
    procedure: Procedure
    m: int = 0
    """The number of draws; zero for best guesses."""
    rules: tuple[RuleReport, ...] = ()

    def placed(self, places: np.ndarray, word: str = "") -> "Summary":
        """The same facts, with each row under its place in a file or in a larger table."""
        rules = (
            replace(rule, rows=tuple(places[list(rule.rows)].tolist()), _row_word=word)
            for rule in self.rules
        )
        columns = (
            replace(c, far_rows=tuple(places[list(c.far_rows)].tolist()), _row_word=word)
            for c in self.columns
        )
        return replace(self, columns=tuple(columns), rules=tuple(rules))
