"""The machines of one-vs-one, solved in turn without going back to Python.

There are hundreds of them and most are small, so one solver's arrays serve them all.
"""

from libc.math cimport copysign

from svmcore._native.dual cimport is_free
from svmcore._native.memory cimport address
from svmcore._native.smo cimport REACHED, Smo


cdef class OneVsOne(Smo):
    """Made on a classification problem over all rows, whose labels and bounds it overwrites."""

    cdef const Py_ssize_t* by_class
    cdef const Py_ssize_t* class_starts
    cdef const Py_ssize_t* class_pairs
    cdef const Py_ssize_t* numbers
    cdef Py_ssize_t n_numbers
    cdef Py_ssize_t n_columns
    cdef double* coef
    cdef double* fitted
    cdef double* intercept
    cdef double* kkt_gap
    cdef long long* counts
    cdef char* converged
    cdef object tables

    def assign(self, machines, numbers, results):
        """Name the machines for `run` to solve. Those that converge are entered in `results`."""
        cdef Py_ssize_t n = self.source.n_rows, m = machines.count, index = sizeof(Py_ssize_t)
        self.tables = (machines, numbers, results)
        self.n_numbers, self.n_columns = len(numbers), machines.n_columns
        self.by_class = <Py_ssize_t*>address(machines.by_class, index, n)
        self.class_starts = <Py_ssize_t*>address(machines.class_starts, index, self.n_columns + 2)
        self.class_pairs = <Py_ssize_t*>address(machines.pairs, index, 2 * m)
        self.numbers = <Py_ssize_t*>address(numbers, index, self.n_numbers)
        self.coef = <double*>address(results.coef, sizeof(double), n * self.n_columns)
        self.fitted = <double*>address(results.fitted, sizeof(double), n * self.n_columns)
        self.intercept = <double*>address(results.intercept, sizeof(double), m)
        self.kkt_gap = <double*>address(results.kkt_gap, sizeof(double), m)
        self.counts = <long long*>address(results.counts, sizeof(long long), 4 * m)
        self.converged = <char*>address(results.converged, 1, m)

    cdef int solve(self) except -1 nogil:
        cdef Py_ssize_t k, number, first, second
        for k in range(self.n_numbers):
            number = self.numbers[k]
            first, second = self.class_pairs[2 * number], self.class_pairs[2 * number + 1]
            self.everyone.count = 0
            self.enrol(first, 1.0)
            self.enrol(second, -1.0)
            if self.source.cache is not None:
                self.source.cache.hits = self.source.cache.misses = 0
                self.source.cache.evictions = 0
            if Smo.solve(self) == REACHED:
                self.enter(number, first, second)
            self.source.team.spend(2e5)
        return REACHED

    cdef void enrol(self, Py_ssize_t label, double sign) noexcept nogil:
        cdef Py_ssize_t k, row
        cdef double bound
        for k in range(self.class_starts[label], self.class_starts[label + 1]):
            row = self.by_class[k]
            bound = copysign(self.dual.upper[row] - self.dual.lower[row], sign)
            (<double*>self.dual.y)[row], self.dual.coef[row] = sign, 0
            (<double*>self.dual.lower)[row] = min(bound, 0.0)
            (<double*>self.dual.upper)[row] = max(bound, 0.0)
            self.everyone.index[self.everyone.count] = row
            self.everyone.count += 1

    cdef void enter(self, Py_ssize_t number, Py_ssize_t first, Py_ssize_t second) noexcept nogil:
        cdef double gap = self.working_set.survey(self.everyone), total = 0, intercept
        cdef Py_ssize_t p, row, cell, n_free = 0
        cdef long long* counts = self.counts + 4 * number
        for p in range(self.everyone.count):
            if is_free(&self.dual, self.everyone.index[p]):
                total += self.working_set.up[p]
                n_free += 1
        intercept = total / n_free if n_free else self.working_set.bottom + gap / 2
        for p in range(self.everyone.count):
            row = self.everyone.index[p]
            cell = row * self.n_columns + (second - 1 if self.dual.y[row] > 0 else first)
            self.coef[cell] = self.dual.coef[row]
            self.fitted[cell] = self.dual.y[row] - self.dual.residual[row] + intercept
            self.fitted[cell] -= self.dual.ridge[row] * self.dual.coef[row]
        self.intercept[number], self.kkt_gap[number] = intercept, max(gap, 0.0)
        self.converged[number], counts[0] = True, self.n_steps
        if self.source.cache is not None:
            counts[1], counts[2] = self.source.cache.hits, self.source.cache.misses
            counts[3] = self.source.cache.evictions
