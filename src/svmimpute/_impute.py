"""Fill one table: code it, fit its columns' models, write the guesses back."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, TypeVar

import numpy as np

from . import _fitting
from ._coded import CodedTable
from ._progress import showing
from ._report import Report, describe
from ._settings import Settings
from ._table import Controls, Schema, encode
from ._tasks import count_threads

Table = TypeVar("Table")
Seed = int | np.random.RandomState | np.random.Generator | None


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
    controls, settings = Controls.among(given), settings_among(given)
    fitted = fit(table, controls, settings, n_jobs=n_jobs, progress=progress, keep_models=False)
    return fitted.schema.restore(table, fitted.values)


def settings_among(arguments: dict[str, Any]) -> Settings:
    """The model settings among other keyword arguments."""
    given = {field.name: arguments[field.name] for field in fields(Settings)}
    if isinstance(given["random_state"], np.random.RandomState | np.random.Generator):
        given["random_state"] = int.from_bytes(given["random_state"].bytes(4))
    return Settings(**given)


@dataclass(frozen=True, eq=False)
class Fitted:
    """A table's models and its coded fills."""

    schema: Schema
    model: _fitting.TableModel | None
    """None where there was nothing to learn."""
    coded: CodedTable
    values: np.ndarray

    def report(self, holes: np.ndarray | None = None) -> Report:
        holes = self.coded.holes if holes is None else holes
        fills = {j: self.values[holes[:, j], j] for j in self.schema.fillable}
        choices = self.model.choices if self.model else {}
        return describe(self.schema, self.coded, fills, choices, holes=holes)


def fit(
    table: Any,
    controls: Controls,
    settings: Settings,
    *,
    n_jobs: int | None,
    progress: bool | None,
    keep_models: bool,
) -> Fitted:
    """Fit a table's models and guess its holes; with `keep_models`, for later rows too."""
    count_threads(n_jobs)
    schema, coded, plan = encode(table, controls, ahead=keep_models)
    if not (schema.fillable if keep_models else plan.targets):
        return Fitted(schema, None, coded, coded.values)
    with showing("Filling", progress) as steps:
        model, values = _fitting.fit_and_fill(
            coded, plan, settings, n_jobs=n_jobs, progress=steps, keep_models=keep_models
        )
    return Fitted(schema, model, coded, values)


def apply(
    schema: Schema,
    model: _fitting.TableModel | None,
    table: Any,
    *,
    n_jobs: int | None,
    progress: bool | None,
) -> Fitted:
    """Guess the holes of new rows with models that are already fitted."""
    coded = schema.encode(table)
    if model is None or not coded.holes[:, list(schema.fillable)].any():
        return Fitted(schema, model, coded, coded.values)
    with showing("Filling", progress) as steps:
        return Fitted(schema, model, coded, model.fill(coded, n_jobs=n_jobs, progress=steps))


def fill(
    table: Table,
    controls: Controls,
    settings: Settings,
    *,
    n_jobs: int | None,
    progress: bool | None,
) -> tuple[Table, Report]:
    """The filled table and its report."""
    fitted = fit(table, controls, settings, n_jobs=n_jobs, progress=progress, keep_models=False)
    report = fitted.report()  # first, so that its work space is free again for the copy
    return fitted.schema.restore(table, fitted.values), report


def fill_from(
    schema: Schema,
    model: _fitting.TableModel | None,
    table: Table,
    *,
    n_jobs: int | None,
    progress: bool | None,
) -> tuple[Table, Report]:
    """New rows, filled by fitted models with every column left in its place, and their report."""
    schema, holes = schema.recounted(table)
    schema.warn_of_unfilled()
    fitted = apply(schema, model, table, n_jobs=n_jobs, progress=progress)
    return schema.restore(table, fitted.values), fitted.report(holes)
