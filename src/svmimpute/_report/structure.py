"""Noticing that a table is a panel, a series or clusters, although no one said so.

A column is suggested only if it looks the part and, with the rows sorted by it, neighbours are
plainly alike in some column that has holes.
"""

import re
from collections.abc import Hashable, Iterable

import numpy as np

from .._coded import CodedTable
from .._table import Schema
from .._types import Floats, Indices

_TIME_WORDS = re.compile(
    r"t|(date)?time(stamp)?|date|year|yr|quarter|month|week|day|hour|wave|period|visit|round"
)
_GROUP_WORDS = re.compile(
    r"id|unit|group|cluster|subject|patient|person|household|family|school|class(room)?|firm|"
    r"company|country|state|county|city|region|site|hospital|store|station|sensor|device"
)
_NUMBERINGS = {"no", "nr", "num", "number", "code", "name"}
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_MOST_ROWS, _MOST_COLUMNS, _MOST_TRIED = 20_000, 8, 3  # so that looking costs next to nothing
_GLANCE = 400  # rows that show how a table is sorted
_LEAST_PAIRS = 30
_LEAST_GROUPS = 10  # fewer serve as well as an ordinary category
_ALIKE_IN_TIME, _ALIKE_IN_GROUPS = 0.5, 0.1  # the correlation of neighbours that is worth a remark
_DISTINCT = 0.95  # of the rows must have a time of their own in their unit


def likely_keys(
    schema: Schema, table: CodedTable, filled: Iterable[int]
) -> tuple[int | None, int | None]:
    """The places in the schema of a column for `groups` and of one for `time`, or None."""
    values = table.values[:_MOST_ROWS]
    if len(values) <= _LEAST_PAIRS:
        return None, None
    places = [i for i, column in enumerate(schema.columns) if column.coding is not None]
    groups, times = _candidates(schema, values, places)
    if not (groups or times):
        return None, None
    measures = [j for j in filled if table.n_levels[j] <= 2 and places[j] not in groups | times]
    seen = values[:, measures[:_MOST_COLUMNS]]
    for time, when in times.items():
        for group, unit in [(None, np.zeros(len(values))), *groups.items()]:
            order = np.lexsort([when, unit])
            same_unit = np.diff(unit[order]) == 0
            moves = np.count_nonzero(same_unit & (np.diff(when[order]) > 0))
            distinct = moves >= _DISTINCT * np.count_nonzero(same_unit & ~np.isnan(when[order][1:]))
            if distinct and _are_alike(seen, order, same_unit, _ALIKE_IN_TIME):
                return group, time
    for group, unit in groups.items():
        order = np.argsort(unit, kind="stable")
        same_unit = np.diff(unit[order]) == 0
        n_groups = np.count_nonzero(~np.isnan(unit)) - np.count_nonzero(same_unit)
        if n_groups >= _LEAST_GROUPS and _are_alike(seen, order, same_unit, _ALIKE_IN_GROUPS):
            return group, None
    return None, None


def _candidates(
    schema: Schema, values: Floats, places: list[int]
) -> tuple[dict[int, Floats], dict[int, Floats]]:
    """Columns whose name or type says so, and then those by which the table is plainly sorted."""
    steps = np.diff(values[:_GLANCE], axis=0)
    stays, rises, falls = (np.mean(test, axis=0) for test in (steps == 0, steps > 0, steps < 0))
    groups, times = {}, {}
    coded = dict(zip(places, values.T, strict=True))
    for i, column in enumerate(schema.columns):
        is_date = column.coding is not None and column.coding.kind == "datetime"
        if is_date or _is_named(column.name, _TIME_WORDS):
            # Dates left as text are passed through, and then the order of the rows stands for them.
            if i in coded or column.role == "identifier":
                times[i] = coded.get(i, np.arange(len(values), dtype=np.float64))
        elif i in coded and _is_named(column.name, _GROUP_WORDS):
            groups[i] = coded[i]
    # A wave rises from row to row and starts again just where a unit's label changes.
    for j in np.flatnonzero((rises > 0.45) & (falls > 0) & (stays == 0) & (falls < 0.34)):
        restarts = (steps[:, j] < 0)[:, None]
        for k in np.flatnonzero(((steps != 0) == restarts).mean(axis=0) > 0.99)[:1]:
            if (steps[restarts[:, 0], k] != 0).all():
                times[places[j]], groups[places[k]] = values[:, j], values[:, k]
    groups = {i: groups[i] for i in groups if i not in times}
    return dict([*groups.items()][:_MOST_TRIED]), dict([*times.items()][:_MOST_TRIED])


def _is_named(name: Hashable, words: re.Pattern[str]) -> bool:
    """By its last word, as in `visit_date`, `PatientID` or `school_no`."""
    parts = [part for part in map(str.lower, _WORD.findall(str(name))) if part not in _NUMBERINGS]
    return bool(parts and words.fullmatch(parts[-1]))


def _are_alike(seen: Floats, order: Indices, same_unit: np.ndarray, least: float) -> bool:
    """Whether in some column the correlation of neighbours is `least`, and beyond chance."""
    for column in seen.T:
        pairs = np.array([column[order[:-1]], column[order[1:]]])[:, same_unit]
        pairs = pairs[:, ~np.isnan(pairs).any(axis=0)]
        if pairs.shape[1] >= _LEAST_PAIRS:
            # Sides of the median, since a few wild values would decide a plain correlation.
            sides = pairs > np.partition(pairs[0], pairs.shape[1] // 2)[pairs.shape[1] // 2]
            apart, share = np.mean(sides[0] != sides[1]), sides.mean()
            by_chance = 2 * share * (1 - share)
            if apart < by_chance * (1 - max(least, 4 / np.sqrt(2 * by_chance * len(sides[0]) + 1))):
                return True
    return False
