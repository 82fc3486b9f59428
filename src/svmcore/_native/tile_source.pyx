"""Kernel values of dense points, from the vector tiles."""

from libc.string cimport memcpy, memset

from svmcore._native.cache cimport RowCache
from svmcore._native.points cimport Points, Staged
from svmcore._native.source cimport Rows, Source, Terms
from svmcore._native.team cimport Team
from svmcore._native.tiles cimport (
    CHUNK,
    LINK_POWER,
    MAX_WORKING_SET,
    PANEL,
    Routines,
    chosen_set,
    count_panels,
    padded,
)

cdef double WORK_PER_BATCH = 4e9  # keeps Ctrl-C prompt
cdef double WORK_TO_PACK = 24  # for each feature

cdef enum:
    STAGED_VALUES = 1 << 16  # in a batch, so that it stays in the L2 cache
    WIDE = 32  # features from which one row of the block takes about as long as six
    WIDE_BATCH = 6


cdef void pack_task(void* job, Py_ssize_t first, Py_ssize_t last, int worker) noexcept nogil:
    (<TileSource>job).pack_panels(first, last)


cdef void sum_task(void* job, Py_ssize_t first, Py_ssize_t last, int worker) noexcept nogil:
    (<TileSource>job).sum_panels(first, last, worker)


cdef class TileSource(Source):
    """The active rows are kept packed; any other columns are packed as they are passed over."""

    cdef Points points
    cdef Staged staged
    cdef Py_ssize_t n_slots
    cdef size_t largest_panel
    cdef char* active_panels
    cdef bint is_packed
    cdef char* scratch_panels
    cdef Rows members
    cdef char* member_panels
    cdef double* weight_vector  # NULL unless the kernel is linear

    # The batch that the team is working on.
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
        self.staged = Staged(points, self.n_slots)
        # Sized for float64. The half that float32 leaves untouched takes no memory.
        self.largest_panel = points.panel_size(chosen_set().float64)
        self.active_panels = <char*>self.arena.take(n_panels * self.largest_panel)
        self.scratch_panels = <char*>self.arena.take(team.size * self.largest_panel)
        self.member_panels = <char*>self.arena.take(
            min(n_panels, count_panels(MAX_WORKING_SET)) * self.largest_panel
        )
        if points.form.link == LINK_POWER and points.form.degree == 1 and points.form.bias == 0:
            self.weight_vector = self.arena.doubles(n_features)

    cdef int activate(self, Rows active) except -1 nogil:
        self.is_packed = False
        return Source.activate(self, active)

    cdef int add_computed(self, Terms terms, Py_ssize_t n_stored) except -1 nogil:
        if terms.count > 0 and not self.is_packed:
            self.team.run(
                pack_task,
                <void*>self,
                count_panels(self.active.count),
                WORK_TO_PACK * self.active.count * self.points.form.n_features,
            )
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
        cdef Py_ssize_t i, first = 0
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
            for i in range(self.batch.count):
                self.staged.put(i, self.points.point(self.batch.index[i]))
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

    cdef void pack_panels(self, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
        cdef size_t size = self.points.panel_size(self.routines)
        cdef Py_ssize_t p
        for p in range(first, last):
            self.points.pack(
                self.routines, self.active.index, p * PANEL, self.active.count,
                self.active_panels + p * size,
            )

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

    cdef int open_block(self, Rows members) except -1 nogil:
        cdef size_t size = self.points.panel_size(self.routines)
        cdef Py_ssize_t p
        self.members, self.staged.routines = members, self.routines
        for p in range(count_panels(members.count)):
            self.points.pack(
                self.routines, members.index, p * PANEL, members.count,
                self.member_panels + p * size,
            )
        return 0

    cdef int fill_block(self, const int* positions, int count, void** out) except -1 nogil:
        cdef size_t size = self.points.panel_size(self.routines)
        cdef void* at[WIDE_BATCH]
        cdef Py_ssize_t p
        cdef int i
        for i in range(count):
            self.staged.put(i, self.points.point(self.members.index[positions[i]]))
        for p in range(count_panels(self.members.count)):
            for i in range(count):
                at[i] = <char*>out[i] + p * PANEL * self.routines.real_size
            self.staged.evaluate(0, count, self.member_panels + p * size, PANEL, at)
        return self.team.spend(2 * self.points.work * count * self.members.count)
