"""The Cython interface; api.pxd describes it."""

from cpython.buffer cimport PyBUF_WRITE

from svmcore._native.memory cimport address

import numpy as np

from svmcore import DecisionFunction, Kernel, KernelMatrix, Problem, solve


cdef extern from "Python.h":
    object PyMemoryView_FromMemory(char* memory, Py_ssize_t size, int flags)


cdef class _CompiledKernel:
    """A C function of two points, as the function of two blocks that `Kernel` takes."""

    cdef KernelFunction function
    cdef void* context

    def __call__(self, X, Z):
        cdef Py_ssize_t i, j, n_x = len(X), n_z = len(Z), d = X.shape[1]
        block = np.empty((n_x, n_z))
        cdef const double* x = <double*>address(X, sizeof(double), n_x * d)
        cdef const double* z = <double*>address(Z, sizeof(double), n_z * d)
        cdef double* out = <double*>address(block, sizeof(double), n_x * n_z)
        with nogil:
            for i in range(n_x):
                for j in range(n_z):
                    out[i * n_z + j] = self.function(x + i * d, z + j * d, d, self.context)
        return block


cdef object as_kernel(KernelSpec spec):
    cdef _CompiledKernel compiled
    if spec.function != NULL:
        compiled = _CompiledKernel()
        compiled.function, compiled.context = spec.function, spec.context
        return Kernel(compiled)
    if spec.name == NULL or spec.name == b"precomputed":
        raise ValueError("The kernel needs a function, or the name of a built-in formula.")
    return Kernel(spec.name.decode(), spec.gamma, spec.degree, spec.coef0, spec.imq_c)


cdef object as_vector(const double* data, Py_ssize_t count, str name):
    if count == 0:
        return np.empty(0)
    if data == NULL or count < 0:
        raise ValueError(f"{name} is NULL or has a negative size.")
    return np.frombuffer(PyMemoryView_FromMemory(<char*>data, count * sizeof(double), PyBUF_WRITE))


cdef object as_rows(Points points, str name):
    values = as_vector(points.data, points.n_rows * points.n_features, name)
    return values.reshape(points.n_rows, points.n_features)


cdef int train(
    KernelSpec kernel, Points rows, const double* y, Options options, double* coef, Fit* fit,
    bint classes,
) except -1 with gil:
    matrix = KernelMatrix(as_rows(rows, "rows"), as_kernel(kernel), options.cache_size)
    targets, out = as_vector(y, rows.n_rows, "y"), as_vector(coef, rows.n_rows, "coef")
    C = options.C
    if options.weights != NULL:
        weights = as_vector(options.weights, rows.n_rows, "weights")
        C = np.multiply(C, weights, out=np.zeros(rows.n_rows), where=weights != 0)
    if classes:
        problem = Problem.classification(matrix, targets, C, options.squared)
    else:
        problem = Problem.regression(matrix, targets, C, options.epsilon, options.squared)
    solution = solve(problem, tol=options.tol, max_iter=options.max_iter, n_jobs=options.n_jobs)
    out[:] = solution.coef
    fit[0] = Fit(solution.intercept, solution.kkt_gap, solution.n_iter, solution.converged)
    return 0


cdef int classify(
    KernelSpec kernel, Points rows, const double* y, Options options, double* coef, Fit* fit
) except -1 nogil:
    return train(kernel, rows, y, options, coef, fit, True)


cdef int regress(
    KernelSpec kernel, Points rows, const double* y, Options options, double* coef, Fit* fit
) except -1 nogil:
    return train(kernel, rows, y, options, coef, fit, False)


cdef int predict(
    KernelSpec kernel, Points rows, const double* coef, double intercept, Points queries,
    Options options, double* out
) except -1 nogil:
    return predict_with_gil(kernel, rows, coef, intercept, queries, options, out)


cdef int predict_with_gil(
    KernelSpec kernel, Points rows, const double* coef, double intercept, Points queries,
    Options options, double* out
) except -1 with gil:
    weights = as_vector(coef, rows.n_rows, "coef")
    support = np.flatnonzero(weights)
    function = DecisionFunction(
        as_kernel(kernel), as_rows(rows, "rows")[support], weights[support], intercept, options.tol
    )
    as_vector(out, queries.n_rows, "out")[:] = function(as_rows(queries, "queries"), options.n_jobs)
    return 0
