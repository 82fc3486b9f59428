/* Staging, packing, and tiles of kernel values. tiles.h describes the layouts. */

enum {
    PANEL_VECTORS = PANEL / LANES,
    /* A tile's sums fill the registers: 32 on AVX-512, 16 elsewhere. */
    TILE_VECTORS = VECTOR_BYTES == 64 ? 4 : 2,
    TILE_ROWS = 6,
    DISTANCE_TILE_ROWS = 4,
    ROW_VECTORS = PANEL_VECTORS < 8 ? PANEL_VECTORS : 8, /* a tile of one row */
    MOST_SUMS = 24
};

/* Features `first` to `first + LANES` of a point, centred and scaled; zero past the last. */
INLINE vec scaled(const Form *form, const double *point, ptrdiff_t first) {
    doubles x = {0}, centre = {0};
    load_doubles(&x, point + first, form->n_features - first);
    load_doubles(&centre, form->centre + first, form->n_features - first);
    return __builtin_convertvector((x - centre) * form->scale, vec);
}

static void stage(const Form *form, const double *point, void *staged, int32_t *features) {
    const Form f = *form;
    real *values = (real *)staged + 1;
    vec squares = {0};
    int32_t count = 0;
    for (ptrdiff_t first = 0; first < f.n_features; first += LANES) {
        const int width = f.n_features - first < LANES ? (int)(f.n_features - first) : LANES;
        const vec x = scaled(&f, point, first);
        squares = multiply_add(x, x, squares);
        if (f.sparse) {
            count += store_nonzeros(values + count, features + 1 + count, x, (int32_t)first, width);
        } else if (width == LANES) {
            store(values + first, x);
        } else {
            for (int lane = 0; lane < width; lane++) values[first + lane] = x[lane];
        }
    }
    if (f.sparse) features[0] = count;
    values[-1] = f.link == LINK_GAUSSIAN_DOT ? lane_sum(squares) * (real)-0.5 : (real)f.bias;
}

static void pack(const Form *form, const double *const *points, int count, void *packed) {
    const Form f = *form;
    real *bias = packed, *panel = bias + PANEL;
    for (int lane = 0; lane < PANEL; lane += LANES) {
        vec squares = {0}, square[LANES];
        for (ptrdiff_t first = 0; first < f.n_features; first += LANES) {
            UNROLLED for (int i = 0; i < LANES; i++)
                square[i] = lane + i < count ? scaled(&f, points[lane + i], first) : splat(0);
            transpose(square);
            UNROLLED for (int k = 0; k < LANES; k++) {
                if (first + k >= f.n_features) break;
                store(panel + (first + k) * PANEL + lane, square[k]);
                squares = multiply_add(square[k], square[k], squares);
            }
        }
        store(bias + lane, f.link == LINK_GAUSSIAN_DOT ? squares * (real)-0.5 : splat((real)f.bias));
    }
}

/* The argument t of the link, for `rows` staged points and `vectors` vectors from `lane` on.
 * Callers pass constants for the shape and `distance`, so each use compiles to its own loop. */
INLINE void tile(int rows, int vectors, int distance, ptrdiff_t n_features, const real *values,
                 const int32_t *features, const real *panel, int lane, void *const *out) {
    const ptrdiff_t stride = n_features + 1, count = features ? features[0] : n_features;
    vec sums[MOST_SUMS];
    panel += lane;
    UNROLLED for (int r = 0; r < rows; r++) {
        UNROLLED for (int v = 0; v < vectors; v++)
            sums[r * vectors + v] = load(panel + v * LANES) + values[r * stride];
    }
    for (ptrdiff_t k = 1; k <= count; k++) {
        const real *line = panel + (features ? features[k] + 1 : k) * PANEL;
        UNROLLED for (int r = 0; r < rows; r++) {
            vec x = splat(values[r * stride + k]);
            UNROLLED for (int v = 0; v < vectors; v++) {
                vec z = load(line + v * LANES), *sum = &sums[r * vectors + v];
                *sum = distance ? multiply_add(x - z, x - z, *sum) : multiply_add(x, z, *sum);
            }
        }
    }
    UNROLLED for (int r = 0; r < rows; r++) {
        real *to = (real *)out[r] + lane;
        UNROLLED for (int v = 0; v < vectors; v++) store(to + v * LANES, sums[r * vectors + v]);
    }
}

INLINE void dense_tiles(int distance, ptrdiff_t d, const real *values, int count,
                        const real *panel, int lanes, void *const *out) {
    const int rows = distance ? DISTANCE_TILE_ROWS : TILE_ROWS;
    int i = 0;
    if (lanes <= LANES) {
        for (; i + 8 <= count; i += 8)
            tile(8, 1, distance, d, values + i * (d + 1), NULL, panel, 0, out + i);
    } else {
        for (; i + rows <= count; i += rows)
            for (int lane = 0; lane < lanes; lane += TILE_VECTORS * LANES)
                tile(rows, TILE_VECTORS, distance, d, values + i * (d + 1), NULL, panel, lane,
                     out + i);
    }
    for (; i < count; i++)
        for (int lane = 0; lane < lanes; lane += ROW_VECTORS * LANES)
            tile(1, ROW_VECTORS, distance, d, values + i * (d + 1), NULL, panel, lane, out + i);
}

static void sparse_tiles(ptrdiff_t d, const real *values, const int32_t *features, int count,
                         const real *panel, int lanes, void *const *out) {
    for (int i = 0; i < count; i++, values += d + 1, features += d + 1) {
        if (!features) __builtin_unreachable();
        if (lanes <= LANES)
            tile(1, 1, 0, d, values, features, panel, 0, out + i);
        else
            for (int lane = 0; lane < lanes; lane += ROW_VECTORS * LANES)
                tile(1, ROW_VECTORS, 0, d, values, features, panel, lane, out + i);
    }
}

INLINE void link_group(Link link, int degree, vec *t) {
    const vec zero = {0};
    vec power[GROUP];
    switch (link) {
    case LINK_POWER:
        EACH(g) power[g] = splat(1);
        for (; degree; degree >>= 1) {
            if (degree & 1) EACH(g) power[g] *= t[g];
            EACH(g) t[g] *= t[g];
        }
        EACH(g) t[g] = power[g];
        break;
    case LINK_TANH:
        EACH(g) t[g] = smaller(t[g] * (real)(2 / M_LN2), splat(60));
        raise_two(t);
        EACH(g) t[g] = (t[g] - 1) / (t[g] + 1);
        break;
    case LINK_GAUSSIAN_DOT:
        EACH(g) t[g] = smaller(zero, t[g]);
        raise_two(t);
        break;
    case LINK_GAUSSIAN_DISTANCE:
        EACH(g) t[g] *= (real)-0.5;
        raise_two(t);
        break;
    case LINK_EXPONENTIAL:
        EACH(g) t[g] = -root(t[g]);
        raise_two(t);
        break;
    case LINK_INVERSE_ROOT:
        EACH(g) t[g] = 1 / exact_root(t[g]);
        break;
    }
}

INLINE void link_rows(Link link, int degree, int count, int lanes, void *const *out) {
    vec t[GROUP];
    int i = 0;
    if (lanes <= LANES) {
        for (; i + GROUP <= count; i += GROUP) {
            EACH(g) t[g] = load(out[i + g]);
            link_group(link, degree, t);
            EACH(g) store(out[i + g], t[g]);
        }
    }
    for (; i < count; i++) {
        for (real *at = out[i], *end = at + lanes; at < end; at += GROUP * LANES) {
            EACH(g) t[g] = load(at + g * LANES);
            link_group(link, degree, t);
            EACH(g) store(at + g * LANES, t[g]);
        }
    }
}

static void evaluate(const Form *form, const void *values, const int32_t *features, int count,
                     const void *panel, int lanes, void *const *out) {
    const ptrdiff_t d = form->n_features;
    if (form->sparse)
        sparse_tiles(d, values, features, count, panel, lanes, out);
    else if (form->link >= LINK_GAUSSIAN_DISTANCE)
        dense_tiles(1, d, values, count, panel, lanes, out);
    else
        dense_tiles(0, d, values, count, panel, lanes, out);
#define LINK_CASE(link) case link: link_rows(link, form->degree, count, lanes, out); break;
    switch (form->link) {
        LINK_CASE(LINK_POWER)
        LINK_CASE(LINK_TANH)
        LINK_CASE(LINK_GAUSSIAN_DOT)
        LINK_CASE(LINK_GAUSSIAN_DISTANCE)
        LINK_CASE(LINK_EXPONENTIAL)
        LINK_CASE(LINK_INVERSE_ROOT)
    }
}

INLINE void combine_vectors(int vectors, const void *const *rows, const real *coef, int count,
                            ptrdiff_t first, double *sums) {
    vec partial[ROW_VECTORS];
    real lanes[ROW_VECTORS * LANES];
    UNROLLED for (int v = 0; v < vectors; v++) partial[v] = splat(0);
    for (int i = 0; i < count; i++) {
        const real *row = (const real *)rows[i] + first;
        UNROLLED for (int v = 0; v < vectors; v++)
            partial[v] = multiply_add(splat(coef[i]), load(row + v * LANES), partial[v]);
    }
    UNROLLED for (int v = 0; v < vectors; v++) store(lanes + v * LANES, partial[v]);
    for (int lane = 0; lane < vectors * LANES; lane++) sums[lane] += lanes[lane];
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
