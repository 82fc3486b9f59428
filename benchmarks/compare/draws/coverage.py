"""How often pooled 95% intervals hold the true coefficient, how wide they are, and the bias."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pandas as pd

import svmimpute

from ..tables import markdown
from . import mice
from .analyses import Scenario


def compare(
    scenarios: list[Scenario], repeats: int, peers: list[str], keep: Path | None, n_jobs: int
) -> str:
    """A table with a row for each scenario and method. All methods get the same tables."""
    rows = []
    for scenario in scenarios:
        tables = [scenario.simulate(np.random.default_rng([0, r])) for r in range(repeats)]
        analyses = {
            "svmimpute": joblib.Parallel(n_jobs)(
                joblib.delayed(_ours)(scenario, table, r) for r, table in enumerate(tables)
            )
        }
        for peer in peers:
            compute = partial(_theirs, scenario, tables, peer)
            name = f"coverage {peer} {scenario.name} {repeats}"
            analyses[f"mice `{peer}`"] = mice.kept(keep, name, compute)
        for i, (method, results) in enumerate(analyses.items()):
            figures = _judge(np.array(results), scenario.truth)
            rows.append([scenario.name * (i == 0), method, *figures])
    return markdown(
        ["Scenario", "Method", "Coverage", "Width", "Bias", "Variance ratio"], rows, labels=2
    )


def _ours(scenario: Scenario, table: pd.DataFrame, seed: int) -> list[float]:
    # As for mice: with one incomplete column every sweep draws from the same distribution.
    sweeps = {} if table.isna().any().sum() > 1 else {"max_iter": 1}
    options = {"random_state": seed, "n_jobs": 1, "progress": False, **sweeps, **scenario.controls}
    return _pooled(scenario, svmimpute.draw(table, scenario.m, **options))


def _theirs(scenario: Scenario, tables: list[pd.DataFrame], method: str) -> np.ndarray:
    completions, _ = mice.complete(list(map(scenario.for_mice, tables)), method, scenario.m)
    return np.array([_pooled(scenario, completed) for completed in completions])


def _pooled(scenario: Scenario, completed: Iterable[pd.DataFrame]) -> list[float]:
    """The judged coefficient, its standard error and the ends of its interval."""
    pooled = svmimpute.pool([scenario.analyse(table) for table in completed])
    return [pooled.estimate[0], pooled.std_error[0], pooled.ci_low[0], pooled.ci_high[0]]


def _judge(results: np.ndarray, truth: float) -> list[str]:
    estimate, std_error, low, high = results.T
    return [
        f"{np.mean((low <= truth) & (truth <= high)):.3f}",
        f"{np.mean(high - low):.3f}",
        f"{estimate.mean() - truth:+.3f}",
        f"{np.mean(std_error**2) / estimate.var(ddof=1):.2f}",
    ]
