from svmcore._native.tiles cimport Routines

cdef struct Signs:
    double n_positive
    double n_negative
    double n_wrong
    double high  # the mean decision of the positive rows
    double low


cdef Signs compare_signs(
    const double* decisions, const double* signs, Py_ssize_t count
) noexcept nogil
cdef void fit_sigmoid(
    const Routines* float64,
    const double* decisions, const double* signs, const double* weights, Py_ssize_t count,
    double* sigmoid,
) noexcept nogil
