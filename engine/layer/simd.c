#include "engine/layer/simd.h"

#include <stdlib.h>

#include "engine/layer/vector.h"

/* The build writes fills.def: a line for each file that fills the table, with the lower levels
 * first, and in each level the portable files before the architecture's own. */
#define LP_FILL(from, function) void function(lp_simd *simd);
#include "fills.def"
#undef LP_FILL

lp_simd_level lp_simd_best(void) {
    return lp_processor_level();
}

lp_simd *lp_simd_create(lp_simd_level level) {
    lp_simd *simd = calloc(1, sizeof *simd + lp_op_simd_size + lp_codec_simd_size);
    if (!simd)
        return NULL;
    simd->ops = (void *)(simd + 1);
    simd->codecs = (void *)((char *)simd->ops + lp_op_simd_size);
#define LP_FILL(from, function) (level >= (from) ? function(simd) : (void)0);
#include "fills.def"
    return simd;
}
