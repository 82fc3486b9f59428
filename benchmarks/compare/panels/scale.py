"""How time and memory grow with the rows: one long series, and very many short ones."""

import multiprocessing
import resource
import sys
import time

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import svmimpute

from ..tables import markdown
from . import protocol

SHAPES = {"one series": None, "units of 10 rows": 10}


def simulate(n_rows: int, unit_rows: int | None) -> pd.DataFrame:
    """Five related autoregressive series, with a level for each unit."""
    rng, unit_rows = np.random.default_rng(0), unit_rows or n_rows
    shocks = rng.normal(size=(n_rows, 5)) + rng.normal(size=(n_rows, 1))
    unit, when = np.divmod(np.arange(n_rows), unit_rows)
    values = lfilter([1], [1, -0.9], shocks, axis=0) + 3 * rng.normal(size=(unit[-1] + 1, 5))[unit]
    return pd.DataFrame({"unit": unit, "time": when} | dict(zip("abcde", values.T, strict=True)))


def growth(n_rows: int, shapes: list[str]) -> str:
    """Each table is filled in a process of its own, on one thread."""
    rows = []
    for shape in shapes:
        with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
            small, large = (
                pool.apply(_measure, (n, SHAPES[shape])) for n in (n_rows // 10, n_rows)
            )
        seconds = f"{small[0]:.1f}", f"{large[0]:.1f}", f"{large[0] / small[0]:.1f}"
        rows.append([shape, *seconds, f"{large[1]:.1f}"])
    sizes = (f"Seconds, {n:,} rows" for n in (n_rows // 10, n_rows))
    return markdown(["Table", *sizes, "Ratio", "Peak memory, GB"], rows)


def _measure(n_rows: int, unit_rows: int | None) -> tuple[float, float]:
    holed = protocol.hide(simulate(n_rows, unit_rows), in_runs=True, seed=0)
    started = time.process_time()
    svmimpute.impute(holed, groups="unit", time="time", n_jobs=1, progress=False)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return time.process_time() - started, peak / (1e9 if sys.platform == "darwin" else 1e6)
