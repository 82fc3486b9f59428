"""The binding of conditioning.h. `svmcore._gaussians` lays the arrays out, and keeps them alive."""

from svmcore._native.memory cimport address


cdef extern from "conditioning.h" nogil:
    ctypedef struct Gaussians:
        Py_ssize_t width, count, stride
        const double* precisions
        const double* offsets
        const double* log_priors

    ctypedef struct Conditioning:
        Py_ssize_t n_points, row_length
        int is_float32
        const void* points
        const ptrdiff_t* columns
        void* means
        void* variances
        double share
        const double* weights
        double* counts
        double* sums
        double* squares

    ctypedef int (*Conditioner)(const Gaussians*, const Conditioning*) noexcept
    int svmcore_condition_baseline(const Gaussians*, const Conditioning*) noexcept
    int svmcore_condition_avx2(const Gaussians*, const Conditioning*) noexcept
    int svmcore_condition_avx512(const Gaussians*, const Conditioning*) noexcept


def condition(instruction_set, gaussians, points, columns, moments, share, weights, sums):
    """With `weights`, add to the three `sums`; without, move the two `moments` by `share`."""
    cdef Conditioner run = svmcore_condition_baseline
    if instruction_set == "avx2":
        run = svmcore_condition_avx2
    elif instruction_set == "avx512":
        run = svmcore_condition_avx512

    cdef Gaussians g
    g.width, g.count, g.stride = len(columns), gaussians.count, gaussians.offsets.shape[-1]
    cdef Py_ssize_t row = g.stride if g.count == 1 else g.width * g.stride
    g.precisions = <double*>address(gaussians.precisions, 8, g.width * row)
    g.offsets = <double*>address(gaussians.offsets, 8, row)
    g.log_priors = <double*>address(gaussians.log_priors, 8, g.stride)

    cdef Conditioning job
    cdef Py_ssize_t size = points.itemsize, n_cells = points.size
    job.n_points, job.row_length = points.shape
    job.is_float32 = size == 4
    job.points = address(points, size, n_cells)
    job.columns = <ptrdiff_t*>address(columns, sizeof(ptrdiff_t), g.width)
    job.weights = NULL
    if weights is None:
        job.means = address(moments[0], size, n_cells)
        job.variances = address(moments[1], size, n_cells)
        job.share = share
    else:
        job.weights = <double*>address(weights, 8, job.n_points)
        job.counts = <double*>address(sums[0], 8, g.stride)
        job.sums = <double*>address(sums[1], 8, row)
        job.squares = <double*>address(sums[2], 8, g.width * row)
    cdef int status
    with nogil:
        status = run(&g, &job)
    if status:
        raise MemoryError("There is not enough memory to condition the points.")
