from svmcore._native.dual cimport Active, Dual


cdef void open_totals(Dual* dual) noexcept nogil
cdef int find_epsilon(Dual* dual, Active* active, Py_ssize_t* worst) noexcept nogil
