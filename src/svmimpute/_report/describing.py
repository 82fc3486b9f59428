"""Boil a table and its fills down to the facts of a report."""

import itertools
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from importlib import metadata
from typing import Any

import numpy as np

from .._coded import CodedTable
from .._coded.oddities import find_codes
from .._guess import Choice
from .._inputs.encoding import Encoder
from .._options import Settings
from .._table import Coding, Schema
from .._table.column import REASONS, UNNAMED_WEIGHTS
from .blind_spots import far_rows, never_together
from .distributions import compare
from .excerpts import Stretches
from .facts import ColumnReport, Procedure, Summary, Trace
from .patterns import find_pattern
from .structure import likely_keys

_FEW_VALUES = 12
_NUMERAL = re.compile(r" *-?(0|[1-9]\d*)(\.\d+)? *")


def describe(
    schema: Schema,
    coded: CodedTable,
    fills: Mapping[int, np.ndarray],
    choices: Mapping[int, Choice] | None = None,
    traces: Mapping[int, Trace] | None = None,
    holes: np.ndarray | None = None,
    inputs: Mapping[int, tuple[int, ...]] | None = None,
    settings: Settings | None = None,
    encoder: Encoder | None = None,
) -> Summary:
    """The facts of one fill, or of several draws.

    `fills` has, for each coded column, the values put in its holes: one row of them for each
    draw. `choices` has how each column's model was chosen, and `traces` how its chains ran.
    `holes` is for new rows, where `coded` also lacks the cells that hold an unseen level.
    `inputs` has the columns that each column's chains read.
    """
    unknown = coded.holes
    stretches, groups, time = None, None, None
    if coded.keys is not None:
        stretches = Stretches(schema.codings, coded, coded.keys)
    elif holes is None:
        groups, time = likely_keys(schema, coded, (j for j in fills if fills[j].size))
    is_fitted = holes is None
    apart = never_together(unknown) if is_fitted else {}
    holes = unknown if holes is None else holes
    places, keys = itertools.count(), coded.keys.columns if coded.keys else ()
    columns, names = [], schema.names
    read = {j: choice.inputs for j, choice in (choices or {}).items()} | {**(inputs or {})}
    for column in schema.columns:
        if column.role == "weights":  # an input without holes, which new rows may lack
            if column.name != UNNAMED_WEIGHTS:
                columns.append(ColumnReport(column.name, "", 0, skipped=REASONS["weights"]))
            if column.coding is not None:
                next(places)
            continue
        skipped = "" if column.role == "filled" else REASONS[column.role]
        if column.coding is None:
            columns.append(ColumnReport(column.name, "", column.holes, skipped=skipped))
            continue
        j = next(places)
        values = coded.values[:, j].copy()
        report = _describe_values(column.coding, values, column.holes, fills.get(j))
        report = replace(
            report,
            not_applicable=int(np.isnan(values).sum() - unknown[:, j].sum()),
            unseen=int(unknown[:, j].sum()) - column.holes,
            looks_like_codes=report.looks_like_codes and j not in keys,
            looks_like_numbers=report.looks_like_numbers and j not in keys,
            skipped=skipped,
            _trace=(traces or {}).get(j),
        )
        if (used := read.get(j)) is not None:
            report = replace(report, inputs=tuple(names[k] for k in used if k < len(names)))
        if j in apart:
            report = replace(report, never_with=tuple(names[k] for k in apart[j]))
        if encoder is not None and not column.coding.levels and j not in keys:
            codes = find_codes(values[~np.isnan(values)]) if is_fitted else ()
            far = far_rows(encoder.encodings[j], values, holes, codes)
            report = replace(report, missing_codes=column.coding.spelt(codes), far_rows=far)
        if stretches is not None and j in fills:
            report = replace(report, _excerpts=stretches.excerpts(j, holes[:, j], fills[j]))
        if choices and j in choices and (column.holes or j not in keys):
            report = _with_choice(report, choices[j], column.coding)
        elif report.holes and not skipped:
            report = replace(report, strategy="linear" if traces is None else "draws")
        columns.append(report)
    if groups is not None:
        columns[groups] = replace(columns[groups], looks_like_groups=True, looks_like_codes=False)
    if time is not None:
        columns[time] = replace(columns[time], looks_like_time=True, looks_like_codes=False)
    m = max((len(trace.mean) for trace in (traces or {}).values()), default=0)
    procedure = _procedure(schema, coded, settings or Settings())
    return Summary(len(holes), tuple(columns), find_pattern(names, holes), procedure, m)


def _procedure(schema: Schema, coded: CodedTable, settings: Settings) -> Procedure:
    own = [type(e).__name__ for e in (settings.regressor, settings.classifier) if e is not None]
    times = () if schema.time is None else (schema.time,)
    return Procedure(
        _version(),
        None if settings.random_state is None else int(settings.random_state),
        " or ".join([*own, *["a support vector machine"] * (len(own) < 2)]),
        coded.weights is not None or any(column.role == "weights" for column in schema.columns),
        tuple(schema.columns[i].name for i in schema.groups),
        tuple(schema.columns[i].name for i in times),
        tuple(shift.text for shift in coded.shifts.values()),
    )


@cache
def _version() -> str:
    return metadata.version("svmimpute")


def _describe_values(
    coding: Coding, values: np.ndarray, n_holes: int, fills: np.ndarray | None
) -> ColumnReport:
    observed = values[~np.isnan(values)]
    fills = None if fills is None else fills[~np.isnan(fills)]
    # An input with two values serves equally well as a quantity and as a category.
    least = 2 if n_holes else 3
    return ColumnReport(
        coding.name,
        "category" if coding.levels else coding.kind,
        n_holes,
        looks_like_codes=not (coding.levels or coding.unit) and _few_whole_numbers(observed, least),
        looks_like_numbers=coding.kind == "text" and _many_numerals(coding.levels),
        _distribution=None if fills is None or not fills.size else compare(coding, observed, fills),
    )


def _with_choice(report: ColumnReport, choice: Choice, coding: Coding) -> ColumnReport:
    return replace(
        report,
        strategy=choice.strategy,
        metric=coding.metric,
        error=float(choice.error),
        errors={name: float(error) for name, error in choice.errors.items()},
        dropped=dict(choice.dropped),
        note=choice.note,
    )


def _few_whole_numbers(observed: np.ndarray, least: int) -> bool:
    if len(np.unique(observed[:1000])) > _FEW_VALUES or (observed != np.rint(observed)).any():
        return False
    return least <= len(np.unique(observed)) <= min(_FEW_VALUES, len(observed) // 4)


def _many_numerals(levels: tuple[Any, ...]) -> bool:
    return len(levels) > _FEW_VALUES and all(_NUMERAL.fullmatch(str(level)) for level in levels)
