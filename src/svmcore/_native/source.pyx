"""The solver's one way to kernel values, and the cache's place in it."""

from libc.string cimport memcpy, memset

from svmcore._native.cache cimport RowCache
from svmcore._native.memory cimport Arena, address
from svmcore._native.team cimport Team
from svmcore._native.tiles cimport CHUNK, MAX_WORKING_SET, PANEL, Routines, count_panels, padded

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
        self.column_of = self.arena.indices(n_rows)
        self.member_columns = <int*>self.arena.take(MAX_WORKING_SET * sizeof(int))
        self.block_rows = <void**>self.arena.take(MAX_WORKING_SET * sizeof(void*))

    cdef int set_precision(self, const Routines* routines) except -1 nogil:
        """Choose the arithmetic; `activate` must follow."""
        self.routines = routines
        return 0

    cdef int activate(self, Rows active) except -1 nogil:
        """Choose the columns that `sum_active` covers; if they are all, then in order."""
        cdef Py_ssize_t p
        self.active = active
        if self.cache is not None:
            for p in range(active.count):
                self.column_of[active.index[p]] = p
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

    cdef int open_block(self, Rows members, Py_ssize_t capacity) except -1 nogil:
        """Name the working set, which never exceeds `capacity`.

        If it is the whole active set, in order, then its block's rows are the cache's own.
        """
        cdef Py_ssize_t p, width = padded(members.count)
        self.members, self.n_used, self.block_is_ready = members, 0, False
        self.block_row_size = width * self.routines.real_size
        memset(self.block_rows, 0, members.count * sizeof(void*))
        self.block_is_cache = (
            self.cache is not None and members.count == self.active.count <= self.cache.capacity
        )
        if self.block_is_cache:
            return 0
        if self.block == NULL:
            self.block = <char*>self.arena.doubles(capacity * padded(capacity))
        if self.cache is not None:
            for p in range(width):
                self.member_columns[p] = self.column_of[members.index[min(p, members.count - 1)]]
        return 0

    cdef int rows_to_fetch(self, int position) noexcept nogil:
        """How many rows of the block can be had for about the price of this one."""
        return 1 if self.block_is_ready or self.is_cached(position) else self.block_batch

    cdef bint is_cached(self, int position) noexcept nogil:
        return self.cache is not None and self.cache.data[self.members.index[position]] != NULL

    cdef int fetch_block_rows(self, const int* positions, int count) except -1 nogil:
        """Set `block_rows` at these positions: one whose row is cached, or some that are not."""
        cdef bint is_cached = self.is_cached(positions[0])
        cdef void* out[CHUNK]
        cdef int k
        if self.block_is_ready:
            self.block_rows[positions[0]] = self.block + positions[0] * self.block_row_size
            self.n_used += 1
            return 0
        for k in range(count):
            if self.block_is_cache:
                out[k] = self.cache.find(self.members.index[positions[k]])
                if out[k] == NULL:
                    out[k] = self.cache.claim(self.members.index[positions[k]])
            else:
                out[k] = self.block + self.n_used * self.block_row_size
            self.n_used += 1
            self.block_rows[positions[k]] = out[k]
        if not is_cached:
            self.fill_block(positions, count, out)
        elif not self.block_is_cache:
            self.copy_cached(positions[0], out[0])
        return 0

    cdef void copy_cached(self, int position, void* out) noexcept nogil:
        """Write a row of the working set's block by picking its columns out of the cache."""
        cdef const char* row = self.cache.data[self.members.index[position]]
        cdef const int* columns = self.member_columns
        cdef Py_ssize_t p
        if self.routines.real_size == 4:
            for p in range(padded(self.members.count)):
                (<float*>out)[p] = (<const float*>row)[columns[p]]
        else:
            for p in range(padded(self.members.count)):
                (<double*>out)[p] = (<const double*>row)[columns[p]]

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

    cdef object find_block
    cdef object members_block
    cdef const double* members_values
    cdef Py_ssize_t batch

    def __init__(self, block, Py_ssize_t n_rows, RowCache cache, Team team):
        Source.__init__(self, n_rows, cache, team)
        self.find_block = block
        self.batch = max(1, (1 << 18) // n_rows)  # 2 MB of values a call

    cdef int add_blocks(self, Terms terms, Rows columns, Py_ssize_t n_stored) except -1 with gil:
        cdef Py_ssize_t first, count, i, c, width = columns.count
        cdef const double* row
        wanted = None if width == self.n_rows else as_array(columns.index, width)
        for first in range(0, terms.count, self.batch):
            count = min(self.batch, terms.count - first)
            values = self.find_block(as_array(terms.index + first, count), wanted)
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
        self.members_block = self.find_block(rows, rows)
        self.members_values = <double*>address(
            self.members_block, sizeof(double), members.count * members.count
        )
        return self.team.poll()

    cdef int add_computed(self, Terms terms, Py_ssize_t n_stored) except -1 nogil:
        return self.add_blocks(terms, self.active, n_stored)

    cdef int sum_afresh(self, Terms terms, Rows columns, const Routines* routines) except -1 nogil:
        memset(self.sums, 0, columns.count * sizeof(double))
        return self.add_blocks(terms, columns, 0)

    cdef int open_block(self, Rows members, Py_ssize_t capacity) except -1 nogil:
        self.members_values = NULL
        return Source.open_block(self, members, capacity)

    cdef int fill_block(self, const int* positions, int count, void** out) except -1 nogil:
        cdef Py_ssize_t width = self.members.count
        if self.members_values == NULL:
            self.fetch_members(self.members)
        copy_padded(out[0], self.members_values + positions[0] * width, width)
        return 0


cdef void copy_padded(void* to, const double* row, Py_ssize_t width) noexcept nogil:
    memcpy(to, row, width * sizeof(double))
    memset(<double*>to + width, 0, (padded(width) - width) * sizeof(double))
