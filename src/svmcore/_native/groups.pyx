"""Weighted sums by group. `svmcore._groups` says what each gives, and lays the arrays out."""

cimport cython
from libc.string cimport memset

from svmcore._native.lock cimport step_aside, step_back
from svmcore._native.memory cimport Arena, address

cdef double TINY = 1e-300
cdef double MOST_RATIO = 1e6  # keeps a variance of zero, within or between groups, from dividing


@cython.final
cdef class Grouping:
    cdef object arrays
    cdef const Py_ssize_t* ids
    cdef const double* weights
    cdef Py_ssize_t n_rows, n_groups

    def __init__(self, ids, weights, Py_ssize_t n_groups):
        self.arrays, self.n_rows, self.n_groups = (ids, weights), len(weights), n_groups
        self.ids = <Py_ssize_t*>address(ids, sizeof(Py_ssize_t), self.n_rows)
        self.weights = <double*>address(weights, 8, self.n_rows)
        cdef Py_ssize_t row
        cdef size_t most = 0
        for row in range(self.n_rows):
            most = max(most, <size_t>self.ids[row])
        if self.n_rows and most >= <size_t>max(n_groups, 0):
            raise IndexError(f"The groups must be numbered from 0 to {n_groups - 1}.")

    def add(self, terms, sums):
        cdef Py_ssize_t row, j, width = terms.shape[1]
        cdef const double* x = <double*>address(terms, 8, self.n_rows * width)
        cdef double* out = <double*>address(sums, 8, self.n_groups * width)
        cdef double* own
        aside = step_aside(self.n_rows * (width + 4.0))
        for row in range(self.n_rows):
            own = out + self.ids[row] * width
            for j in range(width):
                own[j] += self.weights[row] * x[row * width + j]
        step_back(aside)

    def analyse(self, terms, within, between):
        cdef Py_ssize_t row, g, j, width = terms.shape[1]
        cdef const double* x = <double*>address(terms, 8, self.n_rows * width)
        cdef double* inner = <double*>address(within, 8, width)
        cdef double* outer = <double*>address(between, 8, width)
        cdef Arena arena = Arena()
        cdef double* totals = <double*>arena.zeroed(16 * self.n_groups)
        cdef double* sums = totals + self.n_groups
        cdef double w, gap, mean, overall, of_means, noise
        cdef double total = TINY, by_noise = 0, squared_weights = 0, squared_totals = 0
        aside = step_aside(self.n_rows * (width + 1.0) * 8)
        for row in range(self.n_rows):
            w = self.weights[row]
            totals[self.ids[row]] += w
            sums[self.ids[row]] += w * w
        # What each sum of squares holds of the two variances, on average.
        for g in range(self.n_groups):
            total += totals[g]
            squared_totals += totals[g] * totals[g]
            squared_weights += sums[g]
            by_noise += sums[g] / (totals[g] + TINY)
        for j in range(width):
            mean, overall, of_means = 0, 1e-12, 0
            for row in range(self.n_rows):
                mean += self.weights[row] * x[row * width + j]
            mean /= total
            memset(sums, 0, 8 * self.n_groups)
            for row in range(self.n_rows):
                gap = x[row * width + j] - mean
                sums[self.ids[row]] += self.weights[row] * gap
                overall += self.weights[row] * gap * gap
            for g in range(self.n_groups):
                of_means += sums[g] * sums[g] / (totals[g] + TINY)
            noise = overall / total
            if total > by_noise + 1e-9:
                noise = (overall - of_means) / (total - by_noise)
            of_means -= noise * (by_noise - squared_weights / total)
            of_means /= max(total - squared_totals / total, 1e-9)
            inner[j] = max(noise, overall / total / MOST_RATIO)
            outer[j] = max(of_means, overall / total / MOST_RATIO)
        step_back(aside)

    def shrink(self, terms, folds, Py_ssize_t n_folds, double prior, Py_ssize_t n_bands,
               means, held, products):
        cdef Py_ssize_t row, g, j, at, n = self.n_rows, width = terms.shape[1]
        cdef Py_ssize_t n_slots = self.n_groups * n_folds
        cdef const double* x = <double*>address(terms, 8, n * width)
        cdef const unsigned char* fold = <unsigned char*>address(folds, 1, n)
        cdef double* mean = <double*>address(means, 8, width * self.n_groups)
        cdef double* other = <double*>address(held, 8, width * n)
        cdef double* product = <double*>address(products, 8, width * 4)
        cdef unsigned char most = 0
        for row in range(n):
            most = max(most, fold[row])
        if n and most >= n_folds:
            raise IndexError(f"The folds must be numbered from 0 to {n_folds - 1}.")
        cdef Arena arena = Arena()
        cdef double* slots = arena.doubles(2 * (n_slots + self.n_groups))  # counts and sums
        cdef double* counts = slots + 2 * n_slots
        cdef double* shared = counts + self.n_groups
        cdef double y, z, zz, yy, zy, spread
        aside = step_aside(n * (width + 0.5) * 16)
        memset(slots, 0, 16 * (n_slots + self.n_groups))
        for row in range(n):
            counts[self.ids[row]] += self.weights[row]
            slots[2 * (self.ids[row] * n_folds + fold[row])] += self.weights[row]
        for j in range(width):
            memset(mean, 0, 8 * self.n_groups)
            for row in range(n):
                mean[self.ids[row]] += self.weights[row] * x[row * width + j]
                slots[2 * (self.ids[row] * n_folds + fold[row]) + 1] = 0
            if n_bands > 0:
                self.find_bands(n_bands, counts, mean, shared)
            for row in range(n):
                g, y = self.ids[row], x[row * width + j] - shared[self.ids[row]]
                slots[2 * (g * n_folds + fold[row]) + 1] += self.weights[row] * y
            for g in range(self.n_groups):
                mean[g] -= counts[g] * shared[g]
            zz = yy = zy = spread = 0
            for row in range(n):
                g, y = self.ids[row], x[row * width + j] - shared[self.ids[row]]
                at = 2 * (g * n_folds + fold[row])
                z = other[row] = (mean[g] - slots[at + 1]) / (counts[g] - slots[at] + prior)
                zz, yy, zy, spread = zz + z * z, yy + y * y, zy + z * y, spread + z * z * y * y
            product[0], product[1], product[2], product[3] = zz, yy, zy, spread
            for g in range(self.n_groups):
                mean[g] /= counts[g] + prior
            mean, other, product = mean + self.n_groups, other + n, product + 4
        step_back(aside)

    cdef void find_bands(
        self, Py_ssize_t n_bands, const double* counts, const double* sums, double* means
    ) noexcept nogil:
        """For each group but the last, the mean of its band of neighbours, shrunken by one row."""
        cdef Py_ssize_t band, g, first, end = 0
        cdef double count, total
        for band in range(1, n_bands + 1):
            first, end = end, ((self.n_groups - 1) * band + n_bands - 1) // n_bands
            count, total = 1, 0
            for g in range(first, end):
                count, total = count + counts[g], total + sums[g]
            for g in range(first, end):
                means[g] = total / count
