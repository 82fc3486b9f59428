"""How a model's own file was read, kept with the model so that later files are read alike."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from .._files.arrow_files import ArrowFile
from .._files.options import MISSING, ColumnHints, Spelling
from .._files.table_file import TableFile
from .._files.text.dates import ORDERS, DateStyle, iso_style
from .._files.text.examples import examples_of, style_of
from .._files.text.numbers import NumberStyle
from .._files.text.spelt import SpeltFile
from .._table import Column, Schema
from .._table.cells import TEMPORAL
from .._table.coding import Coding
from .flags import ColumnFlags

# For a model that was fitted on a frame, and so never saw how its numbers are written.
_UNSEEN_NUMBERS = NumberStyle(decimals=6, exponent="e", figures=6)
_MOST_DECIMALS = 400


def hints(name: str, flags: ColumnFlags, fitted: Spelling, for_all: Sequence[str]) -> ColumnHints:
    """What the flags and a saved model say about one column."""
    known = fitted.hints(name)
    asked = "text" if name in flags.text else "category" if name in flags.categorical else None
    return replace(
        known,
        kind=known.kind or asked,
        missing=(*known.missing, *for_all, *flags.missing_values.get(name, ())),
        not_applicable=(*known.not_applicable, *flags.not_applicable.get(name, ())),
    )


def remember(schema: Schema, file: TableFile) -> dict[str, Any]:
    """What a model does not know of its file, as JSON values."""
    if isinstance(file, ArrowFile):  # which holds values, and no spellings
        return {}
    markers = () if isinstance(file, SpeltFile) else MISSING
    return {
        "separator": getattr(file, "separator", ""),
        "missing": [*markers, *file.spelling.missing],
        "match_case": file.spelling.match_case,
        "columns": {name: _remember_column(file, name) for name in map(str, schema.names)},
    }


def _remember_column(file: TableFile, name: str) -> dict[str, Any]:
    given = file.spelling.hints(name)
    column = file.columns[name] if isinstance(file, SpeltFile) else None
    style = column.style if column and isinstance(column.style, NumberStyle) else NumberStyle()
    shows_mark = style.decimals > 0 or style.group in (".", ",")
    return {
        "missing": list(given.missing),
        "not_applicable": list(given.not_applicable),
        "decimal": style.mark if file.spelling.decimal or shows_mark else None,
        "decimals": style.decimals,
        "date_order": column and column.date_order,
        "examples": examples_of(column) if column else [],
    }


def recall(
    schema: Schema, saved: Mapping[str, Any], names: Sequence[str], separator: str
) -> Spelling:
    """How to read a file with these columns and this separator for a saved model."""
    columns = dict.fromkeys(names, ColumnHints(is_copied=True))
    fitted = [str(column.name) for column in schema.columns] if schema.named else names
    conditions = [pair for column in schema.columns for pair in column.rule.conditions]
    try:
        for i, (name, column) in enumerate(zip(fitted, schema.columns, strict=False)):
            own = _recall_column(column, saved.get("columns", {}).get(name))
            asked = [str(value) for other, values in conditions if other == i for value in values]
            if asked and own.is_copied:
                own = ColumnHints(kind="text")
            # Another separator means another program's file, which may have another mark.
            mark = own.decimal if saved.get("separator") == separator else None
            columns[name] = replace(own, levels=(*asked, *own.levels), decimal=mark)
        missing = tuple(map(str, saved.get("missing", MISSING)))
        return Spelling(missing, match_case=bool(saved.get("match_case")), columns=columns)
    except (AttributeError, KeyError, TypeError, ValueError, OverflowError):
        raise ValueError("The model's notes on its file are damaged. Fit it again.") from None


def _recall_column(column: Column, saved: Mapping[str, Any] | None) -> ColumnHints:
    coding, rule = column.coding, column.rule
    if coding is None:
        return ColumnHints(is_copied=True)
    kind: str = coding.kind
    if coding.levels:
        are_numbers = all(type(level) in (int, float) for level in coding.levels)
        kind = "category" if are_numbers else "text"
    known = ColumnHints(
        kind=kind,
        missing=tuple(map(str, rule.missing)),
        not_applicable=tuple(map(str, rule.not_applicable if coding.levels else ())),
        levels=tuple(map(str, (*rule.not_applicable, *coding.levels))),
        style=_unseen_style(coding),
    )
    if saved is None:
        return known
    known = replace(
        known,
        missing=tuple(map(str, saved["missing"])),
        not_applicable=tuple(map(str, saved["not_applicable"])),
        decimal=saved["decimal"] if saved["decimal"] in (".", ",") else None,
        date_order=saved["date_order"] if saved["date_order"] in ORDERS else None,
    )
    if not (examples := saved["examples"]):
        return known
    decimals = min(max(int(saved["decimals"]), 0), _MOST_DECIMALS)
    usual = NumberStyle(known.decimal or ".", decimals=decimals)
    return replace(known, style=style_of(examples, kind, known.date_order or "dmy", usual))


def _unseen_style(coding: Coding) -> NumberStyle | DateStyle | None:
    if coding.kind in TEMPORAL:
        step = max(coding.step // 1000, 1)
        return iso_style(coding.kind == "datetime", coding.origin // 1000, step)
    return _UNSEEN_NUMBERS if coding.kind == "number" else None
