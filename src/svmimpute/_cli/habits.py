"""How a model's own file was read, kept with the model so that later files are read alike."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from .._files.columns import TextColumn
from .._files.dates import ORDERS
from .._files.numbers import NumberStyle
from .._files.options import MISSING, ColumnHints, Spelling
from .._table import Column, Schema
from .flags import ColumnFlags

# For a model that was fitted on a frame, and so never saw how its numbers are written.
_DECIMALS = 6
_MOST_DECIMALS = 400


def hints(name: str, flags: ColumnFlags, fitted: Spelling) -> ColumnHints:
    """What the flags and a saved model say about one column."""
    known = fitted.columns.get(name, ColumnHints())
    asked = "text" if name in flags.text else "category" if name in flags.categorical else None
    codes = flags.missing_values
    return replace(
        known,
        kind=known.kind or asked,
        missing=(*known.missing, *codes.get(None, ()), *codes.get(name, ())),
        not_applicable=(*known.not_applicable, *flags.not_applicable.get(name, ())),
    )


def remember(spelling: Spelling, columns: Mapping[str, TextColumn]) -> dict[str, Any]:
    """What a model does not know of its file, as JSON values."""
    return {
        "missing": list(spelling.missing),
        "match_case": spelling.match_case,
        "columns": {
            name: {
                "missing": list(spelling.columns[name].missing),
                "not_applicable": list(spelling.columns[name].not_applicable),
                "decimals": column.style.decimals if isinstance(column.style, NumberStyle) else 0,
                "date_order": column.date_order,
            }
            for name, column in columns.items()
        },
    }


def recall(schema: Schema, saved: Mapping[str, Any], names: Sequence[str]) -> Spelling:
    """How to read a file with these columns for a saved model."""
    # A column that the model does not know is only copied, so nothing in it can be wrong.
    columns = dict.fromkeys(names if schema.named else (), ColumnHints(kind="text"))
    conditions = [pair for column in schema.columns for pair in column.rule.conditions]
    try:
        for i, column in enumerate(schema.columns):
            own = _recall_column(column, saved.get("columns", {}).get(column.name))
            asked = [str(value) for other, values in conditions if other == i for value in values]
            columns[str(column.name)] = replace(own, levels=(*asked, *own.levels))
        missing = tuple(map(str, saved.get("missing", MISSING)))
        return Spelling(missing, match_case=bool(saved.get("match_case")), columns=columns)
    except (AttributeError, KeyError, TypeError, ValueError, OverflowError):
        raise ValueError("The model's notes on its file are damaged. Fit it again.") from None


def _recall_column(column: Column, saved: Mapping[str, Any] | None) -> ColumnHints:
    coding, rule = column.coding, column.rule
    if coding is None:
        return ColumnHints(kind="text")
    if saved is None:
        saved = {
            "missing": rule.missing,
            "not_applicable": () if not coding.levels else rule.not_applicable,
            "decimals": _DECIMALS if coding.kind == "number" else 0,
            "date_order": None,
        }
    kind: str = coding.kind
    if coding.levels:
        are_numbers = all(type(level) in (int, float) for level in coding.levels)
        kind = "category" if are_numbers else "text"
    return ColumnHints(
        kind=kind,
        missing=tuple(map(str, saved["missing"])),
        not_applicable=tuple(map(str, saved["not_applicable"])),
        levels=tuple(map(str, (*rule.not_applicable, *coding.levels))),
        decimals=min(max(int(saved["decimals"]), 0), _MOST_DECIMALS),
        date_order=saved["date_order"] if saved["date_order"] in ORDERS else None,
    )
