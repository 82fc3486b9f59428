/* Staging and packing. tiles.h describes the layouts. */

typedef struct {
    real value;
    word place;
} Nonzero;

/* Features `first` to `first + LANES` of a point, centred and scaled; zero past the last. */
INLINE vec scaled(const Form *form, const double *point, ptrdiff_t first) {
    doubles x = {0}, centre = {0};
    load_doubles(&x, point + first, form->n_features - first);
    load_doubles(&centre, form->centre + first, form->n_features - first);
    return __builtin_convertvector((x - centre) * form->scale, vec);
}

static size_t stage(const Form *form, const double *point, void *staged) {
    const Form f = *form;
    Nonzero *nonzeros = staged;
    vec squares = {0};
    word count = 0;
    for (ptrdiff_t first = 0; first < f.n_features; first += LANES) {
        const vec x = scaled(&f, point, first);
        squares = multiply_add(x, x, squares);
        if (!f.sparse) {
            store((real *)staged + 1 + first, x);
            continue;
        }
        for (unsigned m = lanes_below(x, splat(0)) | lanes_below(splat(0), x); m; m &= m - 1) {
            const int lane = __builtin_ctz(m);
            nonzeros[++count] = (Nonzero){x[lane], (word)((1 + first + lane) * PANEL)};
        }
    }
    const real bias = f.link == LINK_GAUSSIAN_DOT ? lane_sum(squares) * (real)-0.5 : (real)f.bias;
    if (!f.sparse) {
        *(real *)staged = bias;
        return (1 + f.n_features) * sizeof(real);
    }
    nonzeros[0] = (Nonzero){bias, count};
    return (1 + count) * sizeof(Nonzero);
}

static void pack(const Form *form, const void *const *staged, int count, void *packed) {
    const ptrdiff_t n_lines = 1 + form->n_features;
    real *panel = packed;
    if (form->sparse) {
        memset(panel, 0, n_lines * PANEL * sizeof(real));
        for (int lane = 0; lane < count; lane++) {
            const Nonzero *point = staged[lane], *last = point + point->place;
            panel[lane] = point->value;
            while (point++ < last) panel[point->place + lane] = point->value;
        }
        return;
    }
    for (int lane = 0; lane < PANEL; lane += LANES) {
        for (ptrdiff_t first = 0; first < n_lines; first += LANES) {
            vec square[LANES];
            UNROLLED for (int i = 0; i < LANES; i++)
                square[i] = lane + i < count ? load((const real *)staged[lane + i] + first) : splat(0);
            if (lane < count) transpose(square);
            UNROLLED for (int k = 0; k < LANES; k++) {
                if (first + k >= n_lines) break;
                store(panel + (first + k) * PANEL + lane, square[k]);
            }
        }
    }
}
