/* The distribution of a point's unknown coordinates given its known ones, under Gaussians.
 *
 * Put zeros in the unknown coordinates m, and let u = P(x − μ) for the precision matrix P. They
 * then have covariance (P_mm)⁻¹ and mean −(P_mm)⁻¹u_m. So the work goes with their number, and
 * points that lack the same coordinates share an inverse. No point's result depends on another's.
 */
#include <stddef.h>

enum { PADDING = 8 }; /* the last axis of every array below is padded with zeros to a multiple */

/* Several Gaussians run along the last axis. For a single one, the coordinates do. */
typedef struct {
    ptrdiff_t width, count, stride;
    const double *precisions; /* width × width × stride, or width × stride */
    const double *offsets;    /* Pμ */
    const double *log_priors; /* log(share × density at 0) */
} Gaussians;

typedef struct {
    ptrdiff_t n_points, row_length;
    int is_float32;           /* of `points`, `means` and `variances`, which have one shape */
    const void *points;       /* NaN marks an unknown coordinate */
    const ptrdiff_t *columns; /* where in a row the Gaussians' coordinates lie */
    /* Either the unknown cells of these two move by `share` of the way to their moments... */
    void *means, *variances;
    double share;
    /* ...or the weighted sums that EM needs grow; `squares` in its lower triangle. */
    const double *weights;
    double *counts, *sums, *squares;
} Conditioning;

/* Each gives 0, or -1 if memory ran out. */
typedef int (*Conditioner)(const Gaussians *, const Conditioning *);
int svmcore_condition_baseline(const Gaussians *, const Conditioning *);
#ifdef __x86_64__
int svmcore_condition_avx2(const Gaussians *, const Conditioning *);
int svmcore_condition_avx512(const Gaussians *, const Conditioning *);
#else
#define svmcore_condition_avx2 svmcore_condition_baseline
#define svmcore_condition_avx512 svmcore_condition_baseline
#endif
