"""Chunking: solve a subset, keep its support vectors, add the worst violators, and repeat.

Rows outside the chunk stay at β = 0 and cost one pass of the kernel a round, so the method pays
when most rows never become support vectors.
"""

from dataclasses import replace

import numpy as np

from svmcore._checks import Floats
from svmcore._problem import Problem
from svmcore._solvers import smo
from svmcore._solvers.contract import Limits, Outcome, Stop
from svmcore._solvers.violators import with_worst_violators

# The pass over all rows costs more than a chunk does, so rounds add rows generously: this many,
# this share of all rows, or as many as they keep, whichever is most.
MIN_NEW_ROWS = 1000
NEW_SHARE = 0.05


def run(problem: Problem, start: Floats, limits: Limits) -> Outcome:
    """Solve from the feasible `start`. An iteration is one SMO step inside a chunk."""
    coef, done = start, Outcome(start, problem.y, 0)
    while True:
        limits.check_cancel()
        residual = problem.residual(coef, limits.n_threads)
        gap = problem.kkt_gap(coef, residual)
        if gap <= limits.tol or done.stop:
            return replace(done, coef=coef, residual=residual)

        support = coef != 0
        count = max(MIN_NEW_ROWS, int(NEW_SHARE * len(coef)), int(support.sum()))
        rows = with_worst_violators(problem, coef, residual, support, count)
        # An early chunk is only a guess at the support, and is not worth solving exactly.
        chunk_limits = replace(
            limits,
            tol=max(0.9 * limits.tol, 0.02 * gap),
            max_iter=-1 if limits.max_iter < 0 else limits.max_iter - done.n_iter,
        )
        done = done.then(smo.run(problem._subset(rows), coef[rows], chunk_limits))
        if not done.stop and np.array_equal(done.coef, coef[rows]):
            done = replace(done, stop=Stop.ROUNDING)
        coef[rows] = done.coef
