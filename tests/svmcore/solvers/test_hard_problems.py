"""On problems that strain the arithmetic, the promised gap is met or the solver says it is not."""

import re
import warnings
from dataclasses import replace

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning

from svmcore import Kernel


def solve_honestly(book, tol=1e-3, **options):
    """Solve, check the verdict against the recomputed gap, and return any warning's text."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ConvergenceWarning)
        solution = book.solve(tol=tol, **options)
    gap = book.gap(solution.coef)
    # The judge sums in float64 too, and in another order.
    rounding = 4 * np.finfo(float).eps * (np.abs(book.K) @ np.abs(solution.coef)).max()
    assert len(caught) == (not solution.converged)
    if solution.converged:
        assert gap <= tol + rounding
        return ""
    message = str(caught[0].message)
    assert solution.kkt_gap == pytest.approx(gap, rel=1e-6, abs=rounding)
    numbers = [float(s) for s in re.findall(r"\d+\.?\d*(?:e[-+]\d+)?", message)]
    assert pytest.approx(solution.kkt_gap, rel=0.05) in numbers
    return message


@pytest.mark.parametrize(("scale", "degree"), [(3000, 3), (1, 25)])
def test_a_wild_polynomial_ends_converged_or_with_advice(task, solver, epsilon, scale, degree):
    n = 600 if solver == "smo" else 50
    book = task(n, epsilon, kernel=Kernel("poly", gamma=1.0, degree=degree, coef0=1.0))
    message = solve_honestly(replace(book, X=scale * (book.X + 1)), solver=solver)
    assert not message or "scal" in message.lower()


def test_overflow_is_an_error(task, solver):
    book = task(50, kernel=Kernel("poly", degree=80))
    with pytest.raises(ValueError, match="overflow"):
        replace(book, X=3000 * book.X).solve(solver=solver)


@pytest.mark.parametrize(("C", "tol"), [(1e6, 1e-3), (1.0, 1e-9), (1e6, 1e-9), (1.0, 1e-300)])
def test_a_huge_c_or_a_tiny_tol_is_met_or_admitted(task, solver, epsilon, C, tol):
    message = solve_honestly(task(120, epsilon, features=2, noise=1, C=C), tol, solver=solver)
    assert not (message and (C, tol) == (1.0, 1e-9))


@pytest.mark.parametrize("max_iter", [0, 1, 3])
def test_max_iter_stops_the_solver_and_the_warning_names_it(task, solver, epsilon, max_iter):
    book = task(100, epsilon)
    assert "reached max_iter" in solve_honestly(book, solver=solver, max_iter=max_iter)


@pytest.mark.parametrize("squared", [False, True])
@pytest.mark.parametrize("kernel", [Kernel("linear"), Kernel("poly", degree=2, coef0=1.0)])
def test_a_hard_margin_that_cannot_be_met_is_an_error(task, solver, epsilon, kernel, squared):
    with pytest.raises(ValueError, match=r"C ?= ?inf"):
        task(300, epsilon, kernel=kernel, C=np.inf, squared=squared).solve(solver=solver)


def test_equal_rows_that_disagree_rule_out_a_hard_margin(task, solver, epsilon):
    book = task(100, epsilon, kernel=Kernel("exponential"), C=np.inf)
    book.X[book.y.argmax()] = book.X[book.y.argmin()]
    with pytest.raises(ValueError, match=r"C ?= ?inf"):
        book.solve(solver=solver)


def test_a_narrow_hard_margin_is_not_taken_for_none(textbook, solver):
    X = np.array([[-1.0, 0.3], [-1e-4, 1.0], [-1e-4, -1.0], [1e-4, 0.2], [1.0, -0.5]])
    book = textbook(X, np.sign(X[:, 0]), Kernel("linear"), np.inf)
    assert book.solve(solver=solver).margin == pytest.approx(1e-4, rel=1e-2)


def test_a_soft_row_may_cross_a_margin_that_is_hard_for_the_others(textbook, solver):
    X, y = np.array([[-1.0], [1.0], [1.0]]), np.array([-1.0, 1.0, -1.0])
    book = textbook(X, y, Kernel("linear"), np.array([np.inf, np.inf, 2.0]))
    assert book.solve(solver=solver, tol=1e-8).fitted == pytest.approx([-1, 1, 1])


@pytest.mark.parametrize("squared", [False, True])
@pytest.mark.parametrize("diagonal", [0.0, 1.0])
def test_an_indefinite_matrix_ends_with_a_warning(task, solver, epsilon, diagonal, squared):
    book = task(60, epsilon, kernel=Kernel("precomputed"), squared=squared)
    noise = np.triu(np.random.default_rng(0).normal(size=(60, 60)), 1)
    book = replace(book, X=noise + noise.T + diagonal * np.eye(60))
    with pytest.warns(Warning) as caught:
        solution = book.solve(solver=solver)
    assert any("definite" in str(warning.message) for warning in caught)
    assert not any(warning.category is RuntimeWarning for warning in caught)
    assert np.isfinite(solution.coef).all()


@pytest.mark.parametrize(
    ("kernel", "spread", "C"),
    [
        (Kernel("rbf", gamma=0.25), 0, 300.0),  # Σ|β| is large.
        (Kernel("rbf", gamma=0.25), 1000, 3.0),  # γ‖x‖² is large, and centring cannot mend it.
        (Kernel("exponential", gamma=2.0), 1000, 3.0),
        (Kernel("imq", imq_c=0.01), 100, 3.0),
        (Kernel("poly", gamma=0.25, degree=2, coef0=1.0), 3, 1.0),
        (Kernel("linear"), 30, 1.0),
    ],
)
def test_float32_speed_never_weakens_the_gap(task, instruction_set, kernel, spread, C):
    book = task(500, 0.1, kernel=kernel, C=C)
    book.X[::2] += spread
    book.X[1::10] = book.X[3::10] + 1e-5  # Near rows, whose distance a dot product loses.
    assert book.gap(book.solve().coef) <= 1e-3


@pytest.mark.parametrize("scale", [1e-30, 1e-6, 1e6, 1e30])
def test_targets_of_any_size_give_the_same_fit_in_their_own_units(task, solver, scale):
    book = task(80, 0.1)
    scaled = replace(book, y=scale * book.y, C=scale, epsilon=0.1 * scale)
    fitted = scaled.solve(solver=solver, tol=1e-6 * scale).fitted / scale
    assert fitted == pytest.approx(book.solve(tol=1e-6).fitted, abs=1e-4)


def test_noisy_rows_under_a_smooth_kernel_have_no_hard_margin_in_float64(task, solver, epsilon):
    book = task(200, epsilon, features=1, kernel=Kernel("rbf", gamma=0.5), C=np.inf)
    with pytest.raises(ValueError, match=r"C ?= ?inf"):
        book.solve(solver=solver)


@pytest.mark.parametrize("tol", [1e-5, 1e-9])
def test_a_smooth_target_is_interpolated_though_k_is_singular_in_float64(textbook, solver, tol):
    X = np.random.default_rng(0).normal(size=(120, 1))
    book = textbook(X, X[:, 0], Kernel("rbf", gamma=0.5), np.inf, 0.0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        assert book.gap(book.solve(solver=solver, tol=tol).coef) <= 1e-3
