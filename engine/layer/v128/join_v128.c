/* Joining runs, four at a time. One pass keeps the runs, and a second finds the rows' ends among
 * them, since they are often far fewer. */
#include "engine/layer/v128/steps.h"

typedef enum { GREYS_STAY, THRESHOLD, ANY_TABLE } table_form;

/* The first grey that turns white, if all before it turn black and all after it white; else -1. */
static int32_t threshold_of(const uint8_t *table) {
    int32_t first = 0, grey;
    while (first < 256 && table[first] == 0)
        first++;
    for (grey = first; grey < 256 && table[grey] == 255;)
        grey++;
    return grey == 256 ? first : -1;
}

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
        to += lp_chosen_count(kept);
        greys = later;
    }
    join->from = from;
    join->size = (uint32_t)(to - join->layer->words);
}

/* Enters the rows that end among the words from `at` on. */
static void index_rows(lp_join_state *join, uint32_t at) {
    const int32_t inside = (int32_t)lp_run_make(join->layer->width, 0) - 1;
    uint32_t *words = join->layer->words, y = join->y;
    const uint32_t size = join->size, height = join->layer->height;
    lp_i32x4 after = (lp_i32x4){1, 2, 3, 4} + (int32_t)at;
    /* Four rows' indices are stored at a time, so stop before that would reach the runs. */
    for (; at + 4 <= size && y + 4 <= height; at += 4, after += 4) {
        uint32_t ends = lp_word_signs(LP_WORDS_AT(words + at) > inside);
        LP_WORDS_AT(words + y + 1) = lp_chosen_words(after, ends);
        y += lp_chosen_count(ends);
    }
    for (; at < size; at++)
        if ((int32_t)words[at] > inside)
            words[++y] = at + 1;
    join->y = y;
}

static void join_runs(lp_join_state *join) {
    if (join->stop - join->from < 8)
        return;
    const uint32_t first = join->size;
    const int32_t threshold = join->table ? threshold_of(join->table) : -1;
    if (!join->table)
        keep_runs(join, GREYS_STAY, 0);
    else if (threshold >= 0)
        keep_runs(join, THRESHOLD, threshold);
    else
        keep_runs(join, ANY_TABLE, 0);
    index_rows(join, first);
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->join = join_runs;
}
