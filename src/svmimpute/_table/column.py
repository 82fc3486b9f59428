"""What is settled about one column of the caller's table."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass
from typing import Any, Literal

from .coding import Coding
from .request import Rule

Role = Literal["filled", "input", "unused", "weights", "empty", "identifier", "unsupported"]

UNNAMED_WEIGHTS = "(weights)"
"""The column that stands, after the table's own, for weights that were given as an array."""

# Why a column of each role is not filled; each completes "The column ...".
REASONS = {
    "input": "is only an input, as columns= leaves it out",
    "unused": "is left out of columns= and inputs=",
    "weights": "holds the row weights",
    "empty": "has no observed value",
    "identifier": "looks like an identifier or free text, as most of its values occur once "
    "(categorical= overrules this)",
    "unsupported": "holds lists, records or other values that are neither quantities nor labels",
}


@dataclass(frozen=True, eq=False)
class Column:
    name: Hashable
    role: Role
    rule: Rule
    holes: int
    wanted: bool
    """Whether the user wants its holes filled."""
    coding: Coding | None = None
    """None unless it is filled or used as an input."""
    flagged: bool = False
    constant: Any = None
    """If it has no observed value and is kept, its fill in the place of zero."""


def flag_name(name: Hashable) -> str:
    """The name of the column that marks another's fills, as scikit-learn has it."""
    return f"missingindicator_{'_'.join(map(str, name)) if isinstance(name, tuple) else name}"


def check_flag_is_new(name: Hashable, names: Collection[Hashable]) -> None:
    """Refuse a table that already has the column that would mark this one's fills."""
    if flag_name(name) in names:
        raise ValueError(
            f"add_indicator= would add the column {flag_name(name)!r}, which the table "
            "already has. Rename or drop that column."
        )
