"""The binary machines of a classifier, solved in turn without going back to Python.

There may be thousands and most are small, so one solver's arrays serve them all.
"""

cimport cython
from libc.math cimport INFINITY, fabs, isfinite
from libc.string cimport memcpy

from svmcore._native.dual cimport EXACTLY, NO_TOTALS
from svmcore._native.memory cimport address
from svmcore._native.smo cimport REACHED, Smo
from svmcore._native.votes cimport fit_sigmoid

cdef double WORK_PER_MACHINE = 2e5  # outside its rounds


cdef class Classifiers(Smo):
    """Machines in the tables of `Results`, each on a class against another or against the rest."""

    cdef const Py_ssize_t* labels
    cdef const Py_ssize_t* by_class
    cdef const Py_ssize_t* class_starts
    cdef const Py_ssize_t* class_pairs  # the second is -1 for the rest
    cdef const double* costs
    cdef bint squared
    cdef double nu  # zero for none
    cdef const Py_ssize_t* numbers
    cdef Py_ssize_t n_numbers
    cdef Py_ssize_t n_columns
    cdef Py_ssize_t* cells
    cdef double* coef
    cdef double* fitted
    cdef double* intercept
    cdef double* epsilon
    cdef double* kkt_gap
    cdef long long* counts
    cdef char* converged
    cdef object tables

    def assign(self, machines, numbers, results, double tol, long long max_steps, bint float32):
        cdef Py_ssize_t n = self.source.n_rows, m = machines.count, index = sizeof(Py_ssize_t)
        cdef Py_ssize_t width = self.source.width, real = sizeof(double)
        self.tables = (machines, numbers, results)
        self.n_numbers, self.n_columns = len(numbers), machines.n_columns
        self.labels = <Py_ssize_t*>address(machines.labels, index, n)
        self.by_class = <Py_ssize_t*>address(machines.by_class, index, n)
        self.class_starts = <Py_ssize_t*>address(
            machines.class_starts, index, machines.n_classes + 1
        )
        self.class_pairs = <Py_ssize_t*>address(machines.pairs, index, 2 * m)
        self.costs = <double*>address(machines.C, real, n)
        self.squared, self.nu = machines.squared, machines.nu or 0
        self.numbers = <Py_ssize_t*>address(numbers, index, self.n_numbers)
        self.coef = <double*>address(results.coef, real, n * self.n_columns)
        self.fitted = <double*>address(results.fitted, real, n * self.n_columns)
        self.intercept = <double*>address(results.intercept, real, m)
        self.epsilon = <double*>address(results.epsilon, real, m)
        self.kkt_gap = <double*>address(results.kkt_gap, real, m)
        self.counts = <long long*>address(results.counts, sizeof(long long), 4 * m)
        self.converged = <char*>address(results.converged, 1, m)
        self.cells = self.arena.indices(width)
        self.dual.y = self.arena.doubles(5 * width)
        self.dual.lower, self.dual.upper = self.dual.y + width, self.dual.y + 2 * width
        self.dual.ridge, self.dual.coef = self.dual.y + 3 * width, self.dual.y + 4 * width
        self.tol, self.max_steps = tol, max_steps
        self.first_precision = self.instructions.float32 if float32 else self.instructions.float64

    def train(self):
        """Solve the machines that were assigned, and enter those that converge."""
        self.run()

    cdef int work(self) except -1 nogil:
        cdef Py_ssize_t k, slot
        for k in range(self.n_numbers):
            self.enrol(self.numbers[k], 1)
            self.dual.totals, self.dual.total = EXACTLY if self.nu else NO_TOTALS, 0
            if self.nu:
                for slot in range(self.dual.count):
                    self.dual.total += self.costs[self.dual.rows[slot]]
                self.dual.total *= self.nu / 2
            if self.solve() == REACHED:
                self.enter(self.numbers[k])
            self.source.team.spend(WORK_PER_MACHINE)
        return REACHED

    cdef void enrol(self, Py_ssize_t number, double scale) noexcept nogil:
        """Put a machine's problem into `dual`, with its costs multiplied by `scale`."""
        cdef Py_ssize_t first = self.class_pairs[2 * number]
        cdef Py_ssize_t k, second = self.class_pairs[2 * number + 1]
        self.dual.count, self.dual.epsilon = 0, 0
        if second < 0:
            for k in range(self.source.n_rows):
                self.add_row(k, 1 if self.labels[k] == first else -1, number, scale)
        else:
            for k in range(self.class_starts[first], self.class_starts[first + 1]):
                self.add_row(self.by_class[k], 1, second - 1, scale)
            for k in range(self.class_starts[second], self.class_starts[second + 1]):
                self.add_row(self.by_class[k], -1, first, scale)
        if self.source.cache is not None:
            self.source.cache.hits = self.source.cache.misses = self.source.cache.evictions = 0
            if second >= 0:
                self.source.cache.clear()

    cdef inline void add_row(
        self, Py_ssize_t row, double sign, Py_ssize_t column, double scale
    ) noexcept nogil:
        cdef Py_ssize_t slot = self.dual.count
        cdef double bound = scale * self.costs[row]
        self.dual.rows[slot], self.cells[slot] = row, row * self.n_columns + column
        self.dual.y[slot] = 0.0 if self.nu else sign
        self.dual.ridge[slot] = self.dual.coef[slot] = 0
        if self.squared:
            self.dual.ridge[slot] = 0.5 / bound if bound > 1e-300 else 0.0
            bound = INFINITY if bound > 1e-300 else 0.0
        self.dual.lower[slot] = -bound if sign < 0 else 0.0
        self.dual.upper[slot] = bound if sign > 0 else 0.0
        self.dual.count += 1

    cdef void enter(self, Py_ssize_t number) noexcept nogil:
        cdef double gap = self.working_set.measure_gap(), intercept = self.find_intercept()
        cdef double scale = -1 / self.dual.epsilon if self.nu else 1.0, fitted
        cdef long long* counts = self.counts + 4 * number
        cdef Py_ssize_t slot
        for slot in range(self.dual.count):
            fitted = self.dual.y[slot] - self.everyone.residual[slot] + intercept
            if self.dual.coef[slot] != 0:
                fitted -= self.dual.ridge[slot] * self.dual.coef[slot]
                self.coef[self.cells[slot]] = scale * self.dual.coef[slot]
            self.fitted[self.cells[slot]] = scale * fitted
        self.intercept[number], self.kkt_gap[number] = scale * intercept, scale * max(gap, 0.0)
        self.epsilon[number] = self.dual.epsilon
        self.converged[number], counts[0] = True, self.n_steps
        if self.source.cache is not None:
            counts[1], counts[2] = self.source.cache.hits, self.source.cache.misses
            counts[3] = self.source.cache.evictions


@cython.final
cdef class Folds(Classifiers):
    """Solved machines, solved again without each fold of their rows, and calibrated on it.

    A fold starts from the machine's own coefficients and residuals, and shares its kernel rows.
    A nu-classifier keeps the C that its margin implies.
    """

    cdef const Py_ssize_t* fold_of
    cdef Py_ssize_t n_folds
    cdef const double* weights
    cdef double* held_out
    cdef double* sigmoids
    cdef double* saved
    cdef bint was_nu

    def calibrate(self, folds, Py_ssize_t n_folds, weights, held_out, sigmoids):
        """Fill a table of decisions on held-out rows, and each machine's slope and offset."""
        cdef Py_ssize_t n = self.source.n_rows, real = sizeof(double)
        self.fold_of, self.n_folds = <Py_ssize_t*>address(folds, sizeof(Py_ssize_t), n), n_folds
        self.weights = <double*>address(weights, real, n)
        self.held_out = <double*>address(held_out, real, n * self.n_columns)
        self.sigmoids = <double*>address(sigmoids, real, 2 * self.tables[0].count)
        self.saved = self.arena.doubles(5 * self.source.width)
        self.was_nu, self.nu, self.dual.totals = self.nu != 0, 0, NO_TOTALS
        self.run()

    cdef int work(self) except -1 nogil:
        cdef Py_ssize_t k
        for k in range(self.n_numbers):
            self.hold_out(self.numbers[k])
            self.source.team.spend(self.n_folds * WORK_PER_MACHINE)
        return REACHED

    cdef int hold_out(self, Py_ssize_t number) except -1 nogil:
        self.enrol(number, -1 / self.epsilon[number] if self.was_nu else 1.0)
        cdef Py_ssize_t slot, fold, n = self.dual.count, width = self.source.width
        cdef double* coef = self.saved
        cdef double* residual = self.saved + width
        cdef double* bounds = self.saved + 2 * width
        cdef double* decisions = self.saved + 3 * width
        cdef double* weights = self.saved + 4 * width
        cdef double intercept, decision
        for slot in range(n):
            bounds[slot] = self.dual.lower[slot] + self.dual.upper[slot]
            coef[slot] = min(
                max(self.coef[self.cells[slot]], self.dual.lower[slot]), self.dual.upper[slot]
            )
            decisions[slot] = self.fitted[self.cells[slot]]
            residual[slot] = self.dual.y[slot] - decisions[slot] + self.intercept[number]
            residual[slot] -= self.dual.ridge[slot] * coef[slot]
            weights[slot] = self.weights[self.dual.rows[slot]]
        for fold in range(self.n_folds):
            if not self.remove(fold, coef, residual, bounds):
                continue  # none of them was a support vector
            self.n_steps = 0
            self.descend(0, 0)
            intercept = self.find_intercept()
            for slot in range(n):
                decision = self.dual.y[slot] - self.everyone.residual[slot] + intercept
                if self.fold_of[self.dual.rows[slot]] == fold and isfinite(decision):
                    decisions[slot] = decision
        for slot in range(n):
            self.held_out[self.cells[slot]] = decisions[slot]
        fit_sigmoid(decisions, self.dual.y, weights, n, self.sigmoids + 2 * number)
        return 0

    cdef int remove(
        self, Py_ssize_t fold, const double* coef, const double* residual, const double* bounds
    ) except -1 nogil:
        """Start from `coef` without the fold, and balance it at as few other rows as will do."""
        cdef Py_ssize_t slot, n = self.dual.count
        cdef double excess = 0, bound
        memcpy(self.dual.coef, coef, n * sizeof(double))
        for slot in range(n):
            bound = bounds[slot]
            if self.fold_of[self.dual.rows[slot]] == fold:
                bound, self.dual.coef[slot] = 0, 0
                excess -= coef[slot]
            self.dual.lower[slot], self.dual.upper[slot] = min(bound, 0.0), max(bound, 0.0)
        for slot in range(n):
            if excess * self.dual.coef[slot] > 0:
                bound = excess if fabs(excess) < fabs(coef[slot]) else coef[slot]
                self.dual.coef[slot] -= bound
                excess -= bound
        self.begin(self.first_precision, residual)
        for slot in range(n):
            if self.dual.coef[slot] != coef[slot]:
                self.record_change(self.everyone, slot, self.dual.coef[slot] - coef[slot])
        if self.terms.count == 0:
            return False
        self.source.add_active(self.terms, self.everyone.residual)
        return True
