"""The thread budget, and spending it on whole problems."""

import functools
import numbers
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import TypeVar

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
        raise ValueError(f"n_jobs must be None or a whole number other than 0; got {n_jobs!r}.")
    return min(MAX_THREADS, int(n_jobs) if n_jobs > 0 else max(1, usable_cores() + 1 + n_jobs))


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
