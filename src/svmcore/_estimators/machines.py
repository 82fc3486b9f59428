"""Solving an estimator's problems, side by side where that is the better use of the threads."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from svmcore._checks import Floats, Indices
from svmcore._matrix import KernelMatrix
from svmcore._problem import Problem
from svmcore._solution import Solution, Support
from svmcore._solve import conclude, find_doubt, run_solver
from svmcore._solvers.contract import Limits
from svmcore._threads import share_out

_CACHE_SHARES = 8
"""The cache is cut into this many parts whatever the threads, since its size can change bits."""


@dataclass(frozen=True, eq=False)
class Machine:
    """One binary classifier or regressor, posed only when its turn comes."""

    pose: Callable[[KernelMatrix], Problem]
    rows: Indices | None = None
    """None for all of the matrix's rows."""


@dataclass(frozen=True, eq=False)
class Training:
    solver: str
    limits: Limits
    starts: tuple[Floats, ...]
    """The coefficients of an earlier fit, used if they are of the right shapes."""


def train(
    matrix: KernelMatrix, machines: Sequence[Machine], training: Training
) -> list[tuple[Solution, str]]:
    """Each machine's solution, as yet without its vectors, and the warning that it needs."""
    sizes = [matrix.n_rows if machine.rows is None else len(machine.rows) for machine in machines]
    is_warm = [len(start) for start in training.starts] == sizes
    given = training.limits
    no_vectors = Support(matrix.kernel, None, slice(None), given.tol)
    cache_size = matrix.cache_size / min(len(machines), _CACHE_SHARES)

    def train_one(
        number: int, n_threads: int, cancel: threading.Event | None
    ) -> tuple[Solution, str]:
        rows = machines[number].rows
        problem = machines[number].pose(
            matrix if rows is None else matrix._subset(rows, cache_size)
        )
        limits = Limits(given.tol, given.max_iter, n_threads, cancel, given.shrinking)
        start = training.starts[number] if is_warm else None
        outcome = run_solver(problem, training.solver, limits, start)
        solution = conclude(problem, outcome, no_vectors)
        return solution, find_doubt(problem, outcome, solution)

    n_workers = given.n_threads
    if callable(matrix.kernel.name) or training.solver != "smo" or sum(sizes) < 2000:
        n_workers = 1  # a user's function may not be thread-safe, and the rest hold the GIL
    elif matrix._keeps_rows and machines[0].rows is None:
        n_workers = 1  # they take turns at one cache
    elif matrix._keeps_rows:
        whole_matrix = 8 * max(sizes) ** 2 / 2**20
        n_workers = min(n_workers, round(matrix.cache_size / min(cache_size, whole_matrix)))
    largest_first = sorted(range(len(machines)), key=lambda number: -sizes[number])
    results = share_out(train_one, largest_first, n_workers, given.n_threads)
    by_number = dict(zip(largest_first, results, strict=True))
    return [by_number[number] for number in range(len(machines))]
