#include "products.h"

#include "common.h"

/* A block of sums is TALL rows of two vectors, which fits the registers of every target. */
enum { TALL = 4, WIDE = 2 * LANES, STAGED = 48, HEATS = 128 };
typedef float floats __attribute__((vector_size(VECTOR_BYTES), aligned(4), may_alias));

INLINE ptrdiff_t round_up(ptrdiff_t n, ptrdiff_t step) { return (n + step - 1) / step * step; }
INLINE ptrdiff_t least(ptrdiff_t a, ptrdiff_t b) { return a < b ? a : b; }

INLINE void stage(Rows rows, ptrdiff_t row, const double *restrict origin, double factor,
                  double *restrict to) {
    const ptrdiff_t d = rows.width;
    if (rows.is_float32) FOR(j, d) to[j] = (((float *)rows.cells)[row * d + j] - origin[j]) * factor;
    else FOR(j, d) to[j] = (((double *)rows.cells)[row * d + j] - origin[j]) * factor;
}

/* block[r] += Σⱼ left[r · across + j · along] · right[j · stride], for TALL values of r. */
INLINE void multiply(const double *left, ptrdiff_t across, ptrdiff_t along, const double *right,
                     ptrdiff_t stride, ptrdiff_t n, double *block) {
    vec sums[TALL][2] = {0};
    FOR(j, n) UNROLLED(r, TALL) UNROLLED(v, 2)
        sums[r][v] += left[r * across + j * along] * ((const vec *)(right + j * stride))[v];
    UNROLLED(r, TALL) UNROLLED(v, 2) ((vec *)(block + r * stride))[v] += sums[r][v];
}

static int project(Rows points, const double *centre, const double *matrix, const double *offsets,
                   ptrdiff_t count, Rows out) {
    const ptrdiff_t d = points.width, stride = round_up(count, WIDE);
    void *room = calloc((d + 1 + TALL) * stride + TALL * d + LANES, sizeof(double));
    if (!room) return -1;
    double *padded = aligned(room), *start = padded + d * stride, *block = start + stride;
    double *staged = block + TALL * stride;
    FOR(j, d) memcpy(padded + j * stride, matrix + j * count, count * sizeof(double));
    if (offsets) memcpy(start, offsets, count * sizeof(double));
    for (ptrdiff_t first = 0; first < points.n_rows; first += TALL) {
        const ptrdiff_t n = least(TALL, points.n_rows - first);
        FOR(r, n) stage(points, first + r, centre, 1, staged + r * d);
        for (ptrdiff_t c = 0; c < stride; c += WIDE) {
            UNROLLED(r, TALL) memcpy(block + r * stride + c, start + c, WIDE * sizeof(double));
            multiply(staged, d, 1, padded + c, stride, d, block + c);
        }
        FOR(r, n) {
            const ptrdiff_t at = (first + r) * out.width;
            if (out.is_float32) FOR(c, count) ((float *)out.cells)[at + c] = block[r * stride + c];
            else FOR(c, count) ((double *)out.cells)[at + c] = block[r * stride + c];
        }
    }
    free(room);
    return 0;
}

static int sum_squares(Rows left, Rows right, const double *origin, const double *weights,
                       double *sums) {
    const ptrdiff_t d = left.width + right.width + 1, stride = round_up(d, WIDE);
    void *room = calloc((stride + STAGED) * stride + LANES, sizeof(double));
    if (!room) return -1;
    double *lower = aligned(room), *staged = lower + stride * stride;
    for (ptrdiff_t first = 0; first < left.n_rows; first += STAGED) {
        const ptrdiff_t n = least(STAGED, left.n_rows - first);
        FOR(r, n) {
            double *z = staged + r * stride;
            z[d - 1] = weights ? sqrt(weights[first + r]) : 1;
            stage(left, first + r, origin, z[d - 1], z);
            stage(right, first + r, origin + left.width, z[d - 1], z + left.width);
        }
        for (ptrdiff_t i = 0; i < d; i += TALL)
            for (ptrdiff_t c = 0; c < i + TALL; c += WIDE)
                multiply(staged + i, 1, stride, staged + c, stride, n, lower + i * stride + c);
    }
    FOR(i, d) FOR(j, i + 1) sums[i * d + j] = sums[j * d + i] = lower[i * stride + j];
    free(room);
    return 0;
}

/* Enters a value among the k least so far, which are kept in order. */
INLINE void rank(float value, ptrdiff_t place, float *values, ptrdiff_t *places, ptrdiff_t k) {
    if (!(value < values[k - 1])) return;
    for (k--; k > 0 && value < values[k - 1]; k--) values[k] = values[k - 1], places[k] = places[k - 1];
    values[k] = value, places[k] = place;
}

/* The k least values lie in the k heats that have the least winners, and vectors find those. */
INLINE void pick(const float *values, ptrdiff_t n, ptrdiff_t k, ptrdiff_t *found, float *squares) {
    float winners[HEATS], best[HEATS];
    ptrdiff_t heats[HEATS];
    FOR(h, HEATS) winners[h] = INFINITY;
    for (const float *row = values; row < values + n; row += HEATS)
        FOR(h, HEATS) winners[h] = row[h] < winners[h] ? row[h] : winners[h];
    FOR(i, k) best[i] = squares[i] = INFINITY, heats[i] = found[i] = i;
    FOR(h, HEATS) rank(winners[h], h, best, heats, k);
    FOR(i, k) for (ptrdiff_t at = heats[i]; at < n; at += HEATS)
        if (values[at] <= best[k - 1]) rank(values[at], at, squares, found, k);
}

static int nearest(Rows candidates, Rows points, ptrdiff_t k, ptrdiff_t *found, float *squares) {
    enum { PANEL = 2 * WIDE };
    const ptrdiff_t d = points.width, n = round_up(candidates.n_rows, HEATS);
    void *room = calloc((d + TALL) * n + WIDE, sizeof(float));
    if (!room) return -1;
    float *panels = aligned(room), *distances = panels + d * n;
    FOR(i, candidates.n_rows) FOR(j, d)
        panels[(i / PANEL * d + j) * PANEL + i % PANEL] = ((float *)candidates.cells)[i * d + j];
    for (ptrdiff_t first = 0; first < points.n_rows; first += TALL) {
        const float *own[TALL];
        FOR(r, TALL) own[r] = (float *)points.cells + least(first + r, points.n_rows - 1) * d;
        for (ptrdiff_t i = 0; i < candidates.n_rows; i += PANEL) {
            const floats *panel = (const floats *)(panels + i * d);
            floats sums[TALL][2] = {0};
            FOR(j, d) UNROLLED(r, TALL) UNROLLED(v, 2) {
                const floats gap = panel[2 * j + v] - own[r][j];
                sums[r][v] += gap * gap;
            }
            UNROLLED(r, TALL) UNROLLED(v, 2) ((floats *)(distances + r * n + i))[v] = sums[r][v];
        }
        FOR(r, least(TALL, points.n_rows - first)) {
            for (ptrdiff_t i = candidates.n_rows; i < n; i++) distances[r * n + i] = INFINITY;
            pick(distances + r * n, n, k, found + (first + r) * k, squares + (first + r) * k);
        }
    }
    free(room);
    return 0;
}

const Products SYMBOL(products) = {project, sum_squares, nearest};
