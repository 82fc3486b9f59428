"""The coded table, which is all that the models see of the caller's.

Beside its values it has `conditions`, which limit the fills, and `groups` of rows that share a
value. `folds` is the only place that holds rows out.
"""

from .conditions import Condition
from .keys import Keys
from .shifts import Shift
from .table import CodedTable, Plan

__all__ = ["CodedTable", "Condition", "Keys", "Plan", "Shift"]
