"""The source for whichever kind of table the caller has."""

import sys
from typing import Any

import numpy as np

from .arrays import ArraySource
from .source import Source


def open_table(table: Any) -> Source:
    """The source for a frame, an array or a list of rows."""
    if not isinstance(table, np.ndarray | list | tuple):
        from .frames import open_frame  # narwhals is slow to import, and arrays do without

        frame = open_frame(table)
        if frame is not None:
            return frame
    return ArraySource(table)


def is_partitioned(table: Any) -> bool:
    """Whether it is a Dask DataFrame, which has a source only for each of its partitions."""
    return isinstance(table, getattr(sys.modules.get("dask.dataframe"), "DataFrame", ()))
