"""The thread budget heeds the caller's limits, and gives BLAS back as it found it."""

import threading
from concurrent.futures import ThreadPoolExecutor

import joblib
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from svmcore import _threads
from svmcore._threads import count_threads, one_blas_thread


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def overlap(hold, look):
    """What two threads see inside and after holds, of which the first to start ends first."""
    turn = threading.Barrier(2, timeout=30)

    def call(is_first):
        if not is_first:
            turn.wait()
        with hold():
            if is_first:
                turn.wait()
            turn.wait()
            if not is_first:
                turn.wait()
            inside = look()
        if is_first:
            turn.wait()
        turn.wait()
        return inside, look()

    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(call, (True, False)))


@pytest.fixture
def many_cores(monkeypatch):
    monkeypatch.setattr(_threads, "usable_cores", lambda: 16)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    with one_blas_thread():  # so that every BLAS is loaded before a test limits them
        pass


def test_overlapping_calls_from_two_threads_limit_blas_and_restore_it(many_cores):
    with threadpool_limits(2):
        before = blas_threads()
        assert all(inside <= {1} for inside, _ in overlap(one_blas_thread, blas_threads))
        assert blas_threads() == before


def test_a_blas_with_a_count_for_each_thread_is_limited_in_each(monkeypatch):
    class OpenMP(threading.local):
        filepath, count = "libopenblas", 8

        def get_num_threads(self):
            return self.count

        def set_num_threads(self, count):
            self.count = count

    pool = OpenMP()
    monkeypatch.setattr(_threads, "_find_blas", lambda: [pool])
    assert overlap(_threads._BlasLimit().hold, pool.get_num_threads) == [(1, 8), (1, 8)]


@pytest.mark.parametrize("limit", [1, 2])
def test_the_default_heeds_threadpoolctl_but_not_our_own_hold(many_cores, limit):
    if not blas_threads():
        pytest.skip("threadpoolctl cannot limit this BLAS")
    with threadpool_limits(limit):
        assert (count_threads(None), count_threads(-1), count_threads(3)) == (limit, 16, 3)
        with one_blas_thread():
            assert count_threads(None) == limit


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_workers_of_joblib_share_the_cores(monkeypatch, backend):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    counts = joblib.Parallel(2, backend)(joblib.delayed(count_threads)(None) for _ in range(2))
    assert sum(counts) <= max(2, joblib.cpu_count())
