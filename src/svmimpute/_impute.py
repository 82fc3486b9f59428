"""`impute`: fill one table, and keep no model."""

from collections.abc import Callable
from typing import Any

from ._filling import fit
from ._settings import Settings
from ._table import Controls
from ._types import Seed, Table


def impute(
    table: Table,
    *,
    strategy: str = "auto",
    effort: str = "balanced",
    kernel: str | Callable[..., Any] | None = None,
    C: float | None = None,
    gamma: float | None = None,
    epsilon: float | None = None,
    max_iter: int = Settings.max_iter,
    regressor: Any = None,
    classifier: Any = None,
    columns: Any = None,
    inputs: Any = None,
    categorical: Any = None,
    missing_values: Any = None,
    weights: Any = None,
    bounds: Any = None,
    not_applicable: Any = None,
    add_indicator: bool = False,
    n_jobs: int | None = None,
    random_state: Seed = 0,
    progress: bool | None = None,
) -> Table:
    """Return a copy of a table with a best guess in each hole.

    Parameters
    ----------
    table : pandas or Polars DataFrame, Arrow Table, or 2-D array
        NaN, None, NA, NaT, nulls and masked cells are holes. It is not changed.
    strategy : {"auto", "conditional", "complete_rows", "mean_mode", "drop_columns"}
        How a column's model deals with holes in its inputs. "auto" chooses by validation.
    effort : {"fast", "balanced", "thorough"}
        How much time goes into tuning each model.
    kernel, C, gamma, epsilon : optional
        The SVMs' settings. One that is given is used as it is, and not searched for.
    max_iter : int
        The most sweeps over the columns under ``strategy="mean_mode"``.
    regressor, classifier : scikit-learn estimators, optional
        Models to use in place of the SVMs.
    columns : list of names, optional
        The columns to fill; all by default. An array's columns are named by position.
    inputs : list of names, or dict, optional
        The columns to learn from: for every target, or as ``{target: [names]}``.
    categorical : list of names, optional
        Numeric columns that hold category codes, and text that only looks like an identifier.
    missing_values : code, list of codes, or dict, optional
        Values that mark a hole: in every column, or as ``{name: codes}``.
    weights : name or array, optional
        Row weights. Their scale does not matter.
    bounds : dict, optional
        ``{name: (low, high)}``, with None for an open end. Fills stay between the two.
    not_applicable : dict, optional
        Cells that have no true value and are left as they are: ``{name: codes}``,
        ``{name: {other_column: values}}`` or ``{name: boolean_mask}``.
    add_indicator : bool
        Append a column ``missingindicator_<name>`` that marks each filled column's fills.
    n_jobs : int, optional
        Threads; all usable cores by default. It never changes the result.
    random_state : int, NumPy generator or None
        The seed, or where to draw it from. None takes a fresh one.
    progress : bool, optional
        Show a progress bar; by default only in a terminal or a notebook.

    Returns
    -------
    The same kind of table, with the same types, categories, index and order.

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
    given = locals()
    controls, settings = Controls.among(given), Settings.among(given)
    filling = fit(table, controls, settings, n_jobs=n_jobs, progress=progress, keep_models=False)
    return filling.schema.restore(table, filling.values)
