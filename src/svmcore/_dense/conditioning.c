#include "conditioning.h"

#include "common.h"

typedef int64_t bits __attribute__((vector_size(VECTOR_BYTES), aligned(8)));

/* The points that lack one set of coordinates, and room to work on them. */
typedef struct {
    ptrdiff_t n_unknown, *unknown, n_known, *known;
    ptrdiff_t first, *next; /* a linked list that ends with -1 */
    double *values;
    vec *scratch;
} Pattern;

INLINE double get(const Conditioning *job, const void *array, ptrdiff_t point, ptrdiff_t i) {
    const ptrdiff_t at = point * job->row_length + job->columns[i];
    return job->is_float32 ? ((const float *)array)[at] : ((const double *)array)[at];
}

INLINE void move(const Conditioning *job, void *array, ptrdiff_t point, ptrdiff_t i, double to) {
    const ptrdiff_t at = point * job->row_length + job->columns[i];
    if (job->share != 1) to += (1 - job->share) * (get(job, array, point, i) - to);
    if (job->is_float32) ((float *)array)[at] = (float)to;
    else ((double *)array)[at] = to;
}

/* The point's known coordinates that are not zero, which among indicators are few. */
INLINE void gather(const Conditioning *job, ptrdiff_t width, ptrdiff_t point, Pattern *p) {
    ptrdiff_t n = 0;
    FOR(i, width) {
        const double x = get(job, job->points, point, i);
        p->known[n] = i;
        p->values[n] = x;
        n += fabs(x) > 0;
    }
    p->n_known = n;
}

INLINE double lane_sum(vec v) {
    double sum = 0;
    FOR(lane, LANES) sum += v[lane];
    return sum;
}

/* exp(x) for x ≤ 0, to 13 digits; never under exp(−700). */
INLINE vec exponential(vec x) {
    FOR(lane, LANES) x[lane] = x[lane] > -700 ? x[lane] : -700;
    const vec shifted = x * 1.4426950408889634 + 0x1.8p52, power = shifted - 0x1.8p52;
    const vec rest = x - power * 0.6931471805599453;
    vec sum = rest * (1.0 / 11) + 1;
    _Pragma("GCC unroll 10") for (int k = 10; k > 0; k--) sum = sum * (rest * (1.0 / k)) + 1;
    return sum * (vec)(((((bits)shifted & 2047) + 1023) & 2047) << 52);
}

static void under_one(const Gaussians *g, const Conditioning *job, Pattern *p) {
    const ptrdiff_t h = p->n_unknown, length = (h + LANES - 1) / LANES, wide = g->stride / LANES;
    vec *restrict pulls = p->scratch, *restrict means = pulls + wide, *inverse = means + wide;
    memset(inverse, 0, h * length * sizeof(vec));
#define INVERSE(i, j) ((double *)(inverse + (i) * length))[j]
    FOR(i, h) FOR(j, h) INVERSE(i, j) = g->precisions[p->unknown[i] * g->stride + p->unknown[j]];
    FOR(i, h) { /* Gauss-Jordan, in place: with 1 + 1/pivot there, a row's own factor drops out */
        const double scale = 1 / INVERSE(i, i);
        FOR(b, length) means[b] = inverse[i * length + b] * scale;
        ((double *)means)[i] = 1 + scale;
        FOR(j, h) {
            const double factor = INVERSE(j, i);
            FOR(b, length) inverse[j * length + b] -= factor * means[b];
        }
        FOR(b, length) inverse[i * length + b] = means[b];
        INVERSE(i, i) = scale;
    }
    double total = 0;
    for (ptrdiff_t point = p->first; point >= 0; point = p->next[point]) {
        gather(job, g->width, point, p);
        FOR(b, wide) {
            vec sum = ((const vec *)g->offsets)[b];
            FOR(k, p->n_known)
                sum -= p->values[k] * ((const vec *)g->precisions)[p->known[k] * wide + b];
            pulls[b] = sum;
        }
        FOR(b, length) {
            vec sum = {0};
            FOR(i, h) sum += ((double *)pulls)[p->unknown[i]] * inverse[i * length + b];
            means[b] = sum;
        }
        if (!job->weights) {
            FOR(i, h) {
                move(job, job->means, point, p->unknown[i], ((double *)means)[i]);
                move(job, job->variances, point, p->unknown[i], INVERSE(i, i));
            }
            continue;
        }
        double *completed = memset(pulls, 0, wide * sizeof(vec));
        FOR(k, p->n_known) completed[p->known[k]] = p->values[k];
        FOR(i, h) completed[p->unknown[i]] = ((double *)means)[i];
        total += job->weights[point];
        FOR(i, g->width) {
            const double weighted = job->weights[point] * completed[i];
            if (weighted == 0) continue;
            job->sums[i] += weighted;
            FOR(b, i / LANES + 1) ((vec *)job->squares)[i * wide + b] += weighted * pulls[b];
        }
    }
    if (!job->weights) return;
    job->counts[0] += total;
    FOR(i, h) FOR(j, i + 1)
        job->squares[p->unknown[i] * g->stride + p->unknown[j]] += total * INVERSE(i, j);
}

/* Inverts one matrix in each lane, and gives 1 over the roots of their determinants. */
INLINE vec invert(vec *matrix, ptrdiff_t h) {
    vec product = (vec){0} + 1;
    FOR(i, h) {
        vec *row = matrix + i * h;
        const vec scale = 1 / row[i];
        product *= scale;
        row[i] = (vec){0} + 1;
        FOR(k, h) row[k] *= scale;
        FOR(j, h) {
            if (j == i) continue;
            const vec factor = matrix[j * h + i];
            matrix[j * h + i] = (vec){0};
            FOR(k, h) matrix[j * h + k] -= factor * row[k];
        }
    }
    FOR(lane, LANES) product[lane] = sqrt(product[lane]);
    return product;
}

static void under_several(const Gaussians *g, const Conditioning *job, Pattern *p) {
    const ptrdiff_t h = p->n_unknown, d = g->width, wide = g->stride / LANES;
    const ptrdiff_t blocks = (g->count + LANES - 1) / LANES;
    const vec *precisions = (const vec *)g->precisions, *offsets = (const vec *)g->offsets;
    vec *heights = p->scratch, *shares = heights + wide, *totals = shares + wide;
    vec *pulls = totals + wide, *means = pulls + d, *inverses = means + wide * h;
    FOR(b, blocks) {
        vec *inverse = inverses + b * h * h, spare = {0};
        FOR(lane, LANES) spare[lane] = b * LANES + lane >= g->count;
        FOR(i, h) {
            FOR(j, h)
                inverse[i * h + j] = precisions[(p->unknown[i] * d + p->unknown[j]) * wide + b];
            inverse[i * h + i] += spare;
        }
        heights[b] = invert(inverse, h) * (1 - spare);
        totals[b] = (vec){0};
    }
    for (ptrdiff_t point = p->first; point >= 0; point = p->next[point]) {
        gather(job, d, point, p);
        const ptrdiff_t n = p->n_known, *known = p->known;
        const double *x = p->values;
        double top = -INFINITY;
        FOR(b, blocks) {
            /* The density of the known coordinates is that of the point with the others at their
             * means, over the others' own density there. */
            vec log = ((const vec *)g->log_priors)[b];
            FOR(i, n) {
                const vec *row = precisions + known[i] * d * wide + b;
                vec sum = offsets[known[i] * wide + b] - 0.5 * x[i] * row[known[i] * wide];
                FOR(j, i) sum -= x[j] * row[known[j] * wide];
                log += x[i] * sum;
            }
            FOR(i, h) {
                const vec *row = precisions + p->unknown[i] * d * wide + b;
                vec sum = offsets[p->unknown[i] * wide + b];
                FOR(j, n) sum -= x[j] * row[known[j] * wide];
                pulls[i] = sum;
            }
            FOR(i, h) {
                vec sum = {0};
                FOR(j, h) sum += inverses[(b * h + i) * h + j] * pulls[j];
                means[b * h + i] = sum;
                log += 0.5 * sum * pulls[i];
            }
            shares[b] = log;
        }
        FOR(k, g->count) top = ((double *)shares)[k] > top ? ((double *)shares)[k] : top;
        vec sum = {0};
        FOR(b, blocks) {
            vec log = shares[b] - top;
            FOR(lane, LANES) log[lane] = log[lane] < 0 ? log[lane] : 0;
            sum += shares[b] = exponential(log) * heights[b];
        }
        const double scale = (job->weights ? job->weights[point] : 1) / lane_sum(sum);
        FOR(b, blocks) {
            shares[b] *= scale;
            /* A share this small adds nothing, and its products would be slow subnormals. */
            FOR(lane, LANES) shares[b][lane] = shares[b][lane] > 1e-30 ? shares[b][lane] : 0;
        }
        if (!job->weights) {
            FOR(i, h) {
                vec first = {0}, second = {0};
                FOR(b, blocks) first += shares[b] * means[b * h + i];
                const double mean = lane_sum(first);
                FOR(b, blocks) {
                    const vec off = means[b * h + i] - mean;
                    second += shares[b] * (inverses[(b * h + i) * h + i] + off * off);
                }
                move(job, job->means, point, p->unknown[i], mean);
                move(job, job->variances, point, p->unknown[i], lane_sum(second));
            }
            continue;
        }
        FOR(b, blocks) {
            vec *completed = memset(pulls, 0, d * sizeof(vec));
            FOR(k, n) completed[known[k]] += x[k];
            FOR(i, h) completed[p->unknown[i]] = means[b * h + i];
            totals[b] += shares[b];
            FOR(i, d) {
                const vec weighted = shares[b] * completed[i];
                ((vec *)job->sums)[i * wide + b] += weighted;
                FOR(j, i + 1)
                    ((vec *)job->squares)[(i * d + j) * wide + b] += weighted * completed[j];
            }
        }
    }
    if (!job->weights) return;
    FOR(b, blocks) {
        ((vec *)job->counts)[b] += totals[b];
        FOR(i, h) FOR(j, i + 1)
            ((vec *)job->squares)[(p->unknown[i] * d + p->unknown[j]) * wide + b] +=
                totals[b] * inverses[(b * h + i) * h + j];
    }
}

/* Links the points that lack the same coordinates. Gives the most that any lacks. */
static ptrdiff_t link_patterns(const Conditioning *job, ptrdiff_t width, uint64_t *masks,
                               ptrdiff_t *heads, ptrdiff_t n_heads, ptrdiff_t *next) {
    const ptrdiff_t words = (width + 63) / 64;
    ptrdiff_t most = 0;
    FOR(slot, n_heads) heads[slot] = -1;
    for (ptrdiff_t point = job->n_points - 1; point >= 0; point--) {
        uint64_t *mask = masks + point * words, hash = 0;
        ptrdiff_t count = 0;
        FOR(w, words) {
            uint64_t word = 0;
            for (ptrdiff_t i = 64 * w; i < width && i < 64 * (w + 1); i++)
                word |= (uint64_t)(isnan(get(job, job->points, point, i)) != 0) << i % 64;
            mask[w] = word;
            count += __builtin_popcountll(word);
            hash = (hash ^ word) * 0x9E3779B97F4A7C15u;
            hash ^= hash >> 32;
        }
        if (!count && !job->weights) continue;
        most = count > most ? count : most;
        ptrdiff_t slot = hash & (n_heads - 1);
        while (heads[slot] >= 0 && memcmp(masks + heads[slot] * words, mask, words * sizeof *mask))
            slot = (slot + 1) & (n_heads - 1);
        next[point] = heads[slot];
        heads[slot] = point;
    }
    return most;
}

int SYMBOL(condition)(const Gaussians *g, const Conditioning *job) {
    const ptrdiff_t n = job->n_points, d = g->width, words = (d + 63) / 64;
    const ptrdiff_t wide = g->stride / LANES;
    ptrdiff_t n_heads = 2;
    while (n_heads < 2 * n) n_heads *= 2;
    uint64_t *masks = malloc((n * words + 1) * sizeof *masks);
    ptrdiff_t *heads = malloc((n_heads + n + 2 * d) * sizeof *heads);
    double *room = NULL;
    if (masks && heads) {
        Pattern p = {.next = heads + n_heads, .unknown = heads + n_heads + n};
        p.known = p.unknown + d;
        const ptrdiff_t h = link_patterns(job, d, masks, heads, n_heads, p.next);
        const ptrdiff_t vectors = g->count == 1 ? h * (h / LANES + 1) : (h + 1) * h * wide + d;
        room = malloc(d * sizeof *room + (vectors + 3 * wide + 1) * sizeof(vec));
        p.values = room;
        p.scratch = aligned(room ? room + d : NULL);
        FOR(slot, room ? n_heads : 0) {
            if ((p.first = heads[slot]) < 0) continue;
            p.n_unknown = 0;
            FOR(w, words) for (uint64_t left = masks[p.first * words + w]; left; left &= left - 1)
                p.unknown[p.n_unknown++] = 64 * w + __builtin_ctzll(left);
            (g->count == 1 ? under_one : under_several)(g, job, &p);
        }
    }
    const int status = room ? 0 : -1;
    free(masks);
    free(heads);
    free(room);
    return status;
}
