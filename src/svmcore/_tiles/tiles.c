/* One table of routines. Compiled once for each instruction set and precision, with
 * TARGET (its name), VECTOR_BYTES and REAL_BYTES defined by the build. */
#include "tiles.h"

#include "vectors.h"
#include "lanes.h"

#include "layouts.h"
#include "links.h"
#include "kernel_values.h"
#include "pairs.h"
#include "violators.h"

#define JOIN(a, b, c) a##b##c
#define SYMBOL(target, suffix) JOIN(svmcore_, target, suffix)
#define QUOTE(word) #word
#define NAME(target) QUOTE(target)

extern const Routines SYMBOL(TARGET, _float32), SYMBOL(TARGET, _float64);

#if REAL_BYTES == 4
const InstructionSet SYMBOL(TARGET, ) = {NAME(TARGET), &SYMBOL(TARGET, _float32),
                                         &SYMBOL(TARGET, _float64)};
const Routines SYMBOL(TARGET, _float32) =
#else
const Routines SYMBOL(TARGET, _float64) =
#endif
    {sizeof(real), stage, pack, evaluate, link_measures, combine, pick,
     step_and_select, select_partner, survey, sift};
