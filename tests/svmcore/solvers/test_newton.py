"""The two solvers that take Newton steps, and the factor that they share."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_info, threadpool_limits

from svmcore import Kernel
from svmcore._solvers import active_set, newton
from svmcore._threads import one_blas_thread


def bordered_solve(H, gradient, total):
    ones = np.ones((len(H), 1))
    system = np.block([[H, ones], [ones.T, np.zeros((1, 1))]])
    return np.linalg.solve(system, [*gradient, total])[:-1]


def test_the_step_solves_the_kkt_system_as_rows_come_and_go():
    rng = np.random.default_rng(0)
    root = rng.normal(size=(12, 20))
    H, gradient, held = root @ root.T, rng.normal(size=12), [0, 1, 2, 3]
    model = newton.NewtonModel(H[:4, :4], 1.0)
    for row, leaving in zip(range(4, 12), [None, 0, None, 6, 3, None, 6, 1], strict=True):
        model.append(H[row, held], H[row, row])
        held.append(row)
        if leaving is not None:
            model.remove(leaving)
            del held[leaving]
        expected = bordered_solve(H[np.ix_(held, held)], gradient[held], 0.5)
        assert_allclose(model.step(gradient[held], 0.5), expected, atol=1e-10)


@pytest.mark.parametrize("H", [np.zeros((3, 3)), np.ones((3, 3)), np.diag([1.0, -5.0, 0.0])])
def test_the_step_is_downhill_on_a_singular_or_indefinite_block(H):
    gradient = np.array([1.0, -3.0, 2.0])
    step = newton.NewtonModel(H, 1.0).step(gradient)
    assert gradient @ step > 0
    assert abs(step.sum()) <= 1e-9 * np.abs(step).sum()


def test_blas_threads_come_back_when_the_last_of_two_overlapping_fits_ends():
    def threads():
        return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]

    with threadpool_limits(2):
        before = threads()
        first, second = one_blas_thread(), one_blas_thread()
        first.__enter__()
        with second:
            first.__exit__(None, None, None)
            assert threads() == [1] * len(before)
        assert threads() == before


@pytest.mark.parametrize("solver", ["interior_point", "active_set"])
@pytest.mark.parametrize("name", ["linear", "rbf"])
def test_a_huge_c_takes_few_steps(task, solver, name, epsilon):
    book = task(150, epsilon, C=1e6, kernel=Kernel(name, gamma=0.25))
    solution = book.solve(solver=solver, tol=1e-5)
    assert book.gap(solution.coef) <= 1e-5
    assert solution.n_iter <= (50 if solver == "interior_point" else 20 * 150)


@pytest.mark.parametrize("squared", [False, True])
def test_the_interior_point_method_needs_no_help_from_its_crossover(
    task, epsilon, squared, monkeypatch
):
    monkeypatch.setattr(active_set, "_Block", None)
    book = task(200, epsilon, C=10.0, squared=squared)
    solution = book.solve(solver="interior_point", tol=1e-9)
    assert book.gap(solution.coef) <= 1e-9
    assert solution.n_iter <= 25


def test_the_interior_point_method_refuses_a_large_problem_and_names_the_way_out(task):
    with pytest.raises(ValueError, match=r"at most 5,000 rows.*5,001.*solver='smo'"):
        task(5001).solve(solver="interior_point")


def test_rows_left_out_do_not_count_towards_that_limit(task):
    C = np.where(np.arange(6000) < 50, 1.0, 0.0)
    assert task(6000, C=C).solve(solver="interior_point").converged


def test_the_active_set_method_says_when_its_block_would_grow_too_large(task, monkeypatch):
    monkeypatch.setattr(active_set, "MAX_DENSE_ROWS", 50)
    with pytest.warns(ConvergenceWarning, match="at most 5,000 free rows"):
        task(400, 0.0, squared=True).solve(solver="active_set")


@pytest.mark.parametrize("solver", ["interior_point", "smo"])
def test_a_warning_does_not_advise_the_solver_that_is_in_use(task, solver):
    with pytest.warns(UserWarning, match="KKT gap") as caught:
        task(150).solve(solver=solver, max_iter=1)
    assert ("try solver=" in str(caught[0].message)) == (solver == "smo")
