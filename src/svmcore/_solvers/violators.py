"""The choice of rows for the solvers that work on a growing part of the problem."""

import numpy as np

from svmcore._checks import Floats, Indices
from svmcore._problem import Problem


def with_worst_violators(
    problem: Problem, coef: Floats, residual: Floats, kept: np.ndarray, count: int
) -> Indices:
    """The rows of the mask `kept`, and up to `count` others from the two ends of the KKT gap."""
    up, down = problem._up_down(coef, residual)
    # At β = 0 a whole class ties, and the first rows of a sorted table would be a poor sample.
    others = np.random.default_rng(0).permutation(np.flatnonzero(~kept))
    chosen = kept.copy()
    for rank in (-up, down):
        movable = others[rank[others] < np.inf]
        if len(movable) > count // 2:
            movable = movable[np.argpartition(rank[movable], count // 2)[: count // 2]]
        chosen[movable] = True
    return np.flatnonzero(chosen)
