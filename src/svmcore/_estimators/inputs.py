"""The estimators' checks of their input.

scikit-learn's validation takes longer than a small fit, so input that is plainly right skips it.
"""

import numbers
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils._param_validation import InvalidParameterError
from sklearn.utils.validation import validate_data

from svmcore import _native
from svmcore._checks import (
    Floats,
    PointArray,
    as_arguments,
    as_points,
    as_row_values,
    count_rows,
    is_objects,
    is_sparse,
    require_finite,
)


def check_training_data(svm: BaseEstimator, X: Any, y: Any) -> tuple[PointArray, Any]:
    """The points and targets. Sets `n_features_in_` and `feature_names_in_`."""
    if svm.kernel == "precomputed" and is_sparse(X):
        raise InvalidParameterError("Sparse precomputed kernels are not supported. Make X dense.")
    needs_y = svm.__sklearn_tags__().target_tags.required if y is None else True
    for name in ("n_features_in_", "feature_names_in_"):
        svm.__dict__.pop(name, None)
    if callable(svm.kernel) and is_objects(X):
        X, y = as_arguments(X), column_or_1d(y, warn=True) if needs_y else None
        check_consistent_length(X, y)
    else:
        points, targets = _plain_rows(X), _plain_column(y)
        if points is None or (needs_y and (targets is None or len(targets) != points.shape[0])):
            checked = validate_data(svm, X, y, accept_sparse="csr", dtype=np.float64, order="C")
            points, targets = checked if needs_y else (checked, None)
        elif hasattr(X, "columns"):
            validate_data(svm, X, skip_check_array=True)
        svm.n_features_in_ = points.shape[1]
        X, y = as_points(points), targets
    if needs_y and y.dtype.kind == "f":
        require_finite(y, "y")
    if svm.kernel == "precomputed" and X.shape[0] != X.shape[1]:
        raise ValueError(f"A precomputed kernel must be a square matrix; X is {X.shape}.")
    return X, y


def check_queries(svm: BaseEstimator, X: Any) -> PointArray:
    if not hasattr(svm, "n_features_in_"):  # it was fitted on objects
        return as_arguments(X)
    names, columns = getattr(svm, "feature_names_in_", None), getattr(X, "columns", None)
    is_alike = columns is None if names is None else columns is not None
    if is_alike and names is not None:
        is_alike = list(columns) == names.tolist()  # type: ignore[arg-type]
    points = _plain_rows(X) if is_alike else None
    is_refused = svm.kernel == "precomputed" and is_sparse(X)
    if points is None or points.shape[1] != svm.n_features_in_ or is_refused:
        sparse = False if is_refused else "csr"
        points = validate_data(svm, X, reset=False, accept_sparse=sparse, dtype=np.float64)
    return as_points(points)


def _plain_rows(X: Any) -> Any:
    """`X` as an array or CSR matrix of real numbers, if it is one or is a frame of them."""
    if hasattr(X, "columns") and hasattr(X, "to_numpy") and not hasattr(X, "sparse"):
        X = X.to_numpy()
    is_known = type(X) is np.ndarray or (is_sparse(X) and X.format == "csr")
    return X if is_known and X.ndim == 2 and X.dtype.kind in "fiub" and all(X.shape) else None


def _plain_column(y: Any) -> Any:
    y = y.to_numpy() if hasattr(y, "to_numpy") else y
    return y if type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind in "fiubU" else None


def check_weights(sample_weight: Any, X: PointArray) -> Floats:
    n_rows = count_rows(X)
    if sample_weight is None:
        return np.ones(n_rows)
    if isinstance(sample_weight, numbers.Real):
        sample_weight = np.full(n_rows, sample_weight)
    elif _plain_column(sample_weight) is None:
        sample_weight = check_array(sample_weight, ensure_2d=False, input_name="sample_weight")
    weights = as_row_values(sample_weight, n_rows, "sample_weight")
    require_finite(weights, "sample_weight")
    if weights.min() < 0:
        raise ValueError(f"sample_weight must not be negative; row {weights.argmin()} has one.")
    if weights.max() == 0:
        raise ValueError("sample_weight is all zero; at least one weight must be above zero.")
    return weights


def find_variance(X: PointArray, weights: Floats) -> float:
    """The variance of all of X's entries, with each row counted by its weight."""
    n_features = X.shape[1]
    shares = weights / (weights.sum() * n_features)
    with np.errstate(over="ignore", invalid="ignore"):
        if is_sparse(X):
            stored = np.diff(X.indptr)
            values, value_shares = X.data[: X.indptr[-1]], np.repeat(shares, stored)
            mean = (value_shares * values).sum()
            variance = (value_shares * (values - mean) ** 2).sum()
            variance += (shares * (n_features - stored)).sum() * mean**2
        else:
            mean = (shares * np.einsum("ij->i", X)).sum()
            variance = (shares * _native.squared_distances(X, np.full(n_features, mean))).sum()
    if not np.isfinite(variance):
        raise ValueError("The variance of X overflows, so gamma='scale' fails. Scale the features.")
    # Equal entries leave only the rounding of their mean.
    return float(variance) if np.sqrt(variance) > 1e-15 * abs(mean) else 0.0
