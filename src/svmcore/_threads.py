"""The thread budget, and spending it on whole problems.

svmimpute shares this module, since the budget is the process's: two limits on BLAS, each putting
back what it found, could leave it on one thread for good.
"""

import functools
import numbers
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")

MAX_THREADS = 256


@functools.cache
def usable_cores() -> int:
    """The cores that this process may use, given its affinity and any container's quota."""
    from joblib import cpu_count

    return int(cpu_count())


def count_threads(n_jobs: int | None) -> int:
    """None and -1 mean every usable core, -2 all but one, and so on."""
    if n_jobs is None:
        n_jobs = -1
    if not isinstance(n_jobs, numbers.Integral) or isinstance(n_jobs, bool) or n_jobs == 0:
        raise ValueError(f"n_jobs must be a whole number other than 0, or None; got {n_jobs!r}.")
    return min(MAX_THREADS, int(n_jobs) if n_jobs > 0 else max(1, usable_cores() + 1 + n_jobs))


class _BlasLimit:
    """BLAS's thread count is global, so the first holder lowers it and the last restores it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._limit = ExitStack()

    @functools.cached_property
    def _pools(self) -> Any:
        import scipy.linalg  # noqa: F401  (it loads a BLAS of its own, which must be found too)
        from threadpoolctl import ThreadpoolController

        return ThreadpoolController()

    @contextmanager
    def hold(self) -> Iterator[None]:
        """Hold BLAS to one thread, since the order of its sums depends on how many it has."""
        with self._lock:
            if not self._holders:
                self._limit.enter_context(self._pools.limit(limits=1, user_api="blas"))
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    self._limit.close()


one_blas_thread = _BlasLimit().hold


def share_out(
    function: Callable[[Task, int, threading.Event | None], Result],
    tasks: Sequence[Task],
    n_workers: int,
    n_threads: int,
) -> list[Result]:
    """Call `function(task, its threads, cancel)` on each task, `n_workers` at a time.

    A failure or Ctrl-C sets `cancel`, and comes through once every thread has stopped.
    """
    n_workers = min(n_workers, len(tasks))
    if n_workers <= 1:
        return [function(task, n_threads, None) for task in tasks]
    cancel = threading.Event()
    results: dict[int, Result] = {}
    queue, lock = iter(enumerate(tasks)), threading.Lock()

    def work() -> None:
        while not cancel.is_set():
            with lock:
                entry = next(queue, None)
            if entry is None:
                return
            results[entry[0]] = function(entry[1], n_threads // n_workers, cancel)

    with ThreadPoolExecutor(n_workers) as pool:
        try:
            running = {pool.submit(work) for _ in range(n_workers)}
            while running:  # a wait without a timeout does not see Ctrl-C on Windows
                finished, running = wait(running, timeout=0.2, return_when=FIRST_EXCEPTION)
                for future in finished:
                    future.result()
        finally:
            cancel.set()
    return [results[number] for number in range(len(tasks))]
