"""Best guesses on real panels: their error, the error that is reported, and the time."""

import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

import svmimpute

from ..tables import markdown
from . import protocol
from .lags import lightgbm_with_lags
from .protocol import geometric_mean

OURS, ROW_BY_ROW = "svmimpute", "without `groups` and `time`"
_ONE_THREAD = {"n_jobs": 1, "progress": False}
METHODS: dict[str, Callable[[pd.DataFrame], pd.DataFrame]] = {
    OURS: partial(svmimpute.impute, groups="unit", time="time", **_ONE_THREAD),
    ROW_BY_ROW: partial(svmimpute.impute, **_ONE_THREAD),
    "LightGBM with lags": lightgbm_with_lags,
}


def accuracy(names: list[str], folder: str, masks: int) -> str:
    """Errors over interpolation's, and the reported error over the real one."""
    rows = []
    for in_runs in (False, True):
        ratios: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        for name in names:
            table = protocol.load_panel(name, folder)
            for seed in range(masks):
                holed = protocol.hide(table, in_runs, seed)
                simple = protocol.errors(protocol.interpolate(holed), holed, table)
                imputer = svmimpute.SVMImputer(groups="unit", time="time", **_ONE_THREAD)
                for method, fill in (METHODS | {OURS: imputer.fit_transform}).items():
                    real = protocol.errors(fill(holed), holed, table)
                    ratios[method][name] += list(np.maximum(real / simple, protocol.FLOOR))
                    if method == OURS:
                        claims = [imputer.report_[c].error / real[c] for c in real.index]
                ratios["reported over real error"][name] += claims
        for k, (method, found) in enumerate(ratios.items()):
            each = [geometric_mean(found[name]) for name in names]
            holes = ("runs" if in_runs else "scattered") * (k == 0)
            rows.append([holes, method, *(f"{r:.2f}" for r in each), f"{geometric_mean(each):.3f}"])
    return markdown(["Holes", "Method", *names, "All"], rows, labels=2)


def speed(names: list[str], folder: str, masks: int) -> str:
    """Processor seconds on one thread: the median over masks, half of them in runs."""
    seconds = np.empty((len(METHODS), len(names), masks))
    for i, name in enumerate(names):
        table = protocol.load_panel(name, folder)
        for seed in range(masks):
            holed = protocol.hide(table, seed % 2 == 1, seed)
            for k, fill in enumerate(METHODS.values()):
                if i == seed == 0:
                    fill(holed)  # imports and first calls
                started = time.process_time()
                fill(holed)
                seconds[k, i, seed] = time.process_time() - started
    medians = dict(zip(METHODS, np.median(seconds, axis=2), strict=True))
    medians["ours over row by row"] = medians[OURS] / medians[ROW_BY_ROW]
    rows = [
        [method, *(f"{s:.2f}" for s in found), f"{geometric_mean(found):.2f}"]
        for method, found in medians.items()
    ]
    return markdown(["Seconds", *names, "All"], rows)
