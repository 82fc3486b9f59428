"""What an estimator's machines found, kept in tables since there may be thousands."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from svmcore._checks import Floats, Indices, PointArray
from svmcore._estimators.machines import Machines
from svmcore._function import KernelSums
from svmcore._kernels import Kernel
from svmcore._solution import CacheStats, Solution, Support


class Results:
    def __init__(self, machines: Machines, n_rows: int) -> None:
        self.coef = np.zeros((n_rows, machines.n_columns))
        self.fitted = np.zeros((n_rows, machines.n_columns))
        self.intercept = np.zeros(machines.count)
        self.epsilon = np.zeros(machines.count)
        """With nu, the tube's half width, or minus the margin before the function was scaled."""
        self.kkt_gap = np.zeros(machines.count)
        self.converged = np.zeros(machines.count, dtype=bool)
        self.counts = np.zeros((machines.count, 4), dtype=np.int64)
        """Iterations, then the cache's hits, misses and evictions."""

    def enter(self, machines: Machines, number: int, solution: Solution) -> None:
        cells, cache = machines.cells(number), solution.cache
        self.coef[cells], self.fitted[cells] = solution.coef, solution.fitted
        self.intercept[number], self.kkt_gap[number] = solution.intercept, solution.kkt_gap
        self.converged[number] = solution.converged
        asked, found = machines.loss(number), solution._loss
        if asked.has_groups:
            is_tube = not asked.is_classification
            self.epsilon[number] = (
                found.epsilon if is_tube else -asked.costs.most / found.costs.most
            )
        self.counts[number] = solution.n_iter, cache.hits, cache.misses, cache.evictions


@dataclass(frozen=True, eq=False)
class Solutions:
    """The results as `Solution` objects, made when first asked for."""

    machines: Machines
    results: Results
    support: Indices
    sums: KernelSums

    @cached_property
    def all(self) -> tuple[Solution, ...]:
        vector_of_row = np.zeros(len(self.results.coef), dtype=np.intp)
        vector_of_row[self.support] = np.arange(len(self.support))
        fitted = self._fitted()
        return tuple(self._one(k, vector_of_row, fitted) for k in range(self.machines.count))

    def _fitted(self) -> np.ndarray:
        """In float32 if that adds next to nothing to their error, since a pickle holds them."""
        fitted = self.results.fitted
        size = np.abs(fitted).max()
        is_fine = 1e-20 < size < min(1e20, self.sums.tol / 100 * 2**24)
        return fitted.astype(np.float32) if is_fine else fitted

    def _one(self, number: int, vector_of_row: Indices, fitted: np.ndarray) -> Solution:
        results, sums, cells = self.results, self.sums, self.machines.cells(number)
        coef, loss = results.coef[cells].copy(), self.machines.loss(number)
        if loss.has_groups:
            loss = loss.settled(results.epsilon[number])
            # So that a row at its bound is exactly there, however the two were rounded.
            coef = np.where(np.abs(coef) > loss.C * (1 - 1e-14), np.sign(coef) * loss.C, coef)
        n_iter, *cache = results.counts[number].tolist()
        return Solution(
            coef,
            float(results.intercept[number]),
            fitted[cells].astype(np.float64),
            bool(results.converged[number]),
            float(results.kkt_gap[number]),
            n_iter,
            CacheStats(*cache),
            loss,
            Support(sums.kernel, sums.vectors, vector_of_row[cells[0]][coef != 0], sums.tol),
        )

    def __reduce__(self) -> tuple[Any, ...]:
        tables = vars(self.results) | {"fitted": self._fitted()}
        del tables["coef"]
        sums = self.sums
        function = (sums.kernel, sums.vectors, sums.coef, sums.tol)
        return _restore, (self.machines, tables, self.support, *function)


def _restore(
    machines: Machines,
    tables: dict[str, np.ndarray],
    support: Indices,
    kernel: Kernel,
    vectors: PointArray,
    coef: Floats,
    tol: float,
) -> Solutions:
    results = Results(machines, len(tables["fitted"]))
    for name, table in tables.items():
        getattr(results, name)[:] = table
    results.coef[support] = coef
    sums = KernelSums(kernel, vectors, coef, tol, machines.count, machines.outputs(support))
    return Solutions(machines, results, support, sums)
