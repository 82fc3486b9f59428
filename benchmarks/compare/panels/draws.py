"""Draws on simulated clusters and series: is the structure kept, and do intervals cover?"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import svmimpute

from ..tables import markdown
from . import pan
from .protocol import runs

M = 5
Analysis = tuple[float, float, float, float]
"""The correlation to be kept; and an estimate with its variance and degrees of freedom."""


@dataclass(frozen=True)
class Scenario:
    simulate: Callable[[np.random.Generator], tuple[pd.DataFrame, np.ndarray]]
    """A complete table, and the rows in which its column `y` is hidden."""
    analyse: Callable[[pd.DataFrame], Analysis]
    truth: float
    keys: dict[str, str]


def _clusters(count: int, size: int, rng: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray]:
    unit, n = np.repeat(np.arange(count), size), count * size
    x = rng.normal(size=n)
    y = rng.normal(0, 0.3**0.5, count)[unit] + 0.3 * x + rng.normal(0, 0.61**0.5, n)
    return pd.DataFrame({"unit": unit, "treated": unit % 2, "x": x, "y": y}), rng.random(n) < 0.4


def _cluster_means(table: pd.DataFrame) -> Analysis:
    """The intraclass correlation by analysis of variance, and the treatment's effect."""
    y = table["y"].to_numpy().reshape(table["unit"].nunique(), -1)
    means, within = y.mean(axis=1), y.var(axis=1, ddof=1).mean()
    between = means.var(ddof=1) - within / y.shape[1]
    control, treated = means[::2], means[1::2]
    variance = (control.var(ddof=1) + treated.var(ddof=1)) / len(control)
    return between / (between + within), treated.mean() - control.mean(), variance, len(y) - 2


def _series(count: int, size: int, rng: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray]:
    shocks = rng.normal(size=(2, count, size))
    shocks[:, :, 1:] *= (1 - 0.9**2) ** 0.5
    x, noise = lfilter([1], [1, -0.9], shocks).reshape(2, -1)
    unit, time = np.divmod(np.arange(count * size), size)
    y = 0.5 * x + 0.5 * time / size + noise
    return pd.DataFrame({"unit": unit, "time": time, "x": x, "y": y}), runs(len(y), rng, mean=8)


def _prais_winsten(term: int, table: pd.DataFrame) -> Analysis:
    """The residuals' lag-one correlation, and one term of a regression that allows for it."""
    time = table["time"].to_numpy()
    z = np.column_stack([np.ones(len(table)), table["x"], time / (time.max() + 1), table["y"]])
    later, rho = np.flatnonzero(time > 0), 0.0
    for _ in range(4):
        white = z * (1 - rho**2) ** 0.5
        white[later] = z[later] - rho * z[later - 1]
        slopes, (squares,), *_ = np.linalg.lstsq(white[:, :3], white[:, 3], rcond=None)
        residuals = z[:, 3] - z[:, :3] @ slopes
        rho = min(np.corrcoef(residuals[later], residuals[later - 1])[0, 1], 0.995)
    variance = squares / (len(z) - 3) * np.linalg.inv(white[:, :3].T @ white[:, :3])[term, term]
    return rho, slopes[term], variance, len(z) - 3


_GROUPS, _BOTH = {"groups": "unit"}, {"groups": "unit", "time": "time"}
SCENARIOS = {
    "100 clusters of 15": Scenario(partial(_clusters, 100, 15), _cluster_means, 0, _GROUPS),
    "300 clusters of 4": Scenario(partial(_clusters, 300, 4), _cluster_means, 0, _GROUPS),
    "1 series of 1,000: slope": Scenario(
        partial(_series, 1, 1000), partial(_prais_winsten, 1), 0.5, _BOTH
    ),
    "30 series of 30: trend": Scenario(
        partial(_series, 30, 30), partial(_prais_winsten, 2), 0.5, _BOTH
    ),
}


def coverage(names: list[str], repeats: int, peers: list[str]) -> str:
    """A row for each scenario and method. All methods get the same tables."""
    rows = []
    for name in names:
        scenario = SCENARIOS[name]
        made = [scenario.simulate(np.random.default_rng([0, r])) for r in range(repeats)]
        holed = [table.assign(y=table["y"].mask(holes)) for table, holes in made]
        methods: dict[str, Any] = {
            "nothing hidden": ([table] * 2 for table, _ in made),
            "svmimpute": (_ours(table, r, scenario.keys) for r, table in enumerate(holed)),
        }
        if "plain" in peers:
            methods["without `groups` and `time`"] = (_ours(t, r, {}) for r, t in enumerate(holed))
        if "pan" in peers and scenario.keys == _GROUPS and pan.is_installed():
            methods["mice `2l.pan`"] = pan.complete(holed, M)
        for k, (method, completions) in enumerate(methods.items()):
            analyses = np.array([[scenario.analyse(t) for t in tables] for tables in completions])
            rows.append([name * (k == 0), method, *_figures(analyses, scenario.truth)])
    return markdown(["Scenario", "Method", "Correlation", "Coverage", "Width"], rows, labels=2)


def _ours(table: pd.DataFrame, seed: int, keys: dict[str, Any]) -> list[pd.DataFrame]:
    # With one incomplete column, every sweep draws from much the same distribution.
    options = {"max_iter": 1, "random_state": seed, "n_jobs": 1, "progress": False}
    return list(svmimpute.draw(table, M, **options, **keys))


def _figures(analyses: np.ndarray, truth: float) -> list[str]:
    correlations, estimates, variances, df = analyses.T
    pooled = svmimpute.pool(estimates, variances, df_complete=df[0, 0])
    covered = (pooled.ci_low <= truth) & (truth <= pooled.ci_high)
    return [f"{np.mean(x):.3f}" for x in (correlations, covered, pooled.ci_high - pooled.ci_low)]
