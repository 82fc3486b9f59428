"""Who violates the KKT conditions, and which rows to work on next."""

cimport cython
from libc.math cimport INFINITY, NAN, isfinite
from libc.stdint cimport int32_t
from libc.string cimport memset

from svmcore._native.dual cimport NO_TOTALS, Active, Dual, is_free
from svmcore._native.memory cimport Arena
from svmcore._native.team cimport Team
from svmcore._native.tiles cimport Extremes, chosen_set, padded
from svmcore._native.totals cimport find_epsilon

cdef enum:
    N_BINS = 512
    STRETCH = 256  # rows that are searched or passed over together; whole panels
    SAMPLE = 1024  # rows, which tell a share to within a few hundredths

cdef double FRINGE = 0.15  # of the gap, at each end; it must stay under a half
# Free rows, as a share of the usual size, that call for a larger set: they settle only together.
cdef double CROWDED = 0.6
# Shares of the set. A thinner sample moves more rows a round, but more of them have to move back.
cdef double FEW_MOVED = 0.45, MANY_MOVED = 0.7


cdef extern from * nogil:
    void prefetch "__builtin_prefetch"(const void* address)


cdef inline Py_ssize_t count_stretches(Py_ssize_t count) noexcept nogil:
    return (count + STRETCH - 1) // STRETCH


cdef void survey_task(void* job, Py_ssize_t first, Py_ssize_t last, int worker) noexcept nogil:
    cdef const Active* active = (<WorkingSet>job).active
    cdef Py_ssize_t p, k
    for k in range(first, last):
        p = k * STRETCH
        (<WorkingSet>job).stretches[k] = (<WorkingSet>job).float64.survey(
            active.residual + p, active.up_offset + p, active.down_offset + p,
            min(padded(active.count) - p, <Py_ssize_t>STRETCH),
        )


@cython.final
cdef class WorkingSet:
    """`survey` finds the ends of the gap among the active rows; the other methods read them.

    A member is known by its row of the matrix, its slot, and its position among the active rows.
    """

    def __init__(self, Py_ssize_t n_slots, Py_ssize_t usual_size, Py_ssize_t capacity, Team team):
        self.usual_size, self.team = usual_size, team
        self.capacity, self.float64 = capacity, chosen_set().float64
        self.arena = Arena()
        self.members.index = self.arena.indices(3 * capacity)
        self.slots = self.members.index + capacity
        self.kept = self.members.index + 2 * capacity
        self.positions = <int32_t*>self.arena.take(padded(capacity) * sizeof(int32_t))
        self.position_of = <int32_t*>self.arena.take(2 * n_slots * sizeof(int32_t))
        self.candidates = self.position_of + n_slots
        self.bins = <short*>self.arena.take(n_slots * sizeof(short))
        self.stretches = <Extremes*>self.arena.take(count_stretches(n_slots) * sizeof(Extremes))
        self.is_member = <char*>self.arena.zeroed(n_slots)

    cdef void attach(self, Dual* dual) noexcept nogil:
        """Start afresh; `activate` must follow."""
        self.dual, self.up_cut, self.down_cut, self.n_worst = dual, 0, 0, 0
        self.turn, self.size = 0, self.usual_size
        self.forget()

    cdef void activate(self, Active* active) noexcept nogil:
        cdef Py_ssize_t p
        self.active, self.stride = active, 1
        for p in range(active.count):
            self.position_of[active.slots[p]] = p

    cdef double survey(self) except? -1 nogil:
        """The KKT gap among the active rows, or NaN after an overflow."""
        cdef Py_ssize_t count = self.active.count
        if self.dual.totals != NO_TOTALS:
            self.n_worst = find_epsilon(self.dual, self.active, self.worst)
        self.team.run(survey_task, <void*>self, count_stretches(count), 50.0 * count)
        return self.gather_ends()

    cdef double measure_gap(self) noexcept nogil:
        """The same, but under the present epsilon."""
        survey_task(<void*>self, 0, count_stretches(self.active.count), 0)
        return self.gather_ends()

    cdef double gather_ends(self) noexcept nogil:
        cdef Py_ssize_t k
        cdef double size = 0
        self.top, self.bottom = -INFINITY, INFINITY
        for k in range(count_stretches(self.active.count)):
            size += self.stretches[k].size
            if self.stretches[k].top > self.top:
                self.top, self.top_stretch = self.stretches[k].top, k
            if self.stretches[k].bottom < self.bottom:
                self.bottom, self.bottom_stretch = self.stretches[k].bottom, k
        return self.top - self.bottom if isfinite(size) else NAN

    cdef bint is_unsettled(self, Py_ssize_t position) noexcept nogil:
        """Whether the row is free, or violates the conditions with more than a few outliers."""
        cdef const Active* active = self.active
        cdef double fringe = FRINGE * (self.top - self.bottom), residual = active.residual[position]
        cdef bint could_rise = residual + active.up_offset[position] >= self.bottom + fringe
        return could_rise | (residual + active.down_offset[position] <= self.top - fringe)

    cdef Py_ssize_t count_unsettled(self) noexcept nogil:
        """Of a large set, from a sample."""
        cdef Py_ssize_t p = 0, count = 0, stride = self.active.count // SAMPLE | 1
        while p < self.active.count:
            count += self.is_unsettled(p)
            p += stride
        return count * stride

    cdef void forget(self) noexcept nogil:
        while self.members.count > 0:
            self.members.count -= 1
            self.is_member[self.slots[self.members.count]] = False

    cdef void choose(self) noexcept nogil:
        """Keep the newest free members, up to half of the set, and add the worst violators.

        Free rows are never settled, so they are all still active.
        """
        cdef const Active* active = self.active
        cdef Py_ssize_t p, room, size, n_kept = 0
        for p in range(self.members.count):
            if is_free(self.dual, self.slots[p]):
                self.kept[n_kept] = self.slots[p]
                n_kept += 1
        size = self.size = self.capacity if n_kept > CROWDED * self.usual_size else self.usual_size
        n_kept = min(n_kept, size // 2)
        self.forget()
        if active.count <= size:
            for p in range(active.count):
                self.add(p)
        else:
            for p in range(n_kept):
                self.is_member[self.kept[p]] = True
            for p in range(self.n_worst):
                if not self.is_member[active.slots[self.worst[p]]]:
                    self.add(self.worst[p])
            room = size - n_kept
            self.take_worst(True, room // 2)
            self.take_worst(False, room - self.members.count)
            for p in range(n_kept):
                self.add(self.position_of[self.kept[p]])
        for p in range(self.members.count, padded(self.members.count)):
            self.positions[p] = 0

    cdef void adapt(self, Py_ssize_t n_moved) noexcept nogil:
        """Decide, from the last round, on how thin a sample of the rows the next is to draw.

        The worst of very many violators are so alike that moving a few satisfies them all, and the
        round's passes over the rows are spent on little. The worst of a sample differ more.
        """
        cdef int cut = min(self.up_cut, self.down_cut)
        self.turn += 1
        if n_moved > MANY_MOVED * self.size or cut > N_BINS // 2:
            self.stride = max(self.stride // 2, 1)
        elif n_moved < FEW_MOVED * self.size and self.active.count > 2 * self.stride * self.size:
            self.stride *= 2

    cdef Py_ssize_t sift(self, bint rising, double scale, int limit) noexcept nogil:
        """List the rows with a bin below `limit`, in this turn's stretches and the worst row's."""
        cdef const double* offsets = self.active.up_offset if rising else self.active.down_offset
        cdef Py_ssize_t worst = self.top_stretch if rising else self.bottom_stretch
        cdef Py_ssize_t p, k, found, count = 0, end = padded(self.active.count)
        for p from 0 <= p < end by STRETCH:
            if (p // STRETCH + self.turn) & (self.stride - 1) and p // STRETCH != worst:
                continue
            found = self.float64.sift(
                self.active.residual + p, offsets + p, self.top if rising else self.bottom, scale,
                limit, min(end - p, <Py_ssize_t>STRETCH), self.candidates + count,
            )
            for k in range(count, count + found):
                self.candidates[k] += p
            count += found
        return count

    cdef void take_worst(self, bint rising, Py_ssize_t wanted) noexcept nogil:
        """Add up to `wanted` outsiders that lie nearest to one end of the gap, and within it.

        A histogram finds the cut without sorting. Of the bin that the cut runs through, rows are
        taken at even steps, since a table's neighbours tend to be alike. The last round's cut tells
        which rows are worth binning at all.
        """
        cdef const Active* active = self.active
        cdef Py_ssize_t histogram[N_BINS + 1]
        cdef const double* offsets = active.up_offset if rising else active.down_offset
        cdef int* last_cut = &self.up_cut if rising else &self.down_cut
        cdef double worst = self.top if rising else self.bottom
        cdef double scale = N_BINS / ((self.bottom if rising else self.top) - worst), place
        cdef Py_ssize_t p, k, count, credit = 0, extreme = -1
        cdef int cut = 0, reach, limit
        memset(histogram, 0, sizeof(histogram))
        for reach in range(2):
            limit = N_BINS if reach else min(2 * last_cut[0] + 16, <int>N_BINS)
            count = self.sift(rising, scale, limit)
            if limit == N_BINS or count >= 3 * wanted:
                break
        for k in range(count):
            p = self.candidates[k]
            place = (active.residual[p] + offsets[p] - worst) * scale
            self.bins[k] = N_BINS if self.is_member[active.slots[p]] else <short>place
            if place == 0 and extreme < 0 and self.bins[k] == 0:
                extreme, self.bins[k] = p, N_BINS
            histogram[self.bins[k]] += 1
        if extreme >= 0:  # the worst pair is always in the set, so every round makes progress
            self.add(extreme)
            wanted -= 1
        while cut < N_BINS and histogram[cut] <= wanted:
            wanted -= histogram[cut]
            cut += 1
        last_cut[0] = cut
        for k in range(count):
            if self.bins[k] < cut:
                self.add(self.candidates[k])
            elif self.bins[k] == cut and cut < N_BINS:
                credit += wanted
                if credit >= histogram[cut]:
                    credit -= histogram[cut]
                    self.add(self.candidates[k])

    cdef void add(self, Py_ssize_t position) noexcept nogil:
        cdef Py_ssize_t count = self.members.count, slot = self.active.slots[position]
        self.is_member[slot] = True
        self.members.index[count] = self.active.rows[position]
        self.slots[count], self.positions[count] = slot, position
        self.members.count += 1
        # The pair steps read these next, and in a long table each is a wait for memory.
        prefetch(self.dual.coef + slot)
        prefetch(self.dual.lower + slot)
        prefetch(self.dual.upper + slot)
        prefetch(self.dual.ridge + slot)
        prefetch(self.dual.diagonal + self.members.index[count])
        prefetch(self.dual.sensitivity + self.members.index[count])
