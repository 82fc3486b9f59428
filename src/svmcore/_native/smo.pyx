"""The outer level of SMO: rounds, shrinking, and the proof that float32 was good enough.

A round chooses a working set, optimises pairs inside it, and updates the residuals of the active
rows for the coefficients that moved. Residuals and coefficients are always float64.

Rounding: the kernel value of rows i and j, with its share of the sum that it enters, is wrong by
at most u * sensitivity[i] * sensitivity[j], for unit roundoff u. So `drift`, the sum of
u * |change| * sensitivity over all changes, times a row's own sensitivity bounds the error of its
residual. `noise` adds the same terms in squares, and tells how large the error is likely to be.
"""

from libc.math cimport INFINITY, fabs, isnan, sqrt

from svmcore._native.dual cimport Dual
from svmcore._native.memory cimport Arena, address
from svmcore._native.pairs cimport PairOptimiser
from svmcore._native.source cimport Rows, Source, Terms
from svmcore._native.tiles cimport MAX_WORKING_SET, Routines, chosen_set
from svmcore._native.working_set cimport WorkingSet


STATUS_NAMES = ("reached", "rounding", "out_of_steps", "overflow")

cdef double INNER_SHARE = 0.1  # of the outer gap, at which a round ends
cdef double SHRINK_BELOW = 0.75  # share of the active rows that are unsettled
cdef double SHRUNK_SHARE = 0.03  # of the gap, at which the rows left out are looked at again
cdef long long STEPS_PER_MEMBER = 20  # in a round, at most


cdef class Smo:
    """One solve. It improves `coef` in place, and leaves y - (K + ridge) coef in `residual`."""

    def __init__(self, Source source, problem, diagonal, sensitivity, coef, residual, set_size):
        cdef Py_ssize_t row, n = source.n_rows, size = sizeof(double)
        self.source = source
        self.arrays = (problem, diagonal, sensitivity, coef, residual)
        self.dual = Dual(
            <double*>address(problem.y, size, n),
            <double*>address(problem.lower, size, n),
            <double*>address(problem.upper, size, n),
            <double*>address(problem.ridge, size, n),
            <double*>address(diagonal, size, n),
            problem.epsilon,
            <double*>address(coef, size, n),
            <double*>address(residual, size, n),
        )
        self.sensitivity = <double*>address(sensitivity, size, n)
        set_size = min(set_size, n, MAX_WORKING_SET)
        self.working_set = WorkingSet(n, set_size)
        self.pairs = PairOptimiser(source, set_size)
        self.instructions = chosen_set()
        self.arena = Arena()
        self.everyone = Rows(self.arena.indices(n), n)
        self.terms = Terms(self.arena.indices(n), self.arena.doubles(n), 0)
        # Each level of shrinking stacks its rows here; the levels' sizes form a geometric series.
        self.spare_rows = self.arena.indices(<Py_ssize_t>(n / (1 - SHRINK_BELOW)) + 1)
        self.spare_coef = self.arena.doubles(<Py_ssize_t>(n / (1 - SHRINK_BELOW)) + 1)
        for row in range(n):
            self.everyone.index[row] = row
            self.usual_sensitivity += self.sensitivity[row] / n

    def run(self, double tol, long long max_steps, bint float32):
        """Solve, and name how it ended."""
        cdef int status
        self.tol, self.max_steps = tol, max_steps
        self.first_precision = self.instructions.float32 if float32 else self.instructions.float64
        try:
            with nogil:
                status = self.solve()
        except BaseException:
            if self.source.cache is not None:
                self.source.cache.clear()  # a row may be claimed but not filled
            raise
        finally:
            self.source.team.close()
        return STATUS_NAMES[status]

    cdef int solve(self) except -1 nogil:
        """Solve the problem on the rows `everyone`."""
        cdef int status, failed_proofs = 0
        self.n_steps = 0
        self.restart(self.first_precision)
        cdef double gap = self.working_set.survey(self.everyone)
        if 0 < self.drift and gap <= self.tol + 2 * self.drift * self.usual_sensitivity:
            if self.prove():
                return REACHED  # a warm start that needs no step
        while True:
            status = self.descend(self.everyone, 0.9 * self.tol)
            if status == OUT_OF_STEPS or status == REACHED or not self.is_float32():
                if status != OVERFLOW and self.prove():
                    return REACHED
                if status != REACHED:
                    return status
                failed_proofs += 1
            # Residuals corrected by a failed proof usually let float32 finish the job.
            if self.is_float32() and (status != REACHED or failed_proofs == 3):
                self.restart(self.instructions.float64)
            elif failed_proofs == 6:
                return ROUNDING

    cdef bint is_float32(self) noexcept nogil:
        return self.source.routines.real_size == 4

    cdef double noise(self) noexcept nogil:
        return self.usual_sensitivity * sqrt(self.noise_squared)

    cdef int restart(self, const Routines* routines) except -1 nogil:
        """Rebuild every residual from the coefficients, in the given precision."""
        cdef Py_ssize_t p, row
        self.source.set_precision(routines)
        self.source.activate(self.everyone)
        self.drift = self.noise_squared = 0
        self.working_set.attach(&self.dual)
        self.terms.count = 0
        for p in range(self.everyone.count):
            row = self.everyone.index[p]
            self.dual.residual[row] = self.dual.y[row]
            self.working_set.note_move(row)
            self.record_change(row, self.dual.coef[row])
        return self.apply_changes(self.everyone)

    cdef void add_term(self, Py_ssize_t row, double coef) noexcept nogil:
        if coef != 0:
            self.terms.index[self.terms.count], self.terms.coef[self.terms.count] = row, coef
            self.terms.count += 1

    cdef void record_change(self, Py_ssize_t row, double change) noexcept nogil:
        cdef double roundoff = 2.0 ** -24 if self.is_float32() else 2.0 ** -53
        cdef double error = roundoff * fabs(change) * self.sensitivity[row]
        self.add_term(row, change)
        self.dual.residual[row] -= self.dual.ridge[row] * change
        self.drift += error
        self.noise_squared += error * error

    cdef int apply_changes(self, Rows active) except -1 nogil:
        self.source.sum_active(self.terms)
        self.subtract_sums(active)
        return 0

    cdef void subtract_sums(self, Rows rows) noexcept nogil:
        cdef Py_ssize_t p
        for p in range(rows.count):
            self.dual.residual[rows.index[p]] -= self.source.sums[p]

    cdef int descend(self, Rows active, double target) except -1 nogil:
        """Bring the gap among the active rows within `target`, or say why not."""
        cdef double gap
        cdef int status, n_rounds = 0
        while True:
            gap = self.working_set.survey(active)
            if gap <= target:
                return REACHED
            status = self.reason_to_stop(gap)
            if status != REACHED:
                return status
            if n_rounds > 0 and self.should_shrink(active):
                status = self.descend_shrunk(active, max(target, SHRUNK_SHARE * gap))
                n_rounds = 0
            else:
                status = self.do_round(active, gap)
                n_rounds += 1
            if status != REACHED:
                return status

    cdef Status reason_to_stop(self, double gap) noexcept nogil:
        if isnan(gap):
            return OVERFLOW
        if self.n_steps >= self.max_steps:
            return OUT_OF_STEPS
        return ROUNDING if gap < self.noise() / 32 else REACHED

    cdef int do_round(self, Rows active, double gap) except -1 nogil:
        cdef double share = INNER_SHARE if active.count > self.working_set.capacity else 1e-4
        cdef Py_ssize_t p, row
        cdef double change
        self.working_set.choose()
        cdef Rows members = self.working_set.members
        cdef long long n_steps = self.pairs.optimise(
            &self.dual,
            members,
            self.working_set.bottom + gap / 2,
            max(self.tol / 2, share * gap),
            min(STEPS_PER_MEMBER * members.count, self.max_steps - self.n_steps),
        )
        self.n_steps += n_steps
        self.terms.count = 0
        for p in range(members.count):
            row = members.index[p]
            change = self.pairs.coef[p] - self.dual.coef[row]
            if change != 0:
                self.dual.coef[row] = self.pairs.coef[p]
                self.working_set.note_move(row)
                self.record_change(row, change)
        if self.terms.count == 0:
            return ROUNDING
        self.apply_changes(active)
        self.source.team.spend(300.0 * active.count)
        return REACHED

    cdef bint should_shrink(self, Rows active) noexcept nogil:
        if not self.source.can_shrink or active.count <= self.working_set.capacity:
            return False
        # Shrinking empties the cache, which is the greater help while it has room.
        if self.source.cache is not None and self.source.cache.used < self.source.cache.capacity:
            return False
        return self.working_set.count_unsettled() < SHRINK_BELOW * active.count

    cdef int descend_shrunk(self, Rows active, double target) except -1 nogil:
        """Descend on the unsettled rows alone, then bring the others' residuals up to date."""
        cdef Rows kept = Rows(self.spare_rows, self.working_set.count_unsettled())
        cdef Rows left = Rows(self.spare_rows + kept.count, 0)
        cdef double* before = self.spare_coef
        cdef Py_ssize_t p, row
        for p in range(active.count):
            row = active.index[p]
            if self.working_set.is_unsettled(p):
                kept.index[p - left.count], before[p - left.count] = row, self.dual.coef[row]
            else:
                left.index[left.count] = row
                left.count += 1
        self.spare_rows += active.count
        self.spare_coef += active.count
        self.source.activate(kept)
        cdef int status = self.descend(kept, target)
        self.spare_rows, self.spare_coef = kept.index, before
        self.terms.count = 0
        for p in range(kept.count):
            self.add_term(kept.index[p], self.dual.coef[kept.index[p]] - before[p])
        self.source.sum_afresh(self.terms, left, self.source.routines)
        self.subtract_sums(left)
        self.source.activate(active)
        return status

    cdef int prove(self) except -1 nogil:
        """Whether the true gap is within `tol`.

        If the error bounds leave that open, rebuild in float64 the residual of every row that
        might reach the middle of the gap. No other row can be part of the largest violation.
        A negative gap has no free row; then its ends set the intercept, and are checked.
        So is any row whose likely error exceeds `tol`, for the sake of the fitted values.
        """
        cdef double gap = self.working_set.survey(self.everyone)
        cdef double middle = self.working_set.bottom + gap / 2
        cdef double reach_up = min(middle, self.working_set.top)
        cdef double reach_down = max(middle, self.working_set.bottom)
        cdef double too_sensitive = self.tol / sqrt(self.noise_squared)
        cdef double top = -INFINITY, bottom = INFINITY, up, down, noise = 0
        cdef Rows doubtful = Rows(self.spare_rows, 0)
        cdef Py_ssize_t p, row
        self.terms.count = 0
        for p in range(self.everyone.count):
            row = self.everyone.index[p]
            up = self.working_set.up[p] + self.drift * self.sensitivity[row]
            down = self.working_set.down[p] - self.drift * self.sensitivity[row]
            top, bottom = max(top, up), min(bottom, down)
            if up >= reach_up or down <= reach_down or self.sensitivity[row] > too_sensitive:
                doubtful.index[doubtful.count] = row
                doubtful.count += 1
            self.add_term(row, self.dual.coef[row])
            noise += (2.0 ** -53 * self.dual.coef[row] * self.sensitivity[row]) ** 2
        if top - bottom - min(gap, 0.0) <= self.tol:
            return True
        self.source.sum_afresh(self.terms, doubtful, self.instructions.float64)
        for p in range(doubtful.count):
            row = doubtful.index[p]
            self.dual.residual[row] = self.dual.y[row] - self.dual.ridge[row] * self.dual.coef[row]
        self.subtract_sums(doubtful)
        self.working_set.survey(self.everyone)
        gap = max(self.working_set.top, middle) - min(self.working_set.bottom, middle)
        return gap + self.usual_sensitivity * sqrt(noise) <= self.tol
