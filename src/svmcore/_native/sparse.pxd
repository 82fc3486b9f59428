cimport cython
from libc.stdint cimport int32_t

from svmcore._native.memory cimport Arena
from svmcore._native.source cimport Rows
from svmcore._native.tiles cimport Form

cdef struct SparsePoint:
    const double* values
    const int32_t* features
    Py_ssize_t count
    double squared_norm

cdef struct Posting:
    double value
    Py_ssize_t column

cdef struct Span:
    Py_ssize_t end
    Py_ssize_t count


@cython.final
cdef class SparsePoints:
    cdef readonly Py_ssize_t count
    cdef readonly object squared_norms
    cdef Py_ssize_t n_features
    cdef Py_ssize_t n_values
    cdef SparsePoint* points
    cdef object arrays
    cdef Arena arena


@cython.final
cdef class Postings:
    cdef SparsePoints points
    cdef Form form
    cdef Rows columns
    cdef Span* spans
    cdef Posting* postings
    cdef int32_t* used_features
    cdef Py_ssize_t n_used
    cdef double* squared_norms
    cdef Arena arena

    cdef void index(self, Rows columns) noexcept nogil
    cdef void measure(self, const SparsePoint* point, double* out) noexcept nogil


cdef inline double dot(const SparsePoint* point, const double* weights) noexcept nogil:
    cdef double even = 0, odd = 0
    cdef Py_ssize_t k = 0
    while k + 1 < point.count:
        even += point.values[k] * weights[point.features[k]]
        odd += point.values[k + 1] * weights[point.features[k + 1]]
        k += 2
    if k < point.count:
        even += point.values[k] * weights[point.features[k]]
    return even + odd


cdef inline void add_point(const SparsePoint* point, double coef, double* weights) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(point.count):
        weights[point.features[k]] += coef * point.values[k]
