"""Rubin's rules: one estimate and one honest variance from the analyses of m completed tables."""

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from .._text import TextTable, show
from .._types import Floats
from .analyses import Analyses, from_arrays
from .fits import from_fits
from .joint_tests import LEAST_SHARE, NO_SHARE, WaldTest, wald_test
from .terms import Terms, positions

Figure = float | Floats

_FIGURES = ("estimate", "std_error", "df", "fmi", "ci_low", "ci_high", "p_value")


@dataclass(frozen=True, eq=False, repr=False)
class Pooled:
    """What `pool` returns. Each figure is a float for one quantity and an array for a vector.

    Attributes
    ----------
    estimate, std_error
        The mean of the m estimates, and the root of its total variance.
    df
        Barnard and Rubin's degrees of freedom.
    fmi
        The fraction of missing information: the share of the variance that is owed to the holes.
    ci_low, ci_high, p_value
        The interval at `confidence`, and the two-sided test against zero.
    mc_error
        The Monte Carlo error of `estimate`: its standard deviation over seeds.
    names
        The coefficients' names, or their positions if they came without.
    confidence
        The level of the intervals.
    exponentiated
        Whether `estimate`, its `mc_error` and the interval are ratios; `std_error` is then that
        of the logarithm.

    Examples
    --------
    >>> pooled = pool([0.61, 0.55, 0.72], [0.012, 0.011, 0.013])
    >>> round(pooled.estimate, 3), round(pooled.fmi, 2)
    (0.627, 0.54)
    """

    estimate: Figure
    std_error: Figure
    df: Figure
    fmi: Figure
    ci_low: Figure
    ci_high: Figure
    p_value: Figure
    mc_error: Figure
    names: tuple[Hashable, ...]
    confidence: float
    exponentiated: bool
    _analyses: Analyses

    def wald_test(self, terms: Terms, null: ArrayLike = 0.0) -> WaldTest:
        """Test that several coefficients equal `null` together, as mice's `D1` does.

        Parameters
        ----------
        terms : name or list
            The coefficients, by name or by position. The name of a factor, a spline or an
            interaction in a formula, such as ``"region"``, stands for all its coefficients.
        null : float or array-like, default=0
            Their values under the hypothesis, never exponentiated.

        Examples
        --------
        >>> estimates = [[0.9, 0.1], [1.1, 0.3], [1.0, 0.2]]
        >>> pooled = pool(estimates, [0.04 * np.eye(2)] * 3)
        >>> round(pooled.wald_test([0, 1], null=[1, 0]).p_value, 2)
        0.69
        """
        return wald_test(self._analyses, positions(self._analyses, terms), null)

    def mc_errors(self) -> dict[str, list[Any]]:
        """The Monte Carlo error of each figure in `to_dict`, by a jackknife over the tables.

        It tells how far the figure would move with another seed, and falls as 1/√m.

        Examples
        --------
        >>> errors = pool([0.61, 0.55, 0.72, 0.58, 0.66], [0.012] * 5).mc_errors()
        >>> round(errors["estimate"][0], 3), round(errors["std_error"][0], 3)
        (0.03, 0.013)
        """
        analyses, m = self._analyses, len(self._analyses.estimates)
        if m < 3:
            raise ValueError("Monte Carlo errors need at least 3 completed tables; pool had 2.")
        without_each = [
            _rubin(analyses, np.arange(m) != left_out, self.confidence, self.exponentiated)
            for left_out in range(m)
        ]
        errors = {
            name: (np.sqrt(m - 1) * np.std([f[name] for f in without_each], axis=0)).tolist()
            for name in _FIGURES
        }
        return {"term": list(self.names), **errors}

    def imputations_needed(self, terms: Terms | None = None, *, cv: float = 0.05) -> int:
        """The m at which standard errors would vary by only `cv` from seed to seed.

        This is von Hippel's rule, 1 + (fmi / cv)² / 2. Since `fmi` is itself uncertain, it takes
        the upper end of its 95% interval, so a pilot with m = 20 asks for less than one with 5.

        Parameters
        ----------
        terms : name or list, optional
            The coefficients that matter, as in `wald_test`; by default all.
        cv : float, default=0.05
            The standard error's coefficient of variation over seeds.

        Examples
        --------
        >>> pool([0.61, 0.55, 0.72, 0.58, 0.66], [0.012] * 5).imputations_needed()
        84
        """
        if not 0 < cv < 1:
            raise ValueError(f"cv must lie between 0 and 1, such as 0.05; got {cv}.")
        at = slice(None) if terms is None else positions(self._analyses, terms)
        reach = special.ndtri(0.975) * np.sqrt(2 / len(self._analyses.estimates))
        highest = special.expit(special.logit(np.atleast_1d(self.fmi)[at].max()) + reach)
        return max(2, math.ceil(1 + (highest / cv) ** 2 / 2))

    def to_dict(self) -> dict[str, list[Any]]:
        """The table as a dictionary of columns, which any data-frame library takes.

        Examples
        --------
        >>> pool([1.0, 3.0], [0.5, 0.5]).to_dict()["estimate"]
        [2.0]
        """
        columns = {name: np.atleast_1d(getattr(self, name)).tolist() for name in _FIGURES}
        return {"term": list(self.names), **columns}

    def __repr__(self) -> str:
        columns = self.to_dict()
        styles = {"df": ".1f", "fmi": ".3f", "p_value": ".3g"}
        rows = [
            [show(term), *(format(columns[name][k], styles.get(name, "#.4g")) for name in _FIGURES)]
            for k, term in enumerate(self.names)
        ]
        m, table = len(self._analyses.estimates), TextTable(list(columns), rows, words=(0,))
        scale = "; exponentiated, with std_error on the log scale" * self.exponentiated
        title = f"Pooled over {m} tables, {100 * self.confidence:g}% intervals{scale}"
        return f"{title}\n{table.as_text()}"


def pool(
    estimates: Iterable[Any],
    variances: Iterable[Any] | None = None,
    *,
    df_complete: float | None = None,
    confidence: float = 0.95,
    exponentiate: bool = False,
) -> Pooled:
    """Combine the analyses of m completed tables by Rubin's rules.

    Parameters
    ----------
    estimates : array-like of shape (m,) or (m, k), or m fitted statsmodels results
        What each completed table gave. Results and pandas Series keep their names.
    variances : array-like of shape (m,), (m, k) or (m, k, k), optional
        The squared standard errors, or the whole covariance matrices, which `Pooled.wald_test`
        needs. Left out for statsmodels results.
    df_complete : float, optional
        The degrees of freedom that the analysis would have without holes: rows less
        coefficients, for a regression. By default a result's own, such as clusters less one
        under cluster-robust errors, and else infinite.
    confidence : float, default=0.95
        The level of the intervals.
    exponentiate : bool, default=False
        Pool the coefficients, then give odds, rate or hazard ratios and their intervals.

    Returns
    -------
    Pooled

    Examples
    --------
    >>> pool([0.61, 0.55, 0.72, 0.58, 0.66], [0.012] * 5, df_complete=498)
    Pooled over 5 tables, 95% intervals
    term  estimate  std_error    df    fmi  ci_low  ci_high   p_value
    0       0.6240     0.1320  36.7  0.346  0.3564   0.8916  3.33e-05
    """
    if not 0 < confidence < 1:
        raise ValueError(f"confidence must lie between 0 and 1, such as 0.95; got {confidence}.")
    if df_complete is not None and not df_complete > 0:
        raise ValueError(f"df_complete must be positive; got {df_complete}.")
    if variances is None:
        analyses = from_fits(estimates, df_complete)
    else:
        analyses = from_arrays(estimates, variances, df_complete)
    figures = {
        name: float(array[0]) if analyses.scalar else array
        for name, array in _rubin(analyses, slice(None), confidence, exponentiate).items()
    }
    return Pooled(
        **figures,
        names=analyses.names,
        confidence=confidence,
        exponentiated=bool(exponentiate),
        _analyses=analyses,
    )


def _rubin(
    analyses: Analyses, tables: Any, confidence: float, exponentiate: bool
) -> dict[str, Floats]:
    """The pooled figures, from these of the tables."""
    estimates = analyses.estimates[tables]
    m, estimate, between = len(estimates), estimates.mean(axis=0), estimates.var(axis=0, ddof=1)
    added = (1 + 1 / m) * between
    total = analyses.variances[tables].mean(axis=0) + added
    missing_share = np.divide(added, total, out=np.zeros_like(total), where=total > 0)
    df = _barnard_rubin(m, missing_share, analyses.df_complete)
    fmi = np.where(missing_share > NO_SHARE, missing_share + (1 - missing_share) * 2 / (df + 3), 0)
    std_error, mc_error = np.sqrt(total), np.sqrt(between / m)
    reach = special.stdtrit(df, (1 + confidence) / 2) * std_error
    low, high = estimate - reach, estimate + reach
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        p_value = 2 * special.stdtr(df, -np.abs(estimate) / std_error)
        if exponentiate:
            estimate, low, high = np.exp([estimate, low, high])
            mc_error = mc_error * estimate
    figures = (estimate, std_error, df, fmi, low, high, p_value)
    return {**dict(zip(_FIGURES, figures, strict=True)), "mc_error": mc_error}


def _barnard_rubin(m: int, missing_share: Floats, df_complete: float) -> Floats:
    """The degrees of freedom. An estimate that no hole touches keeps those of its analysis."""
    share = np.maximum(missing_share, LEAST_SHARE)
    large_sample = (m - 1) / share**2
    if np.isinf(df_complete):
        return large_sample
    observed = (df_complete + 1) / (df_complete + 3) * df_complete * (1 - share)
    adjusted = large_sample * observed / (large_sample + observed)
    return np.where(missing_share > NO_SHARE, adjusted, df_complete)
