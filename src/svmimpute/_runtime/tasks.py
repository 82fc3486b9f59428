"""Independent tasks under one thread budget and one cancel flag.

Cores go to the outermost `run` that has more than one task. Inside a task everything is serial:
nested runs, the solver and BLAS. So results do not depend on the number of workers, nor on
whether they are threads or the processes of a Dask cluster.
"""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, TypeVar

import joblib
from joblib.parallel import get_active_backend

from svmcore._threads import count_threads, one_blas_thread

from .progress import Progress

__all__ = ["cancel_flag", "check_cancelled", "count_threads", "one_blas_thread", "run"]

Item = TypeVar("Item")
Result = TypeVar("Result")

_cancel: ContextVar[threading.Event | None] = ContextVar("cancel", default=None)


def run(
    function: Callable[[Item], Result],
    tasks: Iterable[Item],
    *,
    n_jobs: int | None,
    progress: Progress | None = None,
    in_turn: bool = False,
) -> list[Result]:
    """Call `function` on each task, and return the results in order.

    With `in_turn` the tasks go one by one, which leaves the cores to the runs inside them.
    """
    items = list(tasks)
    n_workers = count_threads(n_jobs)
    progress = progress or Progress()
    progress.add(len(items))
    stop = threading.Event()
    results: list[Result] = []
    with one_blas_thread():
        in_threads = getattr(get_active_backend(prefer="threads")[0], "uses_threads", False)
        nested = cancel_flag() is not None
        if in_turn or nested or len(items) < 2 or (in_threads and n_workers == 1):
            for item in items:
                check_cancelled()
                results.append(function(item))
                progress.step()
            return results
        parallel = joblib.Parallel(
            n_jobs=n_workers if in_threads or n_jobs is not None else -1,
            prefer="threads",
            return_as="generator",
            batch_size=1,
        )
        # A task carries its data, and takes no arguments. joblib would scatter large arguments
        # over a Dask cluster, and scattered data cannot be made again when a worker is lost.
        outputs = parallel(joblib.delayed(_Task(function, item, stop))() for item in items)
        try:
            for result in outputs:
                results.append(result)
                progress.step()
        except BaseException as error:
            stop.set()
            outputs.throw(error)  # raises it again, once joblib has dropped the waiting tasks
    return results


def cancel_flag() -> threading.Event | None:
    """Inside a parallel task, the event that is set once its result is no longer wanted."""
    return _cancel.get()


def check_cancelled() -> None:
    """Leave the current task if its run was interrupted or has failed."""
    flag = cancel_flag()
    if flag is not None and flag.is_set():
        raise CancelledError


@dataclass(eq=False, repr=False)
class _Task:
    function: Callable[[Any], Any]
    item: Any
    stop: threading.Event | None = None

    def __call__(self) -> Any:
        token = _cancel.set(self.stop or threading.Event())
        try:
            with one_blas_thread():
                check_cancelled()
                return self.function(self.item)
        finally:
            _cancel.reset(token)

    def __reduce__(self) -> tuple[Any, ...]:
        # An event cannot leave its process; there the backend cancels tasks itself.
        return _Task, (self.function, self.item)
