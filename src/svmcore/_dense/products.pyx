"""The binding of products.h, for C-contiguous arrays of float32 or float64."""

from svmcore._native.lock cimport step_aside, step_back
from svmcore._native.memory cimport address


cdef extern from "products.h" nogil:
    ctypedef struct Rows:
        void* cells
        Py_ssize_t n_rows, width
        int is_float32

    ctypedef struct Products:
        int project(Rows, const double*, const double*, const double*, ptrdiff_t, Rows) nogil
        int sum_squares(Rows, Rows, const double*, const double*, double*) nogil
        int nearest(Rows, Rows, ptrdiff_t, ptrdiff_t*, float*) nogil

    const Products svmcore_products_baseline, svmcore_products_avx2, svmcore_products_avx512


cdef const Products* choose(instruction_set):
    if instruction_set == "avx512":
        return &svmcore_products_avx512
    return &svmcore_products_avx2 if instruction_set == "avx2" else &svmcore_products_baseline


cdef Rows as_rows(array, Py_ssize_t n_rows) except *:
    cdef Rows rows
    rows.n_rows, rows.width, rows.is_float32 = n_rows, array.shape[1], array.itemsize == 4
    rows.cells = address(array, 4 if rows.is_float32 else 8, n_rows * rows.width)
    return rows


cdef const double* doubles(array, Py_ssize_t count) except? NULL:
    return NULL if array is None else <double*>address(array, 8, count)


cdef check(int status):
    if status:
        raise MemoryError("There is not enough memory for a product's working arrays.")


def project(instruction_set, points, centre, matrix, offsets, out):
    cdef const Products* run = choose(instruction_set)
    cdef Rows given = as_rows(points, len(points)), result = as_rows(out, len(points))
    cdef Py_ssize_t count = min(matrix.shape[1], result.width)
    cdef const double* origin = doubles(centre, given.width)
    cdef const double* factors = doubles(matrix, given.width * count)
    cdef const double* start = doubles(offsets, count)
    cdef int status
    aside = step_aside(given.n_rows * (given.width + 8.0) * (count / 16.0 + 2))
    status = run.project(given, origin, factors, start, count, result)
    step_back(aside)
    check(status)


def sum_squares(instruction_set, left, right, origin, weights, sums):
    cdef const Products* run = choose(instruction_set)
    cdef Rows first = as_rows(left, len(left)), second = as_rows(right, len(left))
    cdef Py_ssize_t width = first.width + second.width
    cdef const double* start = doubles(origin, width)
    cdef const double* factors = doubles(weights, first.n_rows)
    cdef double* result = <double*>doubles(sums, (width + 1) * (width + 1))
    cdef int status
    aside = step_aside(first.n_rows * (width + 8.0) * (width / 32.0 + 2))
    status = run.sum_squares(first, second, start, factors, result)
    step_back(aside)
    check(status)


def nearest(instruction_set, candidates, points, found, squares):
    cdef const Products* run = choose(instruction_set)
    cdef Rows given = as_rows(candidates, len(candidates)), asked = as_rows(points, len(points))
    cdef Py_ssize_t k = found.shape[1]
    if given.width != asked.width or not 0 < k <= min(given.n_rows, 128):
        raise ValueError("Expected points of one width, and from 1 to 128 of the candidates.")
    cdef ptrdiff_t* places = <ptrdiff_t*>address(found, sizeof(ptrdiff_t), asked.n_rows * k)
    cdef float* sizes = <float*>address(squares, 4, asked.n_rows * k)
    cdef int status
    aside = step_aside(asked.n_rows * (given.n_rows * given.width / 16.0 + 1000))
    status = run.nearest(given, asked, k, places, sizes)
    step_back(aside)
    check(status)
