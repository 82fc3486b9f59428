"""A batch gives what `solve` gives for each of its problems."""

import threading
from concurrent.futures import CancelledError

import numpy as np
import pytest

from svmcore import Kernel, KernelMatrix, Problem, _batches, solve
from svmcore._batches import solve_each


def make(epsilon):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 3))
    targets = np.sin(X @ rng.normal(size=(3, 4))).T.copy()
    C = rng.uniform(0.5, 3, 150) * (np.arange(150) % 5 > 0)
    matrix = KernelMatrix(X, Kernel("exponential", 0.5))
    return matrix, np.sign(targets) if epsilon is None else targets, C


@pytest.mark.parametrize("epsilon", [None, 0.0, 0.1])
@pytest.mark.parametrize("start", [0.0, 1.0])
@pytest.mark.parametrize("steps", [200, 0])
def test_each_problem_is_solved_from_any_start(epsilon, start, steps, monkeypatch):
    monkeypatch.setattr(_batches, "_STEPS_A_ROW", steps)
    matrix, targets, C = make(epsilon)
    coef = start * np.random.default_rng(1).normal(1, 2, targets.shape)
    fitted, intercepts = solve_each(matrix, targets, C, epsilon, coef, 1e-6)
    np.testing.assert_allclose(
        fitted, coef @ matrix.block(slice(None)) + intercepts[:, None], 0, 1e-5
    )
    for y, found in zip(targets, fitted, strict=True):
        problem = (
            Problem.classification(matrix, y, C, squared=True)
            if epsilon is None
            else Problem.regression(matrix, y, C, epsilon, squared=True)
        )
        expected = solve(problem, solver="interior_point", tol=1e-7)
        np.testing.assert_allclose(found, expected.fitted, atol=1e-4)
    assert not coef[:, C == 0].any()


def test_a_batch_can_be_cancelled():
    matrix, targets, C = make(0.0)
    targets, cancel = np.tile(targets, (500, 1)), threading.Event()
    cancel.set()
    with pytest.raises(CancelledError):
        solve_each(matrix, targets, C, 0.0, np.zeros(targets.shape), 1e-6, cancel)
