"""Posing a problem and calling `solve` with bad arguments."""

import numpy as np
import pytest

from svmcore import Kernel, KernelMatrix, Problem, solve

MATRIX = KernelMatrix(np.eye(3), Kernel("rbf"))
LABELS = [1, -1, 1]


@pytest.mark.parametrize(
    ("pose", "arguments", "message"),
    [
        (Problem.classification, {"y": [0, 1, 1]}, "-1 and \\+1"),
        (Problem.classification, {"y": [1, 1, 1]}, "one class"),
        (Problem.classification, {"y": LABELS, "C": [1, 0, 1]}, "one class"),
        (Problem.classification, {"y": [1, -1]}, "y must .* 3 rows"),
        (Problem.classification, {"y": LABELS, "C": [1, 1]}, "C must .* 3 rows"),
        (Problem.regression, {"y": [1, np.nan, 3]}, "y contains NaN"),
        (Problem.regression, {"y": LABELS, "C": 0}, "C must"),
        (Problem.regression, {"y": LABELS, "C": [1, -1, 1]}, "negative"),
        (Problem.regression, {"y": LABELS, "C": [1, np.nan, 1]}, "NaN"),
        (Problem.regression, {"y": LABELS, "epsilon": -0.1}, "epsilon"),
    ],
)
def test_a_bad_problem_is_refused(pose, arguments, message):
    with pytest.raises(ValueError, match=message):
        pose(MATRIX, **arguments)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("solver", "simplex"),
        ("tol", 0),
        ("max_iter", 1.5),
        ("n_jobs", 0),
        ("start", [0, 0]),
        ("start", [0, np.nan, 0]),
    ],
)
def test_a_bad_option_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        solve(Problem.classification(MATRIX, LABELS), **{name: value})


@pytest.mark.parametrize("C", [1.0, [0, 1, 0]])
@pytest.mark.parametrize("squared", [False, True])
@pytest.mark.parametrize("start", [None, [1, 0, -1]])
def test_one_row_or_one_value_gives_a_constant(solver, C, squared, start):
    y = [7, 7, 7] if C == 1 else [0, 7, 100]
    solution = solve(Problem.regression(MATRIX, y, C, 0.0, squared), solver=solver, start=start)
    assert solution.function(np.ones((2, 3))) == pytest.approx([7, 7], abs=1e-3)
