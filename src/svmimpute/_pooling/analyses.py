"""The analyses of m completed tables, read from arrays or fitted models and checked."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._types import Floats


@dataclass(frozen=True, eq=False)
class Analyses:
    """m estimates of k quantities."""

    estimates: Floats
    variances: Floats
    """m by k, as the estimates are."""
    covariances: Floats | None
    """m by k by k, where they were given."""
    names: tuple[Hashable, ...]
    df_complete: float
    scalar: bool
    """Whether each table gave a bare number and not a vector."""

    def mean_covariance(self, at: list[int]) -> Floats:
        """The covariance within a table of the quantities at these positions."""
        if self.covariances is not None:
            return self.covariances.mean(axis=0)[np.ix_(at, at)]
        if len(at) > 1:
            raise ValueError(
                "A test of several terms needs their covariances, and pool was given variances "
                "only. Pass it fitted results, or matrices of shape (m, k, k)."
            )
        return np.diag(self.variances.mean(axis=0)[at])


def from_results(results: Iterable[Any], df_complete: float | None) -> Analyses:
    """Read fitted models that have statsmodels' `params` and `cov_params()`."""
    results = _listed(results, "estimates")
    if not all(hasattr(fit, "params") and hasattr(fit, "cov_params") for fit in results):
        raise TypeError(
            "pool needs the variances beside the estimates, or else a list of fitted statsmodels "
            "results, such as [smf.ols(formula, table).fit() for table in draws]."
        )
    if df_complete is None:
        df_complete = min(getattr(fit, "df_resid", np.inf) for fit in results)
        if not df_complete > 0:
            raise ValueError("The models have no residual degrees of freedom: fit fewer terms.")
    # A model with several equations holds a column of parameters for each, and its covariance
    # runs through them in that order.
    estimates = [np.ravel(fit.params, order="F") for fit in results]
    covariances = [fit.cov_params() for fit in results]
    return from_arrays(estimates, covariances, df_complete)


def from_arrays(
    estimates: Iterable[Any], variances: Iterable[Any], df_complete: float | None
) -> Analyses:
    """Read one estimate and one variance or covariance for each table."""
    estimates, variances = _listed(estimates, "estimates"), _listed(variances, "variances")
    names = _shared_names([*estimates, *variances])
    values, spreads = _stacked(estimates, "estimates"), _stacked(variances, "variances")
    if values.ndim > 2 or not values.size:
        raise ValueError(f"estimates must have shape (m,) or (m, k); got {values.shape}.")
    if spreads.shape not in (values.shape, values.shape + values.shape[1:]):
        raise ValueError(
            f"variances has shape {spreads.shape} and estimates {values.shape}. Give a variance "
            "for each estimate, or a k by k covariance matrix for each table."
        )
    m = len(values)
    covariances = spreads if spreads.ndim == 3 else None
    if covariances is not None:
        spreads = np.diagonal(covariances, axis1=1, axis2=2)
    if (spreads < 0).any():
        raise ValueError("variances holds a negative number; give squared standard errors.")
    return Analyses(
        estimates=values.reshape(m, -1),
        variances=spreads.reshape(m, -1),
        covariances=covariances,
        names=names or tuple(range(values.size // m)),
        df_complete=np.inf if df_complete is None else float(df_complete),
        scalar=values.ndim == 1,
    )


def _listed(items: Any, argument: str) -> list[Any]:
    """One item for each table. A data frame holds a table's figures in each row."""
    if hasattr(items, "iterrows"):
        items = [row for _, row in items.iterrows()]
    elif hasattr(items, "__array__") and np.ndim(items):
        items = np.asarray(items)
    items = list(items) if np.iterable(items) else [items]
    if len(items) < 2:
        raise ValueError(
            f"Pooling needs the analyses of at least 2 completed tables; {argument} holds "
            f"{len(items)}. Draw with m=5 or more and analyse each table."
        )
    return items


def _shared_names(items: list[Any]) -> tuple[Hashable, ...]:
    """The labels of those items that are pandas objects, which must all agree."""
    labelled = [
        tuple(":".join(map(str, label)) if isinstance(label, tuple) else label for label in index)
        for index in (item.index for item in items if hasattr(item, "iloc"))
    ]
    for names in labelled:
        if names != labelled[0]:
            raise ValueError(
                f"The analyses do not have the same terms: {list(labelled[0])} and "
                f"{list(names)}. Fit one model, with its terms in one order, to every table."
            )
    return labelled[0] if labelled else ()


def _stacked(items: list[Any], argument: str) -> Floats:
    try:
        stacked = np.array([np.asarray(item, dtype=float) for item in items])
    except (TypeError, ValueError) as error:
        raise ValueError(f"{argument} must hold numbers, equally many for each table.") from error
    if not np.isfinite(stacked).all():
        table = np.argwhere(~np.isfinite(stacked))[0, 0]
        raise ValueError(
            f"{argument} holds NaN or infinity for table {table}: check that analysis's fit."
        )
    return stacked
