"""Rubin's rules: one estimate and one honest variance from the analyses of m completed tables."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from .._text import TextTable, show
from .._types import Floats
from .analyses import Analyses, from_arrays, from_results

Figure = float | Floats

_FIGURES = ("estimate", "std_error", "df", "fmi", "ci_low", "ci_high", "p_value")
# As in mice, which keeps the degrees of freedom finite when the m estimates agree.
_LEAST_MISSING_SHARE = 1e-4


@dataclass(frozen=True)
class WaldTest:
    """A pooled test of several coefficients at once: `statistic` follows F(df_num, df_denom).

    Examples
    --------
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
    names
        The coefficients' names, or their positions if they came without.
    confidence
        The level of the intervals.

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
    names: tuple[Hashable, ...]
    confidence: float
    _analyses: Analyses

    def wald_test(self, terms: Iterable[Hashable] | str, null: ArrayLike = 0.0) -> WaldTest:
        """Test that several coefficients equal `null` together, as mice's `D1` does.

        Parameters
        ----------
        terms : list
            The coefficients, by name or by position.
        null : float or array-like, default=0
            Their values under the hypothesis.

        Examples
        --------
        >>> estimates = [[0.9, 0.1], [1.1, 0.3], [1.0, 0.2]]
        >>> pooled = pool(estimates, [0.04 * np.eye(2)] * 3)
        >>> round(pooled.wald_test([0, 1], null=[1, 0]).p_value, 2)
        0.69
        """
        at = self._positions([terms] if isinstance(terms, str | int) else list(terms))
        k = len(at)
        if np.shape(null) not in ((), (k,)):
            raise ValueError(f"null must be one number or {k}, one for each of the terms.")
        estimates = self._analyses.estimates[:, at]
        m = len(estimates)
        within = self._analyses.mean_covariance(at)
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
        statistic = float(distance @ inverse @ distance / (k * (1 + increase)))
        df = _wald_df(k, m, increase, self._analyses.df_complete)
        return WaldTest(statistic, k, df, float(special.fdtrc(k, df, statistic)))

    def _positions(self, terms: Sequence[Hashable]) -> list[int]:
        positions = []
        for term in terms:
            if term in self.names:
                positions.append(self.names.index(term))
            elif isinstance(term, int | np.integer) and 0 <= term < len(self.names):
                positions.append(int(term))
            else:
                raise ValueError(f"There is no term {term!r}. The terms are {list(self.names)}.")
        if not positions or len(set(positions)) < len(positions):
            raise ValueError(f"terms must name one coefficient or more, each once; got {terms}.")
        return positions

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
        return f"Pooled over {m} tables, {100 * self.confidence:g}% intervals\n{table.as_text()}"


def pool(
    estimates: Iterable[Any],
    variances: Iterable[Any] | None = None,
    *,
    df_complete: float | None = None,
    confidence: float = 0.95,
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
        coefficients, for a regression. By default a result's `df_resid`, and else infinite.
    confidence : float, default=0.95
        The level of the intervals.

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
        analyses = from_results(estimates, df_complete)
    else:
        analyses = from_arrays(estimates, variances, df_complete)

    m = len(analyses.estimates)
    estimate = analyses.estimates.mean(axis=0)
    added = (1 + 1 / m) * analyses.estimates.var(axis=0, ddof=1)
    total = analyses.variances.mean(axis=0) + added
    missing_share = np.divide(added, total, out=np.zeros_like(total), where=total > 0)
    df = _barnard_rubin(m, missing_share, analyses.df_complete)
    fmi = missing_share + (1 - missing_share) * 2 / (df + 3)
    std_error = np.sqrt(total)
    reach = special.stdtrit(df, (1 + confidence) / 2) * std_error
    with np.errstate(divide="ignore", invalid="ignore"):
        p_value = 2 * special.stdtr(df, -np.abs(estimate) / std_error)

    arrays = (estimate, std_error, df, fmi, estimate - reach, estimate + reach, p_value)
    figures = {
        name: float(array[0]) if analyses.scalar else array
        for name, array in zip(_FIGURES, arrays, strict=True)
    }
    return Pooled(**figures, names=analyses.names, confidence=confidence, _analyses=analyses)


def _barnard_rubin(m: int, missing_share: Any, df_complete: float) -> Any:
    share = np.maximum(missing_share, _LEAST_MISSING_SHARE)
    large_sample = (m - 1) / share**2
    if np.isinf(df_complete):
        return large_sample
    observed = (df_complete + 1) / (df_complete + 3) * df_complete * (1 - share)
    return large_sample * observed / (large_sample + observed)


def _wald_df(k: int, m: int, increase: float, df_complete: float) -> float:
    """The denominator's degrees of freedom, for a relative `increase` in variance.

    Reiter's (2007) small-sample formula where it is defined. Elsewhere that of Li, Raghunathan
    and Rubin (1991), held under the observed data's own in Barnard and Rubin's way.
    """
    t = k * (m - 1)
    r = max(float(increase), _LEAST_MISSING_SHARE)
    if t > 4:
        large_sample = 4 + (t - 4) * (1 + (1 - 2 / t) / r) ** 2
    else:
        large_sample = t * (1 + 1 / k) * (1 + 1 / r) ** 2 / 2
    if np.isinf(df_complete):
        return large_sample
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
