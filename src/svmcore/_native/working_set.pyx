"""Who violates the KKT conditions, and which rows to work on next."""

cimport cython
from libc.math cimport INFINITY, NAN, fabs, isfinite
from libc.string cimport memset

from svmcore._native.dual cimport Dual, down_offset, is_free, up_offset
from svmcore._native.memory cimport Arena
from svmcore._native.source cimport Rows

cdef enum:
    N_BINS = 512

cdef double FRINGE = 0.15  # of the gap, at each end; it must stay under a half


@cython.final
cdef class WorkingSet:
    """`survey` finds the up and down values of the active rows; the other methods read them."""

    def __init__(self, Py_ssize_t n_rows, Py_ssize_t capacity):
        self.capacity = capacity
        self.arena = Arena()
        self.members.index = self.arena.indices(2 * capacity)
        self.kept = self.members.index + capacity
        self.up = self.arena.doubles(4 * n_rows)
        self.down = self.up + n_rows
        self.up_offset = self.up + 2 * n_rows
        self.down_offset = self.up + 3 * n_rows
        self.candidates = <int*>self.arena.take(n_rows * sizeof(int))
        self.bins = <short*>self.arena.take(n_rows * sizeof(short))
        self.is_member = <char*>self.arena.take(n_rows)
        memset(self.is_member, 0, n_rows)

    cdef void attach(self, const Dual* dual) noexcept nogil:
        """Start afresh; `note_move` must follow for each row of the problem."""
        self.dual, self.up_cut, self.down_cut = dual, 0, 0
        self.forget()

    cdef void note_move(self, Py_ssize_t row) noexcept nogil:
        cdef const Dual* dual = self.dual
        self.up_offset[row] = up_offset(dual.coef[row], dual.upper[row], dual.epsilon)
        self.down_offset[row] = down_offset(dual.coef[row], dual.lower[row], dual.epsilon)

    cdef double survey(self, Rows active) noexcept nogil:
        """The KKT gap among the active rows, or NaN after an overflow."""
        cdef double top = -INFINITY, bottom = INFINITY, total = 0, residual, up, down
        cdef Py_ssize_t p, row
        for p in range(active.count):
            row = active.index[p]
            residual = self.dual.residual[row]
            up, down = residual + self.up_offset[row], residual + self.down_offset[row]
            self.up[p], self.down[p] = up, down
            top, bottom = max(top, up), min(bottom, down)
            total += fabs(residual)
        self.active, self.top, self.bottom = active, top, bottom
        return top - bottom if isfinite(total) else NAN

    cdef bint is_unsettled(self, Py_ssize_t position) noexcept nogil:
        """Whether the row is free, or violates the conditions with more than a few outliers."""
        cdef double fringe = FRINGE * (self.top - self.bottom)
        cdef bint could_rise = self.up[position] >= self.bottom + fringe
        return could_rise | (self.down[position] <= self.top - fringe)

    cdef Py_ssize_t count_unsettled(self) noexcept nogil:
        cdef Py_ssize_t p, count = 0
        for p in range(self.active.count):
            count += self.is_unsettled(p)
        return count

    cdef void forget(self) noexcept nogil:
        while self.members.count > 0:
            self.members.count -= 1
            self.is_member[self.members.index[self.members.count]] = False

    cdef void choose(self) noexcept nogil:
        """Keep the newest free members, up to half the set, and add the worst violators.

        Free rows are never settled, so they are all still active.
        """
        cdef Py_ssize_t p, room, n_kept = 0
        for p in range(self.members.count):
            if n_kept < self.capacity // 2 and is_free(self.dual, self.members.index[p]):
                self.kept[n_kept] = self.members.index[p]
                n_kept += 1
        self.forget()
        if self.active.count <= self.capacity:
            for p in range(self.active.count):
                self.add(self.active.index[p])
            return
        for p in range(n_kept):
            self.is_member[self.kept[p]] = True
        room = self.capacity - n_kept
        self.take_worst(self.up, self.top, self.bottom, room // 2, &self.up_cut)
        self.take_worst(self.down, self.bottom, self.top, room - self.members.count, &self.down_cut)
        for p in range(n_kept):
            self.add(self.kept[p])

    cdef void take_worst(
        self, const double* values, double worst, double best, Py_ssize_t wanted, int* last_cut
    ) noexcept nogil:
        """Add up to `wanted` outsiders whose values lie nearest to `worst`, and short of `best`.

        A histogram finds the cut without sorting. Of the bin that the cut runs through, rows are
        taken at even steps, since a table's neighbours tend to be alike. The last round's cut tells
        which rows are worth binning at all.
        """
        cdef Py_ssize_t histogram[N_BINS + 1]
        cdef double scale = N_BINS / (best - worst), place
        cdef Py_ssize_t p, k, count, credit = 0, extreme = -1
        cdef int cut = 0, reach, limit
        memset(histogram, 0, sizeof(histogram))
        for reach in range(2):
            limit = N_BINS if reach else min(2 * last_cut[0] + 16, <int>N_BINS)
            count = 0
            for p in range(self.active.count):
                self.candidates[count] = p
                count += (values[p] - worst) * scale < limit
            if limit == N_BINS or count >= wanted + self.capacity // 2:
                break
        for k in range(count):
            p = self.candidates[k]
            place = (values[p] - worst) * scale
            self.bins[k] = N_BINS if self.is_member[self.active.index[p]] else <short>place
            if place == 0 and extreme < 0 and self.bins[k] == 0:
                extreme, self.bins[k] = p, N_BINS
            histogram[self.bins[k]] += 1
        if extreme >= 0:  # the worst pair is always in the set, so every round makes progress
            self.add(self.active.index[extreme])
            wanted -= 1
        while cut < N_BINS and histogram[cut] <= wanted:
            wanted -= histogram[cut]
            cut += 1
        last_cut[0] = cut
        for k in range(count):
            if self.bins[k] < cut:
                self.add(self.active.index[self.candidates[k]])
            elif self.bins[k] == cut and cut < N_BINS:
                credit += wanted
                if credit >= histogram[cut]:
                    credit -= histogram[cut]
                    self.add(self.active.index[self.candidates[k]])

    cdef void add(self, Py_ssize_t row) noexcept nogil:
        self.is_member[row] = True
        self.members.index[self.members.count] = row
        self.members.count += 1
