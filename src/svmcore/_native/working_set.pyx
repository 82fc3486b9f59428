"""Who violates the KKT conditions, and which rows to work on next."""

cimport cython
from libc.math cimport INFINITY, NAN, isfinite
from libc.stdint cimport int32_t
from libc.string cimport memmove, memset

from svmcore._native.dual cimport NO_TOTALS, Active, Band, Dual, is_unsettled
from svmcore._native.memory cimport Arena
from svmcore._native.team cimport Team
from svmcore._native.tiles cimport Extremes, chosen_set, padded
from svmcore._native.totals cimport allocate_groups, find_epsilon

cdef enum:
    N_BINS = 512
    MEMBER = N_BINS  # in place of a bin, as is the next
    WORST = N_BINS + 1
    STRETCH = 256  # rows that are searched or passed over together; whole panels
    GROUP = 8 * STRETCH  # rows that one thread sifts into one list
    SAMPLE = 1024  # rows, which tell a share to within a few hundredths

cdef double FRINGE = 0.15  # of the gap, at each end; it must stay under a half
# Free rows, as a share of the usual size, that call for a larger set: they settle only together.
cdef double CROWDED = 0.6
# Shares of the set. A thinner sample moves more rows a round, but more of them have to move back.
cdef double FEW_MOVED = 0.45, MANY_MOVED = 0.7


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


cdef void sift_task(void* job, Py_ssize_t first, Py_ssize_t last, int worker) noexcept nogil:
    for group in range(first, last):
        (<WorkingSet>job).sift_group(group)


@cython.final
cdef class WorkingSet:
    """`survey` finds the ends of the gap among the active rows; the other methods read them.

    A member is chosen by its position among the active rows. `PairOptimiser` looks up its slot
    and its row of the matrix, and afterwards lists the members that it left free.
    """

    def __init__(self, Py_ssize_t n_slots, Py_ssize_t usual_size, Py_ssize_t capacity, Team team):
        self.usual_size, self.team = usual_size, team
        self.capacity, self.float64 = capacity, chosen_set().float64
        self.arena = Arena()
        self.members.index = self.arena.indices(3 * capacity)
        self.slots = self.members.index + capacity
        self.free_slots = self.members.index + 2 * capacity
        self.positions = <int32_t*>self.arena.take(2 * padded(capacity) * sizeof(int32_t))
        self.free_positions = self.positions + padded(capacity)
        self.candidates = <int32_t*>self.arena.take(n_slots * sizeof(int32_t))
        self.n_found = self.arena.indices(n_slots // GROUP + 1)
        self.bins = <short*>self.arena.take(n_slots * sizeof(short))
        self.stretches = <Extremes*>self.arena.take(count_stretches(n_slots) * sizeof(Extremes))
        self.is_member = <char*>self.arena.zeroed(n_slots)
        allocate_groups(&self.groups, n_slots, self.arena)

    cdef void attach(self, Dual* dual, Active* active) noexcept nogil:
        """Start afresh."""
        self.dual, self.up_cut, self.down_cut, self.n_worst = dual, 0, 0, 0
        self.turn, self.size, self.n_free = 0, self.usual_size, 0
        self.activate(active)

    cdef void activate(self, Active* active) noexcept nogil:
        """Find the free members again. They are never settled, and the slots are in order."""
        cdef Py_ssize_t k, p, span
        self.active, self.stride = active, 1
        for k in range(self.n_free):
            p, span = 0, active.count
            while span > 1:
                p += span // 2 * (active.slots[p + span // 2] <= self.free_slots[k])
                span -= span // 2
            self.free_positions[k] = p

    cdef double survey(self) except? -1 nogil:
        """The KKT gap among the active rows, or NaN after an overflow."""
        cdef Py_ssize_t count = self.active.count
        if self.dual.totals != NO_TOTALS:
            self.groups.dual, self.groups.active = self.dual, self.active
            self.n_worst = find_epsilon(&self.groups, self.worst, self.team)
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

    cdef Band band(self) noexcept nogil:
        cdef double fringe = FRINGE * (self.top - self.bottom)
        return Band(self.bottom + fringe, self.top - fringe)

    cdef Py_ssize_t count_unsettled(self) noexcept nogil:
        """Of a large set, from a sample."""
        cdef Py_ssize_t p = 0, count = 0, stride = self.active.count // SAMPLE | 1
        cdef Band band = self.band()
        while p < self.active.count:
            count += is_unsettled(self.active, p, band)
            p += stride
        return count * stride

    cdef int choose(self) except -1 nogil:
        """Keep the newest free members, up to half of the set, and add the worst violators."""
        cdef Py_ssize_t p, room, n_kept
        self.size = self.capacity if self.n_free > CROWDED * self.usual_size else self.usual_size
        n_kept, self.members.count = min(self.n_free, self.size // 2), 0
        if self.active.count <= self.size:
            for p in range(self.active.count):
                self.add(p)
        else:
            for p in range(n_kept):
                self.is_member[self.free_positions[p]] = True
            for p in range(self.n_worst):
                if not self.is_member[self.worst[p]]:
                    self.add(self.worst[p])
            room = self.size - n_kept
            self.take_worst(True, room // 2)
            self.take_worst(False, room - self.members.count)
            for p in range(n_kept):
                self.add(self.free_positions[p])
        for p in range(self.members.count):
            self.is_member[self.positions[p]] = False
        for p in range(self.members.count, padded(self.members.count)):
            self.positions[p] = 0
        return 0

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

    cdef Py_ssize_t sift(self) except -1 nogil:
        """List and bin the rows below the limit, in this turn's stretches and the worst row's."""
        cdef Py_ssize_t k, found, count = 0, n_groups = (self.active.count + GROUP - 1) // GROUP
        self.team.run(sift_task, <void*>self, n_groups, 100.0 * self.active.count / self.stride)
        for k in range(n_groups):
            found = self.n_found[k]
            memmove(self.candidates + count, self.candidates + k * GROUP, found * sizeof(int32_t))
            memmove(self.bins + count, self.bins + k * GROUP, found * sizeof(short))
            count += found
        return count

    cdef void sift_group(self, Py_ssize_t group) noexcept nogil:
        cdef End end = self.end
        cdef const double* residual = self.active.residual
        cdef Py_ssize_t start, p, k, found, first = group * GROUP, count = first
        cdef Py_ssize_t last = min(first + GROUP, padded(self.active.count))
        cdef double place
        for start from first <= start < last by STRETCH:
            k = start // STRETCH
            if (k + self.turn) & (self.stride - 1) and k != end.stretch:
                continue
            found = self.float64.sift(
                residual + start, end.offsets + start, end.worst, end.scale, end.limit,
                min(last - start, <Py_ssize_t>STRETCH), self.candidates + count,
            )
            for k in range(count, count + found):
                p = self.candidates[k] + start
                place = (residual[p] + end.offsets[p] - end.worst) * end.scale
                self.candidates[k] = p
                self.bins[k] = MEMBER if self.is_member[p] else <short>place if place else WORST
            count += found
        self.n_found[group] = count - first

    cdef int take_worst(self, bint rising, Py_ssize_t wanted) except -1 nogil:
        """Add up to `wanted` outsiders that lie nearest to one end of the gap, and within it.

        A histogram finds the cut without sorting. Of the bin that the cut runs through, rows are
        taken at even steps, since a table's neighbours tend to be alike. The last round's cut tells
        which rows are worth binning at all.
        """
        cdef Py_ssize_t histogram[N_BINS + 1]
        cdef int* last_cut = &self.up_cut if rising else &self.down_cut
        cdef double scale = N_BINS / (self.top - self.bottom)
        cdef Py_ssize_t k, count, n_taken = 0, credit = 0, extreme = -1
        cdef int cut = 0, reach
        memset(histogram, 0, sizeof(histogram))
        if rising:
            self.end = End(self.active.up_offset, self.top, self.top_stretch, -scale, 0)
        else:
            self.end = End(self.active.down_offset, self.bottom, self.bottom_stretch, scale, 0)
        for reach in range(2):
            self.end.limit = N_BINS if reach else min(2 * last_cut[0] + 16, <int>N_BINS)
            count = self.sift()
            if self.end.limit == N_BINS or count >= 3 * wanted:
                break
        for k in range(count):
            if self.bins[k] == WORST:
                self.bins[k] = MEMBER if extreme < 0 else 0
                extreme = self.candidates[k] if extreme < 0 else extreme
            histogram[self.bins[k]] += 1
        if extreme >= 0:  # the worst pair is always in the set, so every round makes progress
            self.add(extreme)
            wanted -= 1
        while cut < N_BINS and histogram[cut] <= wanted:
            wanted -= histogram[cut]
            cut += 1
        last_cut[0] = cut
        for k in range(count):  # without a branch, which would often be guessed wrong
            self.candidates[n_taken], self.bins[n_taken] = self.candidates[k], self.bins[k]
            n_taken += self.bins[k] <= min(cut, N_BINS - 1)
        for k in range(n_taken):
            if self.bins[k] == cut:
                credit += wanted
                if credit < histogram[cut]:
                    continue
                credit -= histogram[cut]
            self.add(self.candidates[k])
        return 0

    cdef inline void add(self, Py_ssize_t position) noexcept nogil:
        self.is_member[position], self.positions[self.members.count] = True, position
        self.members.count += 1
