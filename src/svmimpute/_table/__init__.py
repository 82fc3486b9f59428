"""From the caller's table to numbers, and back.

A `source` (one of `arrays`, `frames` and `plain`) reads a table one column at a time, as `cells`.
`intake` looks at each column beside the `request` and settles its role and its `coding`. The
resulting `schema` codes new rows, and writes `fills` into a copy of the caller's table.
"""

from .coding import Coding
from .column import Column
from .intake import code_table
from .request import Rule
from .schema import Schema

__all__ = ["Coding", "Column", "Rule", "Schema", "code_table"]
