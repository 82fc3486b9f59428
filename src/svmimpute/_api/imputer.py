"""The scikit-learn transformer."""

import os
from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .. import _saved
from .._options import Controls, Settings, taking_options
from .._options.signatures import documenting_options
from .._report import Report
from .._runtime.caller import calling_modules
from .._table.frames import converted, renamed, with_empty_column, with_numbers
from .._table.opening import is_partitioned
from .._table.request import SampleWeights, row_mask
from . import filling as _filling


class SVMImputer(TransformerMixin, BaseEstimator):
    """Learn how to fill a table's holes, then fill them in any rows with the same columns.

    Every column gets a model, unless `columns` or `skip_complete` says otherwise.
    `not_applicable` takes no row masks here, since new rows would lack them.

    Parameters
    ----------
    keep_empty_features : bool, default=False
        A column with no observed value in fitting is dropped, as in scikit-learn. If True it is
        kept, and its holes take 0, or "missing_value" if it is text.
    **options

    Attributes
    ----------
    report_ : Report
        For each column its holes, its strategy and its validation error beside the mean's or
        mode's.
    n_features_in_ : int
    feature_names_in_ : ndarray of str
        Only if the table's columns were all named by strings.
    n_iter_ : int
        The most sweeps that any column's fill takes.

    Examples
    --------
    >>> import numpy as np
    >>> from svmimpute import SVMImputer
    >>> x = np.linspace(0, 6, 201)
    >>> imputer = SVMImputer().fit(np.column_stack([x, np.sin(x)]))
    >>> imputer.transform([[2.5, np.nan], [4.3, np.nan]]).round(1)
    array([[ 2.5,  0.6],
           [ 4.3, -0.9]])
    """

    __doc__ = documenting_options("SVMImputer", __doc__)

    @taking_options("SVMImputer", missing_values=np.nan)
    def __init__(self, *, keep_empty_features: bool = False, **options: Any) -> None:
        self.keep_empty_features = keep_empty_features
        self.__dict__.update(options)

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Fit the columns' models.

        Parameters
        ----------
        X : pandas, Polars or Dask DataFrame, Arrow Table, or 2-D array
            Of a long Dask DataFrame a sample is fitted.
        y : ignored
        sample_weight : array of shape (n_rows,), optional
            Row weights, in place of the parameter `weights`. Unlike those they are no input.
        """
        self._fit(X, sample_weight)
        return self

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        """Fit the columns' models and return `X` filled. The parameters are those of `fit`."""
        values = self._fit(X, sample_weight)
        if is_partitioned(X):
            return self.transform(X)
        return self._for_scikit_learn(
            self._schema.restore_features(X, values, self.keep_empty_features)
        )

    def transform(self, X: Any) -> Any:
        """Fill the holes of rows that have the fitted columns, in any order.

        Returns
        -------
        The same kind of table as `X`, with the columns of `get_feature_names_out`.
        """
        check_is_fitted(self)
        if is_partitioned(X):
            from .partitions import check_units, fill_lazily

            serial = copy(self).set_params(n_jobs=1, progress=False)
            parts = fill_lazily(X, self._schema, serial.transform)
            check_units(X, self._schema)
            return parts
        X = self._schema.open(X)
        self._schema.check_no_other_columns(X)
        filling = _filling.apply(
            self._schema, self._model, self._rulebook, X, n_jobs=self.n_jobs, progress=self.progress
        )
        filled = filling.schema.restore_features(X, filling.values, self.keep_empty_features)
        if not self._schema.named:
            filled = renamed(filled, list(self.get_feature_names_out()))
        return self._for_scikit_learn(filled)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The names of the columns that `transform` returns."""
        check_is_fitted(self)
        fitted = getattr(self, "feature_names_in_", None)
        if input_features is None:
            names = [f"x{i}" for i in range(self.n_features_in_)] if fitted is None else fitted
        else:
            names = input_features
            if fitted is not None and list(names) != list(fitted):
                raise ValueError("input_features is not equal to feature_names_in_.")
            if len(names) != self.n_features_in_:
                raise ValueError(
                    "input_features should have length equal to the number of features "
                    f"({self.n_features_in_}), got {len(names)}."
                )
        return np.array(self._schema.feature_names(list(names), self.keep_empty_features), object)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted imputer to a file that `load` opens. It contains training rows.

        The file holds no pickle. It is written whole or not at all.
        """
        check_is_fitted(self)
        parameters = self.get_params(deep=False)
        for name in ("regressor", "classifier", "kernel"):
            if not isinstance(parameters[name], str | None):
                raise ValueError(
                    f"An imputer with your own {name}= cannot be saved, since the file holds no "
                    "code. Store it with pickle or joblib.dump instead."
                )
        if not isinstance(self.random_state, Integral):
            parameters["random_state"] = None  # a generator's state has moved on since fitting
        saved = _saved.Saved(
            parameters,
            self._schema,
            self._model,
            self.report_._summary,
            self._habits,
            self._rulebook,
        )
        _saved.write(path, saved)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _for_scikit_learn(self, filled: Any) -> Any:
        """Its composite estimators expect an array, and mishandle some frames."""
        wanted = getattr(self, "_sklearn_output_config", {}).get("transform")
        if (wanted := wanted or get_config()["transform_output"]) != "default":
            return converted(self._with_every_feature(filled), wanted)
        n_flags = sum(column.flagged for column in self._schema.columns)
        callers = (
            {name.rpartition("._")[0] or name for name in calling_modules()} if n_flags else ()
        )
        stacked = "sklearn.compose" in callers
        if stacked or "sklearn.pipeline" in callers:
            names = list(self.get_feature_names_out())
            # The next step refuses names of mixed types.
            filled = renamed(self._with_every_feature(filled), names)
            if stacked:  # booleans beside numbers would make an array of objects
                filled = with_numbers(filled, names[-n_flags:])
        return filled

    def _with_every_feature(self, filled: Any) -> Any:
        """scikit-learn counts on the fitted columns, and new rows may lack their weights."""
        names = list(self.get_feature_names_out())
        if filled.shape[1] == len(names):
            return filled
        roles: list[str] = [column.role for column in self._schema.own_columns]
        place = self._schema.feature_names(roles, self.keep_empty_features).index("weights")
        return with_empty_column(filled, names, place)

    def _fit(self, X: Any, sample_weight: Any) -> np.ndarray:
        parameters = self.get_params(deep=False)
        controls, settings = Controls.among(parameters), Settings.among(parameters)
        if not isinstance(self.keep_empty_features, bool | np.bool_):
            raise ValueError(
                f"keep_empty_features= must be True or False, not {self.keep_empty_features!r}."
            )
        _refuse_row_masks(controls.not_applicable or {})
        if sample_weight is not None:
            if self.weights is not None:
                raise ValueError("Give row weights as weights= or as sample_weight=, not both.")
            weights = np.atleast_1d(np.asarray(sample_weight)).view(SampleWeights)
            controls = replace(controls, weights=weights)
        filling = _filling.fit(
            X, controls, settings, n_jobs=self.n_jobs, progress=self.progress, keep_models=True
        )
        learnt = filling.schema, filling.model, filling.summary()
        self._adopt(_saved.Saved(parameters, *learnt, {}, filling.ruled.book))
        return filling.values

    def _adopt(self, fitted: _saved.Saved) -> None:
        self._schema, self._model, self._habits = fitted.schema, fitted.model, fitted.habits
        self._rulebook = fitted.rulebook
        self.report_ = Report(fitted.summary)
        self.n_iter_ = 1 if fitted.model is None else fitted.model.n_sweeps
        names = [column.name for column in fitted.schema.own_columns]
        self.n_features_in_ = len(names)
        if all(isinstance(name, str) for name in names):
            self.feature_names_in_ = np.array(names, object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_


def load(path: str | os.PathLike[str]) -> SVMImputer:
    """Open an imputer that `SVMImputer.save` wrote. Loading runs no code from the file.

    Raises
    ------
    ValueError
        If the file is not a saved imputer, is cut short or altered, or is of a newer format.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import numpy as np
    >>> import svmimpute
    >>> imputer = svmimpute.SVMImputer().fit([[1.0, 7.0], [2.0, np.nan], [3.0, 7.0]])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "model.svmimpute")
    ...     imputer.save(path)
    ...     loaded = svmimpute.load(path)
    >>> loaded.transform([[4.0, np.nan]])
    array([[4., 7.]])
    """
    saved = _saved.read(path)
    imputer = SVMImputer().set_params(**saved.parameters)
    imputer._adopt(saved)
    return imputer


def _refuse_row_masks(not_applicable: Mapping[Any, Any]) -> None:
    for name, given in not_applicable.items():
        if row_mask(given) is not None:
            raise ValueError(
                f"not_applicable= marks rows of {name!r}, which says nothing of new rows. "
                f"Give SVMImputer codes, or a condition such as {{{name!r}: {{'employed': 'no'}}}}."
            )
