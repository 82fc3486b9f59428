"""Squared-loss problems that differ only in their targets, solved without going back to Python."""

cimport cython
from libc.math cimport INFINITY

from svmcore._native.dual cimport NO_TOTALS
from svmcore._native.memory cimport address
from svmcore._native.smo cimport REACHED, Smo

cdef double WORK_PER_PROBLEM = 2e5  # outside its rounds


@cython.final
cdef class Batch(Smo):
    """Each table has a row for each problem, and a column for each row of the matrix."""

    cdef Py_ssize_t count
    cdef bint is_classification
    cdef const double* costs
    cdef double* targets
    cdef double* coef
    cdef double* fitted
    cdef double* intercepts
    cdef char* converged

    def train(self, targets, costs, epsilon, coef, found, double tol, long long max_steps,
              bint float32):
        """Improve `coef` in place, and enter the problems that converge in `found`."""
        cdef Py_ssize_t n = self.source.n_rows, real = sizeof(double)
        self.count, self.is_classification = len(targets), epsilon is None
        self.costs = <double*>address(costs, real, n)
        self.targets = <double*>address(targets, real, self.count * n)
        self.coef = <double*>address(coef, real, self.count * n)
        self.fitted = <double*>address(found[0], real, self.count * n)
        self.intercepts = <double*>address(found[1], real, self.count)
        self.converged = <char*>address(found[2], 1, self.count)
        self.dual.lower = self.arena.doubles(3 * n)
        self.dual.upper, self.dual.ridge = self.dual.lower + n, self.dual.lower + 2 * n
        self.dual.count, self.dual.epsilon, self.dual.totals = n, epsilon or 0, NO_TOTALS
        self.tol, self.max_steps = tol, max_steps
        self.first_precision = self.instructions.float32 if float32 else self.instructions.float64
        self.run()

    cdef int work(self) except -1 nogil:
        cdef Py_ssize_t k, slot, n = self.dual.count
        for slot in range(n):
            self.dual.rows[slot] = slot
            self.dual.ridge[slot] = 0.5 / self.costs[slot] if self.costs[slot] > 1e-300 else 0.0
        for k in range(self.count):
            self.dual.y, self.dual.coef = self.targets + k * n, self.coef + k * n
            self.bound()
            if self.solve() == REACHED:
                self.enter(k)
            self.source.team.spend(WORK_PER_PROBLEM)
        return REACHED

    cdef void bound(self) noexcept nogil:
        """Set the bounds, clip the start to them, and shrink its heavier side to a sum of zero."""
        cdef Py_ssize_t slot
        cdef double reach, y, positive = 0, negative = 0
        cdef double* coef = self.dual.coef
        for slot in range(self.dual.count):
            reach, y = INFINITY if self.dual.ridge[slot] > 0 else 0.0, self.dual.y[slot]
            self.dual.lower[slot] = 0.0 if self.is_classification and y > 0 else -reach
            self.dual.upper[slot] = 0.0 if self.is_classification and y < 0 else reach
            coef[slot] = min(max(coef[slot], self.dual.lower[slot]), self.dual.upper[slot])
            positive += max(coef[slot], 0.0)
            negative -= min(coef[slot], 0.0)
        for slot in range(self.dual.count):
            if coef[slot] != 0:
                coef[slot] *= min(positive, negative) / (positive if coef[slot] > 0 else negative)

    cdef void enter(self, Py_ssize_t k) noexcept nogil:
        cdef Py_ssize_t slot
        cdef double* fitted = self.fitted + k * self.dual.count
        self.working_set.measure_gap()
        self.intercepts[k], self.converged[k] = self.find_intercept(), True
        for slot in range(self.dual.count):
            fitted[slot] = self.dual.y[slot] - self.everyone.residual[slot] + self.intercepts[k]
            fitted[slot] -= self.dual.ridge[slot] * self.dual.coef[slot]
