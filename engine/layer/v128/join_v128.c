/* Joining runs, and indexing their rows, four at a time. */
#include "engine/layer/v128/steps.h"

typedef enum { GREYS_STAY, THRESHOLD, ANY_TABLE } table_form;

LP_INLINE lp_i32x4 look_up(table_form form, const uint8_t *table, int32_t threshold,
                           const lp_run *runs) {
    if (form == ANY_TABLE)
        return (lp_i32x4){table[lp_run_grey(runs[0])], table[lp_run_grey(runs[1])],
                          table[lp_run_grey(runs[2])], table[lp_run_grey(runs[3])]};
    lp_i32x4 greys = LP_WORDS_AT(runs) & 255;
    if (form == THRESHOLD)
        return (greys > threshold - 1) & 255;
    return greys;
}

LP_INLINE void keep_runs(lp_join_state *join, table_form form, int32_t threshold) {
    const int32_t inside = (int32_t)lp_run_make(join->layer->width, 0) - 1;
    const uint8_t *table = join->table;
    const lp_run *from = join->from, *last = join->stop - 8;
    lp_run *to = join->layer->words + join->size;
    lp_i32x4 greys = look_up(form, table, threshold, from);
#pragma GCC unroll 2
    for (; from <= last; from += 4) {
        lp_i32x4 runs = LP_WORDS_AT(from), later = look_up(form, table, threshold, from + 4);
        lp_i32x4 next = __builtin_shufflevector(greys, later, 1, 2, 3, 4);
        uint32_t kept = 15 ^ lp_word_signs((greys == next) & ~(runs > inside));
        if (form != GREYS_STAY)
            runs = (runs & ~255) | greys;
        LP_WORDS_AT(to) = lp_chosen_words(runs, kept);
        to += lp_count_lanes(kept);
        greys = later;
    }
    join->from = from;
    join->size = (uint32_t)(to - join->layer->words);
}

static void join_runs(lp_join_state *join) {
    if (join->stop - join->from < 8)
        return;
    if (!join->table)
        keep_runs(join, GREYS_STAY, 0);
    else if (join->threshold >= 0)
        keep_runs(join, THRESHOLD, join->threshold);
    else
        keep_runs(join, ANY_TABLE, 0);
}

static void index_rows(lp_layer *layer, uint32_t y, uint32_t stop, uint32_t row_end) {
    const int32_t inside = (int32_t)row_end - 1;
    uint32_t *words = layer->words, at = words[y];
    lp_i32x4 after = (lp_i32x4){1, 2, 3, 4} + (int32_t)at;
    /* Four rows' indices are stored at a time, so stop before that would reach the runs. */
    for (const uint32_t height = layer->height; at + 4 <= stop && y + 4 <= height;
         at += 4, after += 4) {
        uint32_t ends = lp_word_signs(LP_WORDS_AT(words + at) > inside);
        LP_WORDS_AT(words + y + 1) = lp_chosen_words(after, ends);
        y += lp_count_lanes(ends);
    }
    lp_index_rows_from(layer, y, at, stop, row_end);
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->join = join_runs;
    simd->index_rows = index_rows;
}
