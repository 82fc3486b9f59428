"""What a column's type says of it, beyond whether it is a number or a category."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Traits:
    ordered: bool = False
    """Whether the level codes rise with the levels."""
    day: float = 0.0
    """For dates, timestamps and times of day, the length of a day in coded units."""
    epoch: float = 0.0
    """Where the coded zero lies, in days after the start of 1970 or after midnight."""
    clock: bool = False
    """Whether the values are times of day, so that the latest is next to the earliest."""


PLAIN = Traits()
