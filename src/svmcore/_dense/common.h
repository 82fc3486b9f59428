/* For files that are compiled once for each instruction set, with TARGET and VECTOR_BYTES set. */
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { LANES = VECTOR_BYTES / 8 };
typedef double vec __attribute__((vector_size(VECTOR_BYTES), aligned(8), may_alias));
#define INLINE static inline __attribute__((always_inline))
#define FOR(i, n) for (ptrdiff_t i = 0; i < (n); i++)
#define UNROLLED(i, n) _Pragma("GCC unroll 16") FOR(i, n)

#define JOIN(name, target) svmcore_##name##_##target
#define EXPAND(name, target) JOIN(name, target)
#define SYMBOL(name) EXPAND(name, TARGET)

/* The first address after `room` at which a vector lies within one cache line. */
INLINE void *aligned(void *room) {
    return (void *)(((uintptr_t)room + VECTOR_BYTES) & -(uintptr_t)VECTOR_BYTES);
}
