"""Weighted sums of kernel values at new points: the same tiles as the solver's update."""

from libc.string cimport memset

from svmcore._native.memory cimport Arena, address
from svmcore._native.points cimport Points, Staged
from svmcore._native.team cimport Team
from svmcore._native.tiles cimport CHUNK, PANEL, Routines, chosen_set, count_panels

import numpy as np

cdef double WORK_PER_BATCH = 2e9  # for each thread; keeps Ctrl-C prompt

# The non-zero coefficients that one output has in one chunk of the vectors.
cdef struct Run:
    Py_ssize_t output
    int count


cdef class Expansion:
    """Staged vectors with their coefficients. It never changes, so threads may share it.

    `coef` is a float64 array, vectors by outputs; `outputs`, if given, is an intp array of the same
    shape that names each coefficient's output instead of its column.
    """

    cdef Staged staged
    cdef Arena arena
    cdef Py_ssize_t n_vectors
    cdef Py_ssize_t n_outputs
    cdef double work
    cdef Py_ssize_t* runs_in_chunk
    cdef Run* runs
    cdef double* coef
    cdef unsigned char* places

    def __init__(self, Points vectors, coef, outputs, Py_ssize_t n_outputs, bint float32):
        cdef Py_ssize_t row, n_columns = coef.shape[1], size = vectors.count * n_columns
        cdef Py_ssize_t n_terms = np.count_nonzero(coef)
        cdef const double* weights = <double*>address(coef, sizeof(double), size)
        cdef const Py_ssize_t* names = NULL
        if outputs is not None:
            names = <Py_ssize_t*>address(outputs, sizeof(Py_ssize_t), size)
        self.n_vectors, self.n_outputs = vectors.count, n_outputs
        self.work = (vectors.work * vectors.count + 2.0 * n_terms) * (1 if float32 else 2) * PANEL
        self.staged = Staged(vectors, vectors.count)
        self.staged.routines = chosen_set().float32 if float32 else chosen_set().float64
        self.arena = Arena()
        self.runs_in_chunk = self.arena.indices(vectors.count // CHUNK + 1)
        self.runs = <Run*>self.arena.take(n_terms * sizeof(Run))
        self.coef = self.arena.doubles(n_terms)
        self.places = <unsigned char*>self.arena.take(n_terms)
        with nogil:
            for row in range(vectors.count):
                self.staged.put(row, vectors.point(row))
            self.gather_runs(weights, names, n_columns)

    cdef void gather_runs(
        self, const double* weights, const Py_ssize_t* names, Py_ssize_t n_columns
    ) noexcept nogil:
        cdef Py_ssize_t first, column, row, output, n_runs = 0, n_terms = 0, chunk_start
        for first from 0 <= first < self.n_vectors by CHUNK:
            chunk_start = n_runs
            for column in range(n_columns):
                output = -1
                for row in range(first, min(first + CHUNK, self.n_vectors)):
                    if weights[row * n_columns + column] == 0:
                        continue
                    if output != (column if names == NULL else names[row * n_columns + column]):
                        output = column if names == NULL else names[row * n_columns + column]
                        self.runs[n_runs] = Run(output, 0)
                        n_runs += 1
                    self.runs[n_runs - 1].count += 1
                    self.coef[n_terms] = weights[row * n_columns + column]
                    self.places[n_terms] = row - first
                    n_terms += 1
            self.runs_in_chunk[first // CHUNK] = n_runs - chunk_start

    def at(self, Points queries, int n_threads):
        """The sums, queries by outputs."""
        cdef Py_ssize_t n_panels = count_panels(queries.count), count
        cdef Team team = Team(max(1, min(n_threads, n_panels)), None)
        cdef Py_ssize_t batch = team.size * (1 + <Py_ssize_t>(WORK_PER_BATCH / (1 + self.work)))
        result = np.empty((queries.count, self.n_outputs))
        cdef Job job
        job.expansion, job.queries, job.first_panel = <void*>self, <void*>queries, 0
        job.result = <double*>address(result, sizeof(double), queries.count * self.n_outputs)
        job.panel_size = queries.panel_size(self.staged.routines)
        job.panels = <char*>team.arena.take(team.size * job.panel_size)
        job.sums = team.arena.doubles(team.size * self.n_outputs * PANEL)
        try:
            with nogil:
                while job.first_panel < n_panels:
                    count = min(batch, n_panels - job.first_panel)
                    team.run(sum_task, &job, count, count * self.work)
                    job.first_panel += count
        finally:
            team.close()
        return result

    cdef void sum_panel(self, const void* panel, int lanes, double* sums) noexcept nogil:
        cdef const Routines* routines = self.staged.routines
        cdef double tile[(CHUNK + 1) * PANEL]
        cdef void* out[CHUNK]
        cdef const void* rows[CHUNK]
        cdef const Run* run = self.runs
        cdef Py_ssize_t first, term = 0
        cdef int i
        memset(tile, 0, sizeof(tile))  # lanes past the last query are read, and must not be slow
        memset(sums, 0, self.n_outputs * PANEL * sizeof(double))
        for i in range(CHUNK):
            out[i] = <void*>((<size_t>tile | 63) + 1 + i * PANEL * routines.real_size)
        for first from 0 <= first < self.n_vectors by CHUNK:
            self.staged.evaluate(
                first, min(self.n_vectors - first, <Py_ssize_t>CHUNK), panel, lanes, out
            )
            for _ in range(self.runs_in_chunk[first // CHUNK]):
                for i in range(run.count):
                    rows[i] = out[self.places[term + i]]
                routines.combine(
                    rows, self.coef + term, run.count, 0, lanes, sums + run.output * PANEL
                )
                term += run.count
                run += 1


cdef struct Job:
    void* expansion
    void* queries
    Py_ssize_t first_panel
    size_t panel_size
    char* panels
    double* sums
    double* result


cdef void sum_task(void* argument, Py_ssize_t first, Py_ssize_t last, int worker) noexcept nogil:
    cdef Job* job = <Job*>argument
    cdef Py_ssize_t n_outputs = (<Expansion>job.expansion).n_outputs
    cdef Py_ssize_t p, start, output, n_queries = (<Points>job.queries).count
    cdef char* panel = job.panels + worker * job.panel_size
    cdef double* sums = job.sums + worker * n_outputs * PANEL
    cdef int lane, lanes
    for p in range(first, last):
        start = (job.first_panel + p) * PANEL
        lanes = min(n_queries - start, <Py_ssize_t>PANEL)
        (<Points>job.queries).pack(
            (<Expansion>job.expansion).staged.routines, NULL, start, n_queries, panel
        )
        (<Expansion>job.expansion).sum_panel(panel, lanes, sums)
        for lane in range(lanes):
            for output in range(n_outputs):
                job.result[(start + lane) * n_outputs + output] = sums[output * PANEL + lane]
