/* Which of the compiled instruction sets this machine runs. */
#include "tiles.h"

extern const InstructionSet svmcore_baseline, svmcore_avx2, svmcore_avx512;

const InstructionSet *svmcore_instruction_set(int rank) {
    if (rank == 0) return &svmcore_baseline;
#ifdef __x86_64__
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return NULL;
    if (rank == 1) return &svmcore_avx2;
#ifdef SVMCORE_EMULATE_AVX512
    if (rank == 2) return &svmcore_avx512;
#else
    if (rank == 2 && __builtin_cpu_supports("avx512f")) return &svmcore_avx512;
#endif
#endif
    return NULL;
}
