"""The linear stage: each column is smoothed, and then corrected by what surprises the smoother.

The other columns and the column's companions go through its own smoother, with the same rows
left out. How far they lie from their smoothed values, in standard deviations of the smoother's
error, is their *surprise*. A ridge regression tells the column's surprise from theirs.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from .._types import Floats, Indices, Mask
from .companions import Companions
from .covariance import Covariance
from .interpolation import simple_fill, typical
from .layout import Layout
from .scales import Bend, Indicators
from .smoother import Smoother

ROUNDS = 2
"""The second reads the first's better fills of the other columns. A third gains nothing."""


@dataclass(frozen=True, eq=False)
class Series:
    """What the linear stage knows of one column."""

    scale: Bend | Indicators
    covariance: Covariance
    inputs: tuple[int, ...] = ()
    apart: tuple[int, ...] = ()
    """The inputs that are only smoothed, since their corrections read what this column may not."""
    periods: tuple[float, ...] = ()
    across: bool = False
    """Whether other units at the same times are companions."""
    between: bool = False
    """Whether the unit's means of the inputs are."""
    pooled: Floats | None = None
    """The slopes of the column's signals on its inputs', the time and the course, over all rows."""
    slopes: tuple[Floats, ...] = ()
    """For each round, from the surprises to the column's own."""
    limits: tuple[Floats, ...] = ()
    """For each round, the most that each surprise may count for."""
    knows_cold: bool = False
    """Whether the slopes were learnt on enough units without any value to serve for others."""


@dataclass(frozen=True, eq=False)
class Clock:
    """Time on a scale like the signals'."""

    centre: float
    spread: float

    @classmethod
    def fit(cls, layout: Layout) -> "Clock":
        time = layout.time[layout.timed]
        return cls(float(time.mean()), float(time.std()) or 1.0) if len(time) else cls(0.0, 1.0)

    def __call__(self, layout: Layout) -> Floats:
        return np.nan_to_num((layout.time - self.centre) / self.spread)


class Smoothing:
    """A table on its way to being filled. Its rows are in layout order."""

    def __init__(
        self, companions: Companions, time: Floats, values: Floats, series: Mapping[int, Series]
    ) -> None:
        self.layout, self.values, self.time = companions.layout, values, time
        self.companions = companions
        self.empty: Mask = np.isnan(values)
        self.wanted = {j: np.flatnonzero(self.empty[:, j]) for j in series}
        self.smoothers: dict[int, Smoother] = {}
        self.smoothed: dict[int, Floats] = {}
        """Each column's signals, with the smoother's guesses where it is empty."""
        self.courses: dict[int, Floats] = {}
        """For a column with empty rows, what all units share. The smoother gets the rest."""
        self._rivals: dict[int, Floats] = {}
        self._limits: dict[int, tuple[Floats, Floats]] = {}
        for j, one in series.items():
            signals, known = one.scale(values[:, j]), np.flatnonzero(~self.empty[:, j])
            seen = signals[known] if len(known) else np.zeros_like(signals[:1])
            self._limits[j] = seen.min(axis=0), seen.max(axis=0)
            if len(wanted := self.wanted[j]):
                self.smoothers[j] = Smoother(self.layout, one.covariance, known, wanted)
                course = self.courses[j] = companions.course(signals, known)
                guesses = course[wanted] + self.smoothers[j](signals - course)
                signals[wanted] = np.clip(guesses, *self._limits[j])
            self.smoothed[j] = signals
        self.corrected = dict(self.smoothed)
        """The same after the rounds so far."""

    def inputs(self, series: Series) -> list[Floats]:
        return [(self.smoothed if k in series.apart else self.corrected)[k] for k in series.inputs]

    def surprises(self, j: int, series: Series) -> Floats:
        """At the column's empty rows, all that its ridge regression reads: first its inputs'."""
        layout, wanted, smoother = self.layout, self.wanted[j], self.smoothers[j]
        own, smoothed, inputs = self.corrected[j], self.smoothed[j][wanted], self.inputs(series)
        others = [self.time[:, None], self.courses[j], self.companions.waves(series.periods)]
        others += self.companions.of(own, series.across, series.periods)
        if series.between and inputs:
            others.append(layout.unit_means(np.hstack(inputs)))
        moving = np.hstack([*inputs, *others])
        surprises = moving[wanted] - smoother(moving)
        # An input that is itself a guess deserves a slope of its own.
        owners = np.repeat(np.array(series.inputs, np.intp), [x.shape[1] for x in inputs])
        guessed = surprises[:, : len(owners)] * self.empty[wanted][:, owners]
        spreads, rivals = smoother.spreads[:, None], self._rivals_of(j)
        if series.pooled is not None:
            # The longer a gap, the more the relation between levels counts against that of steps.
            pull = surprises[:, : len(series.pooled)] @ series.pooled
            guessed = np.hstack([guessed, pull, pull * spreads])
        return np.hstack([surprises, guessed, own[wanted] - smoothed, rivals, spreads]) / spreads

    def _rivals_of(self, j: int) -> Floats:
        """How far the simple fills lie from the smoother's: they make up for a poor covariance."""
        if j not in self._rivals:
            wanted, spreads = self.wanted[j], self.smoothers[j].spreads[:, None]
            left = self.smoothed[j] - self.courses[j]
            seen = np.where(self.empty[:, j, None], np.nan, left).T
            lines, means = (
                np.nan_to_num(np.column_stack([fill(self.layout, s, False, wanted) for s in seen]))
                - left[wanted]
                for fill in (simple_fill, typical)
            )
            self._rivals[j] = np.hstack([lines, means * spreads**2])
        return self._rivals[j]

    def unlike_cases(self, j: int, series: Series) -> Mask:
        """The column's empty rows of which training showed too little. They follow `pooled`."""
        return self.smoothers[j].is_cold & (not series.knows_cold)

    def correct(self, j: int, series: Series, surprises: Floats, moves: Floats) -> None:
        """Move the column's guesses so many standard deviations from the smoother's."""
        wanted, signals = self.wanted[j], self.smoothed[j].copy()
        if series.pooled is not None and (cold := self.unlike_cases(j, series)).any():
            moves[cold] = surprises[cold, : len(series.pooled)] @ series.pooled
        moved = signals[wanted] + moves * self.smoothers[j].spreads[:, None]
        signals[wanted] = np.clip(moved, *self._limits[j])
        self.corrected[j] = signals

    def run(self, series: Mapping[int, Series]) -> "Smoothing":
        """Make every round's corrections."""
        for turn in range(ROUNDS):
            for j, one in series.items():
                if turn < len(one.slopes) and len(self.wanted[j]):
                    surprises = self.surprises(j, one)
                    moves = limited_moves(surprises, one.slopes[turn], one.limits[turn])
                    self.correct(j, one, surprises, moves)
        return self


def limited_moves(surprises: Floats, slopes: Floats, limits: Floats) -> Floats:
    """A limit may only shorten a move: a surprise that is cut no longer cancels those like it."""
    free = surprises @ slopes
    limited = np.clip(surprises, -limits, limits) @ slopes
    return np.clip(limited, np.minimum(free, 0), np.maximum(free, 0))


def cross_ridge(x: Floats, y: Floats, weights: Floats, folds: Indices) -> tuple[Floats, Floats]:
    """Slopes through the origin, and each row's prediction by a fit without its fold.

    Rows of one run are too alike for leaving one out to choose the penalty or to tell the error.
    """
    scales = np.sqrt(weights @ x**2 / weights.sum())
    scales = np.where(scales > 1e-9, scales, np.inf)
    root = np.sqrt(weights / weights.sum())[:, None]
    members = [np.flatnonzero(folds == k) for k in np.unique(folds)]
    parts = [(x[rows] / scales * root[rows], y[rows] * root[rows]) for rows in members]
    grams, products = np.array([a.T @ a for a, _ in parts]), np.array([a.T @ b for a, b in parts])
    # Without each fold in turn, and last without none.
    eigenvalues, axes = np.linalg.eigh(grams.sum(axis=0) - np.append(grams, 0 * grams[:1], 0))
    along = axes.transpose(0, 2, 1) @ (
        products.sum(axis=0) - np.append(products, 0 * products[:1], 0)
    )
    penalties = np.append(1e6, np.logspace(1, -5, 13))[:, None, None, None]
    slopes = axes @ (along / (np.maximum(eigenvalues, 0)[:, :, None] + penalties))
    losses = (slopes[:, :-1] * (grams @ slopes[:, :-1] - 2 * products)).sum(axis=(1, 2, 3))
    best = slopes[losses.argmin()] / scales[:, None]
    held = np.empty_like(y)
    for rows, without in zip(members, best, strict=False):
        held[rows] = x[rows] @ without
    return best[-1], held
