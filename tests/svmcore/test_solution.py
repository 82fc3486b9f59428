"""Every figure of a solution, recomputed from its coefficients."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from svmcore import Kernel


@pytest.mark.parametrize("squared", [False, True])
def test_the_figures_are_those_of_the_textbook(task, solver, epsilon, squared):
    book = task(90, epsilon, C=np.tile([1.0, 0.0, 4.0], 30), squared=squared)
    solution = book.solve(solver=solver, tol=1e-9)
    coef, intercept = solution.coef, solution.intercept
    assert solution.kkt_gap == pytest.approx(book.gap(coef), abs=1e-12)
    assert solution.primal_objective == pytest.approx(book.primal(coef, intercept), rel=1e-10)
    assert solution.dual_objective == pytest.approx(book.dual(coef), rel=1e-10)
    assert solution.margin == pytest.approx((coef @ book.K @ coef) ** -0.5, rel=1e-10)
    assert_allclose(solution.fitted, book.K @ coef + intercept, atol=1e-11)
    assert_allclose(solution.function(book.X), solution.fitted, atol=1e-9)
    assert_allclose(solution.slack, np.maximum(book.excess(coef, intercept), 0), atol=1e-11)
    assert solution.n_iter > 0


def test_both_multipliers_are_complementary_to_their_constraints(task, solver, epsilon):
    book = task(90, epsilon, C=np.tile([1.0, 0.0, 4.0], 30))
    solution = book.solve(solver=solver, tol=1e-9)
    alpha, mu, slack = solution.multipliers, solution.slack_multipliers, solution.slack
    excess = book.excess(solution.coef, solution.intercept)
    assert min(alpha.min(), mu.min()) >= 0
    assert_allclose(alpha + mu, book.C)
    assert_allclose(alpha * (slack - excess), 0, atol=1e-8)
    assert_allclose(mu * slack, 0, atol=1e-8)
    assert_array_equal(solution.free, np.flatnonzero((book.C > 0) & (np.abs(excess) < 1e-8)))
    assert_array_equal(solution.bounded, np.flatnonzero((book.C > 0) & (excess > 1e-8)))
    assert_array_equal(solution.support, np.union1d(solution.free, solution.bounded))


def test_under_squared_loss_a_multiplier_is_twice_c_times_the_slack(task, solver, epsilon):
    solution = task(90, epsilon, C=3.0, squared=True).solve(solver=solver, tol=1e-9)
    assert_allclose(solution.multipliers, 6 * solution.slack, atol=1e-7)
    assert not len(solution.bounded)


def test_the_objectives_of_a_hard_margin_are_half_its_inverse_square(task, solver, epsilon):
    book = task(40, epsilon, C=np.inf, kernel=Kernel("exponential"))
    solution = book.solve(solver=solver, tol=1e-9)
    assert solution.primal_objective == pytest.approx(0.5 / solution.margin**2)
    assert solution.dual_objective == pytest.approx(solution.primal_objective)


def test_with_no_free_row_the_intercept_is_the_middle_of_its_range(textbook, solver):
    book = textbook(np.array([[1.0], [3.0]]), np.array([-1.0, 1.0]), Kernel("linear"), 0.1)
    solution = book.solve(solver=solver)
    assert not len(solution.free)
    assert solution.fitted == pytest.approx([-0.2, 0.2])


@pytest.mark.parametrize("tol", [1e-1, 1e-3])
def test_figures_from_float32_are_well_within_tol(task, epsilon, tol):
    book = task(800, epsilon, C=10.0)
    solution = book.solve(tol=tol)
    assert solution.kkt_gap == pytest.approx(book.gap(solution.coef), abs=tol / 10)
    assert_allclose(solution.fitted, book.K @ solution.coef + solution.intercept, atol=tol / 2)
