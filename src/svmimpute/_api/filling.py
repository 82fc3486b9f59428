"""A table's way to its fills: code it, fit its columns' models, and guess its holes."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .. import _panels
from .._coded import CodedTable, Plan
from .._options import Controls, Settings
from .._report import Summary, describe, with_rules
from .._rules import Declared, Guessing, Rulebook, RuledTable, names_in
from .._runtime.caller import warn
from .._runtime.progress import showing
from .._runtime.tasks import count_threads
from .._table import Schema, code_table
from .._table.opening import is_partitioned
from .._text import count, listing, shorten
from .._types import Floats, Table


@dataclass(frozen=True, eq=False)
class Filling:
    """A table's models and its coded fills."""

    schema: Schema
    model: _panels.Model | None
    """None where there was nothing to learn."""
    ruled: RuledTable
    values: np.ndarray
    settings: Settings | None = None
    """None for new rows."""
    places: np.ndarray | None = None
    """Where the rows lie, if they are a sample."""

    def summary(self, holes: np.ndarray | None = None) -> Summary:
        filled = self.ruled.table.holes if holes is None else holes
        fills = {j: self.values[filled[:, j], j] for j in self.schema.fillable}
        choices = self.model.choices if self.model else {}
        encoder, table = self.model.encoder if self.model else None, self.ruled.table
        summary = describe(
            self.schema, table, fills, choices, holes=holes, settings=self.settings, encoder=encoder
        )
        summary = with_rules(summary, self.ruled, self.values)
        return summary if self.places is None else summary.placed(self.places)


def code(
    table: Any, controls: Controls, ahead: bool = False
) -> tuple[Schema, CodedTable, Plan, Declared]:
    """Code a table for fitting, and read its declared rules."""
    schema, coded, plan = code_table(table, controls, ahead, names_in(controls))
    return schema, coded, plan, Declared.of(controls, schema, coded)


def guess(
    ruled: RuledTable, plan: Plan, settings: Settings, **how: Any
) -> tuple[_panels.Model, Floats]:
    """Fit the models, and give the same table's fills. The keywords are `fit_and_fill`'s."""
    guessing = Guessing(ruled)
    model, values = _panels.fit_and_fill(guessing.table, plan, settings, **how)
    return model, guessing.finish(values, model.choices)


def warn_of_breaches(ruled: RuledTable, values: Floats) -> None:
    """Count and name the rows that their observed cells keep from obeying a declared rule."""
    if broken := ruled.broken(values):
        lines = (
            f"{shorten(ruled.book.rules[i].text, 200)!r} in {count(len(rows), 'row')}, "
            f"first in row {rows[0]} (counting from 0)"
            for i, rows in broken.items()
        )
        warn(
            f"Some rows break rules, as observed cells are never changed: {'; '.join(lines)}. "
            "The holes in those rows are filled as well as can be."
        )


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

        with sampling(table, controls, settings.random_state) as (rows, places):
            how: dict[str, Any] = {"n_jobs": n_jobs, "progress": progress, "is_sample": True}
            fitted = fit(rows, controls, settings, keep_models=keep_models, **how)
        return replace(fitted, places=places)
    schema, coded, plan, declared = code(table, controls, ahead=keep_models)
    ruled = RuledTable(declared.book(coded, plan, ahead=keep_models), coded)
    keep_models |= is_sample
    model, values = None, coded.values
    if schema.fillable if keep_models else plan.targets:
        with showing("Filling", progress) as steps:
            model, values = guess(
                ruled, plan, settings, n_jobs=n_jobs, progress=steps, keep_models=keep_models
            )
    if not is_sample:  # its rows are filled again, with the rest
        warn_of_breaches(ruled, values)
    return Filling(schema, model, ruled, values, settings)


def apply(
    schema: Schema,
    model: _panels.Model | None,
    book: Rulebook,
    table: Any,
    *,
    n_jobs: int | None,
    progress: bool | None,
) -> Filling:
    """Guess the holes of new rows with models that are already fitted."""
    count_threads(n_jobs)
    coded = schema.encode(table)
    if model is None or not coded.holes[:, list(schema.fillable)].any():
        return Filling(schema, model, RuledTable(book, coded), coded.values)
    ruled = RuledTable(_for_new_rows(book, coded), coded)
    _warn_of_linear_guesses(schema, model, coded, table)
    with showing("Filling", progress) as steps:
        guessing = Guessing(ruled)
        values = model.fill(guessing.table, n_jobs=n_jobs, progress=steps)
        values = guessing.finish(values, model.choices)
    if ruled.is_touched:
        warn_of_breaches(ruled, values)
    if isinstance(model, _panels.PanelModel):
        fitted, schema = schema, schema.with_new_levels(table)
        if schema is not fitted:
            _panels.hand_on_new_levels(model, coded.n_levels, schema.encode(table), values)
    return Filling(schema, model, ruled, values)


def _for_new_rows(book: Rulebook, coded: CodedTable) -> Rulebook:
    """A panel drops the found rules that its batch refutes. Other rows never affect each other."""
    if not (refuted := book.refuted(coded.values)):
        return book
    if coded.keys is not None:
        return replace(book, rules=tuple(rule for rule in book.rules if rule not in refuted))
    lines = [f"{shorten(rule.text, 200)!r} in {count(n, 'row')}" for rule, n in refuted.items()]
    warn(
        f"The new rows break rules that were found in fitting: {listing(lines)}. The other rows' "
        "fills still keep them. If they are no real rules, fit again with such rows, or with "
        "find_rules=False."
    )
    return book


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
    schema, values, summary = filling.schema, filling.values, filling.summary()
    del filling  # its coded table makes room for the copy
    return schema.restore(table, values), summary


def fill_from(
    schema: Schema,
    model: _panels.Model | None,
    book: Rulebook,
    table: Table,
    *,
    n_jobs: int | None,
    progress: bool | None,
) -> tuple[Table, Summary]:
    """The same for new rows and fitted models, with every column left in its place."""
    schema, holes = schema.recounted(table)
    schema.warn_of_unfilled()
    filling = apply(schema, model, book, table, n_jobs=n_jobs, progress=progress)
    return filling.schema.restore(table, filling.values), filling.summary(holes)
