"""Fitting a table's model: a panel's if it has groups or time, and otherwise the ordinary one."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .. import _guess
from .._coded import CodedTable, Plan
from .._coded.conditions import follow_ups
from .._guess import Choice, TableModel
from .._guess.decide import decide
from .._guess.table import fit_and_score
from .._inputs.calendar import Night, find_night
from .._models.effort import EFFORTS
from .._models.scores import Scores
from .._options import Settings
from .._options.settings import BASELINE
from .._runtime.progress import Progress
from .._runtime.tasks import one_blas_thread, run
from .._types import Floats, Indices
from .blend import weigh
from .constants import AT_A_TIME, find_constants
from .finish import Finish, fit_finish
from .memory import Memory
from .model import PanelModel
from .panel import Panel
from .series import Clock, Series, Smoothing
from .training import FOLDS, Cases, Trial, describe_column, equip

COPIED = "copied"
"""What reports call the fill of a column that is constant within groups or times."""
PLACED = "placed"
"""The same for a group or time, which is that of the place where its row fits best."""
_SPARE_COPIES = 2  # for columns without holes, whose models serve only new rows
_RUNS = 1.5  # in blocks shorter than this on average, a cell held out alone is as hard as a hole

Model = PanelModel | TableModel


class _Finished(NamedTuple):
    finish: Finish
    choice: Choice | None
    doubtful: bool
    """Whether the ordinary model might do better."""
    scores: Scores


def fit_and_fill(
    table: CodedTable, plan: Plan, settings: Settings, **how: Any
) -> tuple[Model, Floats]:
    """As the ordinary function of this name, for a table with or without groups and time."""
    if table.keys is None:
        return _guess.fit_and_fill(table, plan, settings, **how)
    with one_blas_thread():
        model, scores = _fit_and_score(table, plan, settings, remember=True, **how)
    return model, decide(table, scores, model.encoder)


def _fit_and_score(
    table: CodedTable,
    plan: Plan,
    settings: Settings,
    *,
    remember: bool = False,
    n_jobs: int | None = None,
    progress: Progress | None = None,
    keep_models: bool = True,
) -> tuple[Model, dict[int, Scores]]:
    how: dict[str, Any] = {"n_jobs": n_jobs, "progress": progress, "keep_models": keep_models}
    if table.keys is None:
        return fit_and_score(table, plan, settings, **how)
    panel = Panel.of(table)
    memory = Memory.of(table.values, table.keys) if remember and keep_models else None
    constants = find_constants(panel.layout, panel.values, panel.measures)
    blanks, inputs = _with_blanks(table, plan)
    nights = _nights(table, [j for j in panel.measures if j not in constants])
    panel = panel.prepared(constants, blanks, nights)

    collapsed: dict[int, Model] = {}
    choices: dict[int, Choice] = {}
    scores: dict[int, Scores] = {}
    for tier in sorted(set(constants.values())):
        small = panel.collapsed(tier, constants)
        targets = tuple(j for j in plan.targets if constants.get(j) == tier)
        reads = tuple(
            tuple(k for k in each if k in panel.measures) for each in inputs[: len(plan.inputs)]
        )
        collapsed[tier], found = _fit_and_score(small, Plan(targets, reads), settings, **how)
        scores |= panel.copied(tier, constants, small, found)
        choices |= {j: _copy_choice(panel, j, tier, collapsed[tier].choices[j]) for j in targets}

    varying = [j for j in panel.measures if j not in constants]
    holed = np.asarray(table.holes.any(axis=0))
    targets = tuple(j for j in varying if j in plan.targets or holed[j])
    clock = Clock.fit(panel.layout)
    spare = [j for j in (varying if keep_models else targets) if not holed[j]]
    series, smoothing, cases = _fit_series(
        panel, clock, inputs, [j for j in targets if holed[j]], spare, settings
    )
    tasks = [(j, cases[j] if j in plan.targets else None) for j in targets]
    task = partial(_finish_column, panel, smoothing, series, settings, n_jobs, keep_models)
    results = run(task, tasks, n_jobs=n_jobs, progress=progress, in_turn=panel.is_long)
    finishes = {j: result.finish for j, result in zip(targets, results, strict=True)}
    scores |= {j: result.scores for j, result in zip(targets, results, strict=True)}
    choices |= {j: r.choice for j, r in zip(targets, results, strict=True) if r.choice}
    doubtful = [j for j, result in zip(targets, results, strict=True) if result.doubtful]
    runs = _longest_runs(panel, [cases[j].blocks for j in doubtful if holed[j]])
    # A few units may be alike by chance.
    told = {
        j: np.maximum(cases[j].told_by_place(), [1 / panel.layout.n_units, 0]) for j in doubtful
    }
    del smoothing, cases, tasks, task

    keys = [j for j in panel.keys.columns if j in plan.targets]
    lost = [j for j in keys if holed[j] and np.isnan(panel.placed(j)).any()]
    choices |= {j: Choice(PLACED, {}, np.nan) for j in keys if j not in lost}
    rest = tuple(sorted(doubtful + lost))
    rowwise, found = fit_and_score(
        replace(table, units=runs), replace(plan, targets=rest), settings, **how
    )
    shares = {}
    for j in doubtful:
        is_category = bool(table.n_levels[j])
        shares[j], choices[j] = weigh(choices[j], rowwise.choices[j], is_category, told[j])
    for j, choice in choices.items():
        read = {*(series[j].inputs if j in finishes else ()), *(choice.inputs or ())}
        if read or j in finishes:
            read = read.union(panel.keys.columns).intersection(range(len(table.n_levels)))
            choices[j] = replace(choice, inputs=tuple(sorted(read)))
    choices = {**rowwise.choices, **choices}
    model = PanelModel(
        rowwise,
        shares,
        constants,
        collapsed,
        blanks,
        nights,
        clock,
        series,
        finishes,
        choices,
        memory,
    )
    return model, model.combined(panel, scores, found, {j: shares[j][0, 0] for j in shares})


def _nights(table: CodedTable, columns: list[int]) -> dict[int, Night]:
    clocks = [j for j in columns if j in table.traits and table.traits[j].clock]
    seen = {j: table.values[~np.isnan(table.values[:, j]), j] for j in clocks}
    return {j: n for j in clocks if len(seen[j]) and (n := find_night(seen[j], table.traits[j]))}


def _longest_runs(panel: Panel, blocks: list[Indices]) -> Indices | None:
    """The blocks of the column whose holes come in the longest runs, if any come in runs."""
    longest = min(blocks, key=np.max, default=None)
    if longest is None or not panel.layout.step or _RUNS * (longest.max() + 1) > len(longest):
        return None
    return longest[panel.layout.places]


def _with_blanks(table: CodedTable, plan: Plan) -> tuple[tuple[int, ...], list[tuple[int, ...]]]:
    """The columns that need not apply, and every column's inputs with their flags.

    A filter question reads only whether its follow-ups are blank, as that is all that they show
    in a row which lacks its answer.
    """
    width = len(table.n_levels)
    applies = np.ones(width, bool) if table.not_applicable is None else ~table.not_applicable.any(0)
    blanks = tuple(np.flatnonzero(~applies).tolist())
    inputs = []
    for j, allowed in enumerate(plan.inputs):
        unread = follow_ups(table.conditions, j)
        flags = (width + place for place, k in enumerate(blanks) if k in allowed)
        inputs.append((*(k for k in allowed if k not in unread), *flags))
    return blanks, inputs + [()] * len(blanks)


def _fit_series(
    panel: Panel,
    clock: Clock,
    inputs: list[tuple[int, ...]],
    holed: list[int],
    spare: list[int],
    settings: Settings,
) -> tuple[dict[int, Series], Smoothing, dict[int, Cases]]:
    """The linear stage, the table after it, and the cases. `spare` columns have no holes yet."""
    layout, table, companions = panel.layout, panel.source, panel.companions()
    series = {
        j: describe_column(companions, panel.values[:, j], bool(n_levels))
        for j, n_levels in enumerate(panel.n_levels)
        if j not in panel.keys.columns
    }
    smoothing = Smoothing(companions, clock(layout), panel.values, series)
    most_inputs = EFFORTS[settings.effort].most_inputs
    series |= equip(smoothing, series, inputs, holed + spare, most_inputs, panel.keys.day)
    # The blocks are cut in turn from one stream, so the spare columns must come last.
    rng = np.random.default_rng(settings.random_state)
    given = smoothing, table.holes[layout.order], table.row_weights[layout.order], series
    learnt: dict[int, Series] = {}
    cases: dict[int, Cases] = {}
    for columns, most_copies in ((holed, FOLDS), (spare, _SPARE_COPIES)):
        if columns:
            trial = Trial(*given, columns, rng, most_copies)
            learnt |= trial.learn(series)
            cases |= trial.cases
    series |= learnt
    return series, smoothing.run(series), cases


def _finish_column(
    panel: Panel,
    smoothing: Smoothing,
    series: Mapping[int, Series],
    settings: Settings,
    n_jobs: int | None,
    keep_model: bool,
    task: tuple[int, Cases | None],
) -> _Finished:
    (j, cases), finish, choice, doubtful = task, Finish(), None, False
    if cases is not None:
        finish, choice, doubtful = fit_finish(
            smoothing, j, series, panel.n_levels, cases, settings, n_jobs
        )
    scores = Scores.sure(np.empty(0))
    if len(smoothing.wanted[j]):
        scores = finish.scores(smoothing, j, series, panel.n_levels, n_jobs)
    kept = finish if keep_model else Finish(finish.fill)
    return _Finished(kept, choice, doubtful, panel.at_holes(j, smoothing.wanted[j], scores))


def _copy_choice(panel: Panel, j: int, tier: int, whole: Choice) -> Choice:
    """A copy is exact, so the error is that of the groups which lack the value wholly."""
    lacking = np.isnan(panel.values[panel.hole_places(j), j])
    share = float(lacking.mean()) if len(lacking) else 0.0
    error = whole.error * (share if panel.n_levels[j] else share**0.5) if share else 0.0
    errors = {name: whole.errors[name] for name in [BASELINE] if name in whole.errors}
    where = "at each time" if tier == AT_A_TIME else "within each group"
    note = f"constant {where}" + f"; {share:.0%} of its holes had no value to copy" * bool(share)
    return replace(whole, strategy=COPIED, errors=errors | {COPIED: error}, error=error, note=note)
