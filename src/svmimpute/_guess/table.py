"""A whole table's model: fitted column by column, and used on the same or on new rows."""

from collections import defaultdict
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np

from .._coded import CodedTable, Plan
from .._coded.conditions import follow_ups
from .._inputs.background import Background
from .._inputs.design import Design
from .._inputs.encoding import Encoder
from .._inputs.strategies import Inputs
from .._models.scores import Scores
from .._models.training import Training
from .._options import Settings
from .._runtime.progress import Progress
from .._runtime.tasks import one_blas_thread, run
from .._types import Floats, Indices, Mask
from .column import ColumnModel, Fits, Sweep, score, train_and_score, with_inputs
from .decide import decide
from .selection import Choice, select
from .sweeps import iterate, may_iterate, with_guesses

Result = TypeVar("Result")

_HOLES_WORTH_THREADS = 1000  # fewer are filled before threads have started
_FEW_ROWS = 4  # too few to learn from, so these are served rows, with no time to spare


@dataclass(frozen=True, eq=False)
class TableModel:
    encoder: Encoder
    background: Background
    usable: Mask
    usable_by: Indices | None
    """A row of `usable` marks the columns that the background may use to fill others. This says
    which row each column has; None gives the first row to the first column, and so on."""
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
        return decide(table, self.scores(table, n_jobs=n_jobs, progress=progress), self.encoder)

    def scores(
        self, table: CodedTable, *, n_jobs: int | None = None, progress: Progress | None = None
    ) -> dict[int, Scores]:
        """For each incomplete column, the scores at its holes."""
        with one_blas_thread():
            design, holes = Design.of(table, self.encoder), table.holes
            n_jobs = 1 if np.count_nonzero(holes) < _HOLES_WORTH_THREADS else n_jobs
            current = design
            scores: dict[int, Scores] = {}
            for sweep in self.sweeps:
                if scores:
                    current = with_guesses(design, holes, scores, self.encoder)
                columns = [j for j in np.flatnonzero(holes.any(axis=0)).tolist() if j in sweep]
                tasks = [(sweep[j], j) for j in columns]
                function = partial(_score_column, self.encoder, table, current, n_jobs)
                found = _each_column(function, tasks, design, n_jobs, progress)
                scores = dict(zip(columns, found, strict=True))
            return self._complete(table, design, scores, n_jobs)

    def _complete(
        self, table: CodedTable, design: Design, scores: Mapping[int, Scores], n_jobs: int | None
    ) -> dict[int, Scores]:
        """Let the background score the columns that have no model."""
        holes, scores = table.holes, dict(scores)
        by_inputs = defaultdict(list)
        for j in np.flatnonzero(holes.any(axis=0)).tolist():
            if j not in scores:
                usable = self.usable[j if self.usable_by is None else self.usable_by[j]].copy()
                usable[j] = True
                by_inputs[usable.tobytes()].append(j)
        for usable_bytes, wanted in by_inputs.items():
            columns = np.flatnonzero(np.frombuffer(usable_bytes, bool))
            dims = self.encoder.dims(columns)
            inputs = Inputs(columns, dims, self.background.marginal(dims))
            rows = np.flatnonzero(holes[:, wanted].any(axis=1))
            cases = inputs.read(design, rows, n_jobs)
            informed = design.has_any(rows, inputs.columns)
            for j in wanted:
                encoding, here = self.encoder.encodings[j], holes[rows, j]
                start = np.searchsorted(dims, self.encoder.edges[j])
                block = cases.inputs[here, start : start + encoding.width].astype(np.float64)
                found = encoding.decode(block, cases.variances[here, start])
                scores[j] = Scores.sure(np.where(informed[here], found, encoding.typical))
        return scores


def fit_and_fill(
    table: CodedTable, plan: Plan, settings: Settings, **how: Any
) -> tuple[TableModel, Floats]:
    """Fit, and fill the same table. The keywords are those of `fit_and_score`."""
    model, scores = fit_and_score(table, plan, settings, **how)
    return model, decide(table, scores, model.encoder)


def fit_and_score(
    table: CodedTable,
    plan: Plan,
    settings: Settings,
    *,
    n_jobs: int | None = None,
    progress: Progress | None = None,
    keep_models: bool = True,
) -> tuple[TableModel, dict[int, Scores]]:
    """Fit, and score the holes of the same table.

    Without `keep_models` each column's model is dropped once it has been used, since together
    they hold the table many times over. The result then has its choices but cannot fill.
    """
    with one_blas_thread():
        training = Training.of(table, plan, settings, n_jobs)
        progress = progress or Progress()
        if may_iterate(training):
            fits = iterate(training, progress)
        else:
            fits = _fit_once(training, progress, keep_models)
        model = TableModel(
            training.encoder, training.background, *_usable(table, plan), fits.sweeps, fits.choices
        )
        return model, model._complete(table, training.design, fits.scores, n_jobs)


def _usable(table: CodedTable, plan: Plan) -> tuple[Mask, Indices]:
    """Whether a follow-up applies is read off its filter, so it may not help to fill that."""
    lists, which = list(plan.input_lists.distinct), np.array(plan.input_lists.which, np.intp)
    for j in sorted({condition.filter for condition in table.conditions}):
        which[j] = len(lists)
        lists.append(tuple(set(plan.inputs[j]) - set(follow_ups(table.conditions, j))))
    usable = np.zeros((len(lists), len(which)), dtype=bool)
    for row, inputs in zip(usable, lists, strict=True):
        row[list(inputs)] = True
    return usable, which


def _fit_once(training: Training, progress: Progress, keep_models: bool) -> Fits:
    function = partial(_fit_column, training, keep_models)
    # The dearest first, so that the threads end together.
    targets = sorted(training.plan.targets, key=lambda j: -training.encoder.encodings[j].width)
    progress.add(len(targets))  # selection is a step of its own
    results: list[tuple[Choice, ColumnModel | None, Scores]]
    results = _each_column(function, targets, training.design, training.n_jobs, progress)
    choices, models, scores = {}, {}, {}
    for j, result in sorted(zip(targets, results, strict=True), key=lambda pair: pair[0]):
        choices[j], models[j], scores[j] = result
    return Fits((models,) if keep_models else (), choices, scores)


def _fit_column(
    training: Training, keep_model: bool, column: int
) -> Generator[None, None, tuple[Choice, ColumnModel | None, Scores]]:
    training = training.for_column(column)
    selection = select(training, column)
    yield
    model, scores = train_and_score(training, column, selection)
    return with_inputs(selection.choice, model), model if keep_model else None, scores


def _score_column(
    encoder: Encoder,
    table: CodedTable,
    design: Design,
    n_jobs: int | None,
    task: tuple[ColumnModel | None, int],
) -> Scores:
    model, column = task
    design = design.as_shown(model.follow_ups if model else (), encoder)
    rows = np.flatnonzero(table.holes[:, column])
    return score(model, encoder.encodings[column], design, rows, n_jobs)


def _each_column(
    function: Callable[..., Result | Generator[None, None, Result]],
    tasks: Sequence,
    design: Design,
    n_jobs: int | None,
    progress: Progress | None,
) -> list[Result]:
    # A long table's columns take turns and share the cores, to bound memory.
    in_turn = design.is_long or len(design.matrix) <= _FEW_ROWS
    return run(function, tasks, n_jobs=n_jobs, progress=progress, in_turn=in_turn)
