"""Squared-loss problems on cells of one matrix, solved without going back to Python."""

cimport cython
from libc.math cimport INFINITY
from libc.string cimport memcpy, memset

from svmcore._native.dual cimport NO_TOTALS
from svmcore._native.memory cimport address
from svmcore._native.smo cimport REACHED, Smo

cdef double WORK_PER_PROBLEM = 2e5  # outside its rounds


@cython.final
cdef class Batch(Smo):
    """Problems are numbered by costs, then by target, then by cell, as `solve_each` has them."""

    cdef Py_ssize_t n_costs, n_targets, n_cells, n_pending
    cdef bint is_classification
    cdef const double* costs
    cdef const double* start
    cdef double* targets
    cdef double* coef
    cdef double* sums
    cdef double* intercepts
    cdef char* constant
    cdef Py_ssize_t* pending

    def train(self, targets, costs, epsilon, start, found, double tol, long long max_steps,
              bint float32):
        """Fill `found`, and give the numbers of the problems that did not converge."""
        cdef Py_ssize_t n = self.source.n_rows, width = self.source.width, real = sizeof(double)
        self.n_costs, self.n_targets, self.n_cells = len(costs), len(targets), n // width
        cdef Py_ssize_t k, count = self.n_costs * self.n_targets * self.n_cells
        self.costs = <double*>address(costs, real, self.n_costs * n)
        self.targets = <double*>address(targets, real, self.n_targets * n)
        self.start = NULL if start is None else <double*>address(start, real, self.n_targets * n)
        self.coef = <double*>address(found.coef, real, count * width)
        self.sums = <double*>address(found.sums, real, count * width)
        self.intercepts = <double*>address(found.intercepts, real, count)
        self.constant = <char*>address(found.constant, 1, count)
        self.pending, self.n_pending = self.arena.indices(count), 0
        self.dual.lower = self.arena.doubles(3 * width)
        self.dual.upper, self.dual.ridge = self.dual.lower + width, self.dual.lower + 2 * width
        self.dual.count, self.dual.epsilon, self.dual.totals = width, epsilon or 0, NO_TOTALS
        self.is_classification, self.tol, self.max_steps = epsilon is None, tol, max_steps
        self.first_precision = self.instructions.float32 if float32 else self.instructions.float64
        self.run()
        return [self.pending[k] for k in range(self.n_pending)]

    cdef int work(self) except -1 nogil:
        cdef Py_ssize_t cell, which, k, slot, width = self.dual.count
        cdef const double* costs
        for cell in range(self.n_cells):
            if cell > 0 and self.source.cache is not None:
                self.source.cache.clear()
            for which in range(self.n_costs):
                costs = self.costs + (which * self.n_cells + cell) * width
                for slot in range(width):
                    self.dual.rows[slot] = cell * width + slot
                    self.dual.ridge[slot] = 0.5 / costs[slot] if costs[slot] > 1e-300 else 0.0
                for k in range(self.n_targets):
                    self.solve_one(which, k * self.n_cells + cell)
                    self.source.team.spend(WORK_PER_PROBLEM)
        return REACHED

    cdef int solve_one(self, Py_ssize_t which, Py_ssize_t target) except -1 nogil:
        cdef Py_ssize_t slot, width = self.dual.count, step = self.n_targets * self.n_cells
        cdef Py_ssize_t number = which * step + target
        cdef double* sums = self.sums + number * width
        cdef size_t size = width * sizeof(double)
        self.dual.y, self.dual.coef = self.targets + target * width, self.coef + number * width
        memset(self.dual.coef, 0, size)
        self.constant[number] = self.is_constant(self.intercepts + number)
        if self.constant[number]:
            memset(sums, 0, size)
            return 0
        if which > 0:
            memcpy(self.dual.coef, self.dual.coef - step * width, size)
        elif self.start != NULL:
            memcpy(self.dual.coef, self.start + target * width, size)
        self.bound()
        if self.solve() != REACHED:
            self.pending[self.n_pending] = number
            self.n_pending += 1
            return 0
        self.working_set.measure_gap()
        self.intercepts[number] = self.find_intercept()
        for slot in range(width):
            sums[slot] = self.dual.y[slot] - self.everyone.residual[slot]
            sums[slot] -= self.dual.ridge[slot] * self.dual.coef[slot]
        return 0

    cdef bint is_constant(self, double* value) noexcept nogil:
        """Whether the rows with a cost have one target, which goes to `value`; 0 for no rows."""
        cdef Py_ssize_t slot
        cdef bint seen = False
        value[0] = 0
        for slot in range(self.dual.count):
            if self.dual.ridge[slot] > 0:
                if seen and self.dual.y[slot] != value[0]:
                    return False
                seen, value[0] = True, self.dual.y[slot]
        return True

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
