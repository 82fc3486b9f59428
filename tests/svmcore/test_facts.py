"""What theory says of any SVM holds for what svmcore returns."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from svmcore import Kernel

TOL = 1e-9


@pytest.mark.parametrize("squared", [False, True])
def test_primal_is_above_dual_on_the_way_and_meets_it_at_the_end(task, solver, epsilon, squared):
    book = task(60, epsilon, C=2.0, squared=squared)
    best = book.solve(solver=solver, tol=TOL)
    assert best.primal_objective == pytest.approx(best.dual_objective, rel=1e-7)
    for seed in range(5):
        start = np.random.default_rng(seed).normal(size=60)
        point = book.solve(solver=solver, tol=1e3, start=start)  # Any feasible β meets this tol.
        assert book.gap(point.coef) > 0.1
        assert point.primal_objective > best.primal_objective
        assert point.dual_objective < best.dual_objective


def test_safe_rows_have_no_weight_and_violators_sit_at_a_bound(task, solver, epsilon):
    book = task(120, epsilon, C=np.tile([1.0, 3.0], 60))
    solution = book.solve(solver=solver, tol=TOL)
    excess = book.excess(solution.coef, solution.intercept)
    safe, violating = excess < -1e-6, excess > 1e-6
    assert min(safe.sum(), violating.sum()) > 10
    assert not solution.coef[safe].any()
    assert np.array_equal(np.abs(solution.coef[violating]), book.C[violating])


def test_the_support_vectors_alone_give_the_same_function(task, solver, epsilon):
    book = task(120, epsilon, C=3.0)
    whole = book.solve(solver=solver, tol=TOL)
    kept = whole.support
    assert len(whole.free) and len(kept) < 110
    part = replace(book, X=book.X[kept], y=book.y[kept]).solve(solver=solver, tol=TOL)
    assert_allclose(part.function(book.X), whole.fitted, atol=1e-6)


@pytest.mark.parametrize("squared", [False, True])
def test_a_whole_number_weight_equals_repeating_the_row(task, solver, epsilon, squared):
    counts = np.arange(60) % 4
    book = task(60, epsilon, C=1.0 * counts, squared=squared)
    repeated = replace(book, X=book.X.repeat(counts, axis=0), y=book.y.repeat(counts), C=1.0)
    weighted, plain = (b.solve(solver=solver, tol=TOL) for b in (book, repeated))
    assert_allclose(weighted.function(book.X), plain.function(book.X), atol=1e-6)


def test_the_margin_is_half_the_distance_between_two_separable_classes(textbook, solver):
    X = np.array([[0.0, 0.0], [-1.0, -2.0], [3.0, 4.0], [6.0, 4.0]])
    book = textbook(X, np.array([-1.0, -1.0, 1.0, 1.0]), Kernel("linear"), np.inf)
    solution = book.solve(solver=solver, tol=TOL)
    assert solution.margin == pytest.approx(2.5)
    assert solution.intercept == pytest.approx(-1)
    assert_allclose(solution.coef, [-0.08, 0, 0.08, 0], atol=1e-9)


def test_no_tube_and_no_slack_interpolate(task, solver):
    book = task(50, 0.0, C=np.inf, kernel=Kernel("exponential"))
    assert_allclose(book.solve(solver=solver, tol=TOL).function(book.X), book.y, atol=1e-8)


def test_a_wider_tube_leaves_fewer_support_vectors(task, solver):
    counts = [
        len(task(150, width, C=10.0).solve(solver=solver).support) for width in (0, 0.2, 0.5, 1.5)
    ]
    assert counts == sorted(set(counts), reverse=True)
    assert counts[0] == 150
    assert counts[-1] < 15


def test_a_kernel_is_the_dot_product_of_its_feature_map(task, epsilon):
    book = task(50, epsilon, features=2, kernel=Kernel("poly", gamma=1.0, degree=2, coef0=0.0))
    u, v = book.X.T
    mapped = np.column_stack([u**2, v**2, np.sqrt(2) * u * v])
    assert_allclose(book.kernel(book.X, book.X), mapped @ mapped.T, atol=1e-12)
    explicit = replace(book, X=mapped, kernel=Kernel("linear"))
    assert_allclose(book.solve(tol=TOL).fitted, explicit.solve(tol=TOL).fitted, atol=1e-6)
