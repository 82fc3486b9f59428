"""Learn from histograms with a compiled kernel, calling svmcore without the GIL."""

from svmcore.api cimport (
    Fit,
    KernelSpec,
    Options,
    Points,
    classify,
    default_options,
    named_kernel,
    own_kernel,
    predict,
    regress,
)

import numpy as np


cdef double intersection(
    const double* x, const double* z, Py_ssize_t n_bins, void* context
) noexcept nogil:
    """The mass that two histograms share, times the scale that `context` points to."""
    cdef double shared = 0
    cdef Py_ssize_t k
    for k in range(n_bins):
        shared += min(x[k], z[k])
    return shared * (<double*>context)[0]


def fit_predict(
    const double[:, ::1] X,
    const double[::1] y,
    const double[:, ::1] new_rows,
    bint classes=True,
    double scale=1.0,
    bytes built_in=None,
):
    """Fit to X and y, and give the function's values at the new rows.

    The kernel is the intersection, or else svmcore's `built_in` one with `scale` as its gamma.
    """
    if len(y) != X.shape[0]:
        raise ValueError("X and y must have the same number of rows.")
    cdef double[::1] coef = np.empty(X.shape[0])
    cdef double[::1] values = np.empty(new_rows.shape[0])
    cdef Points rows = Points(&X[0, 0], X.shape[0], X.shape[1])
    cdef Points queries = Points(&new_rows[0, 0], new_rows.shape[0], new_rows.shape[1])
    cdef KernelSpec kernel = own_kernel(intersection, &scale)
    cdef Options options = default_options()
    cdef Fit fit
    if built_in is not None:
        kernel = named_kernel(built_in, scale)
    options.tol = 1e-6
    with nogil:
        if classes:
            classify(kernel, rows, &y[0], options, &coef[0], &fit)
        else:
            regress(kernel, rows, &y[0], options, &coef[0], &fit)
        predict(kernel, rows, &coef[0], fit.intercept, queries, options, &values[0])
    return np.asarray(values)
