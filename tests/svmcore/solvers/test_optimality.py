"""Every solver reaches the optimum that a dense QP solve finds, on every form of the problem."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose

from svmcore import Kernel

KERNELS = [
    Kernel("linear"),
    Kernel("poly", gamma=0.25, degree=2, coef0=1.0),
    Kernel("rbf", gamma=0.5),
    Kernel("rbf", gamma=20.0),
    Kernel("exponential", gamma=0.5),
    Kernel("imq", imq_c=0.5),
]


@pytest.mark.parametrize("squared", [False, True])
@pytest.mark.parametrize("epsilon", [None, 0.0, 0.2])
def test_the_optimum_is_that_of_a_dense_qp_solve(task, solver, epsilon, squared):
    C = np.tile([0.5, 2.0, 0.0, 5.0], 6)
    book = task(24, epsilon, C=C, squared=squared)
    expected = book.dense_qp()
    solution = book.solve(solver=solver, tol=1e-8)
    assert solution.converged
    assert book.gap(solution.coef) <= 1e-8
    assert book.dual(solution.coef) == pytest.approx(book.dual(expected), rel=1e-9)
    assert_allclose(solution.coef, expected, atol=1e-4)


def test_each_kernel_gives_the_objective_of_a_dense_qp_solve(task, solver, kernel, epsilon):
    book = task(20, epsilon, kernel=kernel, C=3.0)
    solution = book.solve(solver=solver, tol=1e-8)
    assert book.dual(solution.coef) == pytest.approx(book.dual(book.dense_qp()), rel=1e-8)


@st.composite
def problems(draw):
    """Small problems on a coarse grid, so that equal rows, ties and singular blocks are common."""
    n, features = draw(st.integers(2, 40)), draw(st.integers(1, 5))

    def grid(shape):
        return draw(arrays(int, shape, elements=st.integers(-8, 8), fill=st.nothing())) / 4

    X, y = grid((n, features)), grid(n)
    weights = draw(arrays(float, n, elements=st.sampled_from([1.0, 0.0, 0.1, 3.0])))
    weights[:2] = 1
    epsilon = draw(st.sampled_from([None, 0.0, 0.1, 1.0]))
    if epsilon is None:
        y = np.where(y > 0, 1.0, -1.0)
        y[:2] = 1, -1
    C = weights * draw(st.sampled_from([1.0, 1e-3, 30.0]))
    return X, y, draw(st.sampled_from(KERNELS)), C, epsilon, draw(st.booleans())


@settings(max_examples=60, deadline=None, derandomize=True)
@given(problems(), st.sampled_from([1e-3, 1e-7]))
def test_the_kkt_conditions_hold_on_drawn_problems(textbook, solver, drawn, tol):
    book = textbook(*drawn)
    solution = book.solve(solver=solver, tol=tol)
    assert solution.converged
    assert book.gap(solution.coef) <= tol
    # A gap of tol lets each row add at most about C·tol to the distance between the objectives.
    distance = book.primal(solution.coef, solution.intercept) - book.dual(solution.coef)
    assert -1e-9 <= distance <= tol * (book.costs.sum() + np.abs(solution.coef).sum())


@pytest.mark.parametrize("squared", [False, True])
def test_a_problem_of_several_blocks_and_chunks_is_solved(task, solver, epsilon, squared):
    n = {"smo": 3000, "chunking": 3000, "interior_point": 400, "active_set": 500}[solver]
    book = task(n, epsilon, C=2.0, squared=squared)
    assert book.gap(book.solve(solver=solver).coef) <= 1e-3


@pytest.mark.parametrize("squared", [False, True])
def test_the_hard_margin_leaves_no_row_on_the_wrong_side(task, solver, epsilon, squared):
    book = task(60, epsilon, C=np.inf, squared=squared, noise=0, kernel=Kernel("rbf", gamma=1.0))
    solution = book.solve(solver=solver, tol=1e-6)
    assert book.gap(solution.coef) <= 1e-6
    assert book.excess(solution.coef, solution.intercept).max() <= 1e-6


def test_any_start_leads_to_the_same_optimum(task, solver, epsilon):
    book = task(80, epsilon, C=2.0)
    start = np.random.default_rng(1).normal(scale=3, size=80)
    unchanged = start.copy()
    warm = book.solve(solver=solver, tol=1e-8, start=start)
    assert book.gap(warm.coef) <= 1e-8
    assert_allclose(warm.fitted, book.solve(tol=1e-8).fitted, atol=1e-6)
    assert np.array_equal(start, unchanged)


def test_a_start_at_the_optimum_takes_no_step(task, solver, epsilon):
    book = task(80, epsilon)
    assert book.solve(solver=solver, start=book.solve(tol=1e-6).coef).n_iter == 0


@pytest.mark.parametrize("seed", range(8))
def test_a_warm_start_leaves_no_crumb_when_every_target_is_inside_the_tube(textbook, solver, seed):
    rng = np.random.default_rng(seed)
    book = textbook(rng.normal(size=(12, 2)), rng.uniform(-1, 1, 12), Kernel("rbf"), epsilon=5.0)
    solution = book.solve(solver=solver, start=rng.uniform(-1, 1, 12))
    assert len(solution.support) == 0
    assert solution.intercept == pytest.approx((book.y.max() + book.y.min()) / 2)
