"""The solver's one way to kernel values, and the cache's place in it."""

from libc.stdint cimport int32_t
from libc.string cimport memset

from svmcore._native.cache cimport RowCache
from svmcore._native.memory cimport Arena
from svmcore._native.team cimport Team
from svmcore._native.tiles cimport CHUNK, MAX_WORKING_SET, PANEL, Routines, count_panels, padded


cdef extern from * nogil:
    """
    #ifdef __linux__
    #include <sys/mman.h>
    #define ask_for_huge_pages(at, n) madvise((void *)((size_t)(at) & -4096), n, MADV_HUGEPAGE)
    #else
    #define ask_for_huge_pages(at, size)
    #endif
    """
    void ask_for_huge_pages(void* at, size_t size)

cdef enum:
    LARGE_BLOCK = 1000  # rows, from which each pair step would wait for the page tables
    STREAMS = 8  # rows read side by side; more would defeat the prefetcher
    STRETCH = 16  # panels of each read in one go


cdef void combine_task(void* job, Py_ssize_t first, Py_ssize_t last, int worker) noexcept nogil:
    cdef Combination* c = <Combination*>job
    cdef Py_ssize_t i, start = first * STRETCH * PANEL
    cdef Py_ssize_t end = min(last * STRETCH * PANEL, padded(c.width))
    for i from 0 <= i < c.count by STREAMS:
        c.routines.combine(
            <const void**>c.rows + i, c.coef + i, min(c.count - i, <Py_ssize_t>STREAMS),
            start, end - start, c.sums + start,
        )


cdef class Source:
    """Sums of kernel rows, and rows of the working set's block, for problems on up to `width` of
    the matrix's `n_rows` rows. An array of sums has room for a whole number of panels.

    `cache` is None where rows are cheaper to compute than to keep.
    """

    def __init__(self, Py_ssize_t n_rows, Py_ssize_t width, RowCache cache, Team team):
        self.n_rows, self.width, self.cache, self.team = n_rows, width, cache, team
        self.block_batch, self.can_shrink = 1, True
        self.arena = Arena()
        self.slots = <char**>self.arena.take(width * sizeof(char*))
        self.hit_coef = self.arena.doubles(width)
        self.block_rows = <void**>self.arena.take(min(width, MAX_WORKING_SET) * sizeof(void*))

    cdef int activate(self, Rows active, const Routines* routines, bint is_whole) except -1 nogil:
        """Choose the arithmetic, and the columns that `add_active` covers.

        Cached rows of the whole problem's columns outlast the solve.
        """
        self.active, self.routines = active, routines
        if self.cache is not None:
            self.cache.shape(padded(active.count) * routines.real_size, is_whole)
        return 0

    cdef int add_active(self, Terms terms, double* sums) except -1 nogil:
        """Add the terms over the active columns, through the cache. Overwrites `terms`."""
        cdef Py_ssize_t i, n_hits = 0, n_missed = 0, n_stored
        cdef char* cached
        if self.cache is None:
            return self.add_computed(terms, 0, sums) if terms.count else 0
        for i in range(terms.count):
            cached = self.cache.find(terms.index[i])
            if cached == NULL:
                terms.index[n_missed], terms.coef[n_missed] = terms.index[i], terms.coef[i]
                n_missed += 1
            else:
                self.slots[n_hits], self.hit_coef[n_hits] = cached, terms.coef[i]
                n_hits += 1
        terms.count = n_missed
        self.add_rows(
            Combination(self.routines, self.slots, self.hit_coef, n_hits, self.active.count, sums)
        )
        # Misses never evict rows of their own round: those would be the next to be wanted.
        n_stored = min(n_missed, self.cache.capacity - n_hits)
        for i in range(n_stored):
            self.slots[i] = self.cache.claim(terms.index[i])
        return self.add_computed(terms, n_stored, sums) if terms.count else 0

    cdef int add_rows(self, Combination combination) except -1 nogil:
        return self.team.run(
            combine_task,
            &combination,
            (count_panels(combination.width) + STRETCH - 1) // STRETCH,
            10.0 * combination.count * combination.width,
        )

    cdef int add_computed(self, Terms terms, Py_ssize_t n_stored, double* sums) except -1 nogil:
        """Add the terms over the active columns, and leave the first `n_stored` rows in `slots`."""
        with gil:
            raise NotImplementedError

    cdef int add_afresh(
        self, Terms terms, Rows columns, const Routines* routines, double* sums
    ) except -1 nogil:
        """Add the terms over any columns, in the given precision, without the cache."""
        with gil:
            raise NotImplementedError

    cdef int open_block(
        self, Rows members, const int32_t* columns, Py_ssize_t capacity
    ) except -1 nogil:
        """Name the working set, which never exceeds `capacity`, and its places among the active
        columns, padded. If it is all of them, in order, then its block's rows are the cache's own.
        """
        self.members, self.member_columns = members, columns
        self.n_used, self.n_uncached, self.block_is_ready = 0, 0, False
        self.block_row_size = padded(members.count) * self.routines.real_size
        memset(self.block_rows, 0, members.count * sizeof(void*))
        self.block_is_cache = (
            self.cache is not None and members.count == self.active.count <= self.cache.capacity
        )
        if self.block == NULL and not self.block_is_cache:
            self.block = <char*>self.arena.doubles(capacity * padded(capacity))
            if capacity >= LARGE_BLOCK and self.cache is None:
                ask_for_huge_pages(self.block, capacity * capacity * sizeof(double))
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
        self.n_uncached += 0 if is_cached else count
        if self.block_is_ready:
            self.block_rows[positions[0]] = self.block + positions[0] * self.block_row_size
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
            self.routines.pick(
                self.cache.data[self.members.index[positions[0]]], self.member_columns,
                padded(self.members.count), out[0],
            )
        return 0

    cdef int fill_block(self, const int* positions, int count, void** out) except -1 nogil:
        """Write up to `block_batch` rows of the working set's block, with finite padding."""
        with gil:
            raise NotImplementedError
