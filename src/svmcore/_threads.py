"""The thread budget, and spending it on whole problems.

svmimpute shares this module, since the budget is the process's: two limits on BLAS, each putting
back what it found, could leave it on one thread for good.
"""

import functools
import numbers
import os
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any, TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")

MAX_THREADS = 256


class unlocked_property(functools.cached_property[Result]):
    """Python 3.11's `cached_property` has one lock for all instances, at which threads wait."""

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        if instance is None:
            return self
        return vars(instance).setdefault(self.attrname, self.func(instance))


@functools.cache
def usable_cores() -> int:
    """The cores that this process may use, given its affinity and any container's quota."""
    from joblib import cpu_count

    return int(cpu_count())


def count_threads(n_jobs: int | None) -> int:
    """-1 is every usable core, -2 all but one, and so on. None also heeds any outer limit."""
    if n_jobs is None:
        return min(MAX_THREADS, usable_cores(), _outer_limit())
    if not isinstance(n_jobs, (int, numbers.Integral)) or isinstance(n_jobs, bool) or n_jobs == 0:
        raise ValueError(f"n_jobs must be a whole number other than 0, or None; got {n_jobs!r}.")
    return min(MAX_THREADS, int(n_jobs) if n_jobs > 0 else max(1, usable_cores() + 1 + n_jobs))


def _outer_limit() -> int:
    """The threads that the caller allows a numerical library, by threadpoolctl or by joblib."""
    from joblib.parallel import get_active_backend

    # joblib gives its worker processes their share in this variable, and its threads no share.
    share = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0]
    if share.isdecimal() and int(share) > 0:
        return min(int(share), _blas.threads_allowed())
    return 1 if get_active_backend()[0].nesting_level else _blas.threads_allowed()


def _find_blas() -> list[Any]:
    from threadpoolctl import ThreadpoolController

    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


def _set_threads(pool: Any, count: int) -> None:
    # From 3.8, threadpoolctl ignores all but the first thread that limits a shared OpenBLAS.
    release = getattr(pool, "clear_controlling_thread", lambda force: None)
    release(force=True)
    pool.set_num_threads(count)
    release(force=True)


def _is_shared(pool: Any) -> bool:
    """Whether one count serves the process. With OpenMP or MKL, each thread may have its own."""
    before = pool.get_num_threads()
    other = threading.Thread(target=_set_threads, args=(pool, 2 if before == 1 else 1))
    other.start()
    other.join()
    is_shared = pool.get_num_threads() != before
    _set_threads(pool, before)
    return bool(is_shared)


class _BlasLimit:
    """The first holder of a thread count lowers it, and the last restores it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders: Counter[tuple[str, int | None]] = Counter()
        self._found: dict[tuple[str, int | None], int] = {}

    @functools.cached_property
    def _loaded_pools(self) -> list[Any]:
        import numpy  # noqa: F401  (its BLAS shows a limit as well as any)

        return _find_blas()

    @functools.cached_property
    def _pools(self) -> list[tuple[Any, bool]]:
        import scipy.linalg  # noqa: F401  (it loads a BLAS of its own, which must be found too)

        return [(pool, _is_shared(pool)) for pool in _find_blas() if pool.get_num_threads()]

    def threads_allowed(self) -> int:
        """BLAS's thread count, as it would be without our own holds."""
        allowed, thread = MAX_THREADS, threading.get_ident()
        for pool in self._loaded_pools:
            found = self._found.get((pool.filepath, None), self._found.get((pool.filepath, thread)))
            allowed = min(allowed, found or pool.get_num_threads() or MAX_THREADS)
        return allowed

    @contextmanager
    def hold(self) -> Iterator[None]:
        """Hold BLAS to one thread, since the order of its sums depends on how many it has."""
        thread = threading.get_ident()
        with self._lock:
            counts = {(p.filepath, None if shared else thread): p for p, shared in self._pools}
            for key, pool in counts.items():
                self._holders[key] += 1
                if key not in self._found:
                    self._found[key] = pool.get_num_threads()
                    _set_threads(pool, 1)
        try:
            yield
        finally:
            with self._lock:
                for key, pool in counts.items():
                    self._holders[key] -= 1
                    if not self._holders[key]:
                        _set_threads(pool, self._found[key])
                        del self._found[key], self._holders[key]


_blas = _BlasLimit()
one_blas_thread = _blas.hold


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
