"""A number on the scale that suits it, and the way back."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from .._coded.oddities import looks_like_code
from .._coded.traits import PLAIN, Traits
from .._types import Floats, Mask
from .calendar import Calendar, Night, find_night
from .grids import Grid, find_grid
from .logs import Logs
from .wild import find_extent

_ROUNDING = 1e-15  # what standardising and its undoing may leave of a zero
_KNOTS = 128  # ranks are interpolated between so many values, which a saved model holds


@dataclass(frozen=True, eq=False)
class NumberEncoding:
    """Logs for a skewed amount; else an even blend of the z-score and the rank's normal score."""

    unit: float
    """Values are divided by this first, so that no sum or square leaves the range of a float."""
    mean: float
    spread: float
    fences: tuple[float, float]
    """A value outside these is wild: it is not learnt from, and as an input it is a hole."""
    limits: tuple[float, float]
    """The least and the greatest value that is not wild, in the column's own units."""
    knots: Floats
    """Standardised values, rising."""
    scores: Floats
    """The normal score at each knot."""
    credible: float | None = None
    """Up to here, in the fences' units, a wild input is read as the greatest value instead."""
    logs: Logs | None = None
    """Of the standardised values."""
    ceiling: float | None = None
    """How far above the greatest value a fill may go, if at all."""
    night: Night | None = None
    calendar: Calendar | None = None
    grid: Grid | None = None

    @classmethod
    def fit(
        cls, seen: Floats, weights: Floats | None = None, traits: Traits = PLAIN
    ) -> "NumberEncoding":
        """Learn the scale from the observed values of a column."""
        if not len(seen):
            seen, weights = np.zeros(1), None
        night = find_night(seen, traits) if traits.clock else None
        unwrapped = seen if night is None else night.unwrap(seen)
        extent = find_extent(unwrapped, may_be_amount=not traits.day)
        unit, fences, limits = extent.unit, extent.fences, extent.limits
        scaled = _tame(unwrapped, unit, fences)
        tame = ~np.isnan(scaled)
        scaled, weights = scaled[tame], None if weights is None else weights[tame]
        if weights is not None and not weights.any():
            weights = None
        mean = float(scaled[0] + np.average(scaled - scaled[0], weights=weights))
        spread = float(np.sqrt(np.average((scaled - mean) ** 2, weights=weights)))
        ordered = (np.sort(scaled) - mean) / (spread or 1.0)
        knots = np.unique(ordered[np.linspace(0, len(ordered) - 1, _KNOTS).round().astype(int)])
        ranks = np.searchsorted(ordered, knots) + np.searchsorted(ordered, knots, side="right")
        scores = ndtri(ranks / (2 * len(ordered)))
        grid, logs, ceiling = find_grid(seen[tame], traits), None, None
        if extent.knee and spread:
            logs = Logs.fit(ordered, -mean / spread, extent.knee / spread)
            if ordered[-1] > ordered[-2]:  # values that tie at the top have met a cap
                ceiling = _ceiling(limits[1], min(fences[1] * unit, np.finfo(float).max))
        scale = unit, mean, spread, fences, limits, knots, scores
        return cls(*scale, extent.credible, logs, ceiling, night, None, grid)

    @property
    def width(self) -> int:
        return 1 if self.calendar is None else 1 + self.calendar.width

    @property
    def typical(self) -> float:
        """The mean."""
        return float(self.restore(np.zeros(1))[0])

    @property
    def examples(self) -> Floats:
        """Values from all over the observed range."""
        return self.settle(self.restore(self.knots))

    def standardise(self, values: Floats) -> Floats:
        """Values in standard deviations from the mean, with NaN for the wild ones."""
        values = values if self.night is None else self.night.unwrap(values)
        return (_tame(values, self.unit, self.fences) - self.mean) / (self.spread or 1.0)

    def clip(self, standardised: Floats) -> Floats:
        """Bring standardised values within the range that was observed."""
        return np.clip(standardised, self.knots[0], self.knots[-1])

    def restore(self, standardised: Floats) -> Floats:
        """Undo `standardise`, staying within the range that was observed or the ceiling."""
        low, high = self.limits
        with np.errstate(over="ignore", under="ignore"):
            scaled = standardised * self.spread + self.mean
            values = np.where(np.abs(scaled) < _ROUNDING, 0, scaled * self.unit)
        values = np.clip(values, low, high if self.ceiling is None else self.ceiling)
        return values if self.night is None else self.night.wrap(values)

    def settle(self, values: Floats) -> Floats:
        """The nearest values that the column can take."""
        return values if self.grid is None else self.grid.nearest(values)

    def bend(self, standardised: Floats) -> Floats:
        """From standardised values to the scale of the design."""
        if self.logs is not None:
            return self.logs(standardised)
        return (standardised + np.interp(standardised, self.knots, self.scores)) / 2

    def unbend(self, bent: Floats, variances: Floats | float = 0.0) -> Floats:
        """Undo `bend`. Where a value is unsure and the bend is strong, this gives its mean."""
        if self.logs is not None:
            return self.logs.undo(bent, variances)
        ends = (self.knots + self.scores) / 2
        return np.interp(bent, ends, self.knots) + 2 * (bent - np.clip(bent, ends[0], ends[-1]))

    def outsize(self, values: Floats) -> Mask:
        """The wild values that may well be true, as that of one very large firm."""
        large = values > self.fences[1] * self.unit
        if self.credible is None or not large.any():
            return large & False
        large &= values <= self.credible * self.unit
        large[large] = [not looks_like_code(value) for value in values[large].tolist()]
        return large

    def encode(self, values: Floats) -> Floats:
        standardised = self.standardise(values)
        standardised[self.outsize(values)] = self.knots[-1]
        block = self.bend(standardised)[:, None]
        if self.calendar is None:
            return block
        return np.hstack([block, self.calendar(values) + 0 * block])

    def decode(self, block: Floats, variances: Floats | float = 0.0) -> Floats:
        return self.restore(self.clip(self.unbend(block[:, 0], variances)))


def _ceiling(high: float, fence: float) -> float:
    """Shares and percentages have an end that their values need not show."""
    return next((end for end in (1.0, 100.0) if end / 5 < high <= end), fence)


def _tame(values: Floats, unit: float, fences: tuple[float, float]) -> Floats:
    with np.errstate(over="ignore", under="ignore"):
        scaled = values / unit
    return np.where((scaled >= fences[0]) & (scaled <= fences[1]), scaled, np.nan)
