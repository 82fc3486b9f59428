"""What is timed. Only public names are used, so that an earlier release can run it too.

Run as a module, it answers each line of JSON, a workload's name and arguments, with its figures.
"""

import json
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
from sklearn.impute import KNNImputer
from threadpoolctl import threadpool_limits

import svmimpute

from ..guesses.peers import boosting
from ..guesses.protocol import Case, make_case, peak_megabytes, smooth_case
from ..tables import load

Figures = dict[str, float]


def guess(table: str, rows: int | None, mask: int, n_jobs: int) -> Figures:
    return _fill(make_case(load(table), "mcar", mask, rows), n_jobs)


def lightgbm(table: str, rows: int | None, mask: int, n_jobs: int) -> Figures:
    case = make_case(load(table), "mcar", mask, rows)
    filled, seconds = _timed(lambda: boosting(case, threads=n_jobs), n_jobs)
    return {"seconds": seconds, "score": case.score(filled)}


def draw(table: str, rows: int | None, mask: int, n_jobs: int) -> Figures:
    case = make_case(load(table), "mcar", mask, rows)
    holed, how = case.holed, {"categorical": case.categorical, "n_jobs": n_jobs, "progress": False}
    return {"seconds": _timed(lambda: svmimpute.draw(holed, 5, **how), n_jobs)[1]}


def questionnaire(n_columns: int) -> Figures:
    """500 rows of ten-level items that follow three hidden traits."""
    rng = np.random.default_rng(0)
    traits = rng.normal(size=(500, 3)) @ rng.normal(size=(3, n_columns))
    ranks = (traits + 0.3 * rng.normal(size=traits.shape)).argsort(axis=0).argsort(axis=0)
    truth = (ranks // 50).astype(float)
    return _fill(Case(truth, (10,) * n_columns, rng.random(truth.shape) < 0.1), 1)


def one_hole(n_columns: int) -> Figures:
    """Twenty rows of two hidden factors."""
    rng = np.random.default_rng(0)
    truth = rng.normal(size=(20, 2)) @ rng.normal(size=(2, n_columns))
    hidden = np.arange(truth.size).reshape(truth.shape) == 0
    return _fill(Case(truth + 0.1 * rng.normal(size=truth.shape), (0,) * n_columns, hidden), 1)


def long(n_rows: int, n_jobs: int) -> Figures:
    return _fill(smooth_case(n_rows, 20), n_jobs)


def one_row() -> Figures:
    """The median time to fill two holes in a row of `adult`, as a pandas data frame."""
    frame = load("adult")
    imputer = svmimpute.SVMImputer(progress=False).fit(frame.iloc[:10_000])
    later = frame.iloc[10_000:]
    later = later[later.isna().sum(axis=1) == 2]
    rows = [later.iloc[[i]] for i in range(300)]
    return {"seconds": np.median([_timed(imputer.transform, 1, row)[1] for row in rows])}


def model_size() -> Figures:
    """A saved model of every column of 5,000 rows of `satimage`."""
    frame = load("satimage").iloc[:5000, :-1]
    imputer = svmimpute.SVMImputer(columns=list(frame), progress=False).fit(frame)
    with tempfile.TemporaryDirectory() as folder:
        imputer.save(Path(folder) / "model")
        return {"MB": (Path(folder) / "model").stat().st_size / 1e6}


def later_holes(neighbours: bool) -> Figures:
    """Fit on complete rows of `pendigits`, and fill other rows that have holes."""
    values = load("pendigits").iloc[:, :-1].to_numpy(float)
    truth = values[5000:7000]
    case = Case(truth, (0,) * truth.shape[1], np.random.default_rng(0).random(truth.shape) < 0.1)
    imputer = KNNImputer() if neighbours else svmimpute.SVMImputer(progress=False)
    return {"score": case.score(imputer.fit(values[:5000]).transform(case.holed))}


def _fill(case: Case, n_jobs: int) -> Figures:
    holed, how = case.holed, {"categorical": case.categorical, "n_jobs": n_jobs, "progress": False}
    filled, seconds = _timed(lambda: svmimpute.impute(holed, **how), n_jobs)
    peak = peak_megabytes()
    return {"seconds": seconds, "MB": peak, "score": case.score(filled)}


def _timed(function: Callable, n_jobs: int, *arguments: object) -> tuple[object, float]:
    """One thread is timed by its use of the processor, which other programs disturb less."""
    clock = time.process_time if n_jobs == 1 else time.perf_counter
    start = clock()
    return function(*arguments), clock() - start


def _serve() -> None:
    table = np.random.default_rng(0).normal(size=(100, 3)).cumsum(axis=1)
    table[::9, 0] = np.nan
    svmimpute.impute(table), svmimpute.draw(table, 1)  # so that no import is timed
    threadpool_limits(1, "blas")
    warnings.simplefilter("ignore")
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        print(json.dumps(globals()[name](*arguments)), flush=True)


if __name__ == "__main__":
    _serve()
