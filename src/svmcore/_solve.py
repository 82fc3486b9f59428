"""From a problem to its solution, by any of the solvers."""

import importlib
import threading
import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from svmcore._checks import Floats, as_row_values, require_choice, require_finite, require_number
from svmcore._kernels import is_built_in
from svmcore._problem import Problem
from svmcore._solution import Solution, Support
from svmcore._solvers.contract import Limits, Outcome, Stop
from svmcore._threads import count_threads

SOLVERS = ("smo", "chunking", "interior_point", "active_set")
_ROWS_TO_PROBE = 256


def solve(
    problem: Problem,
    *,
    solver: str = "smo",
    tol: float = 1e-3,
    max_iter: int = -1,
    start: Any = None,
    n_jobs: int | None = None,
    cancel: threading.Event | None = None,
) -> Solution:
    """Solve a support vector problem.

    Parameters
    ----------
    problem : Problem
    solver : {"smo", "chunking", "interior_point", "active_set"}
    tol : float
        The KKT gap to reach, in the units of y.
    max_iter : int
        The most steps to take. With -1 the solver goes on while the gap keeps shrinking.
    start : array of shape (n_rows,), optional
        Coefficients to start from, such as those for a nearby C. They are made feasible first.
    n_jobs : int, optional
        Threads; by default every core that the process may use. It changes no bit of the result.
    cancel : threading.Event, optional
        Once it is set, the solve ends with `concurrent.futures.CancelledError`.

    Returns
    -------
    Solution

    Warns
    -----
    sklearn.exceptions.ConvergenceWarning
        If the gap is not within `tol`, or the user's own kernel is seen to be indefinite.

    Examples
    --------
    >>> from svmcore import Kernel, KernelMatrix, Problem, solve
    >>> matrix = KernelMatrix([[0.0], [1.0], [2.0]], Kernel("linear"))
    >>> solution = solve(Problem.regression(matrix, [1.0, 3.0, 5.0], C=10.0, epsilon=0.0))
    >>> solution.function([[3.0]]).round(3)
    array([7.])
    """
    if not isinstance(problem, Problem):
        raise TypeError("problem must come from Problem.classification or Problem.regression.")
    limits = Limits(tol, max_iter, count_threads(n_jobs), cancel)
    check_options(solver, limits)
    outcome = run_solver(problem, solver, limits, start)
    vectors = problem.matrix._vectors(np.flatnonzero(outcome.coef))
    support = Support(problem.matrix.kernel, vectors, slice(None), tol)
    solution = conclude(problem, outcome, support)
    warn_of(find_doubt(problem, solver, outcome, solution), stacklevel=3)
    return solution


def check_options(solver: str, limits: Limits) -> None:
    require_choice(solver, "solver", SOLVERS)
    require_number(limits.tol, "tol", above=0)
    require_number(limits.max_iter, "max_iter", at_least=-1, whole=True)


def run_solver(problem: Problem, solver: str, limits: Limits, start: Any) -> Outcome:
    limits.check_cancel()
    coef = np.zeros(len(problem.y)) if start is None else _feasible(problem, start)
    # The other solvers need SciPy's linear algebra, which is slow to import.
    outcome = importlib.import_module(f"svmcore._solvers.{solver}").run(problem, coef, limits)
    # A hard margin that ends far worse than it began has been swamped by rounding.
    gave_up = outcome.stop and problem._is_hard and limits.max_iter < 0
    if gave_up and problem.kkt_gap(outcome.coef, outcome.residual) > 100 * np.ptp(problem.y):
        raise problem._infeasible()
    if (outcome.coef.min() < 0) != (outcome.coef.max() > 0):
        # Coefficients of one sign that sum to zero are crumbs left by rounding.
        return replace(outcome, coef=np.zeros(len(coef)), residual=problem.y)
    return outcome


def _feasible(problem: Problem, start: Any) -> Floats:
    """Clip to the bounds, then shrink the heavier sign until the sum is zero."""
    coef = as_row_values(start, len(problem.y), "start")
    require_finite(coef, "start")
    np.clip(coef, problem.lower, problem.upper, out=coef)
    excess = coef.sum()
    # A sum that is zero but for rounding stays, or rows at a bound would come off it.
    if abs(excess) > 1e-13 * np.abs(coef).sum():
        heavier = coef > 0 if excess > 0 else coef < 0
        coef[heavier] *= -coef[~heavier].sum() / coef[heavier].sum()
    return coef


def conclude(problem: Problem, outcome: Outcome, support: Support) -> Solution:
    coef, residual = outcome.coef, outcome.residual
    up, down = problem._up_down(coef, residual)
    top, bottom = float(up.max()), float(down.min())
    on_edge = up[(up == down) & (coef != 0)]
    intercept = float(on_edge.sum() / len(on_edge)) if len(on_edge) else top / 2 + bottom / 2
    fitted = problem.y - residual + intercept
    if problem._loss.squared:
        fitted -= problem.ridge * coef
    gap = max(top - bottom, 0.0)
    converged = gap <= support.tol and not outcome.stop
    loss = problem._loss
    return Solution(
        coef, intercept, fitted, converged, gap, outcome.n_iter, outcome.cache, loss, support
    )


def find_doubt(problem: Problem, solver: str, outcome: Outcome, solution: Solution) -> str:
    """The warning that this solution needs, if any."""
    doubts = []
    if not solution.converged:
        doubts.append(
            f"The solver stopped at a KKT gap of {solution.kkt_gap:.3g}, before it could show "
            f"that tol={solution._support.tol:g} is met: "
            f"{(outcome.stop or Stop.ROUNDING).value}. "
            "Scale the features (for example with StandardScaler), lower C, or raise tol or "
            "max_iter."
        )
        if solver != "interior_point":
            doubts.append("For a very large C, try solver='interior_point'.")
    # Users of the sigmoid kernel know it to be indefinite; it is named only when that has hurt.
    if (doubts or not is_built_in(problem.matrix.kernel)) and _looks_indefinite(problem):
        doubts.append(
            "The kernel matrix is not symmetric positive semi-definite, so the problem is not "
            f"convex and this solution (KKT gap {solution.kkt_gap:.3g}) may not be the best. "
            "svmcore.check_mercer shows the eigenvalues."
        )
    return " ".join(doubts)


def _looks_indefinite(problem: Problem) -> bool:
    """Try a sample of rows, leaving room for a kernel that was computed in float32."""
    rows = np.arange(0, len(problem.y), -(-len(problem.y) // _ROWS_TO_PROBE))
    block = problem.matrix.block(rows, rows)
    allowance = 1e-5 * np.abs(block).max() * np.sqrt(len(rows))
    if np.abs(block - block.T).max() > allowance:
        return True
    return bool(np.linalg.eigvalsh(block)[0] < -allowance)


def warn_of(doubt: str, stacklevel: int) -> None:
    if doubt:
        from sklearn.exceptions import ConvergenceWarning

        warnings.warn(doubt, ConvergenceWarning, stacklevel=stacklevel)
