/* Moving numbers between lanes: partial loads, masks and transposition. */

typedef double doubles __attribute__((vector_size(LANES * sizeof(double))));

/* The first `count` lanes, or all; the rest of `to` must be zero, and stays so. */
INLINE void load_doubles(doubles *to, const double *from, ptrdiff_t count) {
    if (count >= LANES) {
        memcpy(to, from, sizeof *to);
        return;
    }
#if defined(X86) && VECTOR_BYTES == 64
    UNROLLED for (int part = 0; part < LANES; part += 8) {
        __m512d x = _mm512_maskz_loadu_pd((__mmask8)(((1 << count) - 1) >> part), from + part);
        memcpy((double *)to + part, &x, sizeof x);
    }
#elif defined(X86) && VECTOR_BYTES == 32
    UNROLLED for (int part = 0; part < LANES; part += 4) {
        __m256i mask = _mm256_cmpgt_epi64(_mm256_set1_epi64x(count - part), (__m256i){0, 1, 2, 3});
        __m256d x = _mm256_maskload_pd(from + part, mask);
        memcpy((double *)to + part, &x, sizeof x);
    }
#else
    for (int lane = 0; lane < count; lane++) (*to)[lane] = from[lane];
#endif
}

/* A bit for each lane in which a < b. */
INLINE unsigned lanes_below(vec a, vec b) {
#if defined(X86) && VECTOR_BYTES == 64
    return BY_PRECISION(_mm512_cmp_ps_mask, _mm512_cmp_pd_mask)(a, b, _CMP_LT_OQ);
#elif defined(X86)
    return (unsigned)X86(movemask)((vec)(a < b));
#else
    unsigned mask = 0;
    UNROLLED for (int lane = 0; lane < LANES; lane++) mask |= (unsigned)(a[lane] < b[lane]) << lane;
    return mask;
#endif
}

INLINE real lane_sum(vec v) {
    UNROLLED for (int half = LANES / 2; half > 0; half /= 2) v += swapped(v, half);
    return v[0];
}

/* Lane numbers that interleave two vectors, starting from lane i of each. */
#define ZIP_2(i) i, i + LANES
#define ZIP_4(i) ZIP_2(i), ZIP_2(i + 1)
#define ZIP_8(i) ZIP_4(i), ZIP_4(i + 2)
#define ZIP_16(i) ZIP_8(i), ZIP_8(i + 4)
#if VECTOR_BYTES == 64
#define ZIP BY_PRECISION(ZIP_16, ZIP_8)
#elif VECTOR_BYTES == 32
#define ZIP BY_PRECISION(ZIP_8, ZIP_4)
#else
#define ZIP BY_PRECISION(ZIP_4, ZIP_2)
#endif

#ifdef __clang__
#define INTERLEAVE(a, b, i) __builtin_shufflevector(a, b, ZIP(i))
#else
#define INTERLEAVE(a, b, i) __builtin_shuffle(a, b, (bits){ZIP(i)})
#endif

/* Shuffling a square's two halves together log2(LANES) times transposes it. */
INLINE void transpose(vec *square) {
    UNROLLED for (int turn = 1; turn < LANES; turn *= 2) {
        vec shuffled[LANES];
        UNROLLED for (int i = 0; i < LANES / 2; i++) {
            shuffled[2 * i] = INTERLEAVE(square[i], square[i + LANES / 2], 0);
            shuffled[2 * i + 1] = INTERLEAVE(square[i], square[i + LANES / 2], LANES / 2);
        }
        UNROLLED for (int i = 0; i < LANES; i++) square[i] = shuffled[i];
    }
}
