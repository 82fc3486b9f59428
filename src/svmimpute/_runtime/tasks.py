"""Independent tasks under one thread budget and one cancel flag.

The caller works through a run's tasks itself, and calls in a thread whenever a core is spare. So
cores go to the outermost run, and to the runs inside its last tasks as it drains. The solver and
BLAS stay on one thread, and results do not depend on the number of workers, nor on whether they
are threads or the processes of a Dask cluster.
"""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar, copy_context
from dataclasses import dataclass
from typing import Any, TypeVar

from svmcore._threads import count_threads, one_blas_thread, unlocked_property

from .progress import Progress

__all__ = [
    "cancel_flag",
    "check_cancelled",
    "count_threads",
    "one_blas_thread",
    "run",
    "sharing",
    "spread",
    "unlocked_property",
]

_LEAST_SIZE = 10_000  # cells; a pass over fewer is over before a thread has started

Item = TypeVar("Item")
Result = TypeVar("Result")


class _Budget:
    """The cores that the runs of one call share."""

    def __init__(self, n_threads: int) -> None:
        self.n_threads = n_threads
        self.spare = threading.Semaphore(n_threads - 1)
        self.stop = threading.Event()
        self.failures: list[BaseException] = []


_budget: ContextVar[_Budget | None] = ContextVar("budget", default=None)


def run(
    function: Callable[[Item], Result | Generator[None, None, Result]],
    tasks: Iterable[Item],
    *,
    n_jobs: int | None,
    progress: Progress | None = None,
    in_turn: bool = False,
) -> list[Result]:
    """Call `function` on each task, and return the results in order.

    With `in_turn` the tasks go one by one, which leaves the cores to the runs inside them.
    A generator counts a step of progress at each `yield`. There it may also give way, so that
    the last few tasks share the cores evenly and end together.
    """
    items = list(tasks)
    progress = progress or Progress()
    progress.add(len(items))
    work = [_steps(function, item) for item in items]
    if in_turn or len(items) < 2:
        count_threads(n_jobs)
        with one_blas_thread():
            return [_finish(steps, progress) for steps in work]
    if (budget := _budget.get()) is not None:
        return _Run(work, budget, progress).results()
    from joblib.parallel import get_active_backend

    if not getattr(get_active_backend(prefer="threads")[0], "uses_threads", False):
        return _in_processes(function, items, n_jobs, progress)
    with _spending(count_threads(n_jobs)) as budget:
        return _Run(work, budget, progress).results()


@contextmanager
def sharing(n_jobs: int | None) -> Iterator[None]:
    """Lend the cores to each `spread` inside, unless an outer run has already shared them out."""
    with nullcontext() if _budget.get() else _spending(count_threads(n_jobs)):
        yield


def spread(function: Callable[[Item], Result], items: Iterable[Item], size: int) -> list[Result]:
    """Call `function` on each item, on any spare cores if an item has `size` enough to pay."""
    budget = _budget.get()
    if budget is None or size < _LEAST_SIZE:
        return [function(item) for item in items]
    return _Run([_steps(function, item) for item in items], budget, Progress()).results()


def cancel_flag() -> threading.Event | None:
    """Inside a task, the event that is set once its result is no longer wanted."""
    budget = _budget.get()
    return None if budget is None else budget.stop


def check_cancelled() -> None:
    """Leave the current task if its run was interrupted or has failed."""
    flag = cancel_flag()
    if flag is not None and flag.is_set():
        raise CancelledError


@contextmanager
def _spending(n_threads: int) -> Iterator[_Budget]:
    budget = _Budget(n_threads)
    token = _budget.set(budget)
    try:
        with one_blas_thread():
            yield budget
    finally:
        _budget.reset(token)


def _steps(function: Callable[[Any], Any], item: Any) -> Generator[None, None, Any]:
    check_cancelled()
    result = function(item)
    return (yield from result) if isinstance(result, Generator) else result


def _finish(steps: Generator[None, None, Any], progress: Progress) -> Any:
    try:
        while True:
            next(steps)
            check_cancelled()
            progress.step()
    except StopIteration as end:
        progress.step()
        return end.value


class _Run:
    def __init__(self, work: Sequence[Generator], budget: _Budget, progress: Progress) -> None:
        self._waiting = deque(enumerate(work))
        self._results: list[Any] = [None] * len(work)
        self._budget, self._progress = budget, progress
        self._helpers: list[threading.Thread] = []
        self._lock = threading.Lock()
        self._working = 1

    def results(self) -> list[Any]:
        self._work()
        # The list may grow meanwhile. A wait without a timeout does not see Ctrl-C on Windows.
        for helper in self._helpers:
            while helper.is_alive():
                with self._noting_failure():
                    helper.join(0.2)
        if self._budget.failures:
            raise self._budget.failures[0]
        return self._results

    def _work(self) -> None:
        with self._noting_failure():
            while task := self._next():
                self._advance(*task)
        with self._lock:
            self._working -= 1
            if self._working:  # the last to finish hands its core back to the caller
                self._budget.spare.release()

    def _help(self) -> None:
        with one_blas_thread():
            self._work()

    def _next(self) -> tuple[int, Generator] | None:
        with self._lock:
            if not self._waiting or self._budget.stop.is_set():
                return None
            task = self._waiting.popleft()
            if self._waiting and self._budget.spare.acquire(blocking=False):
                helper = threading.Thread(target=copy_context().run, args=(self._help,))
                helper.start()
                self._working += 1
                self._helpers.append(helper)
            return task

    def _advance(self, place: int, steps: Generator) -> None:
        try:
            while True:
                next(steps)
                check_cancelled()
                self._progress.step()
                if 0 < len(self._waiting) < self._budget.n_threads:
                    return self._waiting.append((place, steps))
        except StopIteration as end:
            self._results[place] = end.value
            self._progress.step()

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self._budget.failures.append(error)
            self._budget.stop.set()


def _in_processes(
    function: Callable[[Any], Any], items: list[Any], n_jobs: int | None, progress: Progress
) -> list[Any]:
    """On the joblib backend that the caller has chosen."""
    from joblib.parallel import Parallel, delayed, get_active_backend

    count_threads(n_jobs)
    streams = get_active_backend(prefer="threads")[0].supports_return_generator
    parallel = Parallel(n_jobs or -1, return_as="generator" if streams else "list", batch_size=1)
    results = []
    # A task carries its data, and takes no arguments. joblib would scatter large arguments
    # over a Dask cluster, and scattered data cannot be made again when a worker is lost.
    outputs = parallel(delayed(_Remote(function, item))() for item in items)
    try:
        for result in outputs:
            results.append(result)
            progress.step()
    except BaseException as error:
        if streams:
            outputs.throw(error)  # raises it again, once joblib has dropped the waiting tasks
        raise
    return results


@dataclass(eq=False, repr=False)
class _Remote:
    function: Callable[[Any], Any]
    item: Any

    def __call__(self) -> Any:
        with _spending(1):
            return _finish(_steps(self.function, self.item), Progress())
