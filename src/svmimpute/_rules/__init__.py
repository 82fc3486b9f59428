"""Rules that every filled row keeps: declared, derived, or found in the observed cells.

A rule's text becomes clauses on coded columns (`syntax`, `parsing`), whether the user wrote it or
a search did (`finding`). A `Rulebook` holds them, and a `RuledTable` applies it to some rows:
it deduces the cells that have no choice (`deduction`), and moves the other fills the least that
makes the rules hold (`mending`, which tries `least_move` with the errors of `surprises`, and then
`programs`). `Restriction` says which of a cell's candidates may be taken.
"""

from .book import Rulebook
from .declaring import Declared, names_in
from .gaps import with_gaps, with_leeway
from .guesses import Guessing
from .ruled_table import RuledTable
from .shifts import open_to_shifts

__all__ = [
    "Declared",
    "Guessing",
    "Rulebook",
    "RuledTable",
    "names_in",
    "open_to_shifts",
    "with_gaps",
    "with_leeway",
]
