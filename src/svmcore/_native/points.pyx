"""Dense points, and their two layouts for the tiles."""

cimport cython

from svmcore._native.lock cimport step_aside, step_back
from svmcore._native.memory cimport Arena, address
from svmcore._native.team cimport Team
from svmcore._native.tiles cimport PANEL, STAGED_MARGIN, Routines, chosen_set, read_form

import numpy as np

cdef enum:
    SIDE_BY_SIDE = 8  # sums that the compiler may keep in vector lanes
    RUN = 1024  # points that are staged end to end


def all_finite(values):
    """Whether a C-contiguous float64 array is free of NaN and infinity, in one pass."""
    cdef Py_ssize_t i, k, count = values.size, whole = count - count % SIDE_BY_SIDE
    cdef const double* data = <double*>address(values, sizeof(double), count)
    cdef double zeros[SIDE_BY_SIDE]
    cdef double total = 0
    aside = step_aside(count)
    for k in range(SIDE_BY_SIDE):
        zeros[k] = 0 * data[whole + k] if whole + k < count else 0.0
    for i from 0 <= i < whole by SIDE_BY_SIDE:
        for k in range(SIDE_BY_SIDE):
            zeros[k] += 0 * data[i + k]
    for k in range(SIDE_BY_SIDE):
        total += zeros[k]
    step_back(aside)
    return total == 0


def squared_distances(X, centre):
    """From each row of a C-contiguous float64 array to one point."""
    cdef Py_ssize_t row, i, k, n_rows = X.shape[0], n_features = X.shape[1]
    cdef Py_ssize_t whole = n_features - n_features % SIDE_BY_SIDE
    result = np.empty(n_rows)
    cdef const double* point = <double*>address(X, sizeof(double), n_rows * n_features)
    cdef const double* origin = <double*>address(centre, sizeof(double), n_features)
    cdef double* out = <double*>address(result, sizeof(double), n_rows)
    cdef double sums[SIDE_BY_SIDE]
    cdef double total
    aside = step_aside(n_rows * (n_features + 8.0))
    for row in range(n_rows):
        total = 0
        for k in range(SIDE_BY_SIDE):
            sums[k] = 0
        for i from 0 <= i < whole by SIDE_BY_SIDE:
            for k in range(SIDE_BY_SIDE):
                sums[k] += (point[i + k] - origin[i + k]) ** 2
        for i in range(whole, n_features):
            total += (point[i] - origin[i]) ** 2
        for k in range(SIDE_BY_SIDE):
            total += sums[k]
        out[row] = total
        point += n_features
    step_back(aside)
    return result


cdef void stage_task(void* job, Py_ssize_t first, Py_ssize_t last, int worker) noexcept nogil:
    for run in range(first, last):
        (<Points>job).stage_run(run)


@cython.final
cdef class Points:
    """The rows of a C-contiguous float64 array, under a `TileForm`.

    With `staged_bytes` of 4 or 8, all are staged at once in that precision, by `team` if there is
    one. In any other, a point is staged each time that it is wanted. The object never changes, so
    threads may share it.
    """

    def __init__(self, X, form, size_t staged_bytes=0, Team team=None):
        cdef Py_ssize_t n_features = X.shape[1]
        self.arrays = (X, form.centre)
        self.count = X.shape[0]
        self.data = <double*>address(X, sizeof(double), self.count * n_features)
        self.work, self.is_linear = form.work, form.is_linear
        self.form = read_form(form)
        self.form.n_features = n_features
        self.form.centre = <double*>address(form.centre, sizeof(double), n_features)
        self.staged_precision = staged_bytes
        if staged_bytes == 0:
            return
        self.staged_routines = chosen_set().float32 if staged_bytes == 4 else chosen_set().float64
        self.arena = Arena()
        self.staged = <const void**>self.arena.take(self.count * sizeof(void*))
        # Sparse points leave most of this untouched, and so take less memory.
        self.staged_memory = <char*>self.arena.take(
            self.count * self.staged_size(self.staged_routines)
        )
        cdef Py_ssize_t n_runs = (self.count + RUN - 1) // RUN
        if team is None or team.size == 1:
            aside = step_aside(self.count * (n_features + 16.0))
            stage_task(<void*>self, 0, n_runs, 0)
            step_back(aside)
            return
        try:
            with nogil:
                team.run(stage_task, <void*>self, n_runs, (1000 + 50.0 * n_features) * self.count)
        finally:
            team.close()

    cdef void stage_run(self, Py_ssize_t run) noexcept nogil:
        cdef char* spare = self.staged_memory + run * RUN * self.staged_size(self.staged_routines)
        cdef Py_ssize_t row
        for row in range(run * RUN, min((run + 1) * RUN, self.count)):
            self.staged[row] = spare
            spare += self.staged_routines.stage(&self.form, self.point(row), spare)

    cdef const double* point(self, Py_ssize_t row) noexcept nogil:
        return self.data + row * self.form.n_features

    cdef size_t staged_size(self, const Routines* routines) noexcept nogil:
        """The most that one staged point takes."""
        cdef size_t size = (self.form.n_features + 1) * routines.real_size
        return (2 * size if self.form.sparse else size) + STAGED_MARGIN

    cdef size_t panel_size(self, const Routines* routines) noexcept nogil:
        return (self.form.n_features + 1) * PANEL * routines.real_size

    cdef const void* find_staged(
        self, const Routines* routines, Py_ssize_t row, char* scratch, Py_ssize_t place
    ) noexcept nogil:
        """A staged point. If it has to be made, it takes the given place in `scratch`."""
        if routines.real_size == self.staged_precision:
            return self.staged[row]
        scratch += place * self.staged_size(routines)
        routines.stage(&self.form, self.point(row), scratch)
        return scratch

    cdef void pack(
        self, const Routines* routines, const Py_ssize_t* rows, Py_ssize_t first,
        Py_ssize_t count, char* scratch, void* panel
    ) noexcept nogil:
        """One panel from `first` on, out of a list of `count` rows (NULL: 0, 1, 2 and so on)."""
        cdef const void* staged[PANEL]
        cdef int lane, lanes = min(count - first, <Py_ssize_t>PANEL)
        for lane in range(lanes):
            staged[lane] = self.find_staged(
                routines, first + lane if rows == NULL else rows[first + lane], scratch, lane
            )
        routines.pack(&self.form, staged, lanes, panel)
