"""Dense points, and their two layouts for the tiles."""

from libc.stdint cimport int32_t

from svmcore._native.memory cimport Arena, address
from svmcore._native.tiles cimport (
    LINK_EXPONENTIAL,
    LINK_GAUSSIAN_DISTANCE,
    LINK_GAUSSIAN_DOT,
    LINK_INVERSE_ROOT,
    LINK_POWER,
    LINK_TANH,
    PANEL,
    Link,
    Routines,
)

import numpy as np

cdef dict LINKS = {
    "power": LINK_POWER,
    "tanh": LINK_TANH,
    "gaussian_dot": LINK_GAUSSIAN_DOT,
    "gaussian_distance": LINK_GAUSSIAN_DISTANCE,
    "exponential": LINK_EXPONENTIAL,
    "inverse_root": LINK_INVERSE_ROOT,
}


cdef class Points:
    """The rows `where` (None for all) of a C-contiguous float64 array, under a `TileForm`."""

    def __init__(self, X, where, form):
        cdef Py_ssize_t n_rows = X.shape[0], n_features = X.shape[1]
        self.arrays = (X, where, form.centre)
        self.data = <double*>address(X, sizeof(double), n_rows * n_features)
        self.count = n_rows if where is None else len(where)
        if where is not None:
            self.where = <Py_ssize_t*>address(where, sizeof(Py_ssize_t), self.count)
        self.work, self.is_linear = form.work, form.is_linear
        self.form.link = <Link>LINKS[form.link]
        self.form.degree = form.degree
        self.form.sparse = form.sparse
        self.form.n_features = n_features
        self.form.centre = <double*>address(form.centre, sizeof(double), n_features)
        self.form.scale = form.scale
        self.form.bias = form.bias

    def squared_norms(self):
        """Each point's squared distance from the centre, before scaling."""
        result = np.empty(self.count)
        cdef double* norms = <double*>address(result, sizeof(double), self.count)
        cdef const double* centre = self.form.centre
        cdef const double* point
        cdef Py_ssize_t row, k, last = self.form.n_features - 1
        cdef double even, odd
        with nogil:
            for row in range(self.count):
                point = self.point(row)
                even = (point[last] - centre[last]) ** 2 if last % 2 == 0 else 0.0
                odd = 0
                for k in range(0, last, 2):
                    even += (point[k] - centre[k]) ** 2
                    odd += (point[k + 1] - centre[k + 1]) ** 2
                norms[row] = even + odd
        return result

    cdef const double* point(self, Py_ssize_t row) noexcept nogil:
        return self.data + (row if self.where == NULL else self.where[row]) * self.form.n_features

    cdef size_t panel_size(self, const Routines* routines) noexcept nogil:
        return (self.form.n_features + 1) * PANEL * routines.real_size

    cdef void pack(
        self, const Routines* routines, const Py_ssize_t* rows, Py_ssize_t first,
        Py_ssize_t count, void* panel
    ) noexcept nogil:
        """One panel from `first` on, out of a list of `count` rows (NULL: 0, 1, 2 and so on)."""
        cdef const double* points[PANEL]
        cdef int lane, lanes = min(count - first, <Py_ssize_t>PANEL)
        for lane in range(lanes):
            points[lane] = self.point(first + lane if rows == NULL else rows[first + lane])
        routines.pack(&self.form, points, lanes, panel)


cdef class Staged:
    """Slots for staged points, in the precision of `routines`, which the owner sets."""

    def __init__(self, Points points, Py_ssize_t n_slots):
        self.points = points
        self.stride = points.form.n_features + 1
        self.arena = Arena()
        self.values = <char*>self.arena.doubles(n_slots * self.stride)
        if points.form.sparse:
            self.features = <int32_t*>self.arena.take(n_slots * self.stride * sizeof(int32_t))

    cdef void put(self, Py_ssize_t slot, const double* point) noexcept nogil:
        self.routines.stage(
            &self.points.form,
            point,
            self.values + slot * self.stride * self.routines.real_size,
            self.features + slot * self.stride if self.features != NULL else NULL,
        )

    cdef void evaluate(
        self, Py_ssize_t first, int count, const void* panel, int lanes, void** out
    ) noexcept nogil:
        """Kernel values of `count` slots, from `first` on, against a panel."""
        self.routines.evaluate(
            &self.points.form,
            self.values + first * self.stride * self.routines.real_size,
            self.features + first * self.stride if self.features != NULL else NULL,
            count,
            panel,
            lanes,
            out,
        )
