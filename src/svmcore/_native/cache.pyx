"""The least-recently-used cache of kernel rows."""

from libc.string cimport memset

from svmcore._native.memory cimport Arena, address
from svmcore._native.tiles cimport padded

import numpy as np

# Slabs come from NumPy, which asks the system for huge pages: page faults are most of what
# a first write to the cache costs. Below 32 MB, glibc also reuses them from one fit to the next.
cdef size_t SLAB_SIZE = 30 << 20
cdef size_t ALIGNMENT = 64


cdef class RowCache:
    """Rows of equal size, of `width` values at most, within `budget` bytes taken as rows arrive.

    Rows are linked in a ring by age, through an extra entry at index `n_rows`.
    """

    def __init__(self, Py_ssize_t n_rows, Py_ssize_t width, double budget):
        cdef size_t longest_row = padded(width) * sizeof(double)
        self.n_rows = n_rows
        self.budget = <size_t>min(budget, <double>longest_row * width)
        self.slab_size = min(self.budget, max(SLAB_SIZE // longest_row, <size_t>1) * longest_row)
        self.slabs = []
        self.arena = Arena()
        self.data = <char**>self.arena.take(n_rows * sizeof(char*))
        self.newer = self.arena.indices(n_rows + 1)
        self.older = self.arena.indices(n_rows + 1)
        memset(self.data, 0, n_rows * sizeof(char*))
        self.newer[n_rows] = n_rows
        self.clear()

    cdef void shape(self, size_t row_size, bint whole_rows) noexcept nogil:
        """Prepare for rows of this size. Only whole rows of the matrix outlive a change."""
        if not (whole_rows and self.whole_rows and row_size == self.row_size):
            self.clear()
        self.row_size, self.whole_rows, self.capacity = row_size, whole_rows, 0
        if row_size <= self.slab_size:
            self.capacity = (
                self.budget // self.slab_size * (self.slab_size // row_size)
                + self.budget % self.slab_size // row_size
            )

    cdef void clear(self) noexcept nogil:
        cdef Py_ssize_t row = self.newer[self.n_rows]
        while row != self.n_rows:
            self.data[row] = NULL
            row = self.newer[row]
        self.newer[self.n_rows] = self.older[self.n_rows] = self.n_rows
        self.used = self.next_slab = self.spare_size = 0

    cdef char* find(self, Py_ssize_t row) noexcept nogil:
        """The row, which becomes the newest, or NULL."""
        if self.data[row] == NULL:
            self.misses += 1
        else:
            self.hits += 1
            self.unlink(row)
            self.make_newest(row)
        return self.data[row]

    cdef char* claim(self, Py_ssize_t row) except NULL nogil:
        """Room for an absent row, at the oldest row's expense if need be. The caller fills it."""
        cdef Py_ssize_t oldest = self.newer[self.n_rows]
        if self.used < self.capacity:
            if self.spare_size < self.row_size:
                self.open_slab()
            self.data[row] = self.spare
            self.spare += self.row_size
            self.spare_size -= self.row_size
            self.used += 1
        else:
            self.data[row] = self.data[oldest]
            self.data[oldest] = NULL
            self.unlink(oldest)
            self.evictions += 1
        self.make_newest(row)
        return self.data[row]

    cdef void unlink(self, Py_ssize_t row) noexcept nogil:
        self.newer[self.older[row]] = self.newer[row]
        self.older[self.newer[row]] = self.older[row]

    cdef void make_newest(self, Py_ssize_t row) noexcept nogil:
        self.newer[row], self.older[row] = self.n_rows, self.older[self.n_rows]
        self.newer[self.older[row]] = row
        self.older[self.n_rows] = row

    cdef int open_slab(self) except -1 with gil:
        if self.next_slab == len(self.slabs):
            self.slabs.append(np.empty(self.slab_size + ALIGNMENT, np.uint8))
        cdef size_t start = <size_t>address(
            self.slabs[self.next_slab], 1, self.slab_size + ALIGNMENT
        )
        self.spare = <char*>((start + ALIGNMENT - 1) // ALIGNMENT * ALIGNMENT)
        self.spare_size = self.slab_size
        self.next_slab += 1
        return 0
