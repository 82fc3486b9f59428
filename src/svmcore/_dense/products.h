/* Products with the rows of a narrow table. Each routine gives 0, or -1 if memory ran out. */
#include <stddef.h>

typedef struct {
    void *cells;
    ptrdiff_t n_rows, width;
    int is_float32;
} Rows;

typedef struct {
    /* The first `count` columns of `out` become (points − centre) @ matrix + offsets, summed in
     * float64. No row's result depends on another's. */
    int (*project)(Rows points, const double *centre, const double *matrix, const double *offsets,
                   ptrdiff_t count, Rows out);
    /* For z = (left, right, 1) − origin, the weighted sum of zzᵀ. */
    int (*sum_squares)(Rows left, Rows right, const double *origin, const double *weights,
                       double *sums);
    /* For each point, its k nearest candidates, nearest first. Both are float32. */
    int (*nearest)(Rows candidates, Rows points, ptrdiff_t k, ptrdiff_t *found, float *squares);
} Products;

extern const Products svmcore_products_baseline;
#ifdef __x86_64__
extern const Products svmcore_products_avx2, svmcore_products_avx512;
#else
#define svmcore_products_avx2 svmcore_products_baseline
#define svmcore_products_avx512 svmcore_products_baseline
#endif
