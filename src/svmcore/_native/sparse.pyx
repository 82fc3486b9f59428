"""Kernel values of sparse points, which are never made dense.

The columns are indexed by feature, so that a row costs only the products that are not zero.
"""

cimport cython
from libc.stdint cimport int32_t
from libc.string cimport memcpy, memset

from svmcore._native.cache cimport RowCache
from svmcore._native.memory cimport Arena, address
from svmcore._native.row_source cimport Columns, RowSource
from svmcore._native.source cimport Rows, Terms
from svmcore._native.team cimport Team
from svmcore._native.tiles cimport LINK_GAUSSIAN_DISTANCE, Routines, chosen_set, padded, read_form

import numpy as np

# Below this share of the two squared norms, a squared distance has lost too many digits.
cdef double NEAR = 1e-3
cdef double WORK_PER_BATCH = 2e9  # for each thread; keeps Ctrl-C prompt


@cython.final
cdef class SparsePoints:
    """The rows of a float64 CSR matrix in canonical format."""

    def __init__(self, X):
        self.count, self.n_features = X.shape
        if self.n_features >= 2**31:
            raise ValueError(f"X has {self.n_features:,} features; the limit is {2**31 - 1:,}.")
        data = np.require(X.data, np.float64, ["C", "A"])
        indices = np.require(X.indices, np.int32, ["C", "A"])
        indptr = np.require(X.indptr, np.intp, ["C", "A"])
        self.arrays, self.n_values = (data, indices), len(data)
        self.squared_norms = np.empty(self.count)
        self.arena = Arena()
        self.points = <SparsePoint*>self.arena.take(self.count * sizeof(SparsePoint))
        cdef const double* values = <double*>address(data, sizeof(double), self.n_values)
        cdef const int32_t* features = <int32_t*>address(indices, sizeof(int32_t), self.n_values)
        cdef const Py_ssize_t* starts = <Py_ssize_t*>address(
            indptr, sizeof(Py_ssize_t), self.count + 1
        )
        cdef double* norms = <double*>address(self.squared_norms, sizeof(double), self.count)
        cdef Py_ssize_t row, k
        cdef double norm
        cdef bint is_sound = True
        for row in range(self.count):
            if not 0 <= starts[row] <= starts[row + 1] <= self.n_values:
                is_sound = False
                break
            norm = 0
            for k in range(starts[row], starts[row + 1]):
                norm += values[k] * values[k]
                is_sound &= <size_t>features[k] < <size_t>self.n_features
            norms[row] = norm
            self.points[row] = SparsePoint(
                values + starts[row], features + starts[row], starts[row + 1] - starts[row], norm
            )
        if not is_sound:
            raise ValueError("The sparse matrix is damaged: its indices point outside it.")


cdef double squared_distance(const SparsePoint* x, const SparsePoint* z) noexcept nogil:
    cdef Py_ssize_t i = 0, j = 0
    cdef double total = 0, difference
    cdef bint in_x, in_z
    while i < x.count or j < z.count:
        in_x = j == z.count or (i < x.count and x.features[i] <= z.features[j])
        in_z = i == x.count or (j < z.count and z.features[j] <= x.features[i])
        difference = (x.values[i] if in_x else 0.0) - (z.values[j] if in_z else 0.0)
        total += difference * difference
        i += in_x
        j += in_z
    return total


@cython.final
cdef class Postings:
    """For each feature, the columns that have it. Without a `width`, the columns are all points."""

    def __init__(self, SparsePoints points, form, width=None):
        cdef Py_ssize_t row, count = points.count if width is None else width
        cdef Rows columns
        self.points, self.form, self.arena = points, read_form(form), Arena()
        self.spans = <Span*>self.arena.zeroed(points.n_features * sizeof(Span))
        self.postings = <Posting*>self.arena.take(points.n_values * sizeof(Posting))
        self.used_features = <int32_t*>self.arena.take((points.n_values + 1) * sizeof(int32_t))
        self.squared_norms = self.arena.doubles(count)
        if width is None:
            columns = Rows(self.arena.indices(count), count)
            with nogil:
                for row in range(count):
                    columns.index[row] = row
                self.index(columns)

    cdef void index(self, Rows columns) noexcept nogil:
        """It takes time for the columns' non-zeros alone, however many features there are."""
        cdef const SparsePoint* point
        cdef Span* span
        cdef Py_ssize_t c, k, end = 0, n_used = 0
        for k in range(self.n_used):
            self.spans[self.used_features[k]].count = 0
        for c in range(columns.count):
            point = &self.points.points[columns.index[c]]
            self.squared_norms[c] = point.squared_norm
            for k in range(point.count):
                span = &self.spans[point.features[k]]
                self.used_features[n_used] = point.features[k]
                n_used += span.count == 0
                span.count += 1
        for k in range(n_used):
            span = &self.spans[self.used_features[k]]
            span.end = end
            end += span.count
        for c in range(columns.count):
            point = &self.points.points[columns.index[c]]
            for k in range(point.count):
                span = &self.spans[point.features[k]]
                self.postings[span.end] = Posting(point.values[k], c)
                span.end += 1
        self.columns, self.n_used = columns, n_used

    cdef void measure(self, const SparsePoint* point, double* out) noexcept nogil:
        """The dot products or squared distances that the link takes, with padding."""
        cdef const double* norms = self.squared_norms
        cdef const Posting* posting
        cdef Span span
        cdef Py_ssize_t c, k, count = self.columns.count
        cdef double value, own = point.squared_norm
        memset(out, 0, padded(count) * sizeof(double))
        for k in range(point.count):
            span, value = self.spans[point.features[k]], point.values[k]
            posting = self.postings + span.end - span.count
            for c in range(span.count):
                out[posting[c].column] += value * posting[c].value
        if self.form.link < LINK_GAUSSIAN_DISTANCE:
            return
        for c in range(count):
            value = own + norms[c] - 2 * out[c]
            if not value >= NEAR * (own + norms[c]):
                value = squared_distance(point, &self.points.points[self.columns.index[c]])
            out[c] = value

    def block(self, SparsePoints queries, int n_threads):
        """The kernel values in float64, queries by columns."""
        cdef Py_ssize_t count, width = self.columns.count
        cdef double work = value_work(self.points) * width
        cdef Team team = Team(max(1, min(n_threads, queries.count)), None)
        cdef Py_ssize_t batch = team.size * (1 + <Py_ssize_t>(WORK_PER_BATCH / (1 + work)))
        result = np.empty((queries.count, width))
        cdef Job job = Job(
            <void*>self, chosen_set().float64, queries.points,
            team.arena.doubles(team.size * padded(width)),
            <double*>address(result, sizeof(double), queries.count * width),
        )
        try:
            with nogil:
                while job.queries < queries.points + queries.count:
                    count = min(batch, queries.points + queries.count - job.queries)
                    team.run(block_task, &job, count, count * work)
                    job.queries += count
                    job.result += count * width
        finally:
            team.close()
        return result


cdef struct Job:
    void* postings
    const Routines* routines
    const SparsePoint* queries
    double* measures
    double* result


cdef void block_task(void* argument, Py_ssize_t first, Py_ssize_t last, int worker) noexcept nogil:
    cdef Job* job = <Job*>argument
    cdef Py_ssize_t i, width = (<Postings>job.postings).columns.count
    cdef double* row = job.measures + worker * padded(width)
    for i in range(first, last):
        (<Postings>job.postings).measure(job.queries + i, row)
        job.routines.link(&(<Postings>job.postings).form, row, padded(width), row)
        memcpy(job.result + i * width, row, width * sizeof(double))


cdef double value_work(SparsePoints points) noexcept:
    """If a few per cent of a row's features are met in another, as in text."""
    return 60 + 2.0 * points.n_values / max(1, points.count)


@cython.final
cdef class SparseSource(RowSource):
    cdef SparsePoints points
    cdef object form
    cdef list keep_alive
    cdef void* postings[3]
    cdef double* measures
    cdef double squared_scale
    cdef double* weight_vector  # NULL unless the kernel is linear

    def __init__(self, SparsePoints points, form, Py_ssize_t width, RowCache cache, Team team):
        RowSource.__init__(
            self, points.count, width, cache, team, value_work(points), team.size << 16
        )
        self.points, self.form, self.keep_alive = points, form, []
        self.measures = self.arena.doubles(team.size * padded(width))
        if form.is_linear and cache is None:  # the shortcut makes no rows to store
            self.squared_scale = form.scale**2
            self.weight_vector = <double*>self.arena.zeroed(points.n_features * sizeof(double))

    cdef int open_columns(self, Columns columns) except -1 nogil:
        if self.postings[<int>columns] == NULL:
            with gil:
                self.keep_alive.append(Postings(self.points, self.form, self.width))
                self.postings[<int>columns] = <void*>self.keep_alive[len(self.keep_alive) - 1]
        if not self.is_open[<int>columns]:
            (<Postings>self.postings[<int>columns]).index(self.lists[<int>columns])
            self.is_open[<int>columns] = True
        return 0

    cdef void write_row(
        self, Py_ssize_t row, Columns columns, const Routines* routines, void* out, int worker
    ) noexcept nogil:
        cdef void* postings = self.postings[<int>columns]
        cdef double* measures = self.measures + worker * padded(self.width)
        (<Postings>postings).measure(&self.points.points[row], measures)
        routines.link(
            &(<Postings>postings).form, measures, padded(self.lists[<int>columns].count), out
        )

    cdef int add_batches(
        self, Terms terms, Columns columns, const Routines* routines, Py_ssize_t n_stored,
        double* sums,
    ) except -1 nogil:
        """A sum of linear kernel rows is the row of one point, the same sum of their points."""
        if self.weight_vector == NULL:
            return RowSource.add_batches(self, terms, columns, routines, n_stored, sums)
        cdef const SparsePoint* points = self.points.points
        cdef Rows wanted = self.lists[<int>columns]
        cdef Py_ssize_t i, k
        for i in range(terms.count):
            add_point(&points[terms.index[i]], terms.coef[i], self.weight_vector)
        for i in range(wanted.count):
            sums[i] += self.squared_scale * dot(&points[wanted.index[i]], self.weight_vector)
        for i in range(terms.count):
            for k in range(points[terms.index[i]].count):
                self.weight_vector[points[terms.index[i]].features[k]] = 0
        return self.team.spend(20 * self.work * (terms.count + wanted.count))
