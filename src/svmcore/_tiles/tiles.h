/* The vector routines under the solver and under prediction.
 *
 * Kernel values are made a tile at a time: a few staged points against one panel of PANEL points.
 *
 *   - A *staged* point is 1 + n_features reals: its bias, then its centred and scaled features.
 *     Its values are broadcast, so zeros can be skipped. A sparse one is a list of pairs of a real
 *     and an integer of the same size: the bias with the count of non-zeros, then each non-zero
 *     with its place in a panel. STAGED_MARGIN bytes after a point may be read or written.
 *   - A *panel* holds the same numbers for PANEL points, transposed, so that each point is a
 *     vector lane.
 *
 * Lanes never mix, and every tile shape does the same operations in the same order. A value
 * therefore depends on its two points alone: not on the thread, the batch or the shape.
 *
 * The routines are compiled for each instruction set, in float32 and in float64. A `void *`
 * points to reals of the table's precision.
 */
#ifndef SVMCORE_TILES_H
#define SVMCORE_TILES_H

#include <stddef.h>
#include <stdint.h>

enum {
    PANEL = 64,
    STAGED_MARGIN = 64,
    CHUNK = 48,            /* a float32 sum has at most this many terms, then moves to float64 */
    MAX_WORKING_SET = 4096 /* a power of two: positions ride in the low bits of a real */
};

/* What is done to t, the dot product or squared distance of two staged points plus their biases. */
typedef enum {
    LINK_POWER,             /* t ^ degree */
    LINK_TANH,              /* tanh t */
    LINK_GAUSSIAN_DOT,      /* 2 ^ t, with t = x.z - |x|^2 / 2 - |z|^2 / 2 */
    LINK_GAUSSIAN_DISTANCE, /* 2 ^ (-t / 2); this link and those below take squared distances */
    LINK_EXPONENTIAL,       /* 2 ^ -sqrt t */
    LINK_INVERSE_ROOT       /* 1 / sqrt t */
} Link;

typedef struct {
    Link link;
    int degree;
    int sparse; /* staged points list their non-zeros; dot products only */
    ptrdiff_t n_features;
    const double *centre;
    double scale;
    double bias; /* unused by LINK_GAUSSIAN_DOT, which takes it from each point's norm */
} Form;

/* The largest residual + up_offset, the least residual + down_offset, and the sum of |residual|. */
typedef struct {
    double top, bottom, size;
} Extremes;

typedef struct {
    size_t real_size;

    /* Returns the bytes that the staged point takes. */
    size_t (*stage)(const Form *form, const double *point, void *staged);

    /* Lanes past `count` are zero. */
    void (*pack)(const Form *form, const void *const *staged, int count, void *panel);

    /* out[i][first + lane] = k(staged point i, lane), for at least the first `lanes` lanes. */
    void (*evaluate)(const Form *form, const void *const *staged, int count, const void *panel,
                     int lanes, void *const *out, ptrdiff_t first);

    /* out[c] = the link of scale^2 * measures[c] + 2 * bias, where a measure is a plain dot product
     * or squared distance. `count` is a multiple of PANEL, and `out` may be `measures`. */
    void (*link)(const Form *form, const double *measures, ptrdiff_t count, void *out);

    /* sums[c] += sum over i of coef[i] * rows[i][first + c], for c < width rounded up to PANEL. */
    void (*combine)(const void *const *rows, const double *coef, int count, ptrdiff_t first,
                    ptrdiff_t width, double *sums);

    /* out[c] = row[columns[c]]. Here and below, `count` is a multiple of PANEL. */
    void (*pick)(const void *row, const int32_t *columns, int count, void *out);

    /* residual -= step * (rising - falling); returns where residual + up_offset is largest. */
    int (*step_and_select)(void *residual, const void *up_offset, const void *rising,
                           const void *falling, double step, int count);

    /* The best partner, by second-order gain, for the rising row whose kernel row is `rising` and
     * whose up value is `top`. Also gives the least residual + down_offset. */
    int (*select_partner)(const void *residual, const void *down_offset, const void *diagonal,
                          const void *rising, double top, double own_diagonal, double floor,
                          int count, double *bottom);

    Extremes (*survey)(const void *residual, const void *up_offset, const void *down_offset,
                       ptrdiff_t count);

    /* Lists the positions where (residual + offset - origin) * scale < limit, and counts them. */
    ptrdiff_t (*sift)(const void *residual, const void *offset, double origin, double scale,
                      double limit, ptrdiff_t count, int32_t *positions);
} Routines;

typedef struct {
    const char *name;
    const Routines *float32;
    const Routines *float64;
} InstructionSet;

/* The sets that this machine runs, slowest first; NULL past the last. */
const InstructionSet *svmcore_instruction_set(int rank);

#endif
