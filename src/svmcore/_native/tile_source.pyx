"""Kernel values of dense points, from the vector tiles."""

from libc.string cimport memcpy, memset

from svmcore._native.cache cimport RowCache
from svmcore._native.points cimport Points, Staged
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
    WIDE = 32  # features from which one row of the block takes about as long as six
    WIDE_BATCH = 6
    ROWS_AHEAD = 12  # of the block, in one task


cdef void pack_task(void* job, Py_ssize_t first, Py_ssize_t last, int worker) noexcept nogil:
    for p in range(first, last):
        (<TileSource>job).pack_panel(p)


cdef void stage_task(void* job, Py_ssize_t first, Py_ssize_t last, int worker) noexcept nogil:
    for i in range(first, last):
        (<TileSource>job).stage(i)


cdef void block_task(void* job, Py_ssize_t first, Py_ssize_t last, int worker) noexcept nogil:
    for part in range(first, last):
        (<TileSource>job).fill_ahead(part, worker)


cdef void sum_task(void* job, Py_ssize_t first, Py_ssize_t last, int worker) noexcept nogil:
    (<TileSource>job).sum_panels(first, last, worker)


cdef class TileSource(Source):
    """The active rows are kept packed; any other columns are packed as they are passed over."""

    cdef Points points
    cdef Staged staged
    cdef Py_ssize_t n_slots
    cdef double layout_work
    cdef size_t largest_panel
    cdef char* active_panels
    cdef bint is_packed
    cdef char* scratch_panels
    cdef bint are_members_packed
    cdef char* member_panels
    cdef double* weight_vector  # NULL unless the kernel is linear

    # What the team is working on.
    cdef Rows rows_to_pack
    cdef char* panels_to_fill
    cdef Terms batch
    cdef Rows columns
    cdef bint over_active
    cdef char** batch_slots
    cdef Py_ssize_t batch_stored

    def __init__(self, Points points, RowCache cache, Team team):
        Source.__init__(self, points.count, cache, team)
        cdef Py_ssize_t n_features = points.form.n_features, n_panels = count_panels(points.count)
        self.points = points
        self.can_shrink = True
        if n_features >= WIDE and not points.form.sparse:
            self.block_batch = WIDE_BATCH
        self.n_slots = (1 + min(STAGED_VALUES // n_features, points.count) // CHUNK) * CHUNK
        self.staged = Staged(points, max(self.n_slots, team.size * ROWS_AHEAD))
        self.layout_work = 2000 + 40.0 * n_features  # mostly the wait for a point to arrive
        # Sized for float64. The half that float32 leaves untouched takes no memory.
        self.largest_panel = points.panel_size(chosen_set().float64)
        self.active_panels = <char*>self.arena.take(n_panels * self.largest_panel)
        self.scratch_panels = <char*>self.arena.take(team.size * self.largest_panel)
        self.member_panels = <char*>self.arena.take(
            min(n_panels, count_panels(MAX_WORKING_SET)) * self.largest_panel
        )
        if points.is_linear and cache is None:  # the shortcut makes no rows to store
            self.weight_vector = self.arena.doubles(n_features)

    cdef int activate(self, Rows active) except -1 nogil:
        self.is_packed = self.are_members_packed = False
        return Source.activate(self, active)

    cdef int add_computed(self, Terms terms, Py_ssize_t n_stored) except -1 nogil:
        if terms.count > 0 and not self.is_packed:
            self.pack(self.active, self.active_panels)
            self.is_packed = True
        self.columns, self.over_active, self.staged.routines = self.active, True, self.routines
        return self.add_batches(terms, n_stored)

    cdef int sum_afresh(self, Terms terms, Rows columns, const Routines* routines) except -1 nogil:
        memset(self.sums, 0, padded(columns.count) * sizeof(double))
        self.columns, self.over_active, self.staged.routines = columns, False, routines
        return self.add_batches(terms, 0)

    cdef int add_batches(self, Terms terms, Py_ssize_t n_stored) except -1 nogil:
        cdef double row_work = (
            self.points.work * padded(self.columns.count) * self.staged.routines.real_size / 4
        )
        cdef Py_ssize_t first = 0
        cdef Py_ssize_t size = min(
            self.n_slots, (1 + <Py_ssize_t>(WORK_PER_BATCH / (1 + row_work)) // CHUNK) * CHUNK
        )
        if self.weight_vector != NULL:
            return self.add_linear(terms, row_work)
        while first < terms.count:
            self.batch = Terms(
                terms.index + first, terms.coef + first, min(size, terms.count - first)
            )
            self.batch_slots, self.batch_stored = self.slots + first, n_stored - first
            self.team.run(
                stage_task, <void*>self, self.batch.count, self.layout_work * self.batch.count
            )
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
        self.staged.put(0, self.weight_vector)
        self.batch, self.batch_stored = Terms(NULL, &one, 1), 0
        return self.team.run(sum_task, <void*>self, count_panels(self.columns.count), 8 * row_work)

    cdef int pack(self, Rows rows, char* panels) except -1 nogil:
        self.rows_to_pack, self.panels_to_fill = rows, panels
        return self.team.run(
            pack_task, <void*>self, count_panels(rows.count), self.layout_work * rows.count
        )

    cdef void pack_panel(self, Py_ssize_t p) noexcept nogil:
        self.points.pack(
            self.routines, self.rows_to_pack.index, p * PANEL, self.rows_to_pack.count,
            self.panels_to_fill + p * self.points.panel_size(self.routines),
        )

    cdef void stage(self, Py_ssize_t i) noexcept nogil:
        self.staged.put(i, self.points.point(self.batch.index[i]))

    cdef void sum_panels(self, Py_ssize_t first, Py_ssize_t last, int worker) noexcept nogil:
        cdef const Routines* routines = self.staged.routines
        cdef size_t line = PANEL * routines.real_size
        cdef double tile[(CHUNK + 1) * PANEL]
        cdef void* out[CHUNK]
        cdef char* panel
        cdef Py_ssize_t p, start, i
        cdef int count
        for i in range(CHUNK):
            out[i] = <void*>((<size_t>tile | 63) + 1 + i * line)
        for p in range(first, last):
            if self.over_active:
                panel = self.active_panels + p * self.points.panel_size(routines)
            else:
                panel = self.scratch_panels + worker * self.largest_panel
                self.points.pack(routines, self.columns.index, p * PANEL, self.columns.count, panel)
            for start from 0 <= start < self.batch.count by CHUNK:
                count = min(self.batch.count - start, <Py_ssize_t>CHUNK)
                self.staged.evaluate(start, count, panel, PANEL, out)
                routines.combine(
                    <const void**>out, self.batch.coef + start, count, 0, PANEL,
                    self.sums + p * PANEL,
                )
                for i in range(min(<Py_ssize_t>count, self.batch_stored - start)):
                    memcpy(self.batch_slots[start + i] + p * line, out[i], line)

    cdef int open_block(self, Rows members, Py_ssize_t capacity) except -1 nogil:
        # A working set of all the active rows stays packed from round to round.
        self.are_members_packed &= members.count == self.members.count == self.active.count
        cdef bint was_mostly_used = 2 * self.n_used > self.members.count
        Source.open_block(self, members, capacity)
        self.staged.routines = self.routines
        if self.cache is None and was_mostly_used:
            # Computing the whole block ahead gives the same values, in full tiles on every thread.
            self.pack_members()
            self.team.run(
                block_task, <void*>self, (members.count + ROWS_AHEAD - 1) // ROWS_AHEAD,
                self.points.work * members.count * members.count,
            )
            self.block_is_ready = True
        return 0

    cdef int pack_members(self) except -1 nogil:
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
        self.evaluate_members(positions, count, out, worker * ROWS_AHEAD)

    cdef void evaluate_members(
        self, const int* positions, int count, void** out, Py_ssize_t slot
    ) noexcept nogil:
        cdef size_t size = self.points.panel_size(self.routines)
        cdef void* at[ROWS_AHEAD]
        cdef Py_ssize_t p
        cdef int i
        for i in range(count):
            self.staged.put(slot + i, self.points.point(self.members.index[positions[i]]))
        for p in range(count_panels(self.members.count)):
            for i in range(count):
                at[i] = <char*>out[i] + p * PANEL * self.routines.real_size
            self.staged.evaluate(slot, count, self.member_panels + p * size, PANEL, at)
