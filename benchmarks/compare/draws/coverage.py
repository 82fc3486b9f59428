"""How often pooled 95% intervals hold the true coefficient, how wide they are, and the bias."""

from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pandas as pd

import svmimpute

from ..tables import markdown
from . import mice
from .scenarios import Scenario

M = 5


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
    return markdown(["Scenario", "Method", "Coverage", "Width", "Bias"], rows, labels=2)


def _ours(scenario: Scenario, table: pd.DataFrame, seed: int) -> list[tuple[float, float, int]]:
    # As for mice: with one incomplete column every sweep draws from the same distribution.
    sweeps = {} if table.isna().any().sum() > 1 else {"max_iter": 1}
    draws = svmimpute.draw(table, M, random_state=seed, n_jobs=1, progress=False, **sweeps)
    return [scenario.analyse(completed) for completed in draws]


def _theirs(scenario: Scenario, tables: list[pd.DataFrame], method: str) -> np.ndarray:
    completions, _ = mice.complete(tables, method, M)
    return np.array([[scenario.analyse(completed) for completed in each] for each in completions])


def _judge(analyses: np.ndarray, truth: float) -> list[str]:
    """Coverage, width and bias from repeats by draws by (estimate, variance, df)."""
    estimates, variances, df = analyses.T
    pooled = svmimpute.pool(estimates, variances, df_complete=df[0, 0])
    return [
        f"{np.mean((pooled.ci_low <= truth) & (truth <= pooled.ci_high)):.3f}",
        f"{np.mean(pooled.ci_high - pooled.ci_low):.3f}",
        f"{np.mean(pooled.estimate) - truth:+.3f}",
    ]
