"""The inner level: SMO steps on pairs of rows inside the working set."""

from libc.math cimport fabs

from svmcore._native.dual cimport Dual, down_offset, up_offset
from svmcore._native.memory cimport Arena
from svmcore._native.source cimport Rows, Source
from svmcore._native.tiles cimport CHUNK, Routines, padded, read_real, write_real


cdef inline double blocked(size_t size) noexcept nogil:
    """Stands for an infinite offset, since a position written into infinity makes a NaN."""
    return 1e30 if size == 4 else 1e300


cdef class PairOptimiser:
    """Works on a copy of the working set, in the source's precision; the result is in `coef`."""

    def __init__(self, Source source, int capacity):
        cdef Py_ssize_t width = padded(capacity)
        self.source = source
        self.arena = Arena()
        self.coef = self.arena.doubles(8 * width)
        self.lower = self.coef + width
        self.upper = self.coef + 2 * width
        self.residual = self.coef + 3 * width
        self.up_offset = self.coef + 4 * width
        self.down_offset = self.coef + 5 * width
        self.diagonal = self.coef + 6 * width
        self.rows = <void**>(self.coef + 7 * width)
        self.block = <char*>self.arena.doubles(capacity * width)

    cdef long long optimise(
        self, const Dual* dual, Rows members, double middle, double target, long long max_steps
    ) except -1 nogil:
        """Step until the set's own gap is within `target`, and return the number of steps.

        Residuals are held relative to `middle`, the middle of the gap, to spare their digits.
        """
        cdef const Routines* routines = self.source.routines
        cdef size_t size = routines.real_size
        cdef double rounding = 1e-7 if size == 4 else 1e-15
        cdef double top, bottom, own, floor, violation, curvature, step
        cdef void* rising
        cdef void* falling
        cdef long long n_steps = 0
        cdef int i, j
        self.dual, self.members, self.size = dual, members, size
        self.load(middle)
        i = routines.step_and_select(
            self.residual, self.up_offset, self.diagonal, self.diagonal, 0, self.width
        )
        while n_steps < max_steps:
            top = read_real(self.residual, i, size) + read_real(self.up_offset, i, size)
            if not fabs(top) < blocked(size) / 2:
                break
            rising = self.row(i)
            own = read_real(rising, i, size)
            floor = rounding * fabs(own) + 1 / blocked(size) ** 0.6
            j = routines.select_partner(
                self.residual, self.down_offset, self.diagonal, rising, top, own, floor,
                self.width, &bottom,
            )
            violation = top - read_real(self.residual, j, size)
            violation -= read_real(self.down_offset, j, size)
            if not (top - bottom > target and violation > 0):
                break
            falling = self.row(j)
            # The curvature comes from the rows that will make the update, or a pair could cycle.
            curvature = own + read_real(falling, j, size)
            curvature -= read_real(rising, j, size) + read_real(falling, i, size)
            step = self.move(i, j, violation / max(curvature, floor))
            i = routines.step_and_select(
                self.residual, self.up_offset, rising, falling, step, self.width
            )
            n_steps += 1
        self.source.team.spend(16.0 * n_steps * (self.width + 256))
        return n_steps

    cdef int load(self, double middle) except -1 nogil:
        cdef const Dual* dual = self.dual
        cdef Py_ssize_t row
        cdef int p
        self.source.open_block(self.members)
        self.width, self.n_computed = padded(self.members.count), 0
        for p in range(self.width):
            self.rows[p] = NULL
            if p < self.members.count:
                row = self.members.index[p]
                self.coef[p] = dual.coef[row]
                self.lower[p], self.upper[p] = dual.lower[row], dual.upper[row]
                write_real(self.residual, p, self.size, dual.residual[row] - middle)
                write_real(self.diagonal, p, self.size, dual.diagonal[row] + dual.ridge[row])
            else:
                self.coef[p] = self.lower[p] = self.upper[p] = 0
                write_real(self.residual, p, self.size, 0)
                write_real(self.diagonal, p, self.size, 0)
            self.set_offsets(p)
        return 0

    cdef void set_offsets(self, int position) noexcept nogil:
        cdef double coef = self.coef[position], epsilon = self.dual.epsilon
        cdef double up = up_offset(coef, self.upper[position], epsilon)
        cdef double down = down_offset(coef, self.lower[position], epsilon)
        write_real(self.up_offset, position, self.size, max(up, -blocked(self.size)))
        write_real(self.down_offset, position, self.size, min(down, blocked(self.size)))

    cdef double move(self, int i, int j, double step) noexcept nogil:
        """Raise i and lower j by `step`, or as far as a bound allows; zero is one if epsilon > 0."""
        cdef bint has_tube = self.dual.epsilon > 0
        cdef double ceiling = 0.0 if has_tube and self.coef[i] < 0 else self.upper[i]
        cdef double floor = 0.0 if has_tube and self.coef[j] > 0 else self.lower[j]
        cdef double room_i = ceiling - self.coef[i], room_j = self.coef[j] - floor
        step = min(step, room_i, room_j)
        # Rooms that differ only by rounding are both used up, so that no row is left a crumb free.
        cdef double reach = step * (1 + 1e-14)
        self.coef[i] = ceiling if reach >= room_i else self.coef[i] + step
        self.coef[j] = floor if reach >= room_j else self.coef[j] - step
        self.set_offsets(i)
        self.set_offsets(j)
        return step

    cdef void* row(self, int position) except NULL nogil:
        """A row of the set's kernel block, ridge included, computed when it is first used."""
        cdef int positions[CHUNK]
        cdef void* out[CHUNK]
        cdef int k, p, count = 1
        if self.rows[position] != NULL:
            return self.rows[position]
        positions[0] = position
        if self.source.block_batch > 1:
            count += self.likely_next(positions, self.source.block_batch - 1)
        for k in range(count):
            out[k] = self.block + (self.n_computed + k) * self.width * self.size
        self.source.fill_block(positions, count, out)
        self.n_computed += count
        for k in range(count):
            p = positions[k]
            self.rows[p] = out[k]
            write_real(
                out[k], p, self.size,
                read_real(out[k], p, self.size) + self.dual.ridge[self.members.index[p]],
            )
        return out[0]

    cdef int likely_next(self, int* positions, int wanted) noexcept nogil:
        """After positions[0], list the worst violators whose rows are not yet computed."""
        cdef double scores[CHUNK]
        cdef double residual, score
        cdef int p, k, found = 0
        for p in range(self.members.count):
            if self.rows[p] != NULL or p == positions[0]:
                continue
            residual = read_real(self.residual, p, self.size)
            score = max(
                residual + read_real(self.up_offset, p, self.size),
                -residual - read_real(self.down_offset, p, self.size),
            )
            if found == wanted and not score > scores[found]:
                continue
            found = k = min(found + 1, wanted)
            while k > 1 and score > scores[k - 1]:
                scores[k], positions[k] = scores[k - 1], positions[k - 1]
                k -= 1
            scores[k], positions[k] = score, p
        return found
