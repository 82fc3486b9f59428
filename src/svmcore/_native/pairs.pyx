"""The inner level: SMO steps on pairs of rows inside the working set."""

cimport cython
from libc.math cimport INFINITY, fabs

from svmcore._native.dual cimport (
    AT_MOST,
    NO_TOTALS,
    Active,
    Dual,
    down_offset,
    moves_in_groups,
    up_offset,
)
from svmcore._native.memory cimport Arena
from svmcore._native.source cimport Source
from svmcore._native.tiles cimport CHUNK, Extremes, Routines, padded, read_real, write_real
from svmcore._native.working_set cimport WorkingSet

cdef enum:
    REST = 8  # steps that a group sits out once it is within the target
    LOOK = 16  # steps between looks at the residuals' size
    # In a large set, rows that are looked at for company, which must cost less than computing one.
    LARGE_SET = 512
    WINDOW = 96

cdef double WORK_PER_MEMBER = 3000  # to load or store it: in a long table, mostly waits for memory
cdef double LEAST_OVERSHOOT = 0.15, MOST_OVERSHOOT = 0.55  # any under 1 still improves the pair


cdef inline double blocked(size_t size) noexcept nogil:
    """Stands for an infinite offset, since a position written into infinity makes a NaN."""
    return 1e30 if size == 4 else 1e300


cdef void load_task(void* job, Py_ssize_t first, Py_ssize_t last, int worker) noexcept nogil:
    for position in range(first, last):
        (<PairOptimiser>job).load_member(position)


cdef void store_task(void* job, Py_ssize_t first, Py_ssize_t last, int worker) noexcept nogil:
    for position in range(first, last):
        (<PairOptimiser>job).store_member(position)


@cython.final
cdef class PairOptimiser:
    """Works on a copy of the working set, in the source's precision; `coef` is then stored back."""

    def __init__(self, Source source, WorkingSet working_set):
        cdef Py_ssize_t width = padded(working_set.capacity)
        self.source, self.working_set = source, working_set
        self.arena = Arena()
        self.coef = self.arena.doubles(12 * width)
        self.lower = self.coef + width
        self.upper = self.coef + 2 * width
        self.residual = self.coef + 3 * width
        self.up_offset[0], self.up_offset[1] = self.coef + 4 * width, self.coef + 8 * width
        self.down_offset[0], self.down_offset[1] = self.coef + 5 * width, self.coef + 9 * width
        self.diagonal = self.coef + 6 * width
        self.ridge = self.coef + 7 * width
        self.before, self.sensitivity = self.coef + 10 * width, self.coef + 11 * width
        self.zeros = self.arena.zeroed(width * sizeof(double))

    cdef long long optimise(
        self, double middle, double target, long long max_steps
    ) except -1 nogil:
        """Step until the set's own gap is within `target`, and return the number of steps.

        Residuals are held relative to `middle`, the middle of the gap, to spare their digits.
        If there are two groups, they take turns.
        """
        cdef const Routines* routines = self.source.routines
        cdef size_t size = routines.real_size
        cdef double rounding = 1e-7 if size == 4 else 1e-15
        cdef double top, bottom, own, floor, violation, curvature, step
        cdef bint is_all = self.working_set.members.count == self.working_set.active.count
        cdef Extremes sizes
        cdef void* rising
        cdef void* falling
        cdef long long n_steps = 0, rest_until = 0
        cdef int i, j = 0, group = 0, n_idle = 0
        self.middle, self.size = middle, size
        self.load()
        cdef double stretch = 1 + self.overshoot()
        i = self.select(group)
        self.travel = self.reach = 0
        while n_steps < max_steps:
            top = read_real(self.residual, i, size) + read_real(self.up_offset[group], i, size)
            violation = 0
            if fabs(top) < blocked(size) / 2:
                rising = self.row(i)
                own = read_real(rising, i, size) + self.ridge[i]
                floor = rounding * fabs(own) + (1e-18 if size == 4 else 1e-180)
                j = routines.select_partner(
                    self.residual, self.down_offset[group], self.diagonal, rising, top, own, floor,
                    self.width, &bottom,
                )
                violation = top - read_real(self.residual, j, size)
                violation -= read_real(self.down_offset[group], j, size)
            if not (violation > 0 and top - bottom > target) or i == j:
                n_idle += 1
                if n_idle == self.n_groups:
                    break
                group, rest_until = 1 - group, n_steps + REST
                i = self.select(group)
                continue
            falling = self.row(j)
            # The curvature comes from the rows that will make the update, or a pair could cycle.
            curvature = own + read_real(falling, j, size) + self.ridge[j]
            curvature -= read_real(rising, j, size) + read_real(falling, i, size)
            if is_all and n_steps % LOOK == 0:
                sizes = routines.survey(self.residual, self.zeros, self.zeros, self.width)
                self.reach += max(sizes.top, -sizes.bottom)
            step = self.move(i, j, stretch * violation / max(curvature, floor))
            self.travel += step * (self.sensitivity[i] + self.sensitivity[j])
            n_steps, n_idle = n_steps + 1, 0
            if self.n_groups == 2 and n_steps >= rest_until:
                group = 1 - group
            elif self.n_groups == 1 and moves_in_groups(self.dual):
                break  # the totals have just been met
            i = routines.step_and_select(
                self.residual, self.up_offset[group], rising, falling, step, self.width
            )
        self.source.team.spend(16.0 * n_steps * (self.width + 256))
        self.store()
        return n_steps

    cdef double overshoot(self) noexcept nogil:
        """How far to step past a pair's own optimum, as in successive over-relaxation.

        It pays when other rows will move and undo some of the step, and the more so the more are
        free. A problem that is its own working set is done in too few steps to gain.
        """
        if self.members.count == self.dual.count:
            return 0
        cdef double free_share = min(self.working_set.n_free / <double>self.members.count, 1.0)
        return LEAST_OVERSHOOT + (MOST_OVERSHOOT - LEAST_OVERSHOOT) * free_share

    cdef double drift(self) noexcept nogil:
        """If the set was all the active rows, what its own residuals add to `Smo.drift`, over u.

        Each step rounds a residual too. Its size is at most that at the last look, plus the steps
        since then times kernel values, which are under a sixth of their rows' sensitivities.
        """
        cdef double least = INFINITY
        cdef int p
        for p in range(self.members.count):
            least = min(least, self.sensitivity[p])
        return self.travel * (1 + <double>LOOK / 6) + 2 * LOOK * self.reach / least

    cdef int select(self, int group) noexcept nogil:
        return self.source.routines.step_and_select(
            self.residual, self.up_offset[group], self.diagonal, self.diagonal, 0, self.width
        )

    cdef int load(self) except -1 nogil:
        cdef int p
        self.dual, self.members = self.working_set.dual, self.working_set.members
        self.width, self.cursor = padded(self.members.count), 0
        self.n_groups = 2 if moves_in_groups(self.dual) else 1
        self.may_shrink_totals = self.dual.totals == AT_MOST and self.dual.epsilon == 0
        self.source.team.run(
            load_task, <void*>self, self.members.count, WORK_PER_MEMBER * self.members.count
        )
        for p in range(self.members.count, self.width):
            self.coef[p] = self.lower[p] = self.upper[p] = 0
            write_real(self.residual, p, self.size, 0)
            write_real(self.diagonal, p, self.size, 0)
            self.set_offsets(p)
        return self.source.open_block(
            self.members, self.working_set.positions, self.working_set.capacity
        )

    cdef inline void load_member(self, int position) noexcept nogil:
        cdef const Dual* dual = self.dual
        cdef const Active* active = self.working_set.active
        cdef Py_ssize_t p = self.working_set.positions[position]
        cdef Py_ssize_t slot = active.slots[p], row = active.rows[p]
        self.working_set.slots[position], self.members.index[position] = slot, row
        self.before[position] = self.coef[position] = dual.coef[slot]
        self.lower[position], self.upper[position] = dual.lower[slot], dual.upper[slot]
        self.ridge[position], self.sensitivity[position] = dual.ridge[slot], dual.sensitivity[row]
        write_real(self.residual, position, self.size, active.residual[p] - self.middle)
        write_real(self.diagonal, position, self.size, dual.diagonal[row] + dual.ridge[slot])
        self.set_offsets(position)

    cdef int store(self) except -1 nogil:
        """Hand back the coefficients, their ridge's part in the residuals, and who is free."""
        cdef Py_ssize_t p, n_free = 0
        cdef double coef
        for p in range(self.members.count):
            coef = self.coef[p]
            self.working_set.free_slots[n_free] = self.working_set.slots[p]
            self.working_set.free_positions[n_free] = self.working_set.positions[p]
            n_free += (coef != 0) & (self.lower[p] < coef) & (coef < self.upper[p])
        self.working_set.n_free = n_free
        return self.source.team.run(
            store_task, <void*>self, self.members.count, WORK_PER_MEMBER * self.members.count / 2
        )

    cdef inline void store_member(self, int position) noexcept nogil:
        cdef Active* active = self.working_set.active
        cdef Py_ssize_t p = self.working_set.positions[position]
        cdef double coef = self.coef[position], change = coef - self.before[position]
        if change == 0:
            return
        self.dual.coef[self.working_set.slots[position]] = coef
        active.up_offset[p] = up_offset(coef, self.upper[position], self.dual.epsilon)
        active.down_offset[p] = down_offset(coef, self.lower[position], self.dual.epsilon)
        if self.ridge[position] != 0:
            active.residual[p] -= self.ridge[position] * change

    cdef void set_offsets(self, int position) noexcept nogil:
        """Of two groups, the first is the positive coefficients. Zero is in both."""
        cdef double coef = self.coef[position], epsilon = self.dual.epsilon
        cdef double never = blocked(self.size)
        cdef double up = max(up_offset(coef, self.upper[position], epsilon), -never)
        cdef double down = min(down_offset(coef, self.lower[position], epsilon), never)
        if self.n_groups == 2:
            write_real(self.up_offset[1], position, self.size, up if coef < 0 else -never)
            write_real(
                self.down_offset[1], position, self.size,
                down if coef <= 0 or self.may_shrink_totals else never,
            )
            up, down = up if coef >= 0 else -never, down if coef > 0 else never
        write_real(self.up_offset[0], position, self.size, up)
        write_real(self.down_offset[0], position, self.size, down)

    cdef double move(self, int i, int j, double step) noexcept nogil:
        """Raise i and lower j by `step`, or up to a bound; zero is one if epsilon has a part."""
        cdef bint has_tube = self.dual.epsilon > 0 or self.dual.totals != NO_TOTALS
        cdef double ceiling = 0.0 if has_tube and self.coef[i] < 0 else self.upper[i]
        cdef double floor = 0.0 if has_tube and self.coef[j] > 0 else self.lower[j]
        cdef double room_i = ceiling - self.coef[i], room_j = self.coef[j] - floor
        step = min(step, room_i, room_j)
        if self.dual.totals != NO_TOTALS:
            if self.coef[i] >= 0 and self.coef[j] <= 0:
                step = min(step, self.dual.slack)
                self.dual.slack -= step
            elif self.coef[i] < 0 and self.coef[j] > 0:
                self.dual.slack += step
        # Rooms that differ only by rounding are both used up, so that no row is left a crumb free.
        cdef double reach = step * (1 + 1e-14)
        self.coef[i] = ceiling if reach >= room_i else self.coef[i] + step
        self.coef[j] = floor if reach >= room_j else self.coef[j] - step
        self.set_offsets(i)
        self.set_offsets(j)
        write_real(
            self.residual, i, self.size,
            read_real(self.residual, i, self.size) - step * self.ridge[i],
        )
        write_real(
            self.residual, j, self.size,
            read_real(self.residual, j, self.size) + step * self.ridge[j],
        )
        return step

    cdef void* row(self, int position) except NULL nogil:
        """A row of the set's kernel block, fetched when it is first used."""
        cdef int positions[CHUNK]
        cdef int count
        if self.source.block_rows[position] == NULL:
            positions[0] = position
            count = self.source.rows_to_fetch(position)
            if count > 1:
                count = 1 + self.likely_next(positions, count - 1)
            self.source.fetch_block_rows(positions, count)
        return self.source.block_rows[position]

    cdef double violation(self, int position) noexcept nogil:
        cdef double residual = read_real(self.residual, position, self.size)
        cdef double coef = self.coef[position]
        return max(
            residual + up_offset(coef, self.upper[position], self.dual.epsilon),
            -residual - down_offset(coef, self.lower[position], self.dual.epsilon),
        )

    cdef int likely_next(self, int* positions, int wanted) noexcept nogil:
        """After positions[0], list bad violators whose rows are not yet computed."""
        cdef double scores[CHUNK]
        cdef bint is_large = self.members.count > LARGE_SET
        cdef double score, least = self.violation(positions[0]) / 4 if is_large else -INFINITY
        cdef int p, k, found = 0
        for _ in range(WINDOW if is_large else self.members.count):
            p = self.cursor
            self.cursor = 0 if p + 1 == self.members.count else p + 1
            if self.source.block_rows[p] != NULL:
                continue
            score = self.violation(p)
            if not score > (scores[found] if found == wanted else least):
                continue
            if p == positions[0] or self.source.is_cached(p):
                continue
            found = k = min(found + 1, wanted)
            while k > 1 and score > scores[k - 1]:
                scores[k], positions[k] = scores[k - 1], positions[k - 1]
                k -= 1
            scores[k], positions[k] = score, p
        return found
