"""One contender on one case, in a process of its own so that its peak memory is its own."""

import multiprocessing
import os
import signal
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path
from unittest import mock

import numpy as np
from numpy.typing import NDArray

from .solver_cases import Case, Model

# name: (module that has SVC and SVR, type of the input)
CONTENDERS = {
    "sklearn": ("sklearn.svm", np.float64),
    "intelex64": ("sklearnex.svm", np.float64),
    "intelex32": ("sklearnex.svm", np.float32),
    "svmcore": ("svmcore", np.float64),
}


@dataclass(frozen=True)
class Trial:
    """What one contender did. `memory` is the growth in MB during its first fit."""

    fit: float
    predict: float
    memory: float
    predicted: NDArray
    model: Model
    cache_hits: int
    cache_misses: int


class Unfinished(Exception):
    """A fit met its time limit. `memory` is its growth in MB until then."""

    def __init__(self, memory: float) -> None:
        self.memory = memory


def best_seconds(
    call: Callable[[], object],
    budget: float = 0.5,
    first: float = np.inf,
    clock: Callable[[], float] = time.process_time,
) -> float:
    """The best time of as many calls as start within `budget` seconds, `first` being one."""
    times = [] if np.isinf(first) else [first]
    while not times or sum(times) < budget:
        start = clock()
        call()
        times.append(clock() - start)
    return min(times)


def run(
    contender: str,
    case: Case,
    threads: int = 1,
    budget: float = 1.0,
    time_limit: float | None = None,
    **changes,
) -> Trial:
    """Fit and predict in a fresh process.

    `changes` overrule the case's parameters. One thread is timed in CPU seconds. After
    `time_limit` of those, it raises Unfinished.
    """
    receiver, sender = multiprocessing.Pipe(duplex=False)
    with start_process() as pool:
        trial = pool.submit(_measure, contender, case, threads, budget, time_limit, changes, sender)
        started, memory = None, np.nan
        while time_limit and not wait([trial], 0.5).done:
            started = receiver.recv() if receiver.poll() else started
            with suppress(OSError, KeyError):  # it may just have ended
                memory = _megabytes("VmHWM", started[0]) - started[1] if started else memory
        try:
            return trial.result()
        except BrokenProcessPool:
            raise Unfinished(memory) from None


def start_process(folder: str | None = None) -> ProcessPoolExecutor:
    """A fresh process, which imports from `folder` first."""
    pool = ProcessPoolExecutor(1, mp_context=_context())
    with mock.patch("sys.path", [folder, *sys.path] if folder else sys.path):
        pool.submit(int).result()
    return pool


def fit_seconds(case: Case) -> float:
    """The CPU time of one fit by svmcore, on one thread."""
    svm = getattr(import_module("svmcore"), case.model)(**case.parameters, n_jobs=1)
    return best_seconds(lambda: svm.fit(case.X, case.y), budget=0)


def _context() -> multiprocessing.context.BaseContext:
    if sys.platform != "linux":
        return multiprocessing.get_context("spawn")
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__, "sklearn.svm"])  # Spares each trial two seconds.
    return context


def _megabytes(field: str, process: int | str = "self") -> float:
    if sys.platform != "linux":
        return np.nan
    lines = Path(f"/proc/{process}/status").read_text().splitlines()
    status = dict(line.split(":", 1) for line in lines)
    return int(status[field].split()[0]) / 1024


def _measure(
    contender: str,
    case: Case,
    threads: int,
    budget: float,
    time_limit: float | None,
    changes: dict,
    started: Connection,
) -> Trial:
    module, dtype = CONTENDERS[contender]
    parameters = case.parameters | changes
    if contender != "sklearn":  # LIBSVM has one thread.
        parameters["n_jobs"] = threads
    svm = getattr(import_module(module), case.model)(**parameters)
    X, X_new = case.X.astype(dtype), case.X_new.astype(dtype)
    y = case.y.astype(dtype) if case.model == "SVR" else case.y
    svm.fit(X[:300], y[:300]).predict(X[:300])  # Loads the libraries and starts their threads.

    if time_limit:
        signal.setitimer(signal.ITIMER_PROF, time_limit)  # Its signal ends the process.
    clock = time.process_time if threads == 1 else time.perf_counter
    before = _megabytes("VmRSS")
    started.send((os.getpid(), before))
    first = best_seconds(lambda: svm.fit(X, y), budget=0, clock=clock)
    memory = _megabytes("VmHWM") - before
    fit = best_seconds(lambda: svm.fit(X, y), budget, first, clock)
    start = clock()
    predicted = svm.predict(X_new)
    first = clock() - start
    predict = best_seconds(lambda: svm.predict(X_new), budget / 4, first, clock)

    caches = [solution.cache for solution in getattr(svm, "solutions_", ())]
    return Trial(
        fit,
        predict,
        memory,
        predicted,
        Model(np.asarray(svm.support_, dtype=int), np.asarray(svm.dual_coef_)),
        sum(cache.hits for cache in caches),
        sum(cache.misses for cache in caches),
    )
