cdef void fit_sigmoid(
    const double* decisions, const double* signs, const double* weights, Py_ssize_t count,
    double* sigmoid,
) noexcept nogil
