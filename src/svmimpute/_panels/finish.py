"""The last stage: the ordinary column model, fitted to a panel's features at the hidden cells.

For a number it learns what the linear stage left, in units of that stage's expected error. For a
category it learns the level. Either gives way to a simpler fill that did better on those cells.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import ndtri

from .._coded import CodedTable, Plan
from .._guess import Choice, TableModel
from .._guess.table import fit_and_score
from .._models.scores import Scores
from .._options import Settings
from .._options.settings import BASELINE
from .._types import Floats
from .features import feature_levels, features
from .interpolation import GROUP_MEAN, around, simple_fill, simple_name, typical
from .scales import Bend, Indicators
from .series import Series, Smoothing
from .training import FOLDS, Cases

NEIGHBOURS = "neighbours"
"""What reports call a fill from the rows of the same group, or near in time."""
_HELD_CASES = 600
"""About as many as the column model validates on. It must win by a standard error of so many."""
_EXACT = 1e-6  # of the mean's error: what is left is rounding
_LEFT = 0.5  # about the share of the smoother's variance that its corrections leave
_ALIKE = 0.8  # the correlation assumed between two fills' errors: one with 25% more has no say
_FEW_CASES = 1000  # on fewer, an SVM seldom finds a curve that plain terms show no trace of
_SURE_Z = 3.8  # a lower one fits many SVMs in vain, as the misses of one run are alike
_BANDS, _SURE_CHI2 = 8, 40  # as sure; bands show the waves that a square misses
_WEAK = 0.85  # neighbours that leave more of a row's linear error are not worth a second SVM
_STRONG_UNITS = 0.3  # unless the units hold this share of the variance, and would hide a curve
_CURVED = 0.8  # an SVM that leaves less of the linear stage's error has found curves


@dataclass(frozen=True, eq=False)
class Finish:
    fill: str = NEIGHBOURS
    """That, or the simple fill that takes its place."""
    share: float = 1.0
    """That fill's share in a number. The rest is the linear stage's."""
    model: TableModel | None = None
    """Of a table whose first column is the target, and whose others are the features."""
    limits: Floats | None = None
    """The least and the greatest of each feature in training. New rows are held to them."""

    def scores(
        self,
        table: Smoothing,
        j: int,
        series: Mapping[int, Series],
        n_levels: tuple[int, ...],
        n_jobs: int | None,
    ) -> Scores:
        """At the column's empty rows."""
        learnt = None
        if self.model is not None and self.limits is not None:
            matrix = features(table, j, series, n_levels)
            kinds = feature_levels(j, series, n_levels, matrix.shape[1])
            matrix = np.where(np.array(kinds) > 0, matrix, np.clip(matrix, *self.limits))
            values = np.column_stack([np.full(len(matrix), np.nan), matrix])
            learnt = self.model.scores(CodedTable(values, (n_levels[j], *kinds)), n_jobs=n_jobs)[0]
        scale, cold = series[j].scale, table.unlike_cases(j, series[j])
        if isinstance(scale, Indicators):
            scores = learnt or _ranked(table, j, _level(table, j, scale, self.fill))
            if not cold.any():
                return scores
            linear = _ranked(table, j, _level(table, j, scale, NEIGHBOURS))
            return Scores.gathered(len(cold), [(~cold, scores[~cold]), (cold, linear[cold])])
        guesses, sizes = _number(table, j, scale, self.fill, self.share).T
        seen = table.values[~table.empty[:, j], j] / scale.unit
        guesses = guesses if learnt is None else guesses + sizes * learnt.best
        if cold.any():
            guesses[cold] = _number(table, j, scale, NEIGHBOURS)[cold, 0]
        return Scores.sure(np.clip(guesses, seen.min(), seen.max()) * scale.unit)


def fit_finish(
    table: Smoothing,
    j: int,
    series: Mapping[int, Series],
    n_levels: tuple[int, ...],
    cases: Cases,
    settings: Settings,
    n_jobs: int | None,
) -> tuple[Finish, Choice, bool]:
    """A column's last stage, the error that it leaves, and whether to try the row alone too."""
    scale, simple = series[j].scale, simple_name(table.layout)
    if len(cases.rows) < FOLDS:
        note = f"it has fewer than {FOLDS} observed values to learn from"
        return Finish(simple), Choice(simple, {}, np.nan, note=note), False
    fills = [*dict.fromkeys([simple, *[GROUP_MEAN] * bool(table.layout.tiers), NEIGHBOURS])]
    if isinstance(scale, Indicators):
        errors, finish, target = _try_levels(j, scale, cases, fills)
    else:
        errors, finish, target = _try_numbers(table, j, scale, cases, fills)
    best = finish.fill if finish.share == 1 else NEIGHBOURS
    error = errors[best]
    unaided = finish, Choice(best, errors, error)
    if error <= _EXACT * errors[BASELINE]:
        return *unaided, False
    is_weak = cases.gain_over_row() > _WEAK
    if is_weak and (n_levels[j] or cases.told_by_place()[0] < _STRONG_UNITS):
        return *unaided, True

    matrix = cases.gather(partial(features, j=j, series=series, n_levels=n_levels))
    kinds = (n_levels[j], *feature_levels(j, series, n_levels, matrix.shape[1]))
    weights = cases.row_weights / cases.row_weights.mean() if n_levels[j] else cases.weights
    is_few = not any(kinds) and len(target) < _FEW_CASES
    if (is_weak or is_few) and not _shows_curves(matrix, target):
        return *unaided, is_weak
    others = tuple(range(1, len(kinds)))
    model, _ = fit_and_score(
        CodedTable(np.column_stack([target, matrix]), kinds, weights, units=cases.runs),
        Plan((0,), (others, *[()] * len(others))),
        replace(settings, strategy="mean_mode"),  # features have no holes that need a mixture
        n_jobs=n_jobs,
    )
    choice = model.choices[0]
    claimed, margin = error * choice.error / (choice.errors.get(BASELINE) or np.nan), 0.0
    if n_levels[j]:
        claimed, margin = choice.error, np.sqrt(error * (1 - error) / min(len(target), _HELD_CASES))
    if choice.strategy == BASELINE or not claimed < error - margin:
        return *unaided, is_weak
    finish = replace(finish, model=model, limits=np.array([matrix.min(0), matrix.max(0)]))
    choice = Choice(NEIGHBOURS, errors | {NEIGHBOURS: claimed}, claimed)
    return finish, choice, claimed < _CURVED * error and not is_weak


def _shows_curves(matrix: Floats, misses: Floats) -> bool:
    """Whether the misses' ranks go with a feature's sign, square or band, or a product of two."""
    scores = np.clip((matrix - matrix.mean(axis=0)) / (matrix.std(axis=0) + 1e-9), -3, 3)
    ranks = ndtri((misses.argsort().argsort() + 0.5) / len(misses))
    for left, right in ((scores.T, scores), (np.sign(scores.T), np.ones(len(scores)))):
        scatter = left**2 @ right**2 - (left @ right) ** 2 / len(scores)
        if np.any(((left * ranks) @ right) ** 2 > _SURE_Z**2 * scatter + 1e-6):
            return True
    bands = ((np.searchsorted(np.sort(x), x) * _BANDS) // len(x) for x in matrix.T)
    sums = ((np.bincount(band, ranks), np.bincount(band)) for band in bands)
    return any(totals**2 @ (1 / np.maximum(counts, 1)) > _SURE_CHI2 for totals, counts in sums)


def _try_levels(
    j: int, scale: Indicators, cases: Cases, fills: list[str]
) -> tuple[dict[str, float], Finish, Floats]:
    """Each fill's share wrong, the best of them, and what is left to learn: the level."""
    found = {fill: cases.gather(partial(_level, j=j, scale=scale, fill=fill)) for fill in fills}
    found[BASELINE] = scale.levels[:1]
    errors = {f: float(np.average(found[f] != cases.truth, None, cases.row_weights)) for f in found}
    return errors, Finish(min(fills, key=errors.__getitem__)), cases.truth


def _try_numbers(
    table: Smoothing, j: int, scale: Bend, cases: Cases, fills: list[str]
) -> tuple[dict[str, float], Finish, Floats]:
    """Each fill's RMSE, the mix of the linear stage and the best simple one, and what it leaves."""
    truth, shares = cases.truth / scale.unit, cases.row_weights / cases.row_weights.sum()
    found = {fill: cases.gather(partial(_number, j=j, scale=scale, fill=fill)) for fill in fills}
    misses, sizes = {fill: truth - found[fill][:, 0] for fill in fills}, found[NEIGHBOURS][:, 1]
    # The copies lack more than the table does, and the holes may lie in larger or smaller units.
    factor = closer = 1.0
    if len(table.wanted[j]):
        at_holes = _number(table, j, scale, NEIGHBOURS)[:, 1]
        factor = np.sqrt(np.mean(at_holes**2) / (shares @ sizes**2))
        closer = np.sqrt(np.mean(table.smoothers[j].spreads ** 2) / (shares @ cases.spreads**2))
    errors = {fill: float(factor * np.sqrt(shares @ misses[fill] ** 2)) for fill in fills}
    # A few large units may decide an RMSE, so the errors in their expected sizes count as well.
    losses = {f: errors[f] * np.sqrt(cases.weights @ (misses[f] / sizes) ** 2) for f in fills}
    simple = min(fills[:-1], key=losses.__getitem__)
    share = share_of_second(losses[NEIGHBOURS] ** 0.5, losses[simple] ** 0.5)
    left = share * misses[simple] + (1 - share) * misses[NEIGHBOURS]
    if share < 1:
        errors[NEIGHBOURS] = float(factor * np.sqrt(shares @ left**2))
    errors[BASELINE] = float(factor / closer * np.sqrt(shares @ (truth - shares @ truth) ** 2))
    finish = Finish(simple, share) if share else Finish()
    return {fill: scale.unit * errors[fill] for fill in errors}, finish, left / sizes


def share_of_second(first: float, second: float) -> float:
    """In the best average of two fills with these errors.

    Their correlation is assumed, since one measured on few cells would follow their luck.
    """
    shared = _ALIKE * first * second
    return float(np.clip((first**2 - shared) / (first**2 + second**2 - 2 * shared + 1e-300), 0, 1))


def _number(table: Smoothing, j: int, scale: Bend, fill: str, share: float = 1.0) -> Floats:
    """Empty rows by two: the guess and the size of its error, in multiples of the scale's unit."""
    wanted, spreads = table.wanted[j], table.smoothers[j].spreads
    guesses, slopes = scale.undo(table.corrected[j][wanted, 0], _LEFT * spreads**2)
    if fill != NEIGHBOURS:
        guess = typical if fill == GROUP_MEAN else simple_fill
        simple = guess(table.layout, table.values[:, j] / scale.unit, False, wanted)
        guesses = simple + (1 - share) * (guesses - simple)
    return np.column_stack([guesses, slopes * spreads])


def _level(table: Smoothing, j: int, scale: Indicators, fill: str) -> Floats:
    wanted = table.wanted[j]
    guess = typical if fill == GROUP_MEAN else simple_fill
    levels = guess(table.layout, table.values[:, j], True, wanted)
    if fill != NEIGHBOURS:
        return levels
    chances = table.corrected[j][wanted] / 2 + scale.shares
    # The levels without an indicator share one chance, and the simple fill may say which it is.
    other = scale.other if scale.other >= 0 else np.where(np.isin(levels, scale.levels), -1, levels)
    likeliest = scale.levels[chances.argmax(axis=1)]
    return np.where(
        (1 - chances.sum(axis=1) > chances.max(axis=1)) & (other >= 0), other, likeliest
    )


def _ranked(table: Smoothing, j: int, best: Floats) -> Scores:
    """After the best level come those around the hole, for a rule that forbids the best."""
    arguments = table.layout, table.values[:, j], True, table.wanted[j]
    levels = np.column_stack([best, *around(*arguments)[:2], typical(*arguments)])
    levels = np.where(np.isnan(levels), best[:, None], levels)
    return Scores.ranked(levels, np.broadcast_to([0.85, 0.05, 0.05, 0.05], levels.shape))
