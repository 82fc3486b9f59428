"""The solver's one way to kernel values, and the cache's place in it."""

from libc.string cimport memcpy, memset

from svmcore._native.cache cimport RowCache
from svmcore._native.memory cimport Arena, address
from svmcore._native.team cimport Team
from svmcore._native.tiles cimport PANEL, Routines, count_panels, padded

import numpy as np

cdef enum:
    STREAMS = 8  # cached rows read side by side; more would defeat the prefetcher
    STRETCH = 16  # panels of each read in one go


cdef void add_hits(void* job, Py_ssize_t first, Py_ssize_t last, int worker) noexcept nogil:
    cdef Terms hits = (<Source>job).hits
    cdef Py_ssize_t i, start = first * STRETCH * PANEL
    cdef Py_ssize_t end = min(last * STRETCH * PANEL, padded((<Source>job).active.count))
    for i from 0 <= i < hits.count by STREAMS:
        (<Source>job).routines.combine(
            <const void**>(<Source>job).hit_rows + i,
            hits.coef + i,
            min(hits.count - i, <Py_ssize_t>STREAMS),
            start,
            end - start,
            (<Source>job).sums + start,
        )


cdef class Source:
    """Sums of kernel rows, left in `sums`, and rows of the working set's block.

    `cache` is None where rows are cheaper to compute than to keep.
    """

    def __init__(self, Py_ssize_t n_rows, RowCache cache, Team team):
        self.n_rows, self.cache, self.team = n_rows, cache, team
        self.block_batch = 1
        self.arena = Arena()
        self.sums = self.arena.doubles(padded(n_rows))
        self.slots = <char**>self.arena.take(n_rows * sizeof(char*))
        self.hit_rows = <char**>self.arena.take(n_rows * sizeof(char*))
        self.hits.coef = self.arena.doubles(n_rows)

    cdef int set_precision(self, const Routines* routines) except -1 nogil:
        """Choose the arithmetic; `activate` must follow."""
        self.routines = routines
        return 0

    cdef int activate(self, Rows active) except -1 nogil:
        """Choose the columns that `sum_active` covers, in rising order."""
        self.active = active
        if self.cache is not None:
            self.cache.shape(
                padded(active.count) * self.routines.real_size, active.count == self.n_rows
            )
        return 0

    cdef int sum_active(self, Terms terms) except -1 nogil:
        """Sum over the active columns, through the cache. Overwrites `terms`."""
        cdef Py_ssize_t i, n_missed = 0, n_stored
        cdef char* cached
        memset(self.sums, 0, padded(self.active.count) * sizeof(double))
        if self.cache is None:
            return self.add_computed(terms, 0)
        self.hits.count = 0
        for i in range(terms.count):
            cached = self.cache.find(terms.index[i])
            if cached == NULL:
                terms.index[n_missed], terms.coef[n_missed] = terms.index[i], terms.coef[i]
                n_missed += 1
            else:
                self.hit_rows[self.hits.count] = cached
                self.hits.coef[self.hits.count] = terms.coef[i]
                self.hits.count += 1
        terms.count = n_missed
        self.team.run(
            add_hits,
            <void*>self,
            (count_panels(self.active.count) + STRETCH - 1) // STRETCH,
            10.0 * self.hits.count * self.active.count,
        )
        # Misses never evict rows of their own round: those would be the next to be wanted.
        n_stored = min(n_missed, self.cache.capacity - self.hits.count)
        for i in range(n_stored):
            self.slots[i] = self.cache.claim(terms.index[i])
        return self.add_computed(terms, n_stored)

    cdef int add_computed(self, Terms terms, Py_ssize_t n_stored) except -1 nogil:
        """Add the terms over the active columns, and leave the first `n_stored` rows in `slots`."""
        with gil:
            raise NotImplementedError

    cdef int sum_afresh(self, Terms terms, Rows columns, const Routines* routines) except -1 nogil:
        """Sum over any columns, in the given precision, without the cache."""
        with gil:
            raise NotImplementedError

    cdef int open_block(self, Rows members) except -1 nogil:
        """Name the working set."""
        with gil:
            raise NotImplementedError

    cdef int fill_block(self, const int* positions, int count, void** out) except -1 nogil:
        """Write up to `block_batch` rows of the working set's block, with finite padding."""
        with gil:
            raise NotImplementedError


cdef object as_array(const Py_ssize_t* index, Py_ssize_t count):
    array = np.empty(count, np.intp)
    memcpy(address(array, sizeof(Py_ssize_t), count), index, count * sizeof(Py_ssize_t))
    return array


cdef class BlockSource(Source):
    """Float64 values from a Python function `block(rows, columns)`, where None is all columns.

    This serves callables, precomputed matrices and sparse input. The active set is always whole.
    """

    cdef object block
    cdef object members_block
    cdef const double* members_values
    cdef Py_ssize_t n_members
    cdef Py_ssize_t batch

    def __init__(self, block, Py_ssize_t n_rows, RowCache cache, Team team):
        Source.__init__(self, n_rows, cache, team)
        self.block = block
        self.batch = max(1, (1 << 18) // n_rows)  # 2 MB of values a call

    cdef int add_blocks(self, Terms terms, Rows columns, Py_ssize_t n_stored) except -1 with gil:
        cdef Py_ssize_t first, count, i, c, width = columns.count
        cdef const double* row
        wanted = None if width == self.n_rows else as_array(columns.index, width)
        for first in range(0, terms.count, self.batch):
            count = min(self.batch, terms.count - first)
            values = self.block(as_array(terms.index + first, count), wanted)
            row = <double*>address(values, sizeof(double), count * width)
            for i in range(first, first + count):
                for c in range(width):
                    self.sums[c] += terms.coef[i] * row[c]
                if i < n_stored:
                    copy_padded(self.slots[i], row, width)
                row += width
            self.team.poll()
        return 0

    cdef int fetch_members(self, Rows members) except -1 with gil:
        rows = as_array(members.index, members.count)
        self.n_members = members.count
        self.members_block = self.block(rows, rows)
        self.members_values = <double*>address(
            self.members_block, sizeof(double), members.count * members.count
        )
        return self.team.poll()

    cdef int add_computed(self, Terms terms, Py_ssize_t n_stored) except -1 nogil:
        return self.add_blocks(terms, self.active, n_stored)

    cdef int sum_afresh(self, Terms terms, Rows columns, const Routines* routines) except -1 nogil:
        memset(self.sums, 0, columns.count * sizeof(double))
        return self.add_blocks(terms, columns, 0)

    cdef int open_block(self, Rows members) except -1 nogil:
        return self.fetch_members(members)

    cdef int fill_block(self, const int* positions, int count, void** out) except -1 nogil:
        copy_padded(out[0], self.members_values + positions[0] * self.n_members, self.n_members)
        return 0


cdef void copy_padded(void* to, const double* row, Py_ssize_t width) noexcept nogil:
    memcpy(to, row, width * sizeof(double))
    memset(<double*>to + width, 0, (padded(width) - width) * sizeof(double))
