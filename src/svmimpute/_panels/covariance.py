"""How a column varies between groups and along time, fitted by the method of moments."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.optimize import nnls

from .._types import Floats, Indices, Mask
from .layout import Layout, group_sums

_REACH_RATIO = 3.0
"""Between the reaches on offer. Mixing two neighbours comes close to any reach between them."""
_SHORTEST = 0.7
"""In steps. A process that forgets sooner cannot be told from noise."""
_MOST_REACHES = 8
_CONTRASTS = 3000
"""Of each kind and lag. So many give a variance to a few percent."""
_WIDEST = 1.61
"""Times the median span of its kind. It is no ratio of few steps, so rounding decides no tie."""
_SAMPLED_TIMES = 150
_ROUNDS = 4
_LAG_POWER = 1.5
"""Contrasts count for less as their lag grows: they overlap, and most gaps are short."""
_LEAST_NOISE = 1e-7
"""As a share of the variance. It keeps the kriging systems solvable at repeated times."""


@dataclass(frozen=True, eq=False)
class Covariance:
    """A sum of independent parts: an effect for each group, processes in time, and noise."""

    tiers: Floats
    """The variance of the groups' effects, for each tier."""
    variances: Floats
    """Of each process."""
    reaches: Floats
    """The time over which each process forgets."""
    smooth: Mask
    """Whether it has a slope (Matérn 3/2), or is rough (exponential)."""
    noise: float

    @property
    def within(self) -> float:
        """The variance about a unit's level."""
        return float(self.variances.sum() + self.noise)

    def along(self, lags: Floats) -> Floats:
        """The processes' covariance between times so far apart."""
        total = np.zeros(lags.shape)
        for variance, reach, smooth in zip(self.variances, self.reaches, self.smooth, strict=True):
            total += variance * _correlation(lags / reach, smooth)
        return total

    def of_means(self, counts: Floats, spans: Floats) -> Floats:
        """About its level, the variance of the mean of so many rows spread over so long a time."""
        counts = np.maximum(counts, 1)
        lengths = spans[:, None] / (self.reaches * (1 + self.smooth)) + 1e-4
        shared = (2 * (lengths + np.expm1(-lengths)) / lengths**2) @ self.variances
        return shared + (self.within - shared) / counts


class Contrasts:
    """Differences among a unit's observed rows, whose squares tell the parts' variances.

    There are plain differences, and differences from the line through two rows on either side,
    which show how smooth a series is. Both are taken 1, 2, 3, 5 and more rows apart. They depend
    on the layout alone, so one set serves any values at these rows. A category `jumps`, so it
    is offered no smooth process.
    """

    def __init__(self, layout: Layout, rows: Indices, jumps: bool = False) -> None:
        self._layout, self._rows = layout, rows
        self._reaches, self._smooth = np.empty(0), np.empty(0, dtype=bool)
        self._kinds = list(_triples(layout, rows[layout.timed[rows]])) if layout.step else []
        if self._kinds:
            longest = _REACH_RATIO * layout.spans.max() / (_SHORTEST * layout.step)
            count = min(_MOST_REACHES, 1 + int(np.log(longest) / np.log(_REACH_RATIO)))
            self._smooth = np.repeat([False] if jumps else [False, True], count)
            reaches = _SHORTEST * layout.step * _REACH_RATIO ** np.arange(count)
            self._reaches = np.resize(reaches, len(self._smooth))

    @cached_property
    def _expected(self) -> Floats:
        """Kinds by parts: the mean square that each process at unit variance gives, or noise."""
        found = []
        for _, triples, shares in self._kinds:
            few = slice(None, None, -(-len(shares) // _SAMPLED_TIMES))
            times, after = self._layout.time[triples[:, few]], shares[few]
            before = 1 - after
            lags = np.abs(times[[1, 1, 0]] - times[[0, 2, 2]])[:, :, None] / self._reaches
            lost = 2 * (1 - _correlation(lags, self._smooth))
            parts = before @ lost[0] + after @ lost[1] - (before * after) @ lost[2]
            found.append(np.append(parts, np.sum(1 + before**2 + after**2)) / len(after))
        return np.array(found)

    def roughness(self, values: Floats) -> float:
        """The log of a typical square of the error in guessing a row from those around it."""
        squares = self._squares(values, 4) if self._kinds else self._about_means(values)[2]
        return float(np.mean(np.log(squares + 1e-300)))

    def fit(self, values: Floats) -> Covariance:
        """The covariance of `values`, which has every row of the layout, by one or more signals."""
        layout = self._layout
        counts, means, noise = self._about_means(values)
        floor = _LEAST_NOISE * (float(values[self._rows].var(axis=0).mean()) or 1.0)
        parts = noise
        if self._kinds:
            weights = np.array([len(shares) / lag**_LAG_POWER for lag, _, shares in self._kinds])
            parts = _match(self._expected, self._squares(values) + floor, weights)
        used = np.flatnonzero(parts[:-1])
        processes = parts[used], self._reaches[used], self._smooth[used]
        within = Covariance(np.empty(0), *processes, float(parts[-1] + floor))
        precisions = (counts > 0) / within.of_means(counts, layout.spans)
        return replace(within, tiers=between(layout, means, precisions))

    def _squares(self, values: Floats, most: int | None = None) -> Floats:
        return np.array(
            [
                np.mean((values[at] - values[a] - share[:, None] * (values[b] - values[a])) ** 2)
                for _, (a, at, b), share in self._kinds[:most]
            ]
        )

    def _about_means(self, values: Floats) -> tuple[Floats, Floats, Floats]:
        """The units' counts and means, and the variance about those means."""
        seen, unit = values[self._rows], self._layout.unit[self._rows]
        counts = np.bincount(unit, minlength=self._layout.n_units).astype(np.float64)
        means = group_sums(unit, seen, len(counts)) / np.maximum(counts, 1)[:, None]
        freedom = (len(seen) - np.count_nonzero(counts)) * seen.shape[1]
        noise = np.sum((seen - means[unit]) ** 2) / freedom if freedom else seen.var(axis=0).mean()
        return counts, means, np.array([noise])


def between(layout: Layout, means: Floats, precisions: Floats) -> Floats:
    """Each tier's variance, given the units' means by signals, and the means' precisions.

    From the innermost tier out, it is the variance at which the means scatter about their
    parents' as much as they should (Paule and Mandel's estimator).
    """
    variances = np.zeros(len(layout.tiers))
    for depth in reversed(range(len(layout.tiers))):
        parents = layout.parents[depth]
        freedom = np.count_nonzero(precisions) - np.count_nonzero(np.bincount(parents, precisions))
        for _ in range(30):
            weights = precisions / (1 + precisions * variances[depth])
            totals = np.bincount(parents, weights).astype(np.float64)
            centres = group_sums(parents, (weights / (totals[parents] + 1e-300))[:, None] * means)
            squares = weights * ((means - centres[parents]) ** 2).mean(axis=1)
            if not freedom or squares.sum() < 1.001 * freedom:
                break
            # Newton's step on the reciprocal of the scatter, which is nearly linear.
            variances[depth] += (squares.sum() / freedom - 1) * squares.sum() / (weights @ squares)
        means, precisions = centres, totals
    return variances


def _correlation(lags: Floats, smooth: Mask | np.bool_) -> Floats:
    return np.exp(-lags) * (1 + smooth * lags)


def _triples(layout: Layout, rows: Indices) -> Iterator[tuple[int, Indices, Floats]]:
    """Each kind of contrast: its lag, the rows before, at and after, and the last one's share."""
    unit, lag = layout.unit[rows], 1
    while lag < len(rows):
        for width in (1, 2):
            firsts = np.flatnonzero(unit[: -width * lag] == unit[width * lag :])
            if len(firsts):
                firsts = firsts[:: -(-len(firsts) // _CONTRASTS)]
                # The few that span a long gap would swamp the others' squares.
                spans = layout.time[rows[firsts + width * lag]] - layout.time[rows[firsts]]
                firsts = firsts[spans <= _WIDEST * np.median(spans)]
                triples = rows[firsts + lag * np.array([[0], [1], [width]])]
                a, at, b = layout.time[triples]
                shares = np.divide(at - a, b - a, out=np.full(len(a), 0.5), where=b > a)
                yield lag, triples, (width - 1) * shares
            elif width == 1:
                return
        lag = max(lag + 1, int(1.7 * lag))


def _match(expected: Floats, squares: Floats, weights: Floats) -> Floats:
    """Variances of 0 or more that match the mean squares in ratio: a gamma regression."""
    fitted = squares
    for _ in range(_ROUNDS):
        root = np.sqrt(weights / weights.sum()) / fitted
        design = expected * root[:, None]
        norms = np.linalg.norm(design, axis=0) + 1e-300
        # The parts are nearly collinear. A trace of ridge keeps the solver from cycling.
        design = np.vstack([design / norms, 1e-4 * np.eye(len(norms))])
        parts = nnls(design, np.append(squares * root, 0 * norms), maxiter=1000)[0] / norms
        fitted = (fitted + expected @ parts) / 2
    return parts
