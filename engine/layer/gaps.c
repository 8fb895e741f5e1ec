/* The gaps that two masks have in common, paired as pairing.h explains. Neighbouring layers keep
 * one pattern for longer than rows do, so here a branch pays: the next load need not wait for the
 * step. */
#include "engine/layer/pairing.h"

enum { READ_AHEAD = 256 }; /* gaps: another core has often made a list */

/* Goes on until the lists or the result have reached their `end`. Steps stay clear of those places,
 * and the last gaps are taken one at a time. */
static lp_pairing intersect(lp_pairing at, lp_pairing end) {
    for (ptrdiff_t steps;
         (steps = LP_MIN(LP_MIN(end.upper - at.upper, end.lower - at.lower), end.to - at.to) /
                  LP_STEP_SLACK) > 0;)
        while (steps--) {
            __builtin_prefetch(at.upper + READ_AHEAD);
            __builtin_prefetch(at.lower + READ_AHEAD);
            lp_prefetch_output(at.to);
            lp_words common;
            if (lp_count_partners(at.upper, at.lower, &common) == LP_WORD_LANES) {
                *(lp_words *)at.to = common;
                at.upper += LP_WORD_LANES, at.lower += LP_WORD_LANES, at.to += LP_WORD_LANES;
            } else {
                at = lp_pairing_step(at);
            }
        }
    lp_row rest = lp_row_start(at.to);
    while (at.upper < end.upper && at.to + rest.count < end.to)
        lp_gaps_meet(&at.upper, &at.lower, &rest);
    at.to += rest.count;
    return at;
}

/* The result is seldom much longer than either list, so room for both is not asked for at once. */
static lp_status gaps_intersect(const lp_gaps *a, const lp_gaps *b, lp_mask_work work,
                                lp_buffer *out) {
    lp_pairing at = {.upper = lp_layer_row(a, 0), .lower = lp_layer_row(b, 0)};
    lp_pairing end = {.upper = lp_layer_row(a, a->height), .lower = lp_layer_row(b, b->height)};
    LP_TRY(lp_layer_start(out, a->width, a->height, LP_MAX(lp_layer_runs(a), lp_layer_runs(b)),
                          work.err));
    while (at.upper < end.upper) {
        const uint64_t guess = (uint64_t)LP_MAX(end.upper - at.upper, end.lower - at.lower);
        LP_TRY(lp_buffer_reserve(out, sizeof(lp_gap) * (guess + LP_STEP_SLACK), work.err));
        at.to = (lp_gap *)(out->data + out->size);
        end.to = (lp_gap *)out->data + out->capacity / sizeof(lp_gap);
        at = intersect(at, end);
        out->size = (size_t)((uint8_t *)at.to - out->data);
    }
    lp_gaps_index(work.simd, 0, out);
    return LP_OK;
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->gaps_intersect = gaps_intersect;
}
