/* Tiles of kernel values, and weighted sums of their rows. */

enum {
    PANEL_VECTORS = PANEL / LANES,
    /* A tile's sums take most of the registers: 32 on AVX-512, 16 elsewhere. */
    TILE_VECTORS = VECTOR_BYTES == 64 ? 4 : 2,
    TILE_ROWS = VECTOR_BYTES == 64 ? 4 : 6,
    DISTANCE_TILE_ROWS = 4,
    ROW_VECTORS = PANEL_VECTORS < 8 ? PANEL_VECTORS : 8, /* a tile of one row */
    /* From so many features a panel outgrows the L1 cache, and a taller tile reads it less often. */
    WIDE_FEATURES = 24576 / (PANEL * sizeof(real)),
    WIDE_TILE_ROWS = 6,
    MOST_SUMS = WIDE_TILE_ROWS * 4
};

INLINE void link_and_store(Link link, int rows, int vectors, const Form *form, vec *sums,
                           void *const *out, ptrdiff_t first) {
    UNROLLED for (int i = 0; i < rows * vectors; i += GROUP) {
        link_group(link, form->degree, sums + i);
        UNROLLED for (int k = i; k < i + GROUP; k++)
            store((real *)out[k / vectors] + first + k % vectors * LANES, sums[k]);
    }
}

/* `rows` staged points against `vectors` vectors of a panel. Callers pass constants for the link
 * and the shape, so each use compiles to its own loop. */
INLINE void tile(Link link, int rows, int vectors, const Form *form, const void *const *staged,
                 const real *panel, void *const *out, ptrdiff_t first) {
    const real *const *points = (const real *const *)staged;
    vec sums[MOST_SUMS];
    UNROLLED for (int r = 0; r < rows; r++) {
        UNROLLED for (int v = 0; v < vectors; v++)
            sums[r * vectors + v] = load(panel + v * LANES) + points[r][0];
    }
    for (ptrdiff_t k = 1; k <= form->n_features; k++) {
        UNROLLED for (int r = 0; r < rows; r++) {
            vec x = splat(points[r][k]);
            UNROLLED for (int v = 0; v < vectors; v++) {
                vec z = load(panel + k * PANEL + v * LANES), *sum = &sums[r * vectors + v];
                *sum = link >= LINK_GAUSSIAN_DISTANCE ? multiply_add(x - z, x - z, *sum)
                                                      : multiply_add(x, z, *sum);
            }
        }
    }
    link_and_store(link, rows, vectors, form, sums, out, first);
}

INLINE void dense_tiles(Link link, const Form *form, const void *const *staged, int count,
                        const real *panel, int lanes, void *const *out, ptrdiff_t first) {
    const int rows = link >= LINK_GAUSSIAN_DISTANCE ? DISTANCE_TILE_ROWS : TILE_ROWS;
    int i = 0;
    if (lanes <= LANES) {
        for (; i + 8 <= count; i += 8) tile(link, 8, 1, form, staged + i, panel, out + i, first);
    } else {
        if (link < LINK_GAUSSIAN_DISTANCE && rows < WIDE_TILE_ROWS &&
            form->n_features >= WIDE_FEATURES)
            for (; i + WIDE_TILE_ROWS <= count && count - i != 8; i += WIDE_TILE_ROWS)
                for (int at = 0; at < lanes; at += TILE_VECTORS * LANES)
                    tile(link, WIDE_TILE_ROWS, TILE_VECTORS, form, staged + i, panel + at, out + i,
                         first + at);
        for (; i + rows <= count; i += rows)
            for (int at = 0; at < lanes; at += TILE_VECTORS * LANES)
                tile(link, rows, TILE_VECTORS, form, staged + i, panel + at, out + i, first + at);
    }
    for (; i < count; i++)
        for (int at = 0; at < lanes; at += ROW_VECTORS * LANES)
            tile(link, 1, ROW_VECTORS, form, staged + i, panel + at, out + i, first + at);
}

INLINE void add_nonzero(int vectors, const Nonzero *nonzero, const real *panel, vec *sums) {
    const real *line = panel + nonzero->place;
    __asm__("" : "+r"(line)); /* or each load would be indexed, and take two slots */
    UNROLLED for (int v = 0; v < vectors; v++)
        sums[v] = multiply_add(splat(nonzero->value), load(line + v * LANES), sums[v]);
}

/* The points go in step for as long as all have non-zeros, so that their chains overlap. */
INLINE void sparse_tile(Link link, int rows, int vectors, const Form *form,
                        const void *const *staged, const real *panel, void *const *out,
                        ptrdiff_t first) {
    const Nonzero *const *points = (const Nonzero *const *)staged;
    vec sums[MOST_SUMS];
    word shared = points[0]->place;
    UNROLLED for (int r = 0; r < rows; r++) {
        shared = points[r]->place < shared ? points[r]->place : shared;
        UNROLLED for (int v = 0; v < vectors; v++)
            sums[r * vectors + v] = load(panel + v * LANES) + points[r]->value;
    }
    for (size_t k = 1; k <= shared; k++) {
        UNROLLED for (int r = 0; r < rows; r++)
            add_nonzero(vectors, points[r] + k, panel, sums + r * vectors);
    }
    UNROLLED for (int r = 0; r < rows; r++)
        for (size_t k = shared + 1; rows > 1 && k <= points[r]->place; k++)
            add_nonzero(vectors, points[r] + k, panel, sums + r * vectors);
    link_and_store(link, rows, vectors, form, sums, out, first);
}

INLINE void sparse_tiles(Link link, const Form *form, const void *const *staged, int count,
                         const real *panel, int lanes, void *const *out, ptrdiff_t first) {
    int i = 0;
    if (lanes <= LANES)
        for (; i + GROUP <= count; i += GROUP)
            sparse_tile(link, GROUP, 1, form, staged + i, panel, out + i, first);
    else if (PANEL_VECTORS < 8) /* one point has too few sums to hide their latency */
        for (; i + 2 <= count; i += 2)
            sparse_tile(link, 2, PANEL_VECTORS, form, staged + i, panel, out + i, first);
    for (; i < count; i++)
        for (int at = 0; at < lanes; at += ROW_VECTORS * LANES)
            sparse_tile(link, 1, ROW_VECTORS, form, staged + i, panel + at, out + i, first + at);
}

static void evaluate(const Form *form, const void *const *staged, int count, const void *panel,
                     int lanes, void *const *out, ptrdiff_t first) {
    const Form f = *form;
#define TILES(link)                                                         \
    case link:                                                              \
        if (link < LINK_GAUSSIAN_DISTANCE && f.sparse)                      \
            sparse_tiles(link, &f, staged, count, panel, lanes, out, first); \
        else                                                                \
            dense_tiles(link, &f, staged, count, panel, lanes, out, first); \
        break;
    switch (f.link) {
        TILES(LINK_POWER)
        TILES(LINK_TANH)
        TILES(LINK_GAUSSIAN_DOT)
        TILES(LINK_GAUSSIAN_DISTANCE)
        TILES(LINK_EXPONENTIAL)
        TILES(LINK_INVERSE_ROOT)
    }
}

INLINE void combine_vectors(int vectors, const void *const *rows, const real *coef, int count,
                            ptrdiff_t first, double *sums) {
    vec partial[ROW_VECTORS];
    UNROLLED for (int v = 0; v < vectors; v++) partial[v] = splat(0);
    for (int i = 0; i < count; i++) {
        const real *row = (const real *)rows[i] + first;
        UNROLLED for (int v = 0; v < vectors; v++)
            partial[v] = multiply_add(splat(coef[i]), load(row + v * LANES), partial[v]);
    }
    UNROLLED for (int v = 0; v < vectors; v++) {
        doubles sum;
        memcpy(&sum, sums + v * LANES, sizeof sum);
        sum += __builtin_convertvector(partial[v], doubles);
        memcpy(sums + v * LANES, &sum, sizeof sum);
    }
}

static void combine(const void *const *rows, const double *coef, int count, ptrdiff_t first,
                    ptrdiff_t width, double *sums) {
    real rounded[CHUNK];
    for (int i = 0; i < count; i++) rounded[i] = (real)coef[i];
    if (width <= LANES)
        combine_vectors(1, rows, rounded, count, first, sums);
    else
        for (ptrdiff_t c = 0; c < width; c += ROW_VECTORS * LANES)
            combine_vectors(ROW_VECTORS, rows, rounded, count, first + c, sums + c);
}

static void pick(const void *row, const int32_t *columns, int count, void *out) {
    const real *restrict from = row;
    real *restrict to = out;
    for (int c = 0; c < count; c += 8) {
        UNROLLED for (int k = 0; k < 8; k++) to[c + k] = from[columns[c + k]];
    }
}
