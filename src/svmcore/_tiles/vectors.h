/* The vector type, and the few operations on it that C has no operator for. */
#include <math.h>
#include <string.h>

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")

#if REAL_BYTES == 4
typedef float real;
typedef uint32_t word;
#define BY_PRECISION(float32, float64) float32
#else
typedef double real;
typedef uint64_t word;
#define BY_PRECISION(float32, float64) float64
#endif

enum { LANES = VECTOR_BYTES / REAL_BYTES };
typedef real vec __attribute__((vector_size(VECTOR_BYTES)));
typedef word bits __attribute__((vector_size(VECTOR_BYTES)));

#if VECTOR_BYTES == 64 && defined(__AVX512F__)
#define X86(name) BY_PRECISION(_mm512_##name##_ps, _mm512_##name##_pd)
#elif VECTOR_BYTES == 32 && defined(__AVX2__)
#define X86(name) BY_PRECISION(_mm256_##name##_ps, _mm256_##name##_pd)
#elif VECTOR_BYTES == 16 && defined(__SSE2__)
#define X86(name) BY_PRECISION(_mm_##name##_ps, _mm_##name##_pd)
#elif VECTOR_BYTES == 16 && defined(__aarch64__)
#define NEON(name) BY_PRECISION(v##name##q_f32, v##name##q_f64)
#endif

INLINE vec load(const real *from) {
    vec v;
    memcpy(&v, from, sizeof v);
    return v;
}
INLINE void store(real *to, vec v) { memcpy(to, &v, sizeof v); }
INLINE vec splat(real x) { return x - (vec){0}; }

/* Exchanges neighbouring runs of `length` lanes. */
INLINE vec swapped(vec v, int length) {
    vec result = v;
    UNROLLED for (int lane = 0; lane < LANES; lane++) result[lane] = v[lane ^ length];
    return result;
}

/* `larger` and `smaller` give b where a is NaN. The build forbids the compiler to fuse a product
 * with a sum, so that `multiply_add` alone decides how it rounds. */
#if defined(X86)
#include <immintrin.h>
INLINE vec larger(vec a, vec b) { return X86(max)(a, b); }
INLINE vec smaller(vec a, vec b) { return X86(min)(a, b); }
INLINE vec exact_root(vec a) { return X86(sqrt)(a); }
#elif defined(NEON)
#include <arm_neon.h>
INLINE vec larger(vec a, vec b) { return NEON(maxnm)(a, b); }
INLINE vec smaller(vec a, vec b) { return NEON(minnm)(a, b); }
INLINE vec exact_root(vec a) { return NEON(sqrt)(a); }
#else
INLINE vec blend(bits mask, vec a, vec b) { return (vec)((mask & (bits)a) | (~mask & (bits)b)); }
INLINE vec larger(vec a, vec b) { return blend((bits)(a > b), a, b); }
INLINE vec smaller(vec a, vec b) { return blend((bits)(a < b), a, b); }
INLINE vec exact_root(vec a) {
    for (int lane = 0; lane < LANES; lane++) a[lane] = (real)sqrt(a[lane]);
    return a;
}
#endif

INLINE vec multiply_add(vec a, vec b, vec c) {
#if defined(X86) && VECTOR_BYTES > 16
    return X86(fmadd)(a, b, c);
#elif defined(NEON)
    return NEON(fma)(c, a, b);
#else
    return a * b + c;
#endif
}

/* AVX-512 takes roots and divides slowly, but has 14-bit estimates: one Newton step makes a
 * float32 root, and a bare estimate is enough to rank candidates. */
#if defined(X86) && VECTOR_BYTES == 64 && REAL_BYTES == 4
INLINE vec minus_root(vec a) {
    vec estimate = _mm512_rsqrt14_ps(a + 1e-30f), guess = a * estimate;
    return guess * 0.5f * multiply_add(guess, estimate, splat(-3));
}
#else
INLINE vec minus_root(vec a) { return -exact_root(a); }
#endif

#if defined(X86) && VECTOR_BYTES == 64
INLINE vec rough_quotient(vec a, vec b) { return a * X86(rcp14)(b); }
INLINE real largest_lane(vec v) { return X86(reduce_max)(v); }
#else
INLINE vec rough_quotient(vec a, vec b) { return a / b; }
INLINE real largest_lane(vec v) {
    UNROLLED for (int half = LANES / 2; half > 0; half /= 2) v = larger(v, swapped(v, half));
    return v[0];
}
#endif
