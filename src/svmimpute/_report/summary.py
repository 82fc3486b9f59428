"""Boil a table and its fills down to a report."""

import datetime as dt
import math
import re
from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from .._coded import CodedTable
from .._table import Coding, Schema
from .._table.column import REASONS
from .facts import Chains, ColumnReport, Distribution, Pattern
from .report import Report

_AXIS_LETTERS = 44
_BANDS = 120
_BINS = 24
_COMBINATIONS = 6
_LEVELS_SHOWN = 8
_FEW_VALUES = 12
_NUMERAL = re.compile(r" *-?(0|[1-9]\d*)(\.\d+)? *")


def describe(
    schema: Schema,
    coded: CodedTable,
    fills: Mapping[int, np.ndarray],
    choices: Mapping[int, Any] | None = None,
    chains: Mapping[int, Chains] | None = None,
    holes: np.ndarray | None = None,
) -> Report:
    """The report on one fill, or on several draws.

    `fills` has, for each coded column, the values put in its holes: one row of them for each
    draw. `choices` has how each column's model was chosen, and `chains` the draws' traces.
    `holes` is for new rows, where `coded` also lacks the cells that hold an unseen level.
    """
    unknown, place = coded.holes, {name: j for j, name in enumerate(schema.names)}
    holes = unknown if holes is None else holes
    columns = []
    for column in schema.columns:
        skipped = "" if column.role == "filled" else REASONS[column.role]
        if column.coding is None:
            columns.append(ColumnReport(column.name, "", column.holes, skipped=skipped))
            continue
        j = place[column.name]
        report = _describe_column(
            column.coding, coded.values[:, j].copy(), column.holes, fills.get(j)
        )
        unseen = int(unknown[:, j].sum()) - column.holes
        report = replace(
            report,
            not_applicable=0
            if coded.not_applicable is None
            else int(coded.not_applicable[:, j].sum()),
            unseen=unseen,
            skipped=skipped,
            chains=(chains or {}).get(j),
        )
        if choices and j in choices:
            report = _with_choice(report, choices[j], column.coding.unit)
        elif report.holes and not skipped:
            report = replace(report, strategy="linear" if chains is None else "draws")
        columns.append(report)
    n_draws = 0 if chains is None else max((len(c.mean) for c in chains.values()), default=0)
    return Report(len(holes), tuple(columns), _pattern(schema.names, holes), n_draws)


def _describe_column(
    coding: Coding, values: np.ndarray, n_holes: int, fills: np.ndarray | None
) -> ColumnReport:
    observed = values[~np.isnan(values)]
    distribution = None
    if fills is not None and fills.size:
        shares = _level_shares if coding.levels else _bin_shares
        distribution = shares(coding, observed, coding.snap(fills.ravel()))
    # An input with two values serves equally well as a quantity and as a category.
    least = 2 if n_holes else 3
    return ColumnReport(
        coding.name,
        "category" if coding.levels else coding.kind,
        n_holes,
        looks_like_codes=not (coding.levels or coding.unit) and _few_whole_numbers(observed, least),
        looks_like_numbers=coding.kind == "text" and _many_numerals(coding.levels),
        distribution=distribution,
    )


def _with_choice(report: ColumnReport, choice: Any, unit: str) -> ColumnReport:
    return replace(
        report,
        strategy=choice.strategy,
        metric=f"{choice.metric}, {unit}" if unit and choice.metric else choice.metric,
        error=float(choice.error),
        errors={name: float(error) for name, error in choice.errors.items()},
        dropped=dict(choice.dropped),
        note=choice.note or "",
    )


def _few_whole_numbers(observed: np.ndarray, least: int) -> bool:
    if len(np.unique(observed[:1000])) > _FEW_VALUES or (observed != np.rint(observed)).any():
        return False
    return least <= len(np.unique(observed)) <= min(_FEW_VALUES, len(observed) // 4)


def _many_numerals(levels: tuple[Any, ...]) -> bool:
    return len(levels) > _FEW_VALUES and all(_NUMERAL.fullmatch(str(level)) for level in levels)


def _level_shares(coding: Coding, observed: np.ndarray, filled: np.ndarray) -> Distribution:
    n_levels = len(coding.levels)
    shares = np.array([_shares(codes, n_levels) for codes in (observed, filled)])
    if n_levels <= _LEVELS_SHOWN + 1:
        return Distribution(shares[0], shares[1], tuple(map(str, coding.levels)))
    order = np.argsort(-shares.sum(axis=0), kind="stable")
    shown, rest = order[:_LEVELS_SHOWN], order[_LEVELS_SHOWN:]
    shares = np.column_stack([shares[:, shown], shares[:, rest].sum(axis=1)])
    labels = (*(str(coding.levels[code]) for code in shown), f"({len(rest):,} others)")
    return Distribution(shares[0], shares[1], labels)


def _bin_shares(coding: Coding, observed: np.ndarray, filled: np.ndarray) -> Distribution:
    """Bins of a round width over all but the farthest values, which join the end bins."""
    parts = [part for part in (observed, filled) if len(part)]
    ends = [end for part in parts for end in _main_range(part)]
    low, high = min(ends), max(ends)
    width = _round_up(high / _BINS - low / _BINS or abs(high) / _BINS or 1.0)
    whole = coding.kind != "number" or bool((observed == np.rint(observed)).all())
    # Whole numbers that have a bin each lie at its middle, not at its edge.
    shift, width = (0.5, 1.0) if whole and width <= 1 else (0.0, width)
    first = math.floor(low / width + shift)
    n_bins = math.floor(high / width + shift) - first + 1

    def shares(values: np.ndarray) -> np.ndarray:
        bins = np.floor(np.clip(values, low, high) / width + shift) - first
        return _shares(np.clip(bins, 0, n_bins - 1), n_bins)

    last = n_bins - 1 if shift else n_bins
    labels = [_show(coding, (first + k) * width, width) for k in range(last + 1)]
    if any(part.min() < (first - shift) * width for part in parts):
        labels[0] = f"≤ {labels[0]}"
    if any(part.max() > (first + last + shift) * width for part in parts):
        labels[-1] = f"≥ {labels[-1]}"
    longest = max(map(len, labels))
    shown = list(range(last + 1))
    if (longest + 2) * len(labels) > _AXIS_LETTERS:
        shown = [0, last // 2, last] if longest <= 12 else [0, last]
    ticks = tuple(k + shift for k in shown)
    return Distribution(shares(observed), shares(filled), tuple(labels[k] for k in shown), ticks)


def _main_range(values: np.ndarray) -> tuple[float, float]:
    """The middle 99%, or as little as the middle 90% where a long tail would squash the rest."""
    shares = [0.005, 0.05, 0.25, 0.75, 0.95, 0.995]
    lowest, low, q1, q3, high, highest = np.quantile(values, shares, method="nearest").tolist()
    reach = 4 * (q3 - q1) or math.inf
    return max(lowest, min(low, q1 - reach)), min(highest, max(high, q3 + reach))


def _round_up(width: float) -> float:
    power = 10.0 ** math.floor(math.log10(max(width, 1e-307)))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= width * 0.999)


def _shares(codes: np.ndarray, n: int) -> np.ndarray:
    return np.bincount(codes.astype(np.intp), minlength=n) / max(len(codes), 1)


def _show(coding: Coding, coded: float, width: float) -> str:
    """A coded value in the column's own terms, as exactly as bins of `width` need."""
    if coding.kind == "number":
        if 1e-4 <= width < 1e12:
            return f"{coded:,.{max(0, -math.floor(math.log10(width)))}f}"
        return f"{coded:.6g}"
    exact = coding.origin + round(coded) * coding.step
    if coding.kind == "integer":
        return f"{exact:,}"
    if coding.kind == "duration":
        return "-" * (exact < 0) + str(dt.timedelta(microseconds=abs(exact) // 1000))
    seconds = width * coding.step / 1e9
    unit: Any = (
        "D" if seconds >= 86_400 else "m" if seconds >= 60 else "s" if seconds >= 1 else "us"
    )
    return str(np.datetime_as_string(np.datetime64(exact // 1000, "us"), unit)).replace("T", " ")


def _pattern(names: tuple[Hashable, ...], holes: np.ndarray) -> Pattern:
    incomplete = np.flatnonzero(holes.any(axis=0))
    if not len(incomplete):
        return Pattern((), np.zeros((0, 0)), ())
    holes = np.ascontiguousarray(holes[:, incomplete])
    bands = np.array_split(holes, min(_BANDS, len(holes)))
    shares = np.column_stack([band.mean(axis=0) for band in bands]).astype(np.float32)
    packed = np.packbits(holes, axis=1)
    keys = packed.view(f"S{packed.shape[1]}").ravel()
    _, rows, counts = np.unique(keys, return_index=True, return_counts=True)
    combinations = tuple(
        (tuple(names[j] for j in incomplete[holes[rows[k]]]), int(counts[k]))
        for k in np.argsort(-counts, kind="stable")[:_COMBINATIONS]
    )
    return Pattern(tuple(names[j] for j in incomplete), shares, combinations)
