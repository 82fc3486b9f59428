/* The links, from a dot product or squared distance to a kernel value. */

/* Long dependent chains run on GROUP vectors in step, to keep the arithmetic units busy. */
enum { GROUP = 4 };
#define EACH(g) UNROLLED for (int g = 0; g < GROUP; g++)

/* x = 2 ^ x. Results stop far below rounding level, yet high enough that products with them are
 * never subnormal, which is slow. NaN, from an overflowed distance, counts as very far. */
#if defined(X86) && VECTOR_BYTES == 64 && REAL_BYTES == 4
INLINE void raise_two(vec *x) {
    /* 2 ^ f on [0, 1), highest power first: minimax to 9e-8. `scalef` adds the whole part. */
    static const real series[] = {1.867140576e-03f, 9.017003591e-03f, 5.579993699e-02f,
                                  2.401644415e-01f, 6.931513128e-01f, 1};
    vec fraction[GROUP], power[GROUP];
    EACH(g) x[g] = larger(x[g], splat(-60));
    EACH(g) fraction[g] = _mm512_reduce_ps(x[g], _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
    EACH(g) power[g] = splat(series[0]);
    UNROLLED for (int k = 1; k < 6; k++) {
        EACH(g) power[g] = multiply_add(power[g], fraction[g], splat(series[k]));
    }
    EACH(g) x[g] = _mm512_scalef_ps(power[g], x[g]);
}
#else
INLINE void raise_two(vec *x) {
    /* 2 ^ f on [-1/2, 1/2], highest power first: minimax to 1e-7, and Taylor to 2e-16. */
    static const real series[] = {
#if REAL_BYTES == 4
        1.326473333e-03f, 9.671512643e-03f, 5.550733724e-02f, 2.402224209e-01f, 6.931469776e-01f,
#else
        2.5678435993488196e-11, 4.44553827187081e-10,   7.054911620801121e-09,
        1.0178086009239696e-07, 1.3215486790144305e-06, 1.5252733804059838e-05,
        0.00015403530393381606, 0.0013333558146428441,  0.009618129107628477,
        0.055504108664821576,   0.2402265069591007,     0.6931471805599453,
#endif
        1};
    /* Adding this leaves the nearest whole number in the low bits. */
    const real shifter = BY_PRECISION(0x1.8p23f, 0x1.8p52);
    vec whole[GROUP], power[GROUP];
    EACH(g) x[g] = larger(x[g], splat(BY_PRECISION(-60, -200)));
    EACH(g) whole[g] = x[g] + shifter;
    EACH(g) x[g] -= whole[g] - shifter;
    EACH(g) power[g] = splat(series[0]);
    UNROLLED for (size_t k = 1; k < sizeof series / sizeof *series; k++) {
        EACH(g) power[g] = multiply_add(power[g], x[g], splat(series[k]));
    }
    EACH(g) x[g] = (vec)((bits)power[g] + ((bits)whole[g] << BY_PRECISION(23, 52)));
}
#endif

INLINE void link_group(Link link, int degree, vec *t) {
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
        raise_two(t);
        break;
    case LINK_GAUSSIAN_DISTANCE:
        EACH(g) t[g] *= (real)-0.5;
        raise_two(t);
        break;
    case LINK_EXPONENTIAL:
        EACH(g) t[g] = minus_root(t[g]);
        raise_two(t);
        break;
    case LINK_INVERSE_ROOT:
        EACH(g) t[g] = 1 / exact_root(t[g]);
        break;
    }
}

static void link_measures(const Form *form, const double *measures, ptrdiff_t count, void *out) {
    const Form f = *form;
    for (ptrdiff_t first = 0; first < count; first += GROUP * LANES) {
        vec t[GROUP];
        EACH(g) {
            doubles measure;
            memcpy(&measure, measures + first + g * LANES, sizeof measure);
            t[g] = __builtin_convertvector(measure * (f.scale * f.scale) + 2 * f.bias, vec);
        }
        link_group(f.link, f.degree, t);
        EACH(g) store((real *)out + first + g * LANES, t[g]);
    }
}
