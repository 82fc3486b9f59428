# svmcore for other Cython projects: `from svmcore.api cimport ...`.
#
# Every function may be called without the GIL, from any thread. It takes the GIL briefly for
# bookkeeping, never while kernel values are computed. On failure it raises a Python exception.
# All memory is the caller's, and no pointer is kept after a call.
#
# The structs cross by value, so their fields and the functions' signatures never change: a wheel
# that was built against one release runs with every later one. Anything new gets a new function.

# k(x, z) for two points of `n_features` numbers. It must be symmetric.
ctypedef double (*KernelFunction)(
    const double* x, const double* z, Py_ssize_t n_features, void* context
) noexcept nogil

# Make one with `named_kernel` or `own_kernel`. The parameters are those of svmcore.Kernel.
cdef struct KernelSpec:
    const char* name
    double gamma
    int degree
    double coef0
    double imq_c
    KernelFunction function
    void* context

# A C-contiguous array with one point a row.
cdef struct Points:
    const double* data
    Py_ssize_t n_rows
    Py_ssize_t n_features

# Start from `default_options()`. The fields are the arguments of svmcore.Problem and solve.
cdef struct Options:
    double C
    const double* weights  # multiplies C row by row; NULL for ones
    double epsilon  # regression only
    bint squared
    double tol
    long long max_iter
    double cache_size
    int n_jobs

cdef struct Fit:
    double intercept
    double kkt_gap
    long long n_iter
    bint converged


cdef inline KernelSpec named_kernel(const char* name, double gamma) noexcept nogil:
    return KernelSpec(name, gamma, 3, 0.0, 1.0, NULL, NULL)


cdef inline KernelSpec own_kernel(KernelFunction function, void* context) noexcept nogil:
    return KernelSpec(NULL, 1.0, 3, 0.0, 1.0, function, context)


cdef inline Options default_options() noexcept nogil:
    return Options(1.0, NULL, 0.1, False, 1e-3, -1, 200.0, -1)


# `y` holds -1 and +1. Writes one coefficient for each row to `coef`, and the rest to `fit`.
cdef int classify(
    KernelSpec kernel, Points rows, const double* y, Options options, double* coef, Fit* fit
) except -1 nogil

cdef int regress(
    KernelSpec kernel, Points rows, const double* y, Options options, double* coef, Fit* fit
) except -1 nogil

# out[q] = intercept + sum over i of coef[i] * k(rows[i], queries[q]). Rows with a zero
# coefficient are skipped, so the training rows will do. Of the options it reads tol and n_jobs.
cdef int predict(
    KernelSpec kernel, Points rows, const double* coef, double intercept, Points queries,
    Options options, double* out
) except -1 nogil
