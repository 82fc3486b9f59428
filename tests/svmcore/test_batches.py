"""A batch gives what `solve` and `DecisionFunction` give for each of its problems."""

import threading
from concurrent.futures import CancelledError

import numpy as np
import pytest

from svmcore import DecisionFunction, Kernel, KernelMatrix, Problem, _batches, solve
from svmcore._batches import CellSums, solve_each

KERNEL = Kernel("exponential", 0.5)


def make(epsilon, n_cells):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_cells, 60, 3))
    targets = np.ascontiguousarray(np.moveaxis(np.sin(X @ rng.normal(size=(3, 2))), 2, 0))
    costs = rng.uniform(0.5, 3, (2, n_cells, 60)) * (rng.random((2, n_cells, 60)) > 0.2)
    matrix = KernelMatrix(X.reshape(-1, 3), KERNEL)
    return X, matrix, np.sign(targets) if epsilon is None else targets, costs


@pytest.mark.parametrize("epsilon", [None, 0.0, 0.1])
@pytest.mark.parametrize(("warm", "n_cells"), [(False, 1), (True, 1), (True, 3)])
@pytest.mark.parametrize("steps", [200, 0])
def test_each_problem_is_solved_from_any_start(epsilon, warm, n_cells, steps, monkeypatch):
    monkeypatch.setattr(_batches, "_STEPS_A_ROW", steps)
    X, matrix, targets, costs = make(epsilon, n_cells)
    start = np.random.default_rng(1).normal(1, 2, targets.shape) if warm else None
    found = solve_each(matrix, targets, costs, epsilon, start, 1e-6)
    for at in np.ndindex(2, 2, n_cells):
        own, y, C = KernelMatrix(X[at[2]], KERNEL), targets[at[1:]], costs[at[::2]]
        problem = (
            Problem.classification(own, y, C, squared=True)
            if epsilon is None
            else Problem.regression(own, y, C, epsilon, squared=True)
        )
        expected = solve(problem, solver="interior_point", tol=1e-7)
        np.testing.assert_allclose(found.sums[at], found.coef[at] @ own.block(slice(None)), 0, 1e-5)
        np.testing.assert_allclose(found.sums[at] + found.intercepts[at], expected.fitted, 0, 1e-4)
        assert not found.coef[at][C == 0].any()
    assert not found.constant.any()


def test_a_target_that_is_constant_where_it_costs_is_its_intercept():
    _, matrix, targets, costs = make(None, 2)
    targets[1, 0, costs[0, 0] > 0] = -1
    costs[1, 1] = 0
    found = solve_each(matrix, targets, costs, None, None, 1e-6)
    assert np.argwhere(found.constant).tolist() == [[0, 1, 0], [1, 0, 1], [1, 1, 1]]
    assert found.intercepts[found.constant].tolist() == [-1, 0, 0]
    assert not found.coef[found.constant].any() and not found.sums[found.constant].any()


def test_a_batch_can_be_cancelled():
    _, matrix, targets, costs = make(0.0, 1)
    targets, cancel = np.tile(targets, (1000, 1, 1)), threading.Event()
    cancel.set()
    with pytest.raises(CancelledError):
        solve_each(matrix, targets, costs, 0.0, None, 1e-6, cancel)


@pytest.mark.parametrize("kernel", [KERNEL, Kernel("rbf", 0.3), Kernel("linear"), Kernel(np.inner)])
def test_each_cell_sums_over_its_own_vectors(kernel):
    rng = np.random.default_rng(0)
    vectors, coef, X = (rng.normal(size=size) for size in [(90, 9), (90, 2), (30, 9)])
    found = CellSums(kernel, vectors, coef, [0, 50, 50, 70, 90]).at(X, [0, 20, 29, 29, 30])
    first = DecisionFunction(kernel, vectors[:50], coef[:50], 0.0, tol=0)(X[:20])
    last = DecisionFunction(kernel, vectors[70:], coef[70:], 0.0, tol=0)(X[29:])
    np.testing.assert_allclose(found, np.vstack([first, np.zeros((9, 2)), last]), 0, 1e-4)
