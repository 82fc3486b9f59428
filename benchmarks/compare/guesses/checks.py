"""Claims that need no peer: noise, growth with rows, memory, a real table, and two ablations."""

import multiprocessing
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from unittest import mock

import numpy as np

import svmimpute
from svmimpute._models.target import Target

from ..tables import load, markdown
from .contest import ours
from .protocol import SMALL_ROWS, Case, make_case, peak_megabytes, smooth_case


def noise(n_masks: int) -> str:
    """Independent columns, where nothing can beat the mean or mode."""
    rows = []
    for n_rows in (100, 500, 3000):
        scores, claims = [], []
        for seed in range(3 * n_masks):
            rng = np.random.default_rng(seed)
            columns = [*rng.normal(size=(4, n_rows)), *rng.lognormal(size=(2, n_rows))]
            columns += [rng.poisson(20, n_rows), *(rng.integers(k, size=n_rows) for k in (2, 4, 9))]
            truth = np.column_stack(columns)
            case = Case(truth, (0,) * 7 + (2, 4, 9), rng.random(truth.shape) < 0.2)
            imputer = svmimpute.SVMImputer(categorical=case.categorical, n_jobs=1, progress=False)
            scores.append(case.score(imputer.fit_transform(case.holed)))
            for choice in imputer._model.choices.values():
                claims.append(min(choice.errors.values()) < choice.errors["baseline"])
        rows.append(
            [n_rows, f"{np.mean(scores):.4f}", f"{max(scores):.4f}", sum(claims), len(claims)]
        )
    header = ["Rows", "Score", "Worst table", "Columns with a reported gain", "Columns"]
    return markdown(header, rows, labels=0)


def scaling(sizes: Sequence[int], n_columns: int, n_jobs: int) -> str:
    """A smooth nonlinear table at several lengths, each filled in a process of its own."""
    rows = []
    for n_rows in sizes:
        score, seconds, peak = _apart(_fill_smooth, n_rows, n_columns, n_jobs)
        per_row = 1e6 * seconds / n_rows
        rows.append(
            [f"{n_rows:,}", n_columns, f"{score:.4f}", f"{seconds:.1f}", f"{per_row:.0f}", peak]
        )
    return markdown(["Rows", "Columns", "Score", "Seconds", "µs a row", "Peak MB"], rows, labels=0)


def census(folder: str | None) -> str:
    """The adult table with its real holes, and 2,000 more occupations hidden."""
    header = ["Holes", "Left empty", "Occupations right", "By the mode", "Seconds", "Peak MB"]
    return markdown(header, [_apart(_fill_census, folder)], labels=0)


def ablations(tables: Sequence[str], n_masks: int, folder: str | None) -> str:
    """What iteration and the lower C each add to `mean_mode`."""
    rows = []
    for table in [*tables, "bowl"]:
        scores = []
        for mask in range(n_masks):
            if table == "bowl":
                case = _bowl(mask)
            else:
                case = make_case(load(table, folder), "mcar", mask, SMALL_ROWS)
            with mock.patch.object(Target, "weighted", lambda target, shares: target):
                even = ours(case, strategy="mean_mode", max_iter=1)
            once = ours(case, strategy="mean_mode", max_iter=1)
            iterated = ours(case, strategy="mean_mode")
            scores.append([case.score(filled) for filled in (even, once, iterated)])
        rows.append([table, *(f"{score:.4f}" for score in np.mean(scores, axis=0))])
    return markdown(["Table", "One sweep, one C", "One sweep, lower C", "Iterated"], rows)


def _bowl(seed: int) -> Case:
    """A sum of three squares, hidden in full rows. Half of the other rows are mostly empty."""
    rng = np.random.default_rng(seed)
    truth = rng.normal(size=(1500, 4))
    truth[:, 0] = 0.5 * truth[:, 0] + (truth[:, 1:] ** 2).sum(axis=1)
    hidden = np.zeros(truth.shape, dtype=bool)
    hidden[:500, 0] = True
    truth[1000:, 1:][rng.random((500, 3)) < 0.6] = np.nan
    return Case(truth, (0,) * 4, hidden)


def _fill_smooth(n_rows: int, n_columns: int, n_jobs: int) -> tuple[float, float, int]:
    case = smooth_case(n_rows, n_columns)
    holed, start = case.holed, time.perf_counter()
    filled = svmimpute.impute(holed, n_jobs=n_jobs, progress=False)
    seconds, peak = time.perf_counter() - start, peak_megabytes()
    return case.score(filled), seconds, peak


def _fill_census(folder: str | None) -> list[object]:
    frame = load("adult", folder)
    truth = frame["occupation"].dropna().sample(2000, random_state=0)
    frame.loc[truth.index, "occupation"] = None
    start = time.perf_counter()
    filled = svmimpute.impute(frame, progress=False)
    seconds = time.perf_counter() - start
    right = (filled.loc[truth.index, "occupation"] == truth).mean()
    by_mode = (frame["occupation"].mode()[0] == truth).mean()
    holes, left = (int(table.isna().sum().sum()) for table in (frame, filled))
    return [
        f"{holes:,}",
        left,
        f"{right:.1%}",
        f"{by_mode:.1%}",
        f"{seconds:.1f}",
        peak_megabytes(),
    ]


def _apart(function: Callable, *arguments: object):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()
