from svmcore._native.source cimport Rows, Source, Terms
from svmcore._native.tiles cimport Routines

# The three lists of columns that a source has open at once.
cdef enum Columns:
    ACTIVE
    MEMBERS
    OTHERS


cdef class RowSource(Source):
    cdef double work
    cdef Rows lists[3]
    cdef bint is_open[3]
    cdef Py_ssize_t batch_size
    cdef char* batch_memory
    cdef char** batch_rows

    # What the team is working on.
    cdef const Py_ssize_t* batch_index
    cdef Columns batch_columns
    cdef const Routines* batch_routines

    cdef int add_batches(
        self, Terms terms, Columns columns, const Routines* routines, Py_ssize_t n_stored,
        double* sums,
    ) except -1 nogil
    cdef int open_columns(self, Columns columns) except -1 nogil
    cdef int write_rows(self, Py_ssize_t count) except -1 nogil
    cdef void write_row(
        self, Py_ssize_t row, Columns columns, const Routines* routines, void* out, int worker
    ) noexcept nogil
