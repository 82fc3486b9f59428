"""Raw memory for code that runs without the GIL."""

from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBuffer_Release, PyObject_GetBuffer
from libc.stdlib cimport calloc, free, malloc

cdef enum:
    CACHE_LINE = 64


cdef class Arena:
    """Blocks, aligned to cache lines, that are freed together with their owner."""

    cdef void* take(self, size_t size) except NULL nogil:
        return self.adopt(<void**>malloc(size + 2 * CACHE_LINE))

    cdef void* zeroed(self, size_t size) except NULL nogil:
        return self.adopt(<void**>calloc(size + 2 * CACHE_LINE, 1))

    cdef void* adopt(self, void** block) except NULL nogil:
        if block == NULL:
            with gil:
                raise MemoryError("There is not enough memory for the solver's working arrays.")
        block[0] = self.newest
        self.newest = block
        return <void*>((<size_t>(block + 1) + CACHE_LINE - 1) // CACHE_LINE * CACHE_LINE)

    cdef double* doubles(self, Py_ssize_t count) except NULL nogil:
        return <double*>self.take(count * sizeof(double))

    cdef Py_ssize_t* indices(self, Py_ssize_t count) except NULL nogil:
        return <Py_ssize_t*>self.take(count * sizeof(Py_ssize_t))

    def __dealloc__(self):
        cdef void* block
        while self.newest != NULL:
            block = self.newest
            self.newest = (<void**>block)[0]
            free(block)


cdef void* address(object array, Py_ssize_t item_size, Py_ssize_t count) except? NULL:
    """The data of a C-contiguous NumPy array of `count` items. The caller keeps it alive."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_C_CONTIGUOUS)
    cdef void* data = view.buf
    cdef bint fits = view.itemsize == item_size and view.len == item_size * count
    PyBuffer_Release(&view)
    if not fits:
        raise ValueError(f"Expected an array of {count} items of {item_size} bytes.")
    return data
