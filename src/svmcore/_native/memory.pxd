cdef class Arena:
    cdef void* newest
    cdef void* take(self, size_t size) except NULL nogil
    cdef void* zeroed(self, size_t size) except NULL nogil
    cdef void* adopt(self, void** block) except NULL nogil
    cdef double* doubles(self, Py_ssize_t count) except NULL nogil
    cdef Py_ssize_t* indices(self, Py_ssize_t count) except NULL nogil


cdef void* address(object array, Py_ssize_t item_size, Py_ssize_t count) except? NULL
