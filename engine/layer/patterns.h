/* Comparing two rows of masks, several runs at a time. Neighbouring rows, and one row of
 * neighbouring layers, nearly always have the same pattern, and then need no merging. */
#pragma once

#include "engine/layer/vector.h"

typedef struct {
    const lp_run *runs;
    const uint32_t *labels;
    uint32_t count;
} lp_labelled_row;

#define LP_VECTOR_AT(array, index) (*(lp_words *)((array) + (index)))

#define LP_LANE_NUMBERS                                                                            \
    LP_VECTOR_AT(((const int32_t[]){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}), 0)

LP_INLINE lp_words lp_lesser_words(lp_words a, lp_words b) {
    for (size_t lane = 0; lane < LP_WORD_LANES; lane++)
        a[lane] = LP_MIN(a[lane], b[lane]);
    return a;
}

LP_INLINE lp_words lp_greater_words(lp_words a, lp_words b) {
    for (size_t lane = 0; lane < LP_WORD_LANES; lane++)
        a[lane] = LP_MAX(a[lane], b[lane]);
    return a;
}

/* How many lanes come before the first that is negative. */
LP_INLINE uint32_t lp_words_before_negative(lp_words words) {
    return (uint32_t)__builtin_ctz(lp_words_above((lp_words){0}, words) | 1U << LP_WORD_LANES);
}

/* From how many of the runs from `run` on a vector may be read, with the run after it. */
LP_INLINE size_t lp_runs_with_slack(const lp_layer *layer, const lp_run *run) {
    size_t left = (size_t)(lp_layer_row(layer, layer->height) - run);
    return left - LP_MIN(left, LP_WORD_LANES);
}

/* Makes a lane of `broken` negative unless its runs of `a` and `b` keep one pattern: they have one
 * grey, and either both end their rows, or each ends before the other's next run does. In rows that
 * keep it throughout, each run overlaps its partner and touches no other of its grey, even at a
 * corner. */
LP_INLINE void lp_compare_patterns(const lp_run *a, const lp_run *b, uint32_t width,
                                   lp_words *broken) {
    lp_words ours = LP_VECTOR_AT(a, 0), theirs = LP_VECTOR_AT(b, 0);
    lp_words nearer = lp_lesser_words(ours, theirs), farther = lp_greater_words(ours, theirs);
    lp_words next = lp_lesser_words(LP_VECTOR_AT(a, 1), LP_VECTOR_AT(b, 1));
    lp_words goes_on = nearer - (int32_t)lp_run_make(width, 0);
    *broken |= (goes_on & ~((farther | 255) - next)) | (ours ^ theirs) << 31;
}
