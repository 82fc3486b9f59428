import threading
import time
from concurrent.futures import CancelledError

import joblib
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from svmcore._solvers import active_set
from svmimpute._runtime import tasks as _tasks
from svmimpute._runtime.progress import Progress


def blas_threads(_=None):
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


@pytest.mark.parametrize("n_jobs", [1, 3, -1, None])
def test_results_keep_their_order_and_are_counted(n_jobs):
    progress = Progress()
    assert _tasks.run(abs, range(0, -9, -1), n_jobs=n_jobs, progress=progress) == list(range(9))
    assert progress.done == progress.total == 9


@pytest.mark.parametrize("n_jobs", [0, 1.5, "2", True])
def test_a_bad_n_jobs_is_named(n_jobs):
    with pytest.raises(ValueError, match="n_jobs"):
        _tasks.run(abs, [1], n_jobs=n_jobs)


@pytest.mark.parametrize("n_jobs", [1, 2, 3])
def test_runs_inside_runs_never_have_more_threads_at_work_than_were_asked_for(n_jobs):
    at_work, counts = set(), []

    def inner(_):
        at_work.add(threading.get_ident())
        time.sleep(0.002)
        counts.append(len(at_work))
        at_work.remove(threading.get_ident())

    _tasks.run(lambda _: _tasks.run(inner, range(6), n_jobs=8), range(5), n_jobs=n_jobs)
    assert len(counts) == 30 and max(counts) <= n_jobs


def test_the_last_task_gets_the_cores_that_the_others_have_left():
    both_running, first_done = threading.Barrier(2, timeout=30), threading.Event()

    def outer(is_last):
        if not is_last:
            return first_done.set()
        first_done.wait(30)
        time.sleep(0.2)
        return sorted(_tasks.run(lambda _: both_running.wait(), range(2), n_jobs=2))

    assert _tasks.run(outer, [False, True], n_jobs=2) == [None, [0, 1]]


def test_the_last_few_tasks_take_turns_step_by_step():
    order, progress = [], Progress()

    def chain(number):
        for _ in range(4):
            order.append(number)
            time.sleep(0.005)
            yield
        return number

    assert _tasks.run(chain, range(3), n_jobs=2, progress=progress) == [0, 1, 2]
    assert order.index(2) < 4 and progress.done == 15


def test_a_backend_that_cannot_stream_its_results():
    with joblib.parallel_config(backend="multiprocessing"):
        assert _tasks.run(abs, [-1, -2, -3], n_jobs=2) == [1, 2, 3]


@pytest.mark.parametrize(("n_tasks", "in_turn"), [(1, False), (2, True)])
def test_the_cores_go_to_the_inner_run_if_the_outer_cannot_use_them(n_tasks, in_turn):
    both_running = threading.Barrier(2, timeout=30)

    def outer(_):
        return sorted(_tasks.run(lambda _: both_running.wait(), range(2), n_jobs=2))

    assert _tasks.run(outer, range(n_tasks), n_jobs=2, in_turn=in_turn) == [[0, 1]] * n_tasks


def test_blas_has_one_thread_in_a_task_and_its_own_count_afterwards():
    _tasks.run(abs, [0], n_jobs=1)
    with threadpool_limits(2, user_api="blas"):
        before = blas_threads()
        assert all(found <= {1} for found in _tasks.run(blas_threads, range(2), n_jobs=2))
        assert blas_threads() == before


def test_blas_gets_its_threads_back_when_a_solve_outlasts_a_fill():
    with threadpool_limits(2, user_api="blas"):
        before = blas_threads()
        fill, solve = _tasks.one_blas_thread(), active_set.one_blas_thread()
        fill.__enter__()
        with solve:
            fill.__exit__(None, None, None)
            assert blas_threads() <= {1}
        assert blas_threads() == before


@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt])
def test_a_failure_or_ctrl_c_cancels_the_tasks_still_running(error):
    started, cancelled = threading.Event(), threading.Event()

    class Interrupted(Progress):
        def step(self):
            raise error

    def task(is_slow):
        if not is_slow:
            return started.wait(30)
        started.set()
        try:
            for _ in range(3000):
                time.sleep(0.01)
                _tasks.check_cancelled()
        except CancelledError:
            cancelled.set()

    with pytest.raises(error):
        _tasks.run(task, [False, True], n_jobs=2, progress=Interrupted())
    assert cancelled.wait(20)
