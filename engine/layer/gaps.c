/* The gaps that two masks have in common. */
#include "engine/layer/gap_bands.h"

static lp_status gaps_intersect(const lp_gaps *a, const lp_gaps *b, lp_mask_work work,
                                lp_buffer *out) {
    const lp_gaps *longer = lp_layer_runs(a) > lp_layer_runs(b) ? a : b;
    LP_TRY(
        lp_layer_start(out, a->width, a->height, lp_layer_runs(longer) + LP_WORD_LANES, work.err));
    for (uint32_t y = 0; y < a->height;) {
        const uint32_t first = y;
        lp_gap_pair pairs[LP_GAP_BANDS];
        size_t count = 0;
        while (count < LP_GAP_BANDS && y < a->height) {
            const uint32_t end = lp_gap_band_end(a, b, y, 1);
            pairs[count++] = (lp_gap_pair){lp_layer_row(a, y), lp_layer_row(a, end),
                                           lp_layer_row(b, y), lp_layer_row(b, end)};
            y = end;
        }
        lp_gap_list lists[LP_GAP_BANDS];
        LP_TRY(lp_intersect_bands(pairs, count, work.scratch, lists, work.err));
        LP_TRY(lp_append_gaps(lists, count, longer, first, work, out));
    }
    return LP_OK;
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->gaps_intersect = gaps_intersect;
}
