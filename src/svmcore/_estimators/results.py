"""What an estimator's machines found, kept in tables since there may be thousands."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from svmcore._checks import Indices
from svmcore._estimators.machines import Machines
from svmcore._function import KernelSums
from svmcore._solution import CacheStats, Solution, Support


class Results:
    def __init__(self, machines: Machines, n_rows: int) -> None:
        self.coef = np.zeros((n_rows, machines.n_columns))
        self.fitted = np.zeros((n_rows, machines.n_columns))
        self.intercept = np.zeros(machines.count)
        self.kkt_gap = np.zeros(machines.count)
        self.converged = np.zeros(machines.count, dtype=bool)
        self.counts = np.zeros((machines.count, 4), dtype=np.int64)
        """Iterations, then the cache's hits, misses and evictions."""

    def enter(self, machines: Machines, number: int, solution: Solution) -> None:
        cells, cache = machines.cells(number), solution.cache
        self.coef[cells], self.fitted[cells] = solution.coef, solution.fitted
        self.intercept[number], self.kkt_gap[number] = solution.intercept, solution.kkt_gap
        self.converged[number] = solution.converged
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
        return tuple(self._one(number, vector_of_row) for number in range(self.machines.count))

    def _one(self, number: int, vector_of_row: Indices) -> Solution:
        results, sums, cells = self.results, self.sums, self.machines.cells(number)
        coef = results.coef[cells].copy()
        n_iter, *cache = results.counts[number].tolist()
        return Solution(
            coef,
            float(results.intercept[number]),
            results.fitted[cells].copy(),
            bool(results.converged[number]),
            float(results.kkt_gap[number]),
            n_iter,
            CacheStats(*cache),
            self.machines.loss(number),
            Support(sums.kernel, sums.vectors, vector_of_row[cells[0]][coef != 0], sums.tol),
        )
