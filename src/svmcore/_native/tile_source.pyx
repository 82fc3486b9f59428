"""Kernel values of dense points, from the vector tiles."""

cimport cython
from libc.stdint cimport int32_t
from libc.string cimport memset

from svmcore._native.cache cimport RowCache
from svmcore._native.points cimport Points
from svmcore._native.source cimport Rows, Source, Terms
from svmcore._native.team cimport Team
from svmcore._native.tiles cimport (
    CHUNK,
    MAX_WORKING_SET,
    PANEL,
    Routines,
    chosen_set,
    count_panels,
    padded,
)

cdef double WORK_PER_BATCH = 4e9  # keeps Ctrl-C prompt

cdef enum:
    STAGED_VALUES = 1 << 16  # in a batch, so that it stays in the L2 cache
    WIDE = 32  # features from which one row of the block takes about as long as four
    WIDE_BATCH = 4
    NEAR_MEMORY = 2 << 20  # bytes, about an L2 cache
    ROWS_AHEAD = 12  # of the block, in one task


cdef void pack_task(void* job, Py_ssize_t first, Py_ssize_t last, int worker) noexcept nogil:
    for p in range(first, last):
        (<TileSource>job).pack_panel(p, worker)


cdef void stage_task(void* job, Py_ssize_t first, Py_ssize_t last, int worker) noexcept nogil:
    for i in range(first, last):
        (<TileSource>job).stage(i)


cdef void block_task(void* job, Py_ssize_t first, Py_ssize_t last, int worker) noexcept nogil:
    for part in range(first, last):
        (<TileSource>job).fill_ahead(part, worker)


cdef void sum_task(void* job, Py_ssize_t first, Py_ssize_t last, int worker) noexcept nogil:
    (<TileSource>job).sum_panels(first, last, worker)


@cython.final
cdef class TileSource(Source):
    """The active rows are kept packed; any other columns are packed as they are passed over."""

    cdef Points points
    cdef Py_ssize_t batch_size
    cdef const void** staged
    cdef char* batch_scratch
    cdef double layout_work
    cdef size_t largest_panel
    cdef size_t worker_size
    cdef char* worker_memory  # for each thread, a panel and then room to stage one
    cdef char* active_panels
    cdef bint is_packed
    cdef bint are_members_packed
    cdef char* member_panels
    cdef double* weight_vector  # NULL unless the kernel is linear

    # What the team is working on.
    cdef Rows rows_to_pack
    cdef char* panels_to_fill
    cdef Terms batch
    cdef const Routines* batch_routines
    cdef Rows columns
    cdef bint over_active
    cdef char** batch_slots
    cdef Py_ssize_t batch_stored
    cdef double* sums

    def __init__(self, Points points, Py_ssize_t width, RowCache cache, Team team):
        Source.__init__(self, points.count, width, cache, team)
        cdef Py_ssize_t n_features = points.form.n_features, n_panels = count_panels(width)
        # Sized for float64. What float32 leaves untouched takes no memory.
        cdef size_t largest_point = points.staged_size(chosen_set().float64)
        self.largest_panel = points.panel_size(chosen_set().float64)
        self.points = points
        if n_features >= WIDE and not points.form.sparse:
            self.block_batch = WIDE_BATCH
        self.batch_size = (1 + min(STAGED_VALUES // n_features, width) // CHUNK) * CHUNK
        self.staged = <const void**>self.arena.take(self.batch_size * sizeof(void*))
        self.batch_scratch = <char*>self.arena.take(self.batch_size * largest_point)
        self.layout_work = 1000 + 20.0 * n_features  # mostly the wait for a point to arrive
        self.worker_size = self.largest_panel + PANEL * largest_point
        self.worker_memory = <char*>self.arena.take(team.size * self.worker_size)
        self.active_panels = <char*>self.arena.take(n_panels * self.largest_panel)
        self.member_panels = <char*>self.arena.take(
            min(n_panels, count_panels(MAX_WORKING_SET)) * self.largest_panel
        )
        if points.is_linear and cache is None:  # the shortcut makes no rows to store
            self.weight_vector = self.arena.doubles(n_features)

    cdef char* scratch(self, int worker) noexcept nogil:
        return self.worker_memory + worker * self.worker_size + self.largest_panel

    cdef int activate(self, Rows active, const Routines* routines, bint is_whole) except -1 nogil:
        self.is_packed = self.are_members_packed = False
        return Source.activate(self, active, routines, is_whole)

    cdef int pack_active(self) except -1 nogil:
        if not self.is_packed:
            self.pack(self.active, self.active_panels)
            self.is_packed = True
        return 0

    cdef int add_computed(self, Terms terms, Py_ssize_t n_stored, double* sums) except -1 nogil:
        # Panels that are mostly zeros are quicker to make again than to fetch from far memory.
        cdef size_t size = count_panels(self.active.count) * self.points.panel_size(self.routines)
        self.over_active = not (
            self.points.form.sparse
            and self.points.staged_precision == self.routines.real_size
            and size > NEAR_MEMORY
        )
        if self.over_active:
            self.pack_active()
        self.columns, self.batch_routines = self.active, self.routines
        return self.add_batches(terms, n_stored, sums)

    cdef int add_afresh(
        self, Terms terms, Rows columns, const Routines* routines, double* sums
    ) except -1 nogil:
        self.columns, self.over_active, self.batch_routines = columns, False, routines
        return self.add_batches(terms, 0, sums)

    cdef int add_batches(self, Terms terms, Py_ssize_t n_stored, double* sums) except -1 nogil:
        cdef size_t precision = self.batch_routines.real_size
        cdef double row_work = self.points.work * padded(self.columns.count) * precision / 4
        cdef double stage_work = self.layout_work * (precision != self.points.staged_precision)
        cdef Py_ssize_t first = 0
        cdef Py_ssize_t size = min(
            self.batch_size,
            (1 + <Py_ssize_t>(self.team.size * WORK_PER_BATCH / (1 + row_work)) // CHUNK) * CHUNK,
        )
        self.sums = sums
        if self.weight_vector != NULL:
            return self.add_linear(terms, row_work)
        while first < terms.count:
            self.batch = Terms(
                terms.index + first, terms.coef + first, min(size, terms.count - first)
            )
            self.batch_slots, self.batch_stored = self.slots + first, n_stored - first
            self.team.run(stage_task, <void*>self, self.batch.count, stage_work * self.batch.count)
            self.team.run(
                sum_task, <void*>self, count_panels(self.columns.count), row_work * self.batch.count
            )
            first += size
        return 0

    cdef int add_linear(self, Terms terms, double row_work) except -1 nogil:
        """A sum of linear kernel rows is the row of one point, the same sum of their points."""
        cdef double one = 1
        cdef const double* point
        cdef Py_ssize_t i, k, n_features = self.points.form.n_features
        if terms.count == 0:
            return 0
        memset(self.weight_vector, 0, n_features * sizeof(double))
        for i in range(terms.count):
            point = self.points.point(terms.index[i])
            for k in range(n_features):
                self.weight_vector[k] += terms.coef[i] * point[k]
        self.batch_routines.stage(&self.points.form, self.weight_vector, self.batch_scratch)
        self.staged[0], self.batch, self.batch_stored = self.batch_scratch, Terms(NULL, &one, 1), 0
        return self.team.run(sum_task, <void*>self, count_panels(self.columns.count), 8 * row_work)

    cdef int pack(self, Rows rows, char* panels) except -1 nogil:
        self.rows_to_pack, self.panels_to_fill = rows, panels
        return self.team.run(
            pack_task, <void*>self, count_panels(rows.count), self.layout_work * rows.count
        )

    cdef void pack_panel(self, Py_ssize_t p, int worker) noexcept nogil:
        self.points.pack(
            self.routines, self.rows_to_pack.index, p * PANEL, self.rows_to_pack.count,
            self.scratch(worker), self.panels_to_fill + p * self.points.panel_size(self.routines),
        )

    cdef void stage(self, Py_ssize_t i) noexcept nogil:
        self.staged[i] = self.points.find_staged(
            self.batch_routines, self.batch.index[i], self.batch_scratch, i
        )

    cdef void sum_panels(self, Py_ssize_t first, Py_ssize_t last, int worker) noexcept nogil:
        cdef const Routines* routines = self.batch_routines
        cdef size_t line = PANEL * routines.real_size
        cdef double tile[(CHUNK + 1) * PANEL]
        cdef char* lines = <char*>((<size_t>tile | 63) + 1)
        cdef void* out[CHUNK]
        cdef char* panel = self.worker_memory + worker * self.worker_size
        cdef Py_ssize_t p, start, i
        cdef int count
        for i in range(CHUNK):
            out[i] = lines + i * line
        for p in range(first, last):
            if self.over_active:
                panel = self.active_panels + p * self.points.panel_size(routines)
            else:
                self.points.pack(
                    routines, self.columns.index, p * PANEL, self.columns.count,
                    self.scratch(worker), panel,
                )
            for start from 0 <= start < self.batch.count by CHUNK:
                count = min(self.batch.count - start, <Py_ssize_t>CHUNK)
                if self.batch_stored > 0:
                    for i in range(count):
                        out[i] = lines + i * line
                        if start + i < self.batch_stored:
                            out[i] = self.batch_slots[start + i] + p * line
                routines.evaluate(
                    &self.points.form, self.staged + start, count, panel, PANEL, out, 0
                )
                routines.combine(
                    <const void**>out, self.batch.coef + start, count, 0, PANEL,
                    self.sums + p * PANEL,
                )

    cdef int open_block(
        self, Rows members, const int32_t* columns, Py_ssize_t capacity
    ) except -1 nogil:
        # Computing the whole block ahead gives the same values, in full tiles on every thread.
        # That pays if the last round computed enough of its rows one by one.
        cdef bint ahead = 2 * self.n_uncached * (1 + self.team.started) > self.members.count
        Source.open_block(self, members, columns, capacity)
        self.are_members_packed = False
        if ahead and not self.block_is_cache:
            self.pack_members()
            self.team.run(
                block_task, <void*>self, (members.count + ROWS_AHEAD - 1) // ROWS_AHEAD,
                self.points.work * members.count * members.count,
            )
            self.block_is_ready = True
        return 0

    cdef int pack_members(self) except -1 nogil:
        if self.members.count == self.active.count:
            return self.pack_active()
        if not self.are_members_packed:
            self.pack(self.members, self.member_panels)
            self.are_members_packed = True
        return 0

    cdef int fill_block(self, const int* positions, int count, void** out) except -1 nogil:
        self.pack_members()
        self.evaluate_members(positions, count, out, 0)
        return self.team.spend(2 * self.points.work * count * self.members.count)

    cdef void fill_ahead(self, Py_ssize_t part, int worker) noexcept nogil:
        cdef int positions[ROWS_AHEAD]
        cdef void* out[ROWS_AHEAD]
        cdef int i, count = min(self.members.count - part * ROWS_AHEAD, <Py_ssize_t>ROWS_AHEAD)
        for i in range(count):
            positions[i] = part * ROWS_AHEAD + i
            out[i] = self.block + positions[i] * self.block_row_size
        self.evaluate_members(positions, count, out, worker)

    cdef void evaluate_members(
        self, const int* positions, int count, void** out, int worker
    ) noexcept nogil:
        cdef size_t size = self.points.panel_size(self.routines)
        cdef bint is_all = self.members.count == self.active.count
        cdef const char* panels = self.active_panels if is_all else self.member_panels
        cdef const void* staged[ROWS_AHEAD]
        cdef Py_ssize_t p
        cdef int i
        for i in range(count):
            staged[i] = self.points.find_staged(
                self.routines, self.members.index[positions[i]], self.scratch(worker), i
            )
        for p in range(count_panels(self.members.count)):
            self.routines.evaluate(
                &self.points.form, staged, count, panels + p * size, PANEL, out, p * PANEL
            )
