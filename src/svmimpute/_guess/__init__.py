"""From a coded table to its best guesses.

`table` makes a task for each target. The task makes its `selection` of a strategy by `validation`,
and trains that `column`'s model. `sweeps` repeats the training where iteration pays. `decide` takes
the best score that is allowed for each hole.
"""

from .selection import Choice
from .table import TableModel, fit_and_fill

__all__ = ["Choice", "TableModel", "fit_and_fill"]
