"""Names for the types that every layer passes around."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

Seed = int | np.random.RandomState | np.random.Generator | None
Table = TypeVar("Table")
"""The caller's kind of table, which comes back as the same kind."""
