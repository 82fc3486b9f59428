"""What pooling needs of a fitted statsmodels result, whose classes each have their own habits."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from .._types import Floats
from .analyses import Analyses, from_arrays, listed


def from_fits(fits: Iterable[Any], df_complete: float | None) -> Analyses:
    """Read fitted models that have `params` and `cov_params()`."""
    fits = listed(fits, "estimates")
    if not all(hasattr(fit, "params") and hasattr(fit, "cov_params") for fit in fits):
        raise TypeError(
            "pool needs the variances beside the estimates, or else a list of fitted statsmodels "
            "results, such as [smf.ols(formula, table).fit() for table in draws]."
        )
    if df_complete is None:
        df_complete = min(map(_own_df, fits))
        if not df_complete > 0:
            raise ValueError("The models have no residual degrees of freedom: fit fewer terms.")
    estimates, covariances, labels = zip(*map(_read, fits), strict=True)
    return from_arrays(estimates, covariances, df_complete, [each for each in labels if len(each)])


def _own_df(fit: Any) -> float:
    """Clusters less one under cluster-robust errors; events less terms in a Cox model."""
    if getattr(fit, "df_resid_inference", None) is not None:
        return fit.df_resid_inference
    if hasattr(fit, "baseline_cumulative_hazard_function") and hasattr(fit.model, "status"):
        return max(np.sum(fit.model.status) - len(fit.params), 1)
    return getattr(fit, "df_resid", np.inf)


def _read(fit: Any) -> tuple[Floats, Any, Sequence[Hashable]]:
    """The coefficients in the order of their covariance, that, and any labels beside its own."""
    covariance = fit.cov_params()
    if np.ndim(fit.params) == 2:
        return _in_order(fit, covariance), covariance, ()
    estimates = np.array(fit.params, dtype=float, ndmin=1)
    if _is_mixed(fit):
        units = _units(fit, fit.scale)
        estimates, covariance = estimates * units, covariance * np.outer(units, units)
    if hasattr(fit.params, "iloc"):
        return estimates, covariance, fit.params.index
    # A Cox model and `get_robustcov_results` drop the labels that their data had.
    data = getattr(getattr(fit, "model", None), "data", None)
    labelled = hasattr(getattr(data, "orig_exog", None), "columns")
    names = fit.model.data.param_names if labelled else ()
    return estimates, covariance, names if len(names) == len(estimates) else ()


def _in_order(fit: Any, covariance: Any) -> Floats:
    """With several equations, the covariance runs by equation (MNLogit) or by term (VAR).

    The standard errors lie as the coefficients do, and so tell which.
    """
    params, errors = np.asarray(fit.params), getattr(fit, "bse", None)
    for order in ("F", "C"):
        if errors is None or np.allclose(
            np.ravel(errors, order) ** 2, np.diag(covariance), atol=0, equal_nan=True
        ):
            return params.ravel(order)
    raise ValueError(
        f"The coefficients of a {type(fit).__name__} cannot be matched to its covariance. "
        "Give pool the estimates and their variances."
    )


def log_likelihoods(fits: list[Any], argument: str) -> tuple[float, float]:
    """The mean log-likelihood at each table's own parameters, and at the parameters' mean."""
    for fit in fits:
        _check_likelihood(fit, argument)
    estimates = from_fits(fits, np.inf).estimates
    variances = np.array([_residual_variance(fit) for fit in fits])
    at_own = list(map(_log_likelihood, fits, estimates, variances))
    at_pooled = [_log_likelihood(fit, estimates.mean(axis=0), variances.mean()) for fit in fits]
    return float(np.mean(at_own)), float(np.mean(at_pooled))


def _check_likelihood(fit: Any, argument: str) -> None:
    if not hasattr(getattr(fit, "model", None), "loglike"):
        raise TypeError(f"{argument} must be a list of fitted statsmodels results.")
    if getattr(fit, "reml", False):
        raise ValueError("Likelihood ratios need maximum likelihood: use fit(reml=False).")
    robust = getattr(fit, "cov_type", "nonrobust") not in ("nonrobust", "opg", "oim", "approx")
    try:
        usable = not robust and not hasattr(fit, "q") and np.isfinite(fit.llf)
    except (AttributeError, NotImplementedError):
        usable = False
    if not usable:
        raise ValueError(
            f"{argument} holds a fit without a likelihood that its errors rest on, as with robust "
            "errors, GEE or quantile regression. Use pool(fits).wald_test(terms)."
        )


def _residual_variance(fit: Any) -> float:
    """NaN for a model that has none."""
    if _is_mixed(fit):
        return fit.scale
    return fit.ssr / fit.nobs if hasattr(fit, "ssr") and hasattr(fit.model, "wendog") else np.nan


def _log_likelihood(fit: Any, params: Floats, variance: float) -> float:
    model = fit.model
    if np.isnan(variance):
        return model.loglike(params)
    if _is_mixed(fit):
        params = params / _units(fit, variance)
        parts = fit.params_object.from_packed(params, fit.k_fe, fit.k_re, False, has_fe=True)
        profiled = model.loglike(parts, profile_fe=False)
        best = model.get_scale(parts.fe_params, parts.cov_re, parts.vcomp)
    else:
        profiled, best = model.loglike(params), np.mean((model.wendog - model.wexog @ params) ** 2)
    # statsmodels takes the best variance for these coefficients; this moves to the one given.
    return profiled + fit.nobs / 2 * (np.log(best / variance) + 1 - best / variance)


def _is_mixed(fit: Any) -> bool:
    return hasattr(fit, "cov_re_unscaled")


def _units(fit: Any, variance: float) -> Floats:
    """A mixed model holds its random effects' variances in units of the residual variance."""
    return np.where(np.arange(len(fit.params)) < fit.k_fe, 1.0, variance)
