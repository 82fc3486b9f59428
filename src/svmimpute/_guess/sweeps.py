"""Iteration under `mean_mode`: one sweep's guesses replace the pseudo values in the next.

This is the only place where columns depend on each other. A guess carries what its row says of
every other column, a held-out value included, so cells held out column by column cannot judge a
later sweep. One set of cells is hidden from the whole table instead.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from .._coded.folds import Splitter
from .._coded.groups import find_groups
from .._inputs.design import Design
from .._inputs.encoding import Encoder, NumberEncoding
from .._models.scores import Scores
from .._models.training import Training
from .._options.settings import BASELINE
from .._runtime.progress import Progress
from .._runtime.tasks import run
from .._types import Indices, Mask
from .column import ColumnModel, Fits, Sweep, train_and_score, with_inputs
from .selection import Selection, select
from .validation import Holdout

_HIDDEN_SHARE = 0.1  # more would make the trial's table unlike the real one
_MOST_HIDDEN = 2000  # cells a column: enough to see the least gain
_LEAST_ROWS = 100  # with fewer, the hidden cells cannot tell one sweep from the next
_LEAST_GAIN = 0.003  # a smaller one is noise, and every sweep costs new rows time


def may_iterate(training: Training) -> bool:
    """Whether the user asked for sweeps, and the table has the columns and rows for them."""
    holes, settings = training.table.holes, training.settings
    asked = settings.strategy == "mean_mode" and settings.max_iter > 1
    return (
        asked
        and len(holes) >= _LEAST_ROWS
        and holes[:, list(training.plan.targets)].any(axis=0).sum() > 1
    )


def iterate(training: Training, progress: Progress) -> Fits:
    """Sweep while the hidden cells improve, then sweep the whole table that many times."""
    trial, hidden = _hide(training)
    targets = training.plan.targets
    found = run(partial(_select, trial), targets, n_jobs=training.n_jobs, progress=progress)
    selections = dict(zip(targets, found, strict=True))
    judged = {
        j: (rows, holdout)
        for j, (rows, holdout) in hidden.items()
        if selections[j].learner is not None and holdout.baseline_error > 0
    }

    n_sweeps, best = 1, np.inf
    errors: dict[int, float] = {}
    for count in range(1, training.settings.max_iter + 1 if judged else 0):
        _, scores, trial = _sweep(trial, selections, progress)
        latest = {}
        for j, (rows, holdout) in judged.items():
            guesses = scores[j].best[np.searchsorted(np.flatnonzero(trial.table.holes[:, j]), rows)]
            if isinstance(holdout.encoding, NumberEncoding):
                guesses = holdout.encoding.standardise(guesses)
            latest[j] = holdout.error(guesses)
        relative = np.mean([latest[j] / judged[j][1].baseline_error for j in judged])
        if not relative < (1 - _LEAST_GAIN) * best:
            break
        n_sweeps, best, errors = count, float(relative), latest

    sweeps = []
    for _ in range(n_sweeps):
        models, scores, training = _sweep(training, selections, progress)
        sweeps.append(models)
    choices = {j: with_inputs(each.choice, sweeps[-1][j]) for j, each in selections.items()}
    for j, error in errors.items() if n_sweeps > 1 else ():
        both = {BASELINE: judged[j][1].baseline_error, "mean_mode": error}
        choices[j] = replace(choices[j], errors=both, error=error, note=f"{n_sweeps} sweeps")
    return Fits(tuple(sweeps), choices, scores)


def with_guesses(
    design: Design, holes: Mask, scores: Mapping[int, Scores], encoder: Encoder
) -> Design:
    """The design for the next sweep. Its holes still count, so their rows keep a lower C."""
    matrix = design.matrix.copy()
    for j, found in scores.items():
        matrix[holes[:, j], encoder.block(j)] = encoder.encodings[j].encode(found.best)
    return replace(design, matrix=matrix)


def _select(training: Training, column: int) -> Selection:
    return select(training.for_column(column), column)


def _sweep(
    training: Training, selections: Mapping[int, Selection], progress: Progress
) -> tuple[Sweep, dict[int, Scores], Training]:
    refit = partial(_refit, training)
    results = run(refit, selections.items(), n_jobs=training.n_jobs, progress=progress)
    models = {j: model for j, (model, _) in zip(selections, results, strict=True)}
    scores = {j: found for j, (_, found) in zip(selections, results, strict=True)}
    design = with_guesses(training.design, training.table.holes, scores, training.encoder)
    return models, scores, replace(training, design=design)


def _refit(training: Training, task: tuple[int, Selection]) -> tuple[ColumnModel | None, Scores]:
    column, selection = task
    return train_and_score(training.for_column(column), column, selection)


def _hide(training: Training) -> tuple[Training, dict[int, tuple[Indices, Holdout]]]:
    """The training table with more holes, and for each column the rows hidden and their truth."""
    table, design, encoder = training.table, training.design, training.encoder
    usable = design.known & ~np.isnan(design.values) & (table.row_weights > 0)[:, None]
    share = min(_HIDDEN_SHARE, _MOST_HIDDEN / len(usable))
    hidden = training.splitter.hide(training.plan.targets, usable, share, training.rng(2))
    holdouts = {}
    for j in np.flatnonzero(hidden.any(axis=0)).tolist():
        rows, target = training.examples(j)
        held = hidden[rows, j]
        holdouts[j] = (
            rows[held],
            Holdout.of(target[held], target[~held], encoder.encodings[j]),
        )
    table = table.hiding(hidden)
    trial = replace(
        training,
        table=table,
        design=design.hiding(np.arange(len(hidden)), hidden, encoder),
        splitter=Splitter(table, find_groups(table.values, training.splitter.groups)),
    )
    return trial, holdouts
