"""Several squared-loss problems on one kernel matrix, in one native call.

svmimpute shares this module. It solves thousands of small problems, and the checks round each
`solve` would hold the interpreter's lock for a third as long as the solver runs.
"""

import threading

import numpy as np

from svmcore import _native
from svmcore._checks import Floats
from svmcore._matrix import KernelMatrix
from svmcore._problem import Problem
from svmcore._solve import solve
from svmcore._solvers.contract import Limits
from svmcore._solvers.smo import open_solver

_STEPS_A_ROW = 200  # a problem that needs more is left to `solve`, which has other means
_FLOAT32_RANGE = 1e12


def solve_each(
    matrix: KernelMatrix,
    targets: Floats,
    C: Floats,
    epsilon: float | None,
    coef: Floats,
    tol: float,
    cancel: threading.Event | None = None,
) -> tuple[Floats, Floats]:
    """Solve for each row of `targets`, on one thread. Gives the fitted values and the intercepts.

    Without `epsilon` the targets are classes, as ±1. `coef` holds the starts, and is left holding
    the solutions. The caller vouches that all is finite and that some C is above zero.
    """
    fitted, intercepts = np.empty(targets.shape), np.empty(len(targets))
    converged = np.zeros(len(targets), bool)
    float32 = matrix._values.fits_float32 and (epsilon or 0) < 1e5 * tol
    float32 = float32 and bool(1 / C.min(where=C > 0, initial=1) < _FLOAT32_RANGE)
    float32 = float32 and bool(epsilon is None or np.abs(targets).max(initial=0) < _FLOAT32_RANGE)
    with matrix._turn:
        batch = open_solver(_native.Batch, matrix, True, Limits(tol, -1, 1, cancel), float32)
        found = fitted, intercepts, converged
        batch.train(targets, C, epsilon, coef, found, tol, _STEPS_A_ROW * len(C), float32)
    for k in () if converged.all() else np.flatnonzero(~converged):
        problem = (
            Problem.classification(matrix, targets[k], C, squared=True)
            if epsilon is None
            else Problem.regression(matrix, targets[k], C, epsilon, squared=True)
        )
        solution = solve(problem, tol=tol, n_jobs=1, cancel=cancel)
        coef[k], fitted[k], intercepts[k] = solution.coef, solution.fitted, solution.intercept
    return fitted, intercepts
