"""Pooled tests of several coefficients: from their covariances, statistics or likelihoods."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from .analyses import Analyses, listed, stacked
from .fits import log_likelihoods

# As in mice, which keeps the degrees of freedom finite when the m estimates nearly agree.
LEAST_SHARE = 1e-4
# Where the holes' share of a variance is below this, the m estimates differ by rounding alone.
NO_SHARE = 1e-16
# Iterative fits stop about this far from their maximum, so a likelihood ratio can dip below 0.
_LIKELIHOOD_SLACK = 0.01


@dataclass(frozen=True)
class WaldTest:
    """A pooled test of several coefficients at once: `statistic` follows F(df_num, df_denom).

    Examples
    --------
    >>> from svmimpute import pool
    >>> estimates = [[0.9, 0.1], [1.1, 0.3], [1.0, 0.2]]
    >>> print(pool(estimates, [0.04 * np.eye(2)] * 3).wald_test([0, 1]))
    F(2, 48.0) = 9.75, p = 0.00028
    """

    statistic: float
    df_num: int
    df_denom: float
    p_value: float

    def __str__(self) -> str:
        return (
            f"F({self.df_num}, {self.df_denom:.1f}) = {self.statistic:.4g}, p = {self.p_value:.3g}"
        )


def wald_test(analyses: Analyses, at: list[int], null: ArrayLike) -> WaldTest:
    """D1, for the coefficients at these positions."""
    k = len(at)
    if np.shape(null) not in ((), (k,)):
        raise ValueError(f"null must be one number or {k}, one for each of the terms.")
    estimates = analyses.estimates[:, at]
    m = len(estimates)
    within = analyses.mean_covariance(at)
    # Coefficients can differ in size by many orders, so the solves work on correlations.
    scale = np.sqrt(np.diag(within))
    if not scale.all() or np.linalg.matrix_rank(within / np.outer(scale, scale)) < k:
        raise ValueError(
            "The covariance of these terms is singular: leave out a term that has no "
            "variance or is a combination of the others."
        )
    inverse = np.linalg.inv(within / np.outer(scale, scale))
    between = np.atleast_2d(np.cov(estimates / scale, rowvar=False))
    increase = (1 + 1 / m) * np.trace(between @ inverse) / k
    distance = (estimates.mean(axis=0) - np.asarray(null, float)) / scale
    statistic = distance @ inverse @ distance / (k * (1 + increase))
    return _f_test(statistic, k, _denominator_df(k, m, increase, analyses.df_complete))


def pool_statistics(statistics: Iterable[float], df: float) -> WaldTest:
    """Combine the χ² statistics of m completed tables into one test, as mice's `D2` does.

    It needs nothing but the statistics, and is the roughest of the three pooled tests: use an m
    of 20 or more, and prefer `Pooled.wald_test` where there are coefficients.

    Parameters
    ----------
    statistics : array-like of shape (m,)
        Each table's χ². Square a z or t; multiply an F by its numerator's degrees of freedom.
    df : int
        The degrees of freedom of each χ².

    Returns
    -------
    WaldTest

    Examples
    --------
    >>> print(pool_statistics([9.1, 12.4, 7.7, 10.6, 11.3], df=2))
    F(2, 298.6) = 4.489, p = 0.012
    """
    values = stacked(listed(statistics, "statistics"), "statistics")
    if values.ndim != 1 or (values < 0).any():
        raise ValueError("statistics must hold one χ² for each table, and none can be negative.")
    if not (isinstance(df, Real) and float(df).is_integer() and float(df) >= 1):
        raise ValueError(f"df must be a whole number, 1 or more; got {df!r}.")
    m, k = len(values), int(df)
    increase = (1 + 1 / m) * np.sqrt(values).var(ddof=1)
    statistic = (values.mean() / k - (m + 1) / (m - 1) * increase) / (1 + increase)
    return _f_test(
        statistic, k, k ** (-3 / m) * (m - 1) * (1 + 1 / max(increase, LEAST_SHARE)) ** 2
    )


def pool_likelihood_ratios(fits: Iterable[Any], null_fits: Iterable[Any]) -> WaldTest:
    """Test a model against a smaller one by Meng and Rubin's pooled likelihood ratio, `D3`.

    Parameters
    ----------
    fits, null_fits : m fitted statsmodels results each
        The larger model and the one nested in it, fitted by maximum likelihood to the same tables.

    Returns
    -------
    WaldTest

    Examples
    --------
    >>> import statsmodels.api as sm
    >>> from svmimpute import draw
    >>> table = np.random.default_rng(0).normal(size=(200, 3)).cumsum(axis=1)
    >>> table[:40, 1] = np.nan
    >>> tables = list(draw(table))
    >>> fits = [sm.OLS(t[:, 2], t[:, :2]).fit() for t in tables]
    >>> null_fits = [sm.OLS(t[:, 2], t[:, :1]).fit() for t in tables]
    >>> pool_likelihood_ratios(fits, null_fits).p_value < 0.001
    True
    """
    fits, null_fits = listed(fits, "fits"), listed(null_fits, "null_fits")
    full, null = log_likelihoods(fits, "fits"), log_likelihoods(null_fits, "null_fits")
    rows = [[len(fit.model.endog) for fit in each] for each in (fits, null_fits)]
    if rows[0] != rows[1]:
        raise ValueError(
            "fits and null_fits must come from the same tables and rows, but their numbers of "
            f"rows are {rows[0]} and {rows[1]}."
        )
    m, k = len(fits), np.size(fits[0].params) - np.size(null_fits[0].params)
    at_own, at_pooled = 2 * np.subtract(full, null)
    if k < 1 or at_own < -_LIKELIHOOD_SLACK:
        raise ValueError(
            "null_fits must be nested in fits, with fewer terms and no higher a likelihood. "
            "Give the larger model first."
        )
    increase = max((m + 1) / (k * (m - 1)) * (at_own - at_pooled), 0)
    return _f_test(at_pooled / (k * (1 + increase)), k, _denominator_df(k, m, increase, np.inf))


def _f_test(statistic: float, k: int, df: float) -> WaldTest:
    statistic = max(float(statistic), 0.0)  # D2 and D3 are differences, and can fall below 0
    return WaldTest(statistic, int(k), float(df), float(special.fdtrc(k, df, statistic)))


def _denominator_df(k: int, m: int, increase: float, df_complete: float) -> float:
    """The denominator's degrees of freedom, for a relative `increase` in variance.

    Reiter's (2007) small-sample formula where it is defined. Elsewhere that of Li, Raghunathan
    and Rubin (1991), held under the observed data's own in Barnard and Rubin's way.
    """
    t = k * (m - 1)
    r = max(float(increase), LEAST_SHARE)
    if t > 4:
        large_sample = 4 + (t - 4) * (1 + (1 - 2 / t) / r) ** 2
    else:
        large_sample = t * (1 + 1 / k) * (1 + 1 / r) ** 2 / 2
    if np.isinf(df_complete):
        return large_sample
    if increase <= NO_SHARE:
        return df_complete
    complete = (df_complete + 1) / (df_complete + 3) * df_complete
    if t > 4:
        a = r * t / (t - 2)
        c1, c2 = complete - 2 * (1 + a), complete - 4 * (1 + a)
        if c2 > 0:
            terms = (
                c1 / ((1 + a) ** 2 * c2)
                + 8 * c1 / ((1 + a) * c2**2)
                + 4 / ((1 + a) * c2)
                + 4 / (c2 * c1)
                + 16 * c1 / c2**3
                + 8 / c2**2
            )
            return 4 + 1 / (1 / c2 + a**2 * terms / (t - 4))
    return 1 / (1 / large_sample + (1 + r) / complete)
