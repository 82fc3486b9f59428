"""`evaluate`: choose the cells to hide, and have each method fill them."""

import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from .. import _panels
from .._coded import CodedTable, Plan
from .._coded.folds import Splitter
from .._coded.groups import find_groups
from .._draw import SWEEPS, draw_holes
from .._evaluation.evaluation import Evaluation
from .._evaluation.rivals import by_name, fill_with
from .._evaluation.scores import score_column
from .._options import Controls, Settings, taking_options
from .._options.settings import BASELINE, check_count
from .._rules import Declared, RuledTable, with_leeway
from .._runtime.progress import Progress, showing
from .._runtime.tasks import count_threads
from .._types import Floats
from .filling import code, guess

GUESSES, DRAW = "svmimpute", "svmimpute draw"


@taking_options("evaluate")
def evaluate(
    table: Any,
    *,
    rivals: Any = None,
    hide: float = 0.2,
    repeats: int = 1,
    draws: bool = True,
    **options: Any,
) -> Evaluation:
    """Hide some of a table's observed cells, fill them, and compare the fills with the truth.

    Cells are hidden only in `columns`. The same seed hides the same cells, whatever the methods.

    Parameters
    ----------
    table : pandas or Polars DataFrame, Arrow Table, or 2-D array
        With holes or without. It is not changed.
    rivals : imputer, list of imputers, or dict of name to imputer, optional
        scikit-learn imputers that fill the same cells. They get numbers in their own units and
        categories one-hot. Scalers ahead of an imputer in a pipeline are undone afterwards.
    hide : float, default=0.2
        The share of each column's observed cells to hide. They are hidden singly, or by whole
        clusters or copies of a row where the real holes lie so.
    repeats : int, default=1
        How many times to hide and fill. More give steadier figures on a small table.
    draws : bool, default=True
        Score one table from `draw` beside the best guesses of `impute`.
    **options

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> from sklearn.impute import KNNImputer
    >>> x = np.random.default_rng(0).uniform(0, 6, 300)
    >>> result = evaluate(np.column_stack([x, np.sin(x)]), columns=[1], rivals=KNNImputer())
    >>> list(result.summary)
    ['svmimpute', 'svmimpute draw', 'KNNImputer', 'baseline']
    >>> result[1, "svmimpute"].relative_error < 0.1
    True
    """
    controls, settings = Controls.among(options), Settings.among(options)
    n_jobs, progress = options["n_jobs"], options["progress"]
    if not (isinstance(hide, Real) and 0 < hide < 1):
        raise ValueError(f"hide must be a share above 0 and below 1, such as 0.2; got {hide!r}.")
    check_count("repeats", repeats)
    is_panel = controls.groups is not None or controls.time is not None
    rivals = by_name(rivals, taken=(GUESSES, DRAW, BASELINE, *_panels.SIMPLE_FILLS * is_panel))
    count_threads(n_jobs)
    schema, coded, plan, declared = code(table, controls)
    row_weights = coded.row_weights
    known = ~np.isnan(coded.values) & (row_weights > 0)[:, None]
    if coded.keys is not None:  # they say where a cell lies, so they are never hidden
        known[:, list(coded.keys.columns)] = False
    plan = replace(plan, targets=tuple(j for j in schema.fillable if known[:, j].sum() > 1))
    if not plan.targets:
        raise ValueError("There is nothing to hide: no column to fill has two observed values.")

    choose = Splitter(coded, find_groups(coded.values, plan.columns_read)).hide
    simple: dict[str, Callable[[CodedTable], Floats]] = {}
    if coded.keys is not None:
        choose, simple = partial(_panels.hide, coded), _panels.simple_methods(coded.keys)
    rows: dict[int, list[Any]] = defaultdict(list)
    fills: dict[int, dict[str, list[Floats]]] = defaultdict(lambda: defaultdict(list))
    seconds: dict[str, float] = defaultdict(float)
    with showing("Evaluating", progress) as steps:
        for seed in np.random.SeedSequence(settings.random_state).spawn(repeats):
            hidden = choose(plan.targets, known, hide, np.random.default_rng(seed))
            holed = coded.hiding(hidden)
            methods: dict[str, Callable[[CodedTable], Floats]] = {
                GUESSES: partial(_guesses, declared, plan, settings, n_jobs, steps),
                **(
                    {DRAW: partial(_one_draw, declared, plan, seed, n_jobs, steps)} if draws else {}
                ),
                **{name: partial(fill_with, name, rival) for name, rival in rivals.items()},
                **simple,
                BASELINE: _mean_or_mode,
            }
            for j in plan.targets:
                rows[j].append(np.flatnonzero(hidden[:, j]))
            for name, method in methods.items():
                started = time.perf_counter()
                values = method(holed)
                seconds[name] += (time.perf_counter() - started) / repeats
                for j in plan.targets:
                    fills[j][name].append(schema.codings[j].snap(values[rows[j][-1], j]))

    scores = []
    for j in plan.targets:
        at = np.concatenate(rows[j])
        filled = {name: np.concatenate(parts) for name, parts in fills[j].items()}
        scores += score_column(schema.codings[j], coded.values[at, j], filled, row_weights[at])
    return Evaluation(tuple(scores), dict(seconds))


def _guesses(
    declared: Declared,
    plan: Plan,
    settings: Settings,
    n_jobs: int | None,
    steps: Progress,
    table: CodedTable,
) -> Floats:
    ruled = RuledTable(declared.book(table, plan), table)  # found without the hidden cells
    return guess(ruled, plan, settings, n_jobs=n_jobs, progress=steps, keep_models=False)[1]


def _one_draw(
    declared: Declared,
    plan: Plan,
    seed: np.random.SeedSequence,
    n_jobs: int | None,
    steps: Progress,
    table: CodedTable,
) -> Floats:
    values, holes = table.values.copy(), table.holes
    ruled = RuledTable(with_leeway(declared.book(table, plan)), table)
    drawn = draw_holes(ruled, plan, 1, SWEEPS, seed=seed, n_jobs=n_jobs, progress=steps)
    for j, column in drawn.items():
        values[holes[:, j], j] = column.values[0]
    return values


def _mean_or_mode(table: CodedTable) -> Floats:
    values = table.values.copy()
    for column, n_levels in zip(values.T, table.n_levels, strict=True):
        empty = np.isnan(column)
        weights = table.row_weights[~empty]
        if n_levels:
            column[empty] = np.bincount(column[~empty].astype(np.intp), weights).argmax()
        elif weights.any():
            column[empty] = column[~empty] @ (weights / weights.sum())
    return values
