"""The binary machines of a classifier, solved in turn without going back to Python.

There may be thousands and most are small, so one solver's arrays serve them all.
"""

cimport cython
from libc.math cimport INFINITY, fabs, isfinite
from libc.string cimport memcpy, memset

from svmcore._native.dual cimport EXACTLY, NO_TOTALS, Active, set_offsets
from svmcore._native.memory cimport address
from svmcore._native.smo cimport REACHED, Smo
from svmcore._native.tiles cimport padded
from svmcore._native.votes cimport Signs, compare_signs, fit_sigmoid

cdef double WORK_PER_MACHINE = 2e5  # outside its rounds
# A fold's gap, as a share of the distance between the classes' mean decisions, or of the margin's
# width if that is less. Leaving the fold out changes the decisions by far more.
cdef double FOLD_GAP = 0.05

cdef enum:
    LEAST_SET = 128
    N_SAVED = 6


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
    cdef double* decisions
    cdef double* row_weights
    cdef Py_ssize_t* by_fold  # the machine's slots
    cdef Py_ssize_t* fold_starts
    cdef double* saved  # the machine's own solution
    cdef bint was_nu
    cdef Py_ssize_t usual_size
    cdef double least_tol

    def calibrate(self, folds, Py_ssize_t n_folds, weights, held_out, sigmoids):
        """Fill a table of decisions on held-out rows, and each machine's slope and offset."""
        cdef Py_ssize_t n = self.source.n_rows, width = self.source.width, real = sizeof(double)
        self.fold_of, self.n_folds = <Py_ssize_t*>address(folds, sizeof(Py_ssize_t), n), n_folds
        self.weights = <double*>address(weights, real, n)
        self.held_out = <double*>address(held_out, real, n * self.n_columns)
        self.sigmoids = <double*>address(sigmoids, real, 2 * self.tables[0].count)
        self.decisions, self.row_weights = self.arena.doubles(width), self.arena.doubles(width)
        self.by_fold, self.fold_starts = self.arena.indices(width), self.arena.indices(n_folds + 2)
        self.saved = self.arena.doubles(N_SAVED * width)
        self.usual_size, self.least_tol = self.working_set.usual_size, self.tol
        self.was_nu, self.nu, self.dual.totals = self.nu != 0, 0, NO_TOTALS
        self.run()

    cdef int work(self) except -1 nogil:
        cdef Py_ssize_t k
        for k in range(self.n_numbers):
            self.hold_out(self.numbers[k])
            self.source.team.spend(self.n_folds * WORK_PER_MACHINE)
        return REACHED

    cdef int hold_out(self, Py_ssize_t number) except -1 nogil:
        cdef Py_ssize_t k, slot, fold
        cdef double intercept, decision
        self.recall(number)
        self.sort_by_fold()
        self.copy_solution(True)
        for fold in range(self.n_folds):
            if not self.remove(fold):
                continue
            self.n_steps = 0
            self.descend(0, 0)
            intercept = self.find_intercept()
            for k in range(self.fold_starts[fold], self.fold_starts[fold + 1]):
                slot = self.by_fold[k]
                decision = self.dual.y[slot] - self.everyone.residual[slot] + intercept
                if isfinite(decision):
                    self.decisions[slot] = decision
            self.copy_solution(False)
            self.forget_rounds()
        for slot in range(self.dual.count):
            self.held_out[self.cells[slot]] = self.decisions[slot]
        fit_sigmoid(
            self.instructions.float64, self.decisions, self.dual.y, self.row_weights,
            self.dual.count, self.sigmoids + 2 * number,
        )
        return 0

    cdef int recall(self, Py_ssize_t number) except -1 nogil:
        """Begin at the machine's own solution."""
        self.enrol(number, -1 / self.epsilon[number] if self.was_nu else 1.0)
        cdef double* residual = self.everyone.residual
        cdef Py_ssize_t slot, n_support = 0
        for slot in range(self.dual.count):
            self.dual.coef[slot] = min(
                max(self.coef[self.cells[slot]], self.dual.lower[slot]), self.dual.upper[slot]
            )
            self.decisions[slot] = self.fitted[self.cells[slot]]
            residual[slot] = self.dual.y[slot] - self.decisions[slot] + self.intercept[number]
            residual[slot] -= self.dual.ridge[slot] * self.dual.coef[slot]
            self.row_weights[slot] = self.weights[self.dual.rows[slot]]
            n_support += self.dual.coef[slot] != 0
        cdef Signs signs = compare_signs(self.decisions, self.dual.y, self.dual.count)
        self.tol = max(self.least_tol, FOLD_GAP * min(signs.high - signs.low, 2.0))
        # With few support vectors a fold moves few rows. A set of all rows needs no choosing.
        self.working_set.usual_size = self.usual_size
        if self.dual.count > self.usual_size:
            self.working_set.usual_size = min(self.usual_size, padded(LEAST_SET + n_support))
        return self.begin(self.first_precision, residual)

    cdef void sort_by_fold(self) noexcept nogil:
        cdef Py_ssize_t* starts = self.fold_starts
        cdef Py_ssize_t slot, fold
        memset(starts, 0, (self.n_folds + 2) * sizeof(Py_ssize_t))
        for slot in range(self.dual.count):
            starts[self.fold_of[self.dual.rows[slot]] + 2] += 1
        for fold in range(self.n_folds):
            starts[fold + 2] += starts[fold + 1]
        for slot in range(self.dual.count):
            fold = self.fold_of[self.dual.rows[slot]]
            self.by_fold[starts[fold + 1]] = slot
            starts[fold + 1] += 1

    cdef void copy_solution(self, bint to_saved) noexcept nogil:
        """Save all that a fold changes, or bring it back."""
        cdef Active* active = self.everyone
        cdef double* arrays[N_SAVED]
        cdef double* copy
        cdef int k
        arrays[:] = [
            self.dual.coef, self.dual.lower, self.dual.upper,
            active.residual, active.up_offset, active.down_offset,
        ]
        for k in range(N_SAVED):
            copy = self.saved + k * self.dual.count
            memcpy(
                copy if to_saved else arrays[k], arrays[k] if to_saved else copy,
                self.dual.count * sizeof(double),
            )

    cdef int remove(self, Py_ssize_t fold) except -1 nogil:
        """Hold a fold's rows at zero, and balance that at as few other rows as will do.

        If none of them is a support vector, it does nothing and returns false.
        """
        cdef const Py_ssize_t* slots = self.by_fold + self.fold_starts[fold]
        cdef Py_ssize_t k, slot, count = self.fold_starts[fold + 1] - self.fold_starts[fold]
        cdef double* coef = self.dual.coef
        cdef double excess = 0, change
        for k in range(count):
            if coef[slots[k]] != 0:
                excess -= coef[slots[k]]
                self.record_change(self.everyone, slots[k], -coef[slots[k]])
        if self.terms.count == 0:
            return False
        for k in range(count):
            slot = slots[k]
            coef[slot] = self.dual.lower[slot] = self.dual.upper[slot] = 0
            set_offsets(&self.dual, self.everyone, slot)
        for slot in range(self.dual.count):
            if excess == 0:
                break
            if excess * coef[slot] > 0:
                change = -excess if fabs(excess) < fabs(coef[slot]) else -coef[slot]
                coef[slot] += change
                excess += change
                self.record_change(self.everyone, slot, change)
                set_offsets(&self.dual, self.everyone, slot)
        self.source.add_active(self.terms, self.everyone.residual)
        return True
