/* Comparing two rows of masks, several runs at a time. Neighbouring rows, and one row of
 * neighbouring layers, nearly always have the same pattern, and then need no merging. */
#pragma once

#include "engine/layer/vector.h"

typedef struct {
    const lp_run *runs;
    const uint32_t *labels;
    uint32_t count;
} lp_labelled_row;

#define LP_LANE_NUMBERS ((lp_run_lanes){0, 1, 2, 3, 4, 5, 6, 7})

/* No lane may be negative. Where the lanes fill two registers, GCC would compare them one by one,
 * so it is given arithmetic. */
#if defined LP_WIDE_VECTORS || defined __clang__
LP_INLINE void lp_keep_least(lp_run_lanes *least, const lp_run_lanes *other) {
    lp_run_lanes a = *least, b = *other;
    for (size_t lane = 0; lane < LP_RUN_LANES; lane++)
        a[lane] = LP_MIN(a[lane], b[lane]);
    *least = a;
}

LP_INLINE void lp_keep_most(lp_run_lanes *most, const lp_run_lanes *other) {
    lp_run_lanes a = *most, b = *other;
    for (size_t lane = 0; lane < LP_RUN_LANES; lane++)
        a[lane] = LP_MAX(a[lane], b[lane]);
    *most = a;
}
#else
LP_INLINE void lp_keep_least(lp_run_lanes *least, const lp_run_lanes *other) {
    lp_run_lanes above = *other - *least;
    *least += above & above >> 31;
}

LP_INLINE void lp_keep_most(lp_run_lanes *most, const lp_run_lanes *other) {
    lp_run_lanes below = *most - *other;
    *most -= below & below >> 31;
}
#endif

/* From how many of the runs from `run` on a vector may be read, with the run after it. */
LP_INLINE size_t lp_runs_with_slack(const lp_layer *layer, const lp_run *run) {
    size_t left = (size_t)(lp_layer_row(layer, layer->height) - run);
    return left - LP_MIN(left, LP_RUN_LANES);
}

/* Makes a lane of `broken` negative unless its runs of `a` and `b` keep one pattern: they have one
 * grey, and either both end their rows, or each ends before the other's next run does. In rows that
 * keep it throughout, each run overlaps its partner and touches no other of its grey, even at a
 * corner. */
LP_INLINE void lp_compare_patterns(const lp_run *a, const lp_run *b, uint32_t width,
                                   lp_run_lanes *broken) {
    lp_run_lanes ours = LP_LANES_AT(a, 0), theirs = LP_LANES_AT(b, 0);
    lp_run_lanes nearer = ours, farther = ours, next = LP_LANES_AT(a, 1), other = LP_LANES_AT(b, 1);
    lp_keep_least(&nearer, &theirs);
    lp_keep_most(&farther, &theirs);
    lp_keep_least(&next, &other);
    lp_run_lanes goes_on = nearer - (int32_t)lp_run_make(width, 0);
    *broken |= (goes_on & ~((farther | 255) - next)) | (ours ^ theirs) << 31;
}
