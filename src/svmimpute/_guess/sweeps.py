"""Iteration under `mean_mode`: one sweep's guesses replace the pseudo values in the next.

This is the only place where columns depend on each other. A guess carries what its row says of
every other column, a held-out value included, so cells held out column by column cannot judge a
later sweep. One set of cells is hidden from the whole table instead.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from .._inputs.encoding import Encoder, NumberEncoding
from .._inputs.lookups import find_groups
from .._inputs.view import View
from .._options.settings import BASELINE
from .._runtime.progress import Progress
from .._runtime.tasks import run
from .._types import Floats, Indices
from .choice import Study, study
from .column import ColumnModel, Fits, Sweep, guess, train
from .job import Job
from .validation import Judge

_HIDDEN_SHARE = 0.1
_MOST_HIDDEN = 2000
_LEAST_ROWS = 100
_LEAST_GAIN = 0.003


def may_iterate(job: Job) -> bool:
    """Whether the user asked for sweeps, and the table has the columns and rows for them."""
    holed = job.holes[:, list(job.plan.targets)].any(axis=0)
    asked = job.settings.strategy == "mean_mode" and job.settings.max_iter > 1
    return asked and holed.sum() > 1 and len(job.holes) >= _LEAST_ROWS


def iterate(job: Job, progress: Progress) -> Fits:
    """Sweep while the hidden cells improve, then sweep the whole table that many times."""
    trial, hidden = _hide(job)
    found = run(partial(study, trial), job.plan.targets, n_jobs=job.n_jobs, progress=progress)
    studies = dict(zip(job.plan.targets, found, strict=True))
    judges = {j: judge for j, (_, judge) in hidden.items() if studies[j].learner is not None}
    judges = {j: judge for j, judge in judges.items() if judge.baseline_error > 0}

    n_sweeps, best = 1, np.inf
    errors: dict[int, float] = {}
    for count in range(1, job.settings.max_iter + 1 if judges else 0):
        _, guesses, trial = _sweep(trial, studies, progress)
        latest = {}
        for j, judge in judges.items():
            found_there = guesses[j][
                np.searchsorted(np.flatnonzero(trial.holes[:, j]), hidden[j][0])
            ]
            if isinstance(judge.encoding, NumberEncoding):
                found_there = judge.encoding.standardise(found_there)
            latest[j] = judge.error(found_there)
        score = np.mean([latest[j] / judge.baseline_error for j, judge in judges.items()])
        if not score < (1 - _LEAST_GAIN) * best:
            break
        n_sweeps, best, errors = count, float(score), latest

    sweeps = []
    for _ in range(n_sweeps):
        models, guesses, job = _sweep(job, studies, progress)
        sweeps.append(models)
    choices = {j: studies[j].choice for j in studies}
    for j, error in errors.items() if n_sweeps > 1 else ():
        both = {BASELINE: judges[j].baseline_error, "mean_mode": error}
        choices[j] = replace(choices[j], errors=both, error=error, note=f"{n_sweeps} sweeps")
    return Fits(tuple(sweeps), choices, guesses)


def with_guesses(
    view: View, holes: np.ndarray, guesses: Mapping[int, Floats], encoder: Encoder
) -> View:
    """The view for the next sweep. The holes still count as holes, so their rows keep a lower C."""
    design = view.design.copy()
    for j, values in guesses.items():
        design[holes[:, j], encoder.block(j)] = encoder.encodings[j].encode(values)
    return replace(view, design=design)


def _sweep(
    job: Job, studies: Mapping[int, Study], progress: Progress
) -> tuple[Sweep, dict[int, Floats], Job]:
    results = run(partial(_refit, job), studies.items(), n_jobs=job.n_jobs, progress=progress)
    models = {j: model for j, (model, _) in zip(studies, results, strict=True)}
    guesses = {j: values for j, (_, values) in zip(studies, results, strict=True)}
    view = with_guesses(job.view, job.holes, guesses, job.encoder)
    return models, guesses, replace(job, view=view)


def _refit(job: Job, task: tuple[int, Study]) -> tuple[ColumnModel | None, Floats]:
    column, chosen = task
    model = train(job, column, chosen)
    rows = np.flatnonzero(job.holes[:, column])
    return model, guess(model, job.encoder.encodings[column], job.view, rows, job.n_jobs)


def _hide(job: Job) -> tuple[Job, dict[int, tuple[Indices, Judge]]]:
    """The job with more holes, and for each column the rows hidden and their judge."""
    hidden = np.zeros_like(job.holes)
    judges = {}
    for j in job.plan.targets:
        rows, target = job.examples(j)
        order = job.rng(2, j).permutation(len(rows))  # not the same rows in every column
        rows, target = rows[order], target[order]
        count = min(_MOST_HIDDEN, int(_HIDDEN_SHARE * len(rows)))
        if count:
            hidden[rows[:count], j] = True
            judge = Judge.of(target[:count], target[count:], job.encoder.encodings[j], related=True)
            judges[j] = rows[:count], judge
    view = job.view.hiding(np.arange(len(hidden)), hidden, job.encoder)
    groups = find_groups(view.values, job.groups)
    return replace(job, view=view, holes=job.holes | hidden, groups=groups), judges
