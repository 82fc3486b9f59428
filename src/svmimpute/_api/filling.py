"""A table's way to its fills: code it, fit its columns' models, and guess its holes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _panels
from .._coded import CodedTable
from .._options import Controls, Settings
from .._report import Summary, describe
from .._runtime.caller import warn
from .._runtime.progress import showing
from .._runtime.tasks import count_threads
from .._table import Schema, code_table
from .._table.opening import is_partitioned
from .._text import listing
from .._types import Table


@dataclass(frozen=True, eq=False)
class Filling:
    """A table's models and its coded fills."""

    schema: Schema
    model: _panels.Model | None
    """None where there was nothing to learn."""
    coded: CodedTable
    values: np.ndarray

    def summary(self, holes: np.ndarray | None = None) -> Summary:
        filled = self.coded.holes if holes is None else holes
        fills = {j: self.values[filled[:, j], j] for j in self.schema.fillable}
        choices = self.model.choices if self.model else {}
        return describe(self.schema, self.coded, fills, choices, holes=holes)


def fit(
    table: Any,
    controls: Controls,
    settings: Settings,
    *,
    n_jobs: int | None,
    progress: bool | None,
    keep_models: bool,
    is_sample: bool = False,
) -> Filling:
    """Fit a table's models and guess its holes; with `keep_models`, for any later rows too.

    A sample keeps its models for the rest of its table, which has holes in the same columns.
    """
    count_threads(n_jobs)
    if is_partitioned(table):
        from .partitions import sampling

        with sampling(table, controls, settings.random_state) as rows:
            how: dict[str, Any] = {"n_jobs": n_jobs, "progress": progress, "is_sample": True}
            return fit(rows, controls, settings, keep_models=keep_models, **how)
    schema, coded, plan = code_table(table, controls, ahead=keep_models)
    keep_models |= is_sample
    if not (schema.fillable if keep_models else plan.targets):
        return Filling(schema, None, coded, coded.values)
    with showing("Filling", progress) as steps:
        model, values = _panels.fit_and_fill(
            coded, plan, settings, n_jobs=n_jobs, progress=steps, keep_models=keep_models
        )
    return Filling(schema, model, coded, values)


def apply(
    schema: Schema,
    model: _panels.Model | None,
    table: Any,
    *,
    n_jobs: int | None,
    progress: bool | None,
) -> Filling:
    """Guess the holes of new rows with models that are already fitted."""
    count_threads(n_jobs)
    coded = schema.encode(table)
    if model is None or not coded.holes[:, list(schema.fillable)].any():
        return Filling(schema, model, coded, coded.values)
    _warn_of_linear_guesses(schema, model, coded, table)
    with showing("Filling", progress) as steps:
        return Filling(schema, model, coded, model.fill(coded, n_jobs=n_jobs, progress=steps))


def _warn_of_linear_guesses(
    schema: Schema, model: _panels.Model, coded: CodedTable, table: Any
) -> None:
    lacking = [j for j in schema.fillable if j not in model.choices]
    if not coded.holes[:, lacking].any():
        return
    holes = schema.recounted(table)[1]  # a level that is new is not filled
    if names := [repr(schema.names[j]) for j in lacking if holes[:, j].any()]:
        warn(
            f"The holes in {listing(names)} get only a linear guess, since no model was fitted "
            "for a column without holes. Fit again, with such columns named in columns=."
        )


def fill(
    table: Table,
    controls: Controls,
    settings: Settings,
    *,
    n_jobs: int | None,
    progress: bool | None,
) -> tuple[Table, Summary]:
    """The filled table and the facts of its report."""
    filling = fit(table, controls, settings, n_jobs=n_jobs, progress=progress, keep_models=False)
    summary = filling.summary()  # first, so that its work space is free again for the copy
    return filling.schema.restore(table, filling.values), summary


def fill_from(
    schema: Schema,
    model: _panels.Model | None,
    table: Table,
    *,
    n_jobs: int | None,
    progress: bool | None,
) -> tuple[Table, Summary]:
    """The same for new rows and fitted models, with every column left in its place."""
    schema, holes = schema.recounted(table)
    schema.warn_of_unfilled()
    filling = apply(schema, model, table, n_jobs=n_jobs, progress=progress)
    return schema.restore(table, filling.values), filling.summary(holes)
