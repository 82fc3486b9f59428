"""Solving an estimator's machines, side by side where that is the better use of the threads."""

import threading
from dataclasses import dataclass, replace

import numpy as np

from svmcore import _native
from svmcore._checks import Floats, Indices
from svmcore._estimators.machines import Machines, OneVsOne
from svmcore._estimators.results import Results
from svmcore._matrix import KernelMatrix
from svmcore._problem import Loss, Problem
from svmcore._solution import Support
from svmcore._solve import conclude, find_doubt, run_solver
from svmcore._solvers import smo
from svmcore._solvers.contract import Limits
from svmcore._threads import share_out

_CACHE_SHARES = 8
"""Pairs get this part of the cache whatever the threads, since its size can change the bits."""
_ROWS_WORTH_THREADS = 4000


@dataclass(frozen=True, eq=False)
class Training:
    solver: str
    limits: Limits
    start: Floats | None
    """The coefficient table of an earlier fit, used if it has the right shape."""


def train(matrix: KernelMatrix, machines: Machines, training: Training) -> tuple[Results, str]:
    """The results, and the warning that the worst of them needs."""
    results, limits = Results(machines, matrix.n_rows), training.limits
    start = training.start
    if start is not None and start.shape != results.coef.shape:
        start = None
    cache_size = matrix.cache_size / min(machines.count, _CACHE_SHARES)
    if isinstance(machines, OneVsOne):
        number = int(machines.sizes.argmax())
        rows = matrix._subset(machines.cells(number)[0], cache_size)
        n_workers = _count_workers(matrix, training, _room_for_pairs(matrix, machines, rows))
        if training.solver == "smo" and start is None and matrix._tiling is not None:
            largest = _pose(rows, machines.loss(number))
            _train_pairs(matrix, machines, largest, limits, n_workers, results)
    else:
        # Machines on the same rows take turns at one cache.
        n_workers = _count_workers(matrix, training, 1 if matrix._keeps_rows else machines.count)

    def train_one(number: int, n_threads: int, cancel: threading.Event | None) -> str:
        cells = machines.cells(number)
        rows = matrix if isinstance(cells[0], slice) else matrix._subset(cells[0], cache_size)
        problem = _pose(rows, machines.loss(number))
        share = replace(limits, n_threads=n_threads, cancel=cancel)
        outcome = run_solver(
            problem, training.solver, share, None if start is None else start[cells]
        )
        solution = conclude(problem, outcome, Support(matrix.kernel, None, slice(0), limits.tol))
        results.enter(machines, number, solution)
        return find_doubt(problem, training.solver, outcome, solution)

    numbers = np.flatnonzero(~results.converged).tolist()
    doubts = share_out(train_one, numbers, n_workers, limits.n_threads)
    by_gap = [
        (results.kkt_gap[n], doubt) for n, doubt in zip(numbers, doubts, strict=True) if doubt
    ]
    return results, max(by_gap)[1] if by_gap else ""


def _count_workers(matrix: KernelMatrix, training: Training, room: int) -> int:
    """The machines to solve at once, given how many there is room for."""
    # A user's function may not be thread-safe, and the other solvers mostly hold the GIL.
    if callable(matrix.kernel.name) or training.solver != "smo":
        return 1
    return min(training.limits.n_threads, room)


def _room_for_pairs(matrix: KernelMatrix, machines: OneVsOne, largest: KernelMatrix) -> int:
    """How many pairs at once are worth their threads and keep within the memory promised."""
    if machines.sizes.sum() < _ROWS_WORTH_THREADS:
        return 1
    # Each worker packs its pair in float32. Together they get a float64 copy's worth, or 16 MB.
    room = max(2 * matrix.n_rows, 2**22 // matrix._points.shape[1]) // largest.n_rows
    if largest._keeps_rows:
        each = min(largest.cache_size, largest._whole_megabytes)
        room = min(room, int(matrix.cache_size / each + 1e-9))
    return room


def _pose(matrix: KernelMatrix, loss: Loss) -> Problem:
    if loss.is_classification:
        return Problem.classification(matrix, loss.y, loss.C, loss.squared)
    return Problem.regression(matrix, loss.y, loss.C, loss.epsilon, loss.squared)


def _train_pairs(
    matrix: KernelMatrix,
    machines: OneVsOne,
    largest: Problem,
    limits: Limits,
    n_workers: int,
    results: Results,
) -> None:
    """Give each pair one spell of SMO in compiled code. The rare pair that needs more is left."""
    n_rows, set_size = matrix.n_rows, smo.working_set_size(largest)
    spell = smo.first_spell(largest)
    max_steps = spell if limits.max_iter < 0 else min(spell, limits.max_iter)

    def train_some(numbers: Indices, n_threads: int, cancel: threading.Event | None) -> None:
        problem = _pose(matrix, machines.against_rest(0))
        cache = None
        if largest.matrix._keeps_rows:
            cache = _native.RowCache(n_rows, largest.matrix.cache_size * 2**20)
        team = _native.Team(n_threads, replace(limits, cancel=cancel).check_cancel)
        source = matrix._new_source(cache, team)
        source.can_shrink = bool(limits.shrinking)
        coef, residual = np.empty((2, n_rows))
        solver = _native.OneVsOne(
            source, problem, matrix._diagonal, matrix._sensitivity, coef, residual, set_size
        )
        solver.assign(machines, numbers, results)
        solver.run(limits.tol, max_steps, smo.fits_float32(problem, limits.tol))

    # Dealt out like cards, largest first, into enough hands to keep the threads evenly busy.
    largest_first = np.argsort(-machines.sizes, kind="stable")
    n_hands = 1 if n_workers == 1 else min(machines.count, 6 * n_workers)
    hands = [largest_first[hand::n_hands].copy() for hand in range(n_hands)]
    share_out(train_some, hands, n_workers, limits.n_threads)
