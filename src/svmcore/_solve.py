"""From a problem to its solution, by any of the solvers."""

import importlib
import sys
import threading
import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from svmcore import _native
from svmcore._checks import (
    as_row_values,
    find_range,
    require_choice,
    require_finite,
    require_number,
)
from svmcore._kernels import is_built_in
from svmcore._matrix import KernelMatrix
from svmcore._problem import Problem
from svmcore._solution import Solution, Support
from svmcore._solvers import smo
from svmcore._solvers.contract import Limits, Outcome, Stop
from svmcore._solvers.starts import find_start
from svmcore._threads import count_threads

SOLVERS = ("smo", "chunking", "interior_point", "active_set")
_INDEFINITE = (
    "The kernel matrix is not symmetric positive semi-definite, so the problem is not convex and "
    "this solution (KKT gap {:.3g}) may not be the best. "
    "svmcore.check_mercer shows the eigenvalues."
)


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
    solution, doubt = find_solution(problem, solver, limits, start)
    warn_of(doubt)
    return solution


def check_options(solver: str, limits: Limits) -> None:
    require_choice(solver, "solver", SOLVERS)
    require_number(limits.tol, "tol", above=0)
    require_number(limits.max_iter, "max_iter", at_least=-1, whole=True)


def find_solution(
    problem: Problem, solver: str, limits: Limits, start: Any, with_vectors: bool = True
) -> tuple[Solution, str]:
    """The solution, and the warning that it needs, if any. Every estimator comes this way too."""
    if problem._loss.has_groups and solver != "smo":
        raise ValueError(
            f"solver={solver!r} cannot solve a problem with nu, whose positive and negative "
            "coefficients each have a total. Use solver='smo'."
        )
    limits.check_cancel()
    if start is not None:
        start = as_row_values(start, problem.matrix.n_rows, "start")
        require_finite(start, "start")
    # The other solvers need SciPy's linear algebra, which is slow to import.
    method = smo if solver == "smo" else importlib.import_module(f"svmcore._solvers.{solver}")
    outcome = method.run(problem, find_start(problem, start, limits), limits)
    problem, outcome = outcome.settled(problem)
    # A hard margin that ends far worse than it began has been swamped by rounding.
    gave_up = outcome.stop and problem._is_hard and limits.max_iter < 0
    if gave_up and problem.kkt_gap(outcome.coef, outcome.residual) > 100 * np.ptp(problem.y):
        raise problem._infeasible()
    found = find_range(outcome.coef)
    if (found.least >= 0 or found.most <= 0) and not problem._total:
        # Coefficients of one sign that sum to zero are crumbs left by rounding, as is
        # whatever the steps have left in the residual.
        outcome = replace(outcome, coef=np.zeros(len(outcome.coef)), residual=problem.y)
    vectors = problem.matrix._vectors(outcome.coef.nonzero()[0]) if with_vectors else None
    support = Support(problem.matrix.kernel, vectors, slice(None), limits.tol)
    solution = _conclude(problem, outcome, support)
    return solution, _find_doubt(problem, solver, outcome, solution)


def _conclude(problem: Problem, outcome: Outcome, support: Support) -> Solution:
    coef = outcome.coef
    gap, intercept, fitted = _native.conclude(problem, coef, outcome.residual)
    converged = gap <= support.tol and not outcome.stop
    loss = problem._loss
    return Solution(
        coef, intercept, fitted, converged, gap, outcome.n_iter, outcome.cache, loss, support
    )


def _find_doubt(problem: Problem, solver: str, outcome: Outcome, solution: Solution) -> str:
    doubts = []
    if not solution.converged:
        is_nu = outcome.epsilon != 0
        change = "raise nu" if is_nu and problem._loss.is_classification else "lower C"
        doubts.append(
            f"The solver stopped at a KKT gap of {solution.kkt_gap:.3g}, before it could show "
            f"that tol={solution._support.tol:g} is met: "
            f"{(outcome.stop or Stop.ROUNDING).value}. "
            f"Scale the features (for example with StandardScaler), {change}, or raise tol or "
            "max_iter."
        )
        if solver != "interior_point" and not is_nu:
            doubts.append("For a very large C, try solver='interior_point'.")
    doubts.append(doubt_kernel(problem.matrix, solution.kkt_gap, solution.converged))
    return " ".join(doubts).strip()


def doubt_kernel(matrix: KernelMatrix, kkt_gap: float, converged: bool) -> str:
    # Users of the sigmoid kernel know it to be indefinite; it is named only when that has hurt.
    is_suspect = not (converged and is_built_in(matrix.kernel))
    return _INDEFINITE.format(kkt_gap) if is_suspect and matrix._values.looks_indefinite else ""


def warn_of(doubt: str) -> None:
    """Warn at the first line outside this package."""
    if doubt:
        from sklearn.exceptions import ConvergenceWarning

        frame, level = sys._getframe(), 1
        while frame.f_back and frame.f_globals["__name__"].startswith("svmcore."):
            frame, level = frame.f_back, level + 1
        warnings.warn(doubt, ConvergenceWarning, stacklevel=level)
