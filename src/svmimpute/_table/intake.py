"""Settle each column's role from its values and the controls, and code the table."""

import math
from collections.abc import Container, Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from .._coded import CodedTable, Plan
from .._coded.table import InputLists
from .._options import Controls
from .._options.controls import MOST_MODELLED
from .._types import Floats
from . import objects
from .cells import NUMERIC, TEMPORAL, Cells, holding
from .coding import Coding
from .column import REASONS, UNNAMED_WEIGHTS, Column, Role, check_flag_is_new
from .keys import check_key
from .opening import open_table
from .reading import Reader, Reading, check_finite, first_row
from .request import Request, Rule
from .routing import inherit_skips
from .schema import Schema, TableBuilder
from .shifts import code_shifts
from .suspicions import Suspicions

_ROWS_TO_TELL_AN_IDENTIFIER = 50  # in fewer, most levels of a real category may occur once


def code_table(
    table: Any, controls: Controls, ahead: bool = False, needed: Container[str] = ()
) -> tuple[Schema, CodedTable, Plan]:
    """Code a table for fitting, and warn of the columns that cannot be filled.

    With `ahead`, columns without holes get a model too, as `controls.skip_complete` says.
    A column whose name is `needed` is coded even if no model reads it.
    """
    source = open_table(table)
    shape = (source.n_rows, len(source.names))
    if 0 in shape:
        lacks, counted = ("columns", "feature") if shape[1] == 0 else ("rows", "sample")
        raise ValueError(
            f"The table has no {lacks}: 0 {counted}(s) (shape={shape}) while a minimum of 1 is "
            "required."
        )
    request = Request(controls, source.names, source.n_rows)
    request.rules = inherit_skips(source, request.rules)
    reader = Reader(source, range(shape[1]), request.rules)
    weights = _weights(request, reader)
    skip_complete = controls.skip_complete
    if skip_complete is None:
        skip_complete = shape[1] > MOST_MODELLED
    coded, columns, targets = TableBuilder(shape[0], shape[1] + (weights is not None)), [], set()
    suspicions = Suspicions()
    for i, name in enumerate(source.names):
        reading = reader.read(i)
        _check_codes(i, request, reader, reading.typed)
        if i in request.keys:
            check_key(request.keys[i], name, reading.typed)
        role, holes = (
            _role(i, request, reading.typed, str(name) in needed),
            int(reading.holes.sum()),
        )
        coding = (
            _coding(i, request, reading)
            if role in ("filled", "input") or i in request.keys
            else None
        )
        if coding is not None:
            codes = coding.encode(reading.typed)
            coded.append(coding, codes, reading.not_applicable)
            if i not in request.keys:
                suspicions.look_at(coding, codes, role == "filled" and holes > 0)
        elif role == "weights" and request.weights_are_input:
            coding = _code_weights(name, reading.typed.values, coded)
        expected = role == "filled" and bool(holes or (ahead and request.columns is not None))
        if expected or (role == "filled" and ahead and not skip_complete):
            targets.add(i)
        wanted = request.columns is None or i in request.columns
        flagged = bool(controls.add_indicator) and (expected or (role == "empty" and wanted))
        if flagged:
            check_flag_is_new(name, source.names)
        rule, constant = request.rules[i], None
        if role == "empty" and i in request.bounds:
            constant = _nearest_to_zero(name, reading.typed, request.bounds[i])
        columns.append(Column(name, role, rule, holes, wanted, coding, flagged, constant))
    if isinstance(request.weights, np.ndarray) and request.weights_are_input:
        coding = _code_weights(UNNAMED_WEIGHTS, request.weights, coded)
        columns.append(Column(UNNAMED_WEIGHTS, "weights", Rule(), 0, False, coding))
    schema = Schema(tuple(columns), source.named, request.groups, request.time)
    plan = _plan(schema, request, targets)
    schema.warn_of_unfilled()
    suspicions.warn()
    done = schema.with_keys(coded.finish(schema.conditions(reader), weights), reader)
    shifts = code_shifts(request.delta, schema, done)
    return schema, replace(done, traits=schema.traits, shifts=shifts), plan


def _role(i: int, request: Request, cells: Cells, needed: bool) -> Role:
    named_input = any(i in given for given in request.inputs.values() if given is not None)
    named_target = request.columns is not None and i in request.columns
    if isinstance(request.weights, int) and i == request.weights:
        if named_target:
            raise ValueError(f"{request.names[i]!r} is in both columns= and weights=; choose one.")
        return "input" if needed else "weights"
    wanted = named_target or request.columns is None
    unlimited = (request.inputs_of(target) is None for target in request.columns or ())
    if not (wanted or named_input or needed or any(unlimited)):
        return "unused"
    if cells.empty.all():
        return "empty"
    role: Role = "filled" if wanted else "input"
    if cells.kind == "other":
        role = "unsupported"
    elif cells.kind == "text" and i not in request.categorical:
        _check_stray_text(request.names[i], cells)
        role = "identifier" if _is_identifier(cells) else role
    if role in ("unsupported", "identifier") and (named_target or named_input):
        control = "columns" if named_target else "inputs"
        raise ValueError(f"{control}= names {request.names[i]!r}, which {REASONS[role]}.")
    return role


def _is_identifier(cells: Cells) -> bool:
    counts = np.bincount(cells.values[~cells.empty])
    long_enough = len(cells.empty) >= _ROWS_TO_TELL_AN_IDENTIFIER
    return long_enough and bool(2 * np.count_nonzero(counts == 1) > counts.sum())


def _check_stray_text(name: Hashable, cells: Cells) -> None:
    """Refuse to take a column of numbers for a category because of a word among them."""
    if all(isinstance(label, str) for label in cells.labels):
        return
    numeric = np.array([objects.is_number(label) for label in cells.labels])[cells.values]
    stray = ~numeric & ~cells.empty
    if 0 < 2 * stray.sum() < (~cells.empty).sum():
        word = cells.labels[cells.values[stray][0]]
        raise ValueError(
            f"Column {name!r} holds numbers, but also {word!r} in {first_row(stray)}. List that "
            "value in missing_values= if it marks a hole, or the column in categorical=."
        )


def _check_codes(i: int, request: Request, reader: Reader, cells: Cells) -> None:
    name, rule = request.names[i], request.rules[i]
    given = {"missing_values": request.missing.get(i, ()), "not_applicable": rule.not_applicable}
    for control, codes in given.items():
        for code in codes:
            if cells.convert(code) is None and not reader.source.read(i).labels:
                raise ValueError(
                    f"{control}= gives the code {code!r} for {name!r}, a column of the kind "
                    f"'{cells.kind}', which cannot hold it."
                )
    for other, values in rule.conditions:
        if not holding(reader.source.read(other), values).any():
            raise ValueError(
                f"not_applicable= for {name!r} looks for {', '.join(map(repr, values))} in "
                f"{request.names[other]!r}, which holds no such value. Check the spelling."
            )


def _coding(i: int, request: Request, reading: Reading) -> Coding:
    name, cells = request.names[i], reading.typed
    check_finite(name, cells)
    if i in request.categorical and cells.kind in TEMPORAL:
        raise ValueError(
            f"categorical= names {name!r}, which holds times. Convert them to text first."
        )
    is_label = i in request.groups and cells.kind not in TEMPORAL
    coding = Coding.learn(name, cells, is_label or i in request.categorical)
    if i not in request.bounds:
        return coding
    if coding.levels:
        raise ValueError(f"bounds= names {name!r}, which is a category and has no range.")
    low, high = (_bound(name, cells, end) for end in request.bounds[i])
    coding, (low_given, high_given) = coding.bounded(low, high), request.bounds[i]
    if coding.low > coding.high:
        raise ValueError(
            f"bounds= for {name!r} has its low end, {low_given}, above its high end, {high_given}."
        )
    coded = coding.encode(cells)
    for end, outside in ((low_given, coded < coding.low), (high_given, coded > coding.high)):
        if outside.any():
            raise ValueError(
                f"Column {name!r} holds {cells.values[outside][0]} in {first_row(outside)}, beyond "
                f"{end} in bounds=. Widen the bounds, or give the value in missing_values=."
            )
    return coding


def _nearest_to_zero(name: Hashable, cells: Cells, ends: tuple[Any, Any]) -> Any:
    """What an empty column is filled with, if its bounds rule out zero."""
    if cells.kind not in (*NUMERIC, *TEMPORAL):  # with no value, its type may say nothing
        cells = Cells.of_array(np.zeros(1))
    low, high = (_bound(name, cells, end) for end in ends)
    if cells.kind == "integer":
        low, high = (end and whole(end) for end, whole in ((low, math.ceil), (high, math.floor)))
    if low is not None and high is not None and low > high:
        raise ValueError(f"bounds= for {name!r} leaves no value between {ends[0]} and {ends[1]}.")
    zero = np.zeros(1, cells.values.dtype)[0]
    if low is not None and low > zero:
        return low
    return high if high is not None and high < zero else None


def _bound(name: Hashable, cells: Cells, end: Any) -> Any:
    if end is None or (isinstance(end, float) and np.isinf(end)):
        return None
    value = cells.convert(end)
    if value is None or objects.is_empty(value):
        raise ValueError(
            f"bounds= gives {end!r} for {name!r}, a column of the kind '{cells.kind}'. "
            "Give a value of that kind (a date is written 2024-01-31), or leave the end open."
        )
    return value


def _weights(request: Request, reader: Reader) -> Floats | None:
    if request.weights is None:
        return None
    if isinstance(request.weights, int):
        cells = reader.read(request.weights).typed
        what = f"The column {request.names[request.weights]!r} in weights="
        if cells.kind not in NUMERIC:
            raise ValueError(f"{what} must hold numbers, but is of the kind '{cells.kind}'.")
        weights = np.where(cells.empty, np.nan, cells.values.astype(np.float64))
    else:
        weights, what = request.weights, "weights="
    if (bad := ~np.isfinite(weights) | (weights < 0)).any():
        raise ValueError(
            f"{what} has {weights[bad][0]} in {first_row(bad)}. "
            "Every row needs a finite weight of zero or more."
        )
    if not weights.any():
        raise ValueError(f"{what} has only zeros. At least one weight must be above zero.")
    # Rounded, so that weights on any scale give the very same numbers and the very same fills.
    weights = (weights / weights.max()).astype(np.float32).astype(np.float64)
    return weights / weights.mean()


def _code_weights(name: Hashable, weights: np.ndarray, coded: TableBuilder) -> Coding | None:
    """Weights that vary are an input too, since they tell the strata apart."""
    positive = weights[weights > 0]
    if positive.min() == positive.max():
        return None
    coding = Coding(name, "number")
    # No row without weight is learnt from, so a zero would lie outside all that the models know.
    coded.append(coding, np.maximum(weights, positive.min()))
    return coding


def _plan(schema: Schema, request: Request, targets: set[int]) -> Plan:
    for target, given in request.inputs.items():
        if target is None:
            continue
        name, role = request.names[target], schema.columns[target].role
        if role not in ("filled", "empty"):
            raise ValueError(f"inputs= is given for {name!r}, which {REASONS[role]}.")
        if given is not None and target in given:
            raise ValueError(f"inputs= lists {name!r} among its own inputs. Take it out.")
    coded = [i for i, column in enumerate(schema.columns) if column.coding is not None]
    lists = {
        target: tuple(j for j, i in enumerate(coded) if given is None or i in given)
        for target, given in ({None: None} | request.inputs).items()
    }
    inputs = InputLists(lists.get(i, lists[None]) for i in coded)
    named = frozenset(j for j, i in enumerate(coded) if request.inputs_of(i) is not None)
    return Plan(tuple(j for j, i in enumerate(coded) if i in targets), inputs, named)
