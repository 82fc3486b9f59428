/* Which of the compiled instruction sets this machine runs. */
#include "tiles.h"

extern const InstructionSet svmcore_baseline, svmcore_avx2, svmcore_avx512;

#ifdef __x86_64__
#include <cpuid.h>

/* __builtin_cpu_supports would need the compiler's run-time library, which clang-cl does not link.
 * A set counts only if the system also saves its registers, as XCR0 tells. */
static int best_rank(void) {
    const unsigned needed = bit_OSXSAVE | bit_AVX | bit_FMA, ymm_state = 0x06, zmm_state = 0xe6;
    unsigned a, b, c, d, saved;
    if (!__get_cpuid(1, &a, &b, &c, &d) || (c & needed) != needed) return 0;
    __asm__ volatile("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
    if (!__get_cpuid_count(7, 0, &a, &b, &c, &d)) return 0;
    if (!(b & bit_AVX2) || (saved & ymm_state) != ymm_state) return 0;
#ifdef SVMCORE_EMULATE_AVX512
    (void)zmm_state;
    return 2;
#else
    return (b & bit_AVX512F) && (b & bit_AVX512DQ) && (saved & zmm_state) == zmm_state ? 2 : 1;
#endif
}
#endif

const InstructionSet *svmcore_instruction_set(int rank) {
    if (rank == 0) return &svmcore_baseline;
#ifdef __x86_64__
    if (rank <= best_rank()) return rank == 1 ? &svmcore_avx2 : &svmcore_avx512;
#endif
    return NULL;
}
