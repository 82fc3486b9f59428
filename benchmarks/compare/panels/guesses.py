"""Best guesses on real panels: their error, the error that is reported, and the time."""

import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

import svmimpute

from ..tables import markdown
from . import protocol
from .lags import lightgbm_with_lags
from .protocol import geometric_mean

OURS, ROW_BY_ROW = "svmimpute", "without `groups` and `time`"
LAGS, REPORTED = "LightGBM with lags", "reported over real error"
_EXACT = 0.01
_KEYS: dict[str, Any] = {"groups": "unit", "time": "time"}
_ONE_THREAD: dict[str, Any] = {"n_jobs": 1, "progress": False}


def compare(names: list[str], folder: str, masks: int, with_lags: bool) -> str:
    """Errors over interpolation's, the reported error over the real one, and the time."""
    imputer = svmimpute.SVMImputer(**_KEYS, **_ONE_THREAD)
    methods: dict[str, Callable[[pd.DataFrame], pd.DataFrame]] = {
        OURS: partial(svmimpute.impute, **_KEYS, **_ONE_THREAD),
        ROW_BY_ROW: partial(svmimpute.impute, **_ONE_THREAD),
        **({LAGS: lightgbm_with_lags} if with_lags else {}),
    }
    tables = {name: protocol.load_panel(name, folder) for name in names}
    for fill in methods.values():  # imports and first calls
        fill(protocol.hide(tables[names[0]][:100], False, 0))
    seconds: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    errors = []
    for in_runs in (False, True):
        ratios: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        for (name, table), seed in product(tables.items(), range(masks)):
            holed, real = protocol.hide(table, in_runs, seed), {}
            simple = protocol.errors(protocol.interpolate(holed), holed, table)
            for method, fill in methods.items():
                started = time.process_time()
                filled = fill(holed)
                seconds[method][name].append(time.process_time() - started)
                real[method] = protocol.errors(filled, holed, table)
                ratios[method][name] += list(np.maximum(real[method] / simple, protocol.FLOOR))
            # A column that is filled exactly has no ratio.
            inexact = real[OURS][real[OURS] > _EXACT * simple]
            report = imputer.fit(holed).report_
            ratios[REPORTED][name] += [report[c].error / e for c, e in inexact.items()]
        for k, row in enumerate(_rows(ratios)):
            errors.append([("runs" if in_runs else "scattered") * (k == 0), *row])
    seconds["ours over row by row"] = {
        name: list(np.divide(seconds[OURS][name], seconds[ROW_BY_ROW][name])) for name in names
    }
    times = markdown(["Processor seconds", *names, "All"], _rows(seconds))
    return markdown(["Holes", "Method", *names, "All"], errors, labels=2) + f"\n\n{times}"


def _rows(figures: dict[str, dict[str, list[float]]]) -> list[list[str]]:
    """For each method, the geometric mean on each table, and that of those."""
    means = {method: [*map(geometric_mean, found.values())] for method, found in figures.items()}
    return [
        [method, *(f"{mean:.2f}" for mean in each), f"{geometric_mean(each):.3f}"]
        for method, each in means.items()
    ]
