"""The outer level of SMO: rounds, shrinking, and the proof that float32 was good enough.

A round chooses a working set, optimises pairs inside it, and updates the residuals of the active
rows for the coefficients that moved. Residuals and coefficients are always float64.

Rounding: the kernel value of rows i and j, with its share of the sum that it enters, is wrong by
at most u * sensitivity[i] * sensitivity[j], for unit roundoff u. So `drift`, the sum of
u * |change| * sensitivity over all changes, times a row's own sensitivity bounds the error of its
residual. `noise` adds the same terms in squares, and tells how large the error is likely to be.
"""

cimport cython
from libc.math cimport INFINITY, fabs, isinf, isnan, sqrt
from libc.string cimport memcpy, memset

from svmcore._native.dual cimport AT_MOST, EXACTLY, NO_TOTALS, Active, is_free, set_offsets
from svmcore._native.levels cimport Level, allocate, merge, split
from svmcore._native.memory cimport Arena, address
from svmcore._native.pairs cimport PairOptimiser
from svmcore._native.source cimport Rows, Source, Terms
from svmcore._native.tiles cimport MAX_WORKING_SET, Routines, chosen_set, padded
from svmcore._native.totals cimport open_totals
from svmcore._native.working_set cimport WorkingSet

STATUS_NAMES = ("reached", "rounding", "out_of_steps", "overflow")

cdef double INNER_SHARE = 0.3  # of the outer gap, at which a round ends
cdef double SHRINK_BELOW = 0.85  # share of the active rows that are unsettled
cdef long long MOVES_TO_SHRINK = 48  # kernel rows, which cost about as much as shrinking does
cdef double SHRUNK_SHARE = 0.03  # of the gap, at which the rows left out are looked at again
cdef double MOST_DOUBT = 0.8  # of the target; to leave room for more takes longer than a proof
cdef double LOOSE = 0.1  # share of the target; errors below it cost neither steps nor a proof
cdef long long STEPS_PER_MEMBER = 20  # in a round, at most
# Independent errors, each at its bound, add up to this many times `noise` once in 1e55 sums.
cdef double NOISE_ALLOWED = 16


cdef class Smo:
    """The solver's working memory, for problems on the rows of one source."""

    def __init__(self, Source source, diagonal, sensitivity, set_sizes, bint shrinking):
        cdef Py_ssize_t n = source.width
        self.source, self.shrinking = source, shrinking and source.can_shrink
        self.arrays = (diagonal, sensitivity)
        self.dual.diagonal = <double*>address(diagonal, sizeof(double), source.n_rows)
        self.dual.sensitivity = <double*>address(sensitivity, sizeof(double), source.n_rows)
        usual, most = [min(size, n, MAX_WORKING_SET) for size in set_sizes]
        self.working_set = WorkingSet(n, usual, most, source.team)
        self.pairs = PairOptimiser(source, self.working_set)
        self.instructions = chosen_set()
        self.arena = Arena()
        self.everyone = &self.open_level(0).active
        self.dual.rows = self.everyone.rows
        self.terms = Terms(self.arena.indices(n), self.arena.doubles(n), 0)

    def improve(self, problem, rows, coef, residual, double tol, long long max_steps, bint float32):
        """Solve a problem on the matrix's `rows` (None for all), from `coef` and in place.

        Leaves y - (K + ridge) coef in `residual`, and returns how it ended, with epsilon.
        """
        cdef Py_ssize_t slot, n = self.source.width, size = sizeof(double)
        cdef double* residuals = <double*>address(residual, size, n)
        self.dual.count = n
        y = problem.y  # it may be made on request, and must outlive the solve
        self.dual.y = <double*>address(y, size, n)
        self.dual.lower = <double*>address(problem.lower, size, n)
        self.dual.upper = <double*>address(problem.upper, size, n)
        self.dual.ridge = <double*>address(problem.ridge, size, n)
        self.dual.coef = <double*>address(coef, size, n)
        self.dual.epsilon, self.dual.totals = problem.epsilon, NO_TOTALS
        if problem._group_total is not None:
            self.dual.totals = EXACTLY if problem._loss.is_classification else AT_MOST
            self.dual.total = problem._group_total
        if rows is None:
            for slot in range(n):
                self.dual.rows[slot] = slot
        else:
            memcpy(self.dual.rows, address(rows, sizeof(Py_ssize_t), n), n * sizeof(Py_ssize_t))
        self.tol, self.max_steps = tol, max_steps
        self.first_precision = self.instructions.float32 if float32 else self.instructions.float64
        status = self.run()
        memcpy(residuals, self.everyone.residual, n * size)
        return STATUS_NAMES[status], self.dual.epsilon

    cdef int run(self) except -1:
        """Do `work` without the GIL, and leave no thread and no unfinished row behind."""
        cdef int status
        try:
            with nogil:
                status = self.work()
        except BaseException:
            if self.source.cache is not None:
                self.source.cache.clear()  # a row may be claimed but not filled
            raise
        finally:
            self.source.team.close()
        return status

    cdef int work(self) except -1 nogil:
        return self.solve()

    cdef int solve(self) except -1 nogil:
        """Solve the problem in `dual`."""
        cdef int status, failed_proofs = 0
        self.n_steps = 0
        if self.dual.totals != NO_TOTALS:
            open_totals(&self.dual)
        self.restart(self.first_precision)
        cdef double gap = self.working_set.survey()
        if 0 < self.drift and gap <= self.target() + 2 * NOISE_ALLOWED * self.noise():
            if self.prove():
                return REACHED  # a warm start that needs no step
        while True:
            status = self.descend(0, 0)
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

    cdef double target(self) noexcept nogil:
        """`tol` in the problem's units: a nu-classifier's function is divided by its margin."""
        if self.dual.totals != EXACTLY:
            return self.tol
        return self.tol * max(-self.dual.epsilon, 0.0) if self.dual.slack == 0 else 0.0

    cdef double aim(self) noexcept nogil:
        """The gap to stop at. A few more steps are cheaper than a proof that the bounds spare."""
        cdef double tol = self.target(), doubt = 3 * self.drift * self.usual_sensitivity
        return min(0.9 * tol, tol - doubt) if doubt < MOST_DOUBT * tol else 0.9 * tol

    @cython.final
    cdef inline bint is_float32(self) noexcept nogil:
        return self.source.routines.real_size == 4

    cdef double noise(self) noexcept nogil:
        return self.usual_sensitivity * sqrt(self.noise_squared)

    cdef Level* open_level(self, int depth) except NULL nogil:
        if self.levels[depth].before == NULL:
            allocate(&self.levels[depth], self.source.width, self.arena)
        return &self.levels[depth]

    cdef int activate(self, Active* active, const Routines* routines) except -1 nogil:
        cdef Py_ssize_t p
        for p in range(active.count, padded(active.count)):
            active.residual[p], active.up_offset[p], active.down_offset[p] = 0, -INFINITY, INFINITY
        self.working_set.activate(active)
        return self.source.activate(
            Rows(active.rows, active.count), routines, active == self.everyone
        )

    cdef int begin(self, const Routines* routines, const double* residual) except -1 nogil:
        """Make every row active, with the given residual."""
        cdef Py_ssize_t slot
        self.everyone.count = self.dual.count
        self.usual_sensitivity = 0
        for slot in range(self.dual.count):
            self.everyone.slots[slot], self.everyone.residual[slot] = slot, residual[slot]
            self.usual_sensitivity += self.dual.sensitivity[self.dual.rows[slot]]
            set_offsets(&self.dual, self.everyone, slot)
        self.usual_sensitivity /= self.dual.count
        self.forget_rounds()
        return self.activate(self.everyone, routines)

    cdef void forget_rounds(self) noexcept nogil:
        """Take the residuals as exact, and choose the next working set as if it were the first."""
        self.drift = self.noise_squared = 0
        self.errors_add_up, self.terms.count = False, 0
        self.working_set.attach(&self.dual, self.everyone)

    cdef int restart(self, const Routines* routines) except -1 nogil:
        """Rebuild every residual from the coefficients, in the given precision."""
        cdef Py_ssize_t slot
        self.begin(routines, self.dual.y)
        for slot in range(self.dual.count):
            if self.dual.coef[slot] != 0:
                self.record_change(self.everyone, slot, self.dual.coef[slot])
        return self.source.add_active(self.terms, self.everyone.residual)

    @cython.final
    cdef inline void add_term(self, Py_ssize_t row, double coef) noexcept nogil:
        """List a row of the matrix that is to be subtracted from residuals."""
        if coef != 0:
            self.terms.index[self.terms.count], self.terms.coef[self.terms.count] = row, -coef
            self.terms.count += 1

    cdef void record_change(self, Active* active, Py_ssize_t p, double change) noexcept nogil:
        self.add_term(active.rows[p], change)
        active.residual[p] -= self.dual.ridge[active.slots[p]] * change
        self.count_error(fabs(change) * self.dual.sensitivity[active.rows[p]])

    @cython.final
    cdef inline void count_error(self, double size) noexcept nogil:
        cdef double error = size * (2.0 ** -24 if self.is_float32() else 2.0 ** -53)
        self.drift += error
        self.noise_squared += error * error

    cdef void record_moves(self) noexcept nogil:
        """List a round's changes, and count their errors."""
        cdef Py_ssize_t k
        cdef double change
        self.terms.count = 0
        for k in range(self.pairs.members.count):
            change = self.pairs.coef[k] - self.pairs.before[k]
            self.add_term(self.pairs.members.index[k], change)
            self.count_error(fabs(change) * self.pairs.sensitivity[k])
        self.n_moved = self.terms.count

    cdef int descend(self, int depth, double floor) except -1 nogil:
        """Bring the gap at this depth within the target or `floor`, or say why not."""
        cdef double gap
        cdef long long n_moves = 0
        cdef int status
        while True:
            gap = self.working_set.survey()
            if gap <= max(floor, self.aim()):
                return REACHED
            status = self.reason_to_stop(gap)
            if status != REACHED:
                return status
            if n_moves >= MOVES_TO_SHRINK and self.should_shrink(depth):
                status = self.descend_shrunk(depth + 1, max(floor, SHRUNK_SHARE * gap))
                n_moves = 0
            else:
                status = self.do_round(&self.levels[depth].active, gap)
                n_moves += self.n_moved
            if status != REACHED:
                return status

    cdef Status reason_to_stop(self, double gap) noexcept nogil:
        if isnan(gap):
            return OVERFLOW
        if self.n_steps >= self.max_steps:
            return OUT_OF_STEPS
        if self.is_float32() and gap < 1e-5 * self.dual.epsilon:
            return ROUNDING  # a pair's residuals are stored with epsilon in them
        return ROUNDING if gap < self.noise() / 32 else REACHED

    cdef int do_round(self, Active* active, double gap) except -1 nogil:
        self.working_set.choose()
        cdef Py_ssize_t n_members = self.working_set.members.count
        cdef double middle = self.working_set.bottom + gap / 2
        cdef double share = INNER_SHARE if active.count > self.working_set.size else 1e-4
        if self.dual.totals == EXACTLY and (self.dual.slack > 0 or self.target() == 0):
            share = INNER_SHARE  # the margin is yet to be found
        self.n_steps += self.pairs.optimise(
            middle,
            max(self.aim() / 2, share * gap),
            min(STEPS_PER_MEMBER * n_members, self.max_steps - self.n_steps),
        )
        self.record_moves()
        if self.n_moved == 0:
            return ROUNDING
        self.working_set.adapt(self.n_moved)
        if not self.adopt_residuals(active, middle):
            self.source.add_active(self.terms, active.residual)
        self.source.team.spend(100.0 * active.count)
        return REACHED

    cdef bint adopt_residuals(self, Active* active, double middle) noexcept nogil:
        """Under a loose target, a set of all the active rows has done the update well enough."""
        cdef Py_ssize_t p
        if self.working_set.members.count < active.count or not self.is_float32():
            return False
        if self.dual.totals != NO_TOTALS:
            return False  # their steps can end with one that is not yet in the residuals
        cdef double size = self.pairs.drift()
        if not (self.drift + 2.0 ** -24 * size) * self.usual_sensitivity < LOOSE * self.target():
            return False
        for p in range(active.count):
            active.residual[p] = middle + (<float*>self.pairs.residual)[p]
        self.count_error(size)
        return True

    cdef bint should_shrink(self, int depth) noexcept nogil:
        cdef Py_ssize_t count = self.levels[depth].active.count
        if not self.shrinking or count <= self.working_set.size or depth + 1 == MAX_DEPTH:
            return False
        if self.dual.totals == EXACTLY and self.dual.slack > 0:
            return False  # a wider margin will unsettle more rows
        # Shrinking empties the cache, which is the greater help while it has room.
        if self.source.cache is not None and self.source.cache.used < self.source.cache.capacity:
            return False
        return self.working_set.count_unsettled() < SHRINK_BELOW * count

    cdef int descend_shrunk(self, int depth, double floor) except -1 nogil:
        """Descend on the unsettled rows alone, then bring the others' residuals up to date."""
        cdef Level* level = self.open_level(depth)
        cdef Active* active = &self.levels[depth - 1].active
        cdef Active* kept = &level.active
        cdef Py_ssize_t k
        split(level, active, self.working_set.band(), self.dual.coef, self.source.team)
        self.activate(kept, self.source.routines)
        cdef int status = self.descend(depth, floor)
        self.terms.count = 0
        for k in range(kept.count):
            self.add_term(kept.rows[k], self.dual.coef[kept.slots[k]] - level.before[k])
        self.source.add_afresh(self.terms, level.aside, self.source.routines, level.aside_sums)
        merge(level, self.source.team)
        self.activate(active, self.source.routines)
        return status

    cdef int prove(self) except -1 nogil:
        """Whether the true gap is within the target.

        If the error bounds leave that open, rebuild in float64 the residual of every row that
        might reach the middle of the gap. No other row can be part of the largest violation.
        A negative gap has no free row; then its ends set the intercept, and are checked.
        So is any row whose likely error exceeds the target, for the sake of the fitted values.

        With many terms, `drift` would put most rows in doubt. They are chosen by `noise` instead,
        unless the rebuilt rows show that the errors are not independent.
        """
        cdef double gap = self.working_set.survey(), tol = self.target()
        cdef double middle = self.working_set.bottom + gap / 2
        cdef double reach_up = min(middle, self.working_set.top)
        cdef double reach_down = max(middle, self.working_set.bottom)
        cdef double too_sensitive = tol / sqrt(self.noise_squared), error = self.drift
        cdef double top = -INFINITY, bottom = INFINITY, up, down, sensitivity, exact, noise = 0
        cdef Active* active = self.everyone
        cdef Level* spare = self.open_level(1)
        cdef Py_ssize_t k, slot, count = 0
        cdef bint is_larger = False
        if self.dual.totals == EXACTLY and tol == 0:
            return False
        if not self.errors_add_up:
            error = min(error, NOISE_ALLOWED * sqrt(self.noise_squared))
        self.terms.count = 0
        for slot in range(active.count):
            sensitivity = self.dual.sensitivity[active.rows[slot]]
            up = active.residual[slot] + active.up_offset[slot]
            down = active.residual[slot] + active.down_offset[slot]
            top = max(top, up + self.drift * sensitivity)
            bottom = min(bottom, down - self.drift * sensitivity)
            spare.active.slots[count], spare.active.rows[count] = slot, active.rows[slot]
            count += (
                (up + error * sensitivity >= reach_up)
                | (down - error * sensitivity <= reach_down)
                | (sensitivity > too_sensitive)
            )
        if top - bottom - min(gap, 0.0) <= tol:
            return True
        for slot in range(active.count):
            self.add_term(active.rows[slot], self.dual.coef[slot])
            sensitivity = self.dual.sensitivity[active.rows[slot]]
            noise += (2.0 ** -53 * self.dual.coef[slot] * sensitivity) ** 2
        memset(spare.aside_sums, 0, padded(count) * sizeof(double))
        self.source.add_afresh(
            self.terms, Rows(spare.active.rows, count), self.instructions.float64, spare.aside_sums
        )
        for k in range(count):
            slot, sensitivity = spare.active.slots[k], self.dual.sensitivity[spare.active.rows[k]]
            exact = self.dual.y[slot] - self.dual.ridge[slot] * self.dual.coef[slot]
            exact += spare.aside_sums[k]
            is_larger |= fabs(exact - active.residual[slot]) > error * sensitivity / 4
            active.residual[slot] = exact
        if is_larger and error < self.drift:
            self.errors_add_up = True
            return self.prove()
        self.working_set.measure_gap()
        gap = max(self.working_set.top, middle) - min(self.working_set.bottom, middle)
        return gap + self.usual_sensitivity * sqrt(noise) <= tol

    cdef double find_intercept(self) noexcept nogil:
        """The mean over the free rows, or else the middle of what the others allow."""
        cdef double total = 0, top = self.working_set.top, bottom = self.working_set.bottom
        cdef Py_ssize_t slot, n_free = 0
        for slot in range(self.dual.count):
            if is_free(&self.dual, slot):
                total += self.everyone.residual[slot] + self.everyone.up_offset[slot]
                n_free += 1
        if n_free:
            return total / n_free
        return bottom if isinf(top) else top if isinf(bottom) else top / 2 + bottom / 2
