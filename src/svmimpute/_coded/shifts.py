"""What the user supposes of values that are missing not at random."""

from dataclasses import dataclass

from .._types import Floats


@dataclass(frozen=True, eq=False)
class Shift:
    """How one column's holes differ from observed cells in rows that are otherwise alike."""

    sizes: Floats
    """For each row: what is added to a quantity, or to the log odds of each of the `levels`."""
    levels: tuple[float, ...]
    """Codes; none for a quantity."""
    limits: tuple[float, float]
    whole: bool
    """Whether the column holds only whole steps."""
    text: str
    """As a methods section would say it."""
