"""`impute`: fill one table, and keep no model."""

from functools import partial
from typing import Any

from .._options import Controls, Running, Settings, taking_options
from .._rules import Rulebook
from .._table import Schema
from .._table.opening import is_partitioned
from .._types import Table
from .filling import apply, fit


@taking_options("impute")
def impute(table: Table, **options: Any) -> Table:
    """Return a copy of a table with a best guess in each hole.

    Parameters
    ----------
    table : pandas, Polars or Dask DataFrame, Arrow Table, or 2-D array
        NaN, None, NA, NaT, nulls and masked cells are holes. It is not changed.
    **options

    Returns
    -------
    The same kind of table, with the same types, categories, index and order. A Dask DataFrame
    is fitted now, on a sample, and filled when it is computed.

    See Also
    --------
    SVMImputer : Keeps the models, for new rows, and reports how well each column was filled.
    draw : Random draws, for valid standard errors.

    Examples
    --------
    >>> import numpy as np
    >>> from svmimpute import impute
    >>> x = np.linspace(0, 6, 201)
    >>> table = np.column_stack([x, np.sin(x)])
    >>> table[50, 1] = np.nan
    >>> impute(table)[50].round(1)
    array([1.5, 1. ])
    """
    controls, settings = Controls.among(options), Settings.among(options)
    filling = fit(table, controls, settings, **vars(Running.among(options)), keep_models=False)
    if is_partitioned(table):
        from .partitions import fill_lazily

        fill = partial(_fill_part, filling.schema, filling.model, filling.ruled.book)
        return fill_lazily(table, filling.schema, fill)
    schema, values = filling.schema, filling.values
    del filling  # its coded table makes room for the copy
    return schema.restore(table, values)


def _fill_part(schema: Schema, model: Any, book: Rulebook, part: Table) -> Table:
    filling = apply(schema, model, book, part, n_jobs=1, progress=False)
    return filling.schema.restore(part, filling.values)
