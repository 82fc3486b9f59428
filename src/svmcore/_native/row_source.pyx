"""Sources that make kernel values a row at a time: a matrix in memory, and a Python function."""

cimport cython
from libc.stdint cimport int32_t
from libc.string cimport memcpy, memset

from svmcore._native.cache cimport RowCache
from svmcore._native.memory cimport address
from svmcore._native.source cimport Combination, Rows, Source, Terms
from svmcore._native.team cimport Team
from svmcore._native.tiles cimport Routines, padded

import numpy as np

cdef enum:
    ROWS_PER_SUM = 8  # as `add_rows` groups them, so that the size of a batch changes no bit
    VALUES_PER_CALL = 1 << 18  # of a Python function: 2 MB


cdef void write_task(void* job, Py_ssize_t first, Py_ssize_t last, int worker) noexcept nogil:
    for i in range(first, last):
        (<RowSource>job).write_row(
            (<RowSource>job).batch_index[i], (<RowSource>job).batch_columns,
            (<RowSource>job).batch_routines, (<RowSource>job).batch_rows[i], worker,
        )


cdef class RowSource(Source):
    """Threads share out a batch's rows to write them, and then its columns to add them up.

    `work` is the cost of one value, and `batch_values` about how many a batch should hold.
    """

    def __init__(
        self, Py_ssize_t n_rows, Py_ssize_t width, RowCache cache, Team team, double work,
        Py_ssize_t batch_values,
    ):
        Source.__init__(self, n_rows, width, cache, team)
        self.work = work
        self.batch_size = ROWS_PER_SUM * (1 + min(batch_values // width, width) // ROWS_PER_SUM)
        self.batch_memory = <char*>self.arena.doubles(self.batch_size * padded(width))
        self.batch_rows = <char**>self.arena.take(self.batch_size * sizeof(char*))

    cdef int activate(self, Rows active, const Routines* routines, bint is_whole) except -1 nogil:
        self.lists[<int>ACTIVE], self.is_open[<int>ACTIVE] = active, False
        return Source.activate(self, active, routines, is_whole)

    cdef int add_computed(self, Terms terms, Py_ssize_t n_stored, double* sums) except -1 nogil:
        return self.add_batches(terms, ACTIVE, self.routines, n_stored, sums)

    cdef int add_afresh(
        self, Terms terms, Rows columns, const Routines* routines, double* sums
    ) except -1 nogil:
        self.lists[<int>OTHERS], self.is_open[<int>OTHERS] = columns, False
        return self.add_batches(terms, OTHERS, routines, 0, sums) if columns.count else 0

    cdef int add_batches(
        self, Terms terms, Columns columns, const Routines* routines, Py_ssize_t n_stored,
        double* sums,
    ) except -1 nogil:
        cdef Py_ssize_t i, count, first = 0, width = self.lists[<int>columns].count
        self.open_columns(columns)
        self.batch_columns, self.batch_routines = columns, routines
        while first < terms.count:
            count = min(self.batch_size, terms.count - first)
            for i in range(count):
                self.batch_rows[i] = self.batch_memory + i * padded(width) * routines.real_size
                if first + i < n_stored:
                    self.batch_rows[i] = self.slots[first + i]
            self.batch_index = terms.index + first
            self.write_rows(count)
            self.add_rows(
                Combination(routines, self.batch_rows, terms.coef + first, count, width, sums)
            )
            first += count
        return 0

    cdef int open_block(
        self, Rows members, const int32_t* columns, Py_ssize_t capacity
    ) except -1 nogil:
        self.lists[<int>MEMBERS], self.is_open[<int>MEMBERS] = members, False
        return Source.open_block(self, members, columns, capacity)

    cdef int fill_block(self, const int* positions, int count, void** out) except -1 nogil:
        cdef Columns columns = ACTIVE if self.members.count == self.active.count else MEMBERS
        self.open_columns(columns)
        self.write_row(self.members.index[positions[0]], columns, self.routines, out[0], 0)
        return self.team.spend(self.work * self.members.count)

    cdef int open_columns(self, Columns columns) except -1 nogil:
        """Do what must come before rows over these columns, unless `is_open` says it is done."""
        return 0

    cdef int write_rows(self, Py_ssize_t count) except -1 nogil:
        cdef double work = self.work * count * self.lists[<int>self.batch_columns].count
        return self.team.run(write_task, <void*>self, count, work)

    cdef void write_row(
        self, Py_ssize_t row, Columns columns, const Routines* routines, void* out, int worker
    ) noexcept nogil:
        """Write one row over the columns, with finite padding."""


@cython.final
cdef class GramSource(RowSource):
    """Float64 values out of a C-contiguous square matrix."""

    cdef object matrix
    cdef const double* values

    def __init__(self, matrix, Py_ssize_t width, RowCache cache, Team team):
        RowSource.__init__(self, len(matrix), width, cache, team, 60, team.size << 14)
        self.matrix = matrix
        self.values = <double*>address(matrix, sizeof(double), self.n_rows * self.n_rows)

    cdef void write_row(
        self, Py_ssize_t row, Columns columns, const Routines* routines, void* out, int worker
    ) noexcept nogil:
        cdef const double* values = self.values + row * self.n_rows
        cdef Rows wanted = self.lists[<int>columns]
        cdef Py_ssize_t c
        for c in range(wanted.count):
            (<double*>out)[c] = values[wanted.index[c]]
        pad(<double*>out, wanted.count)


@cython.final
cdef class FunctionSource(RowSource):
    """Float64 values from a Python function `block(rows, columns)`, on the calling thread."""

    cdef object find_block
    cdef object active_columns
    cdef object members_block

    def __init__(self, block, Py_ssize_t n_rows, Py_ssize_t width, RowCache cache, Team team):
        RowSource.__init__(self, n_rows, width, cache, team, 0, VALUES_PER_CALL)
        self.find_block = block
        self.can_shrink = False  # values this dear are worth more in the cache

    cdef int write_rows(self, Py_ssize_t count) except -1 nogil:
        cdef Rows columns = self.lists[<int>self.batch_columns]
        cdef const double* rows
        cdef Py_ssize_t i
        with gil:
            if self.batch_columns == ACTIVE and not self.is_open[<int>ACTIVE]:
                self.active_columns, self.is_open[<int>ACTIVE] = as_array(columns), True
            values = self.find_block(
                as_array(Rows(<Py_ssize_t*>self.batch_index, count)),
                self.active_columns if self.batch_columns == ACTIVE else as_array(columns),
            )
            rows = <double*>address(values, sizeof(double), count * columns.count)
            for i in range(count):
                copy_padded(self.batch_rows[i], rows + i * columns.count, columns.count)
            return self.team.poll()

    cdef int fill_block(self, const int* positions, int count, void** out) except -1 nogil:
        cdef Py_ssize_t width = self.members.count
        cdef const double* block
        with gil:
            if not self.is_open[<int>MEMBERS]:
                rows = as_array(self.members)
                self.members_block, self.is_open[<int>MEMBERS] = self.find_block(rows, rows), True
                self.team.poll()
            block = <double*>address(self.members_block, sizeof(double), width * width)
        copy_padded(out[0], block + positions[0] * width, width)
        return 0


cdef object as_array(Rows rows):
    array = np.empty(rows.count, np.intp)
    cdef size_t size = sizeof(Py_ssize_t)
    memcpy(address(array, size, rows.count), rows.index, rows.count * size)
    return array


cdef inline void pad(double* row, Py_ssize_t width) noexcept nogil:
    memset(row + width, 0, (padded(width) - width) * sizeof(double))


cdef void copy_padded(void* to, const double* row, Py_ssize_t width) noexcept nogil:
    memcpy(to, row, width * sizeof(double))
    pad(<double*>to, width)
