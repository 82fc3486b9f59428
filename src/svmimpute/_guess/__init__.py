"""From a coded table to filled values.

`table` makes a `job` and a task for each target. The task makes its `choice` of strategy by
`validation`, and trains that `column`'s model. `sweeps` repeats the training where iteration pays.
"""

from .choice import Choice
from .table import TableModel, fit_and_fill

__all__ = ["Choice", "TableModel", "fit_and_fill"]
