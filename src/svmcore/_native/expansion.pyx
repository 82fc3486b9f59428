"""Weighted sums of kernel values at new points: the same tiles as the solver's update."""

cimport cython
from libc.string cimport memcmp, memset

from svmcore._native.memory cimport Arena, address
from svmcore._native.points cimport Points
from svmcore._native.team cimport Team
from svmcore._native.tiles cimport (
    CHUNK,
    PANEL,
    Routines,
    chosen_set,
    count_panels,
    padded,
    read_real,
    write_real,
)

import numpy as np

cdef double WORK_PER_BATCH = 2e9  # for each thread; keeps Ctrl-C prompt

# The non-zero coefficients that one output has in one band.
cdef struct Run:
    Py_ssize_t output
    int count


cdef class Expansion:
    """Staged vectors with their coefficients. It never changes, so threads may share it.

    `coef` is a float64 array, vectors by outputs; `outputs`, if given, is an intp array of the same
    shape that names each coefficient's output instead of its column. A *band* is a stretch of the
    vectors, within one chunk, whose coefficients go to the same outputs.

    For `one_query` at a time, the vectors are packed as well, so that they fill the lanes instead.
    A kernel value is the same either way round, and the two kinds below add the same numbers in
    the same order.
    """

    cdef Points vectors
    cdef const Routines* routines
    cdef Arena arena
    cdef object arrays
    cdef const double* coef
    cdef const Py_ssize_t* outputs
    cdef Py_ssize_t n_columns
    cdef Py_ssize_t n_outputs
    cdef Py_ssize_t* band_ends
    cdef Py_ssize_t n_sums
    cdef double work
    cdef char* panels  # NULL unless for one query

    def __init__(self, Points vectors, coef, outputs, Py_ssize_t n_outputs, bint one_query):
        cdef Py_ssize_t row, width = coef.shape[1], n_bands = 0, index = sizeof(Py_ssize_t)
        cdef size_t size, line = index * width
        self.vectors, self.arrays = vectors, (coef, outputs)
        self.n_columns, self.n_outputs = width, n_outputs
        self.coef = <double*>address(coef, sizeof(double), vectors.count * width)
        if outputs is not None:
            self.outputs = <Py_ssize_t*>address(outputs, index, vectors.count * width)
        cdef bint float32 = vectors.staged_precision == 4
        self.routines = chosen_set().float32 if float32 else chosen_set().float64
        self.work = (vectors.work + 2.0 * width) * vectors.count * (1 if float32 else 2) * PANEL
        self.arena = Arena()
        self.band_ends = self.arena.indices(vectors.count)
        for row in range(1, vectors.count + 1):
            if row % CHUNK == 0 or row == vectors.count or (
                self.outputs != NULL
                and memcmp(self.outputs + row * width, self.outputs + (row - 1) * width, line)
            ):
                self.band_ends[n_bands] = row
                n_bands += 1
        if one_query:
            size = vectors.panel_size(self.routines)
            self.panels = <char*>self.arena.take(count_panels(vectors.count) * size)
            with nogil:
                for row from 0 <= row < vectors.count by PANEL:
                    vectors.pack(
                        self.routines, NULL, row, vectors.count, NULL,
                        self.panels + row // PANEL * size,
                    )

    cdef Py_ssize_t output(self, Py_ssize_t row, Py_ssize_t column) noexcept nogil:
        return column if self.outputs == NULL else self.outputs[row * self.n_columns + column]

    def at(self, Points queries, int n_threads):
        """The sums, queries by outputs."""
        cdef Py_ssize_t n_panels = count_panels(queries.count), count, n_staged
        cdef Team team = Team(max(1, min(n_threads, n_panels)), None)
        cdef Py_ssize_t batch = team.size * (1 + <Py_ssize_t>(WORK_PER_BATCH / (1 + self.work)))
        result = np.empty((queries.count, self.n_outputs))
        cdef Job job
        job.expansion, job.queries, job.first_panel = <void*>self, <void*>queries, 0
        job.result = <double*>address(result, sizeof(double), queries.count * self.n_outputs)
        job.panel_size, n_staged = queries.panel_size(self.routines), PANEL
        if self.panels != NULL:
            if queries.count != 1:
                raise ValueError("This expansion takes one query at a time.")
            job.panel_size, n_staged = (padded(self.vectors.count) + PANEL) * sizeof(double), 1
        job.worker_size = (
            job.panel_size
            + n_staged * queries.staged_size(self.routines)
            + self.n_sums * sizeof(double)
        )
        job.worker_memory = <char*>team.arena.take(team.size * job.worker_size)
        try:
            with nogil:
                while job.first_panel < n_panels:
                    count = min(batch, n_panels - job.first_panel)
                    team.run(sum_task, &job, count, count * self.work)
                    job.first_panel += count
        finally:
            team.close()
        return result

    cdef void sum_panel(
        self, const void* panel, int lanes, void** tile, double* sums, double* result
    ) noexcept nogil:
        """Write the rows of `result` for a panel of queries. `tile` and `sums` are scratch."""

    cdef void lay_out(
        self, Points queries, Py_ssize_t start, char* scratch, void* panel
    ) noexcept nogil:
        """Pack a panel of queries; or for one query, write all its kernel values there."""
        cdef size_t size = self.vectors.panel_size(self.routines), real = self.routines.real_size
        cdef Py_ssize_t p, n_panels = count_panels(self.vectors.count)
        if self.panels == NULL:
            queries.pack(self.routines, NULL, start, queries.count, scratch, panel)
            return
        cdef const void* query = queries.find_staged(self.routines, start, scratch, 0)
        for p in range(n_panels):
            self.routines.evaluate(
                &self.vectors.form, &query, 1, self.panels + p * size, PANEL, &panel, p * PANEL
            )
        memset(<char*>panel + n_panels * PANEL * real, 0, PANEL * real)

    cdef void evaluate(
        self, Py_ssize_t first, const void* panel, int lanes, void** tile
    ) noexcept nogil:
        """Point `tile` at a chunk's rows of values. For one query, `panel` already holds them."""
        cdef int i
        if self.panels != NULL:
            for i in range(CHUNK):
                tile[i] = <char*>panel + (first + i) * self.routines.real_size
            return
        self.routines.evaluate(
            &self.vectors.form, self.vectors.staged + first,
            min(self.vectors.count - first, <Py_ssize_t>CHUNK), panel, lanes, tile, 0,
        )


@cython.final
cdef class ExpansionByOutput(Expansion):
    """The queries are the vector lanes, and coefficients of zero are skipped."""

    cdef Py_ssize_t* runs_in_chunk
    cdef Run* runs
    cdef double* terms
    cdef unsigned char* places

    def __init__(self, Points vectors, coef, outputs, Py_ssize_t n_outputs, bint one_query):
        Expansion.__init__(self, vectors, coef, outputs, n_outputs, one_query)
        cdef Py_ssize_t size = vectors.count * self.n_columns  # most of it is never touched
        self.n_sums = n_outputs * PANEL
        self.runs_in_chunk = <Py_ssize_t*>self.arena.zeroed(
            (vectors.count // CHUNK + 1) * sizeof(Py_ssize_t)
        )
        self.runs = <Run*>self.arena.take((size + 1) * sizeof(Run))
        self.terms = self.arena.doubles(size + 1)
        self.places = <unsigned char*>self.arena.take(size + 1)
        with nogil:
            self.gather_runs()

    cdef void gather_runs(self) noexcept nogil:
        cdef Py_ssize_t column, row, first = 0, n_runs = 0, n_terms = 0, before
        cdef const Py_ssize_t* end = self.band_ends
        while first < self.vectors.count:
            for column in range(self.n_columns):
                before = n_terms
                for row in range(first, end[0]):
                    self.terms[n_terms] = self.coef[row * self.n_columns + column]
                    self.places[n_terms] = row % CHUNK
                    n_terms += self.terms[n_terms] != 0
                self.runs[n_runs] = Run(self.output(first, column), n_terms - before)
                n_runs += n_terms > before
                self.runs_in_chunk[first // CHUNK] += n_terms > before
            first, end = end[0], end + 1

    cdef void sum_panel(
        self, const void* panel, int lanes, void** tile, double* sums, double* result
    ) noexcept nogil:
        cdef const void* rows[CHUNK]
        cdef const Run* run = self.runs
        cdef Py_ssize_t first, output, term = 0
        cdef int i
        memset(sums, 0, self.n_sums * sizeof(double))
        for first from 0 <= first < self.vectors.count by CHUNK:
            self.evaluate(first, panel, lanes, tile)
            for _ in range(self.runs_in_chunk[first // CHUNK]):
                for i in range(run.count):
                    rows[i] = tile[self.places[term + i]]
                self.routines.combine(
                    rows, self.terms + term, run.count, 0, lanes, sums + run.output * PANEL
                )
                term += run.count
                run += 1
        for i in range(lanes):
            for output in range(self.n_outputs):
                result[i * self.n_outputs + output] = sums[output * PANEL + i]


@cython.final
cdef class ExpansionByQuery(Expansion):
    """The columns of `coef` are the vector lanes: for a few queries and very many outputs."""

    cdef const void** rows

    def __init__(self, Points vectors, coef, outputs, Py_ssize_t n_outputs, bint one_query):
        Expansion.__init__(self, vectors, coef, outputs, n_outputs, one_query)
        cdef Py_ssize_t row, column, width = self.n_columns
        cdef size_t size = self.routines.real_size
        self.n_sums = padded(width)
        self.rows = <const void**>self.arena.take(vectors.count * sizeof(void*))
        cdef char* values = <char*>self.arena.zeroed(vectors.count * self.n_sums * size)
        for row in range(vectors.count):
            self.rows[row] = values + row * self.n_sums * size
            for column in range(width):
                write_real(<void*>self.rows[row], column, size, self.coef[row * width + column])

    cdef void sum_panel(
        self, const void* panel, int lanes, void** tile, double* sums, double* result
    ) noexcept nogil:
        cdef const Routines* routines = self.routines
        cdef double values[CHUNK]
        cdef const Py_ssize_t* end = self.band_ends
        cdef Py_ssize_t row, column, first = 0
        cdef double* out
        cdef int lane
        memset(result, 0, lanes * self.n_outputs * sizeof(double))
        while first < self.vectors.count:
            if first % CHUNK == 0:
                self.evaluate(first, panel, lanes, tile)
            for lane in range(lanes):
                for row in range(first, end[0]):
                    values[row - first] = read_real(tile[row % CHUNK], lane, routines.real_size)
                memset(sums, 0, self.n_sums * sizeof(double))
                routines.combine(self.rows + first, values, end[0] - first, 0, self.n_sums, sums)
                out = result + lane * self.n_outputs
                for column in range(self.n_columns):
                    out[Expansion.output(self, first, column)] += sums[column]
            first, end = end[0], end + 1


cdef struct Job:
    void* expansion
    void* queries
    Py_ssize_t first_panel
    size_t panel_size
    size_t worker_size
    char* worker_memory
    double* result


cdef void sum_task(void* argument, Py_ssize_t first, Py_ssize_t last, int worker) noexcept nogil:
    cdef Job* job = <Job*>argument
    cdef const Routines* routines = (<Expansion>job.expansion).routines
    cdef Py_ssize_t p, start, n_queries = (<Points>job.queries).count
    cdef char* panel = job.worker_memory + worker * job.worker_size
    cdef double* sums = <double*>(panel + job.panel_size)
    cdef char* scratch = <char*>(sums + (<Expansion>job.expansion).n_sums)
    cdef double values[(CHUNK + 1) * PANEL]
    cdef void* tile[CHUNK]
    memset(values, 0, sizeof(values))  # lanes past the last query are read, and must not be slow
    for p in range(CHUNK):
        tile[p] = <void*>((<size_t>values | 63) + 1 + p * PANEL * routines.real_size)
    for p in range(first, last):
        start = (job.first_panel + p) * PANEL
        (<Expansion>job.expansion).lay_out(<Points>job.queries, start, scratch, panel)
        (<Expansion>job.expansion).sum_panel(
            panel, min(n_queries - start, <Py_ssize_t>PANEL), tile, sums,
            job.result + start * (<Expansion>job.expansion).n_outputs,
        )
