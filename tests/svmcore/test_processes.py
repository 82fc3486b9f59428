"""Threads, forks, interrupts, memory and imports."""

import os
import re
import subprocess
import sys
import textwrap
import threading
from concurrent.futures import CancelledError, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import svmcore
from svmcore import SVC, Kernel, _native

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork and POSIX signals")

PRELUDE = """
import os, signal, sys, threading, time
import numpy as np
import svmcore

def regression(n, features, cache_size=200, C=1.0):
    X = np.random.default_rng(0).normal(size=(n, features))
    matrix = svmcore.KernelMatrix(X, svmcore.Kernel("rbf", gamma=1 / features), cache_size)
    return svmcore.Problem.regression(matrix, np.sin(3 * X[:, 0]), C)
"""


def run(script, **environment):
    """What a script prints in a fresh interpreter."""
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(script)]
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=120, env=os.environ | environment
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


@pytest.mark.parametrize(
    ("n", "features", "name", "tol"),
    [(5000, 4, "rbf", 1e-3), (3000, 120, "exponential", 1e-3), (2500, 30, "rbf", 1e-8)],
)
def test_the_thread_count_changes_no_bit(task, instruction_set, n, features, name, tol):
    book = task(n, kernel=Kernel(name, gamma=1 / features), features=features)
    one, three = (book.solve(tol=tol, n_jobs=jobs) for jobs in (1, 3))
    assert_array_equal(three.coef, one.coef)
    assert (three.intercept, three.n_iter) == (one.intercept, one.n_iter)
    assert_array_equal(three.function(book.X, n_jobs=3), one.function(book.X, n_jobs=1))


@pytest.mark.parametrize("kind", [SVC, svmcore.NuSVC])
def test_nor_when_there_are_rows_enough_to_share_choosing_and_shrinking(kind):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=30_000)
    X = rng.normal(size=(len(y), 8)) + 1.5 * y[:, None]
    settings = {"nu": 0.1} if kind is svmcore.NuSVC else {}
    one, three = (kind(**settings, probability=True, n_jobs=jobs).fit(X, y) for jobs in (1, 3))
    assert_array_equal(three.dual_coef_, one.dual_coef_)
    assert_array_equal(three.probA_, one.probA_)


def test_nor_with_any_solver(task, solver):
    book = task(300 if solver == "interior_point" else 1500, noise=0, C=10.0)
    one, two = (book.solve(solver=solver, n_jobs=jobs) for jobs in (1, 2))
    assert_array_equal(two.coef, one.coef)


@pytest.mark.parametrize("cache_size", [1, 200])
@pytest.mark.parametrize("multi_class", ["ovo", "ovr"])
def test_nor_when_classes_share_threads_and_a_cache(rows, multi_class, cache_size):
    X, y = rows(2400, 80, classes=4)
    one, *others = (
        SVC(multi_class=multi_class, cache_size=cache_size, n_jobs=jobs).fit(X, y)
        for jobs in (1, 2, 5)
    )
    for other in others:
        assert_array_equal(other.dual_coef_, one.dual_coef_)
        assert_array_equal(other.decision_function(X), one.decision_function(X))


def test_fits_in_several_threads_at_once_give_the_same_answers(task, solver):
    book = task(2200 if solver == "smo" else 150, features=80)
    alone = book.solve(solver=solver)
    with ThreadPoolExecutor(3) as pool:
        for solution in pool.map(lambda _: book.solve(solver=solver), range(3)):
            assert_array_equal(solution.coef, alone.coef)


def test_threads_may_share_one_matrix_and_its_cache(task):
    book = task(2200, features=80)
    shared = book.problem(cache_size=4)
    with ThreadPoolExecutor(3) as pool:
        for solution in pool.map(lambda _: svmcore.solve(shared), range(3)):
            assert book.gap(solution.coef) <= 1e-3


def test_a_cancel_flag_stops_each_solver(task, solver):
    cancel = threading.Event()
    cancel.set()
    with pytest.raises(CancelledError):
        task(200).solve(solver=solver, cancel=cancel)


@posix_only
def test_a_forked_child_fits_as_its_parent_did():
    script = """
        fit = lambda: svmcore.solve(regression(3000, 40), n_jobs=2).coef
        before = fit()
        if (child := os.fork()) == 0:
            signal.alarm(60)
            os._exit(0 if np.array_equal(fit(), before) else 1)
        print(os.waitpid(child, 0)[1], np.array_equal(fit(), before))
    """
    assert run(script) == ["0", "True"]


@posix_only
def test_ctrl_c_stops_a_fit_and_a_prediction_and_leaves_no_thread_at_work():
    # Each call is minutes of work. CPU seconds are measured, which a busy machine does not stretch.
    script = """
        problem = regression(100_000, 40, C=100.0)
        X = problem.matrix._values.X
        function = svmcore.DecisionFunction(problem.matrix.kernel, X, np.ones(len(X)), 0.0)
        svc, labels = svmcore.SVC(C=100, n_jobs=2), np.arange(len(X)) % 3
        signal.signal(signal.SIGINT, signal.default_int_handler)

        def interrupt():
            global sent
            began = time.process_time()
            while time.process_time() < began + 0.3:
                time.sleep(0.01)
            sent = time.process_time()
            os.kill(os.getpid(), signal.SIGINT)

        for call in (
            lambda: svmcore.solve(problem, n_jobs=2),
            lambda: svc.fit(X, labels),
            lambda: function(X, n_jobs=2),
        ):
            threading.Thread(target=interrupt).start()
            try:
                call()
            except KeyboardInterrupt:
                stopped = time.process_time()
                time.sleep(0.2)
                print(stopped - sent, time.process_time() - stopped)
    """
    to_stop, afterwards = np.array(run(script), dtype=float).reshape(3, 2).T
    assert to_stop.max() < 2  # One second on two threads.
    assert afterwards.max() < 0.05


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.skipif("asan" in os.environ.get("LD_PRELOAD", ""), reason="ASan holds freed memory")
@pytest.mark.parametrize(("n", "cache_size", "allowed"), [(7000, 10, 50), (300, 8000, 20)])
def test_memory_is_bounded_by_the_cache_and_by_need(n, cache_size, allowed):
    # The kernel matrix of 7,000 rows takes 196 MB in float32.
    script = f"""
        peak = lambda: open("/proc/self/status").read().split("VmHWM:")[1].split()[0]
        svmcore.solve(regression(50, 100))
        print(peak())
        svmcore.solve(regression({n}, 100, {cache_size}), n_jobs=2)
        print(peak())
    """
    before, after = map(int, run(script))
    assert (after - before) / 1024 < allowed


def test_solve_runs_without_scikit_learn_on_the_instruction_set_that_is_asked_for():
    script = """
        svmcore.solve(regression(50, 3))
        print("sklearn" in sys.modules, svmcore._native.instruction_set())
    """
    assert run(script, SVMCORE_ISA="baseline") == ["False", "baseline"]


def test_no_source_file_imports_scikit_learns_svm():
    importing = re.compile(r"^\s*(from|import) sklearn(\.svm| import .*\bsvm\b)", re.MULTILINE)
    sources = list(Path(__file__).parents[2].glob("src/**/*.py"))
    assert sources
    assert not [path for path in sources if importing.search(path.read_text(encoding="utf-8"))]


def test_show_config_names_the_instruction_set(instruction_set, capsys):
    svmcore.show_config()
    assert _native.instruction_set() == instruction_set
    assert instruction_set in capsys.readouterr().out
