"""Solving an estimator's machines, side by side where that is the better use of the threads."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from svmcore import _native
from svmcore._checks import Floats, Indices
from svmcore._estimators.machines import Classifiers, Machines, OneVsOne
from svmcore._estimators.results import Results
from svmcore._kernels import Kernel
from svmcore._matrix import KernelMatrix
from svmcore._problem import Problem
from svmcore._solve import doubt_kernel, find_solution
from svmcore._solvers import linear, smo
from svmcore._solvers.contract import Limits
from svmcore._threads import share_out

Batch = TypeVar("Batch", bound=_native.Classifiers)

_CACHE_SHARES = 8
"""Pairs get this part of the cache whatever the threads, since its size can change the bits."""
_ROWS_WORTH_THREADS = 4000


@dataclass(frozen=True, eq=False)
class Training:
    kernel: Kernel
    """With a gamma of 1 in place of one that depends on the data."""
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
    largest = _largest_part(matrix, machines)
    is_plain = training.solver == "smo" and start is None
    if (
        isinstance(machines, OneVsOne)
        and is_plain
        and not linear.applies(largest, machines.loss(0))
    ):
        # Python would take longer than most pairs do. The rare pair that needs more is left.
        run_batches(
            _native.Classifiers, _native.Classifiers.train, matrix, machines, results, limits
        )

    def train_one(number: int, n_threads: int, cancel: threading.Event | None) -> str:
        cells = machines.cells(number)
        rows = (
            matrix if isinstance(cells[0], slice) else matrix._subset(cells[0], largest.cache_size)
        )
        solution, doubt = find_solution(
            Problem._of(rows, machines.loss(number)),
            training.solver,
            replace(limits, n_threads=n_threads, cancel=cancel),
            None if start is None else start[cells],
            with_vectors=False,
        )
        results.enter(machines, number, solution)
        return doubt

    numbers = np.flatnonzero(~results.converged).tolist()
    # The other solvers mostly hold the GIL.
    n_workers = _count_workers(matrix, machines, largest, limits) if training.solver == "smo" else 1
    doubts = share_out(train_one, numbers, n_workers, limits.n_threads)
    by_gap = [(results.kkt_gap[n], text) for n, text in zip(numbers, doubts, strict=True) if text]
    return results, max(by_gap)[1] if by_gap else doubt_kernel(matrix, results.kkt_gap.max(), True)


def run_batches(
    kind: type[Batch],
    work: Callable[[Batch], None],
    matrix: KernelMatrix,
    machines: Classifiers,
    results: Results,
    limits: Limits,
) -> None:
    """Deal the machines out to compiled solvers, which give each one spell of SMO."""
    largest = _largest_part(matrix, machines)
    n_workers = _count_workers(matrix, machines, largest, limits)
    every_cost = machines.against_rest(0)
    spell = smo.first_spell(largest.n_rows, every_cost)
    max_steps = spell if limits.max_iter < 0 else min(spell, limits.max_iter)
    float32 = smo.fits_float32(matrix, every_cost, limits.tol)

    def run(numbers: Indices, n_threads: int, cancel: threading.Event | None) -> None:
        share = replace(limits, n_threads=n_threads, cancel=cancel)
        own = largest if largest is matrix else largest._subset(np.arange(largest.n_rows))
        with own._turn:
            batch = smo.open_solver(kind, own, machines.squared, share, float32)
            batch.assign(machines, numbers, results, limits.tol, max_steps, float32)
            work(batch)

    # Dealt out like cards, largest first, into enough hands to keep the threads evenly busy.
    largest_first = np.argsort(-machines.sizes, kind="stable")
    n_hands = 1 if n_workers == 1 else min(machines.count, 6 * n_workers)
    hands = [largest_first[hand::n_hands].copy() for hand in range(n_hands)]
    share_out(run, hands, n_workers, limits.n_threads)


def _largest_part(matrix: KernelMatrix, machines: Machines) -> KernelMatrix:
    """The matrix of the machine with the most rows, with a machine's share of the cache."""
    if not isinstance(machines, OneVsOne):
        return matrix
    rows = machines.cells(int(machines.sizes.argmax()))[0]
    return matrix._subset(rows, matrix.cache_size / min(machines.count, _CACHE_SHARES))


def _count_workers(
    matrix: KernelMatrix, machines: Machines, largest: KernelMatrix, limits: Limits
) -> int:
    """How many machines at once are worth their threads and keep within the memory promised."""
    if limits.n_threads == 1 or not matrix._values.is_thread_safe:
        return 1
    if not isinstance(machines, OneVsOne):  # machines on the same rows take turns at one cache
        return 1 if matrix._keeps_rows else limits.n_threads
    if machines.sizes.sum() < _ROWS_WORTH_THREADS:
        return 1
    # Each worker packs its pair in float32. Together they get a float64 copy's worth, or 16 MB.
    room = max(2 * matrix.n_rows, 2**22 // matrix._values.numbers_per_row) // largest.n_rows
    if largest._keeps_rows:
        each = min(largest.cache_size, largest._whole_megabytes)
        room = min(room, int(matrix.cache_size / each + 1e-9))
    return min(limits.n_threads, room)
