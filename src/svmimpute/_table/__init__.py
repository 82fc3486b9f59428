"""From the caller's table to numbers, and back.

`sources` and `frames` read any kind of table one column at a time, as `cells`. `encoding` looks at
each column beside the `controls` and settles its role and its `coding`. The resulting `schema`
codes new rows, and writes `fills` into a copy of the caller's table.
"""

from .coding import Coding
from .column import Column
from .controls import Controls, Rule
from .encoding import encode
from .schema import Schema

SCHEMA_TYPES = (Schema, Column, Rule, Coding)

__all__ = ["SCHEMA_TYPES", "Coding", "Controls", "Schema", "encode"]
