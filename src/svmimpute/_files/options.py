"""What the user says about a file, where the file itself leaves room for doubt."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

MISSING = ("NA", "N/A", "NaN", "null", "#N/A", "?", ".", "<NA>", "NaT", "\\N")


@dataclass(frozen=True)
class Dialect:
    """How the table is found in a file. What is left as None is worked out from the file."""

    encoding: str | None = None
    separator: str | None = None
    quote: str | None = '"'
    """None means that nothing is quoted."""
    sheet: str | None = None
    header_line: int | None = None
    """Counted from 1; 0 means that there is no header."""
    skip_lines: tuple[range, ...] = ()
    ragged_rows: str = "stop"
    empty_rows: str = "skip"
    total_row: str = "skip"


@dataclass(frozen=True)
class ColumnHints:
    """What is known of one column before it is read."""

    kind: str | None = None
    """"text", "category" (numbers, if it can be), "number", "integer", "datetime" or "duration"."""
    missing: tuple[str, ...] = ()
    not_applicable: tuple[str, ...] = ()
    levels: tuple[str, ...] = ()
    """The spellings that a saved model knows."""
    style: Any = None
    """How a saved model's file wrote the column: it stands in for what the cells do not show."""
    decimal: str | None = None
    """The mark to take if the file does not show another."""
    date_order: str | None = None
    """The order to take if the dates fit several."""
    is_copied: bool = False
    """A model does not use it, so nothing in it can be wrong: what has no type is text."""
    certain_decimal: str | None = None
    has_times: bool = False
    """Other rows have a time of day, so these dates are moments too."""
    is_settled: bool = False
    """The style holds, whatever these cells show."""


@dataclass(frozen=True)
class Spelling:
    """How cells are turned into values."""

    missing: tuple[str, ...] = MISSING
    decimal: str | None = None
    date_order: str | None = None
    match_case: bool = False
    columns: Mapping[str, ColumnHints] = field(default_factory=dict)

    def hints(self, name: str) -> ColumnHints:
        return self.columns.get(name, ColumnHints())
