"""A whole table's model: fitted column by column, and used on the same or on new rows."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import numpy as np

from .._coded import CodedTable, Plan
from .._inputs.background import Background
from .._inputs.encoding import Encoder
from .._inputs.strategies import Inputs
from .._inputs.view import View
from .._options.settings import Settings
from .._runtime.progress import Progress
from .._runtime.tasks import one_blas_thread, run
from .._types import Floats, Mask
from .choice import Choice, study
from .column import ColumnModel, Fits, Sweep, guess, train
from .job import Job
from .sweeps import iterate, may_iterate, with_guesses

Result = TypeVar("Result")

_HOLES_WORTH_THREADS = 1000
_LONG_TABLE = 100_000
"""Past so many rows the columns take turns and their parts share the cores, to bound memory."""


@dataclass(frozen=True, eq=False)
class TableModel:
    encoder: Encoder
    background: Background
    usable: Mask
    """Columns by columns: whether the second may be used to fill the first."""
    sweeps: tuple[Sweep, ...]
    """For each sweep, each target's model. There is one sweep unless iteration paid."""
    choices: Mapping[int, Choice]

    @property
    def n_sweeps(self) -> int:
        return max(1, len(self.sweeps))

    def fill(
        self, table: CodedTable, *, n_jobs: int | None = None, progress: Progress | None = None
    ) -> Floats:
        """The table's values with every hole filled."""
        with one_blas_thread():
            view, holes = View.of(table, self.encoder), table.holes
            n_jobs = 1 if np.count_nonzero(holes) < _HOLES_WORTH_THREADS else n_jobs
            current = view
            guesses: dict[int, Floats] = {}
            for sweep in self.sweeps:
                if guesses:
                    current = with_guesses(view, holes, guesses, self.encoder)
                columns = [j for j in sweep if holes[:, j].any()]
                tasks = [(sweep[j], j) for j in columns]
                function = partial(_guess_column, self.encoder, current, holes, n_jobs)
                found = _each_column(function, tasks, view, n_jobs, progress)
                guesses = dict(zip(columns, found, strict=True))
            return self._complete(view, holes, guesses, n_jobs)

    def _complete(
        self,
        view: View,
        holes: Mask,
        guesses: Mapping[int, Floats],
        n_jobs: int | None,
    ) -> Floats:
        """Put the guesses in, and let the background fill the columns that have no model."""
        values = view.values.copy()
        by_inputs = defaultdict(list)
        for j in np.flatnonzero(holes.any(axis=0)).tolist():
            if j in guesses:
                values[holes[:, j], j] = guesses[j]
            else:
                by_inputs[tuple(sorted({j, *np.flatnonzero(self.usable[j]).tolist()}))].append(j)
        for columns, wanted in by_inputs.items():
            dims = self.encoder.dims(columns)
            inputs = Inputs(np.array(columns), dims, self.background.marginal(dims))
            rows = np.flatnonzero(holes[:, wanted].any(axis=1))
            means = inputs.read(view, rows, n_jobs).inputs
            informed = view.has_any(rows, inputs.columns)
            for j in wanted:
                encoding, here = self.encoder.encodings[j], holes[rows, j]
                start = np.searchsorted(dims, self.encoder.edges[j])
                found = encoding.decode(
                    means[here, start : start + encoding.width].astype(np.float64)
                )
                values[rows[here], j] = np.where(informed[here], found, encoding.typical)
        return values


def fit_and_fill(
    table: CodedTable,
    plan: Plan,
    settings: Settings,
    *,
    n_jobs: int | None = None,
    progress: Progress | None = None,
    keep_models: bool = True,
) -> tuple[TableModel, Floats]:
    """Fit, and fill the same table.

    Without `keep_models` each column's model is dropped once it has been used, since together
    they hold the table many times over. The result then has its choices but cannot fill.
    """
    with one_blas_thread():
        job = Job.of(table, plan, settings, n_jobs)
        if may_iterate(job):
            fits = iterate(job, progress or Progress())
        else:
            fits = _fit_once(job, progress, keep_models)
        usable = np.zeros((len(plan.inputs),) * 2, dtype=bool)
        for j, inputs in enumerate(plan.inputs):
            usable[j, list(inputs)] = True
        model = TableModel(job.encoder, job.background, usable, fits.sweeps, fits.choices)
        return model, model._complete(job.view, job.holes, fits.guesses, n_jobs)


def _fit_once(job: Job, progress: Progress | None, keep_models: bool) -> Fits:
    function = partial(_fit_column, job, keep_models)
    results = _each_column(function, job.plan.targets, job.view, job.n_jobs, progress)
    choices, models, guesses = {}, {}, {}
    for j, result in zip(job.plan.targets, results, strict=True):
        choices[j], models[j], guesses[j] = result
    return Fits((models,) if keep_models else (), choices, guesses)


def _fit_column(
    job: Job, keep_model: bool, column: int
) -> tuple[Choice, ColumnModel | None, Floats]:
    job = replace(job, view=replace(job.view, memo={}))
    chosen = study(job, column)
    model = train(job, column, chosen)
    guesses = _guess_column(job.encoder, job.view, job.holes, job.n_jobs, (model, column))
    return chosen.choice, model if keep_model else None, guesses


def _guess_column(
    encoder: Encoder,
    view: View,
    holes: Mask,
    n_jobs: int | None,
    task: tuple[ColumnModel | None, int],
) -> Floats:
    model, column = task
    return guess(model, encoder.encodings[column], view, np.flatnonzero(holes[:, column]), n_jobs)


def _each_column(
    function: Callable[..., Result],
    tasks: Sequence,
    view: View,
    n_jobs: int | None,
    progress: Progress | None,
) -> list[Result]:
    in_turn = len(view.design) > _LONG_TABLE
    return run(function, tasks, n_jobs=n_jobs, progress=progress, in_turn=in_turn)
