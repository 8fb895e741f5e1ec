/* Intersecting the gaps of several bands of rows side by side. Each step of pairing.h must wait for
 * the one before, so the bands take their steps in turn. Their results are made apart, and are then
 * put one after another. */
#pragma once

#include "engine/layer/pairing.h"

enum { LP_GAP_BANDS = 4 };

/* The end of the band from row `first` on, so that two layers make whole rounds of bands with about
 * as many words each. It has at least `least_rows`, unless the layers end. */
static inline uint32_t lp_gap_band_end(const lp_layer *a, const lp_layer *b, uint32_t first,
                                       uint32_t least_rows) {
    enum { MOST_WORDS = 1 << 15 }; /* so that the lists of all the bands stay in the cache */
    const uint64_t all = (uint64_t)lp_layer_runs(a) + lp_layer_runs(b);
    const uint64_t words = all / (LP_GAP_BANDS * (all / LP_GAP_BANDS / MOST_WORDS + 1)) + 1;
    uint32_t high = a->height, low = LP_MIN(first + least_rows, high);
    while (low < high) {
        const uint32_t middle = (low + high) / 2;
        if ((uint64_t)(a->words[middle] - a->words[first]) + (b->words[middle] - b->words[first]) <
            words)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

typedef struct {
    lp_gap *gaps, *stop;
} lp_gap_list;

/* A band's two lists, each up to its `stop`. The lower one has whole rows, and the upper one at
 * least as many. */
typedef struct {
    const lp_gap *upper, *upper_stop, *lower, *lower_stop;
} lp_gap_pair;

LP_INLINE ptrdiff_t lp_steps_that_fit(lp_pairing at, const lp_gap_pair *pair) {
    return LP_MIN(pair->upper_stop - at.upper, pair->lower_stop - at.lower) / LP_STEP_SLACK;
}

/* Another core has often made a list. */
LP_INLINE lp_pairing lp_step_and_prefetch(lp_pairing at) {
    enum { READ_AHEAD = 128 }; /* gaps */
    __builtin_prefetch(at.upper + READ_AHEAD);
    __builtin_prefetch(at.lower + READ_AHEAD);
    return lp_pairing_step(at);
}

/* Takes the steps that fit in all the bands, with no test between them. It is kept apart so that
 * its loop has registers. */
__attribute__((noinline, unused)) static void
lp_step_all_bands(lp_pairing at[LP_GAP_BANDS], const lp_gap_pair pairs[LP_GAP_BANDS]) {
    _Static_assert(LP_GAP_BANDS == 4, "the loop names each band");
    for (;;) {
        ptrdiff_t steps = PTRDIFF_MAX;
        for (size_t i = 0; i < LP_GAP_BANDS; i++)
            steps = LP_MIN(steps, lp_steps_that_fit(at[i], &pairs[i]));
        if (!steps)
            return;
        lp_pairing a = at[0], b = at[1], c = at[2], d = at[3];
        while (steps--) {
            a = lp_step_and_prefetch(a), b = lp_step_and_prefetch(b);
            c = lp_step_and_prefetch(c), d = lp_step_and_prefetch(d);
        }
        at[0] = a, at[1] = b, at[2] = c, at[3] = d;
    }
}

LP_INLINE size_t lp_room_for_pair(const lp_gap_pair *pair) {
    return (size_t)((pair->upper_stop - pair->upper) + (pair->lower_stop - pair->lower)) +
           LP_STEP_SLACK;
}

/* Makes in `buffer` a list of what each pair has in common. A vector may be read from any gap. */
static inline lp_status lp_intersect_bands(const lp_gap_pair *pairs, size_t count,
                                           lp_buffer *buffer, lp_gap_list *lists, lp_error *err) {
    uint64_t most = 0;
    for (size_t i = 0; i < count; i++)
        most += lp_room_for_pair(&pairs[i]);
    lp_gap *room;
    buffer->size = 0; /* so that growing copies nothing */
    LP_TRY(LP_ARRAY_IN(buffer, most, &room, err));
    lp_pairing at[LP_GAP_BANDS];
    for (size_t i = 0; i < count; room += lp_room_for_pair(&pairs[i++]))
        at[i] = (lp_pairing){pairs[i].upper, pairs[i].lower, lists[i].gaps = room};
    if (count == LP_GAP_BANDS)
        lp_step_all_bands(at, pairs);
    for (bool busy = true; busy;) {
        busy = false;
        for (size_t i = 0; i < count; i++)
            if (lp_steps_that_fit(at[i], &pairs[i])) {
                at[i] = lp_step_and_prefetch(at[i]);
                busy = true;
            }
    }
    for (size_t i = 0; i < count; i++) {
        lp_row rest = lp_row_start(at[i].to);
        while (at[i].lower < pairs[i].lower_stop)
            lp_gaps_meet(&at[i].upper, &at[i].lower, &rest);
        lists[i].stop = at[i].to + rest.count;
    }
    return LP_OK;
}

static inline size_t lp_count_gaps(const lp_gap_list *lists, size_t count) {
    size_t gaps = 0;
    for (size_t i = 0; i < count; i++)
        gaps += (size_t)(lists[i].stop - lists[i].gaps);
    return gaps;
}

/* Adds the lists, which begin with row y, to the gaps that are being made of `from` in `out`. */
static inline lp_status lp_append_gaps(const lp_gap_list *lists, size_t count, const lp_layer *from,
                                       uint32_t y, lp_mask_work work, lp_buffer *out) {
    LP_TRY(lp_layer_keep_pace(out, from, y, lp_count_gaps(lists, count) + LP_WORD_LANES, work.err));
    for (const lp_gap_list *list = lists; list < lists + count; list++) {
        const size_t gaps = lp_count_gaps(list, 1);
        const lp_gap *next = list->gaps;
        lp_gap *to = (lp_gap *)(out->data + out->size);
        for (size_t i = 0; i < gaps; i += LP_WORD_LANES) { /* memcpy() is several times as slow */
            lp_prefetch_output(to + i);
            *(lp_words *)(to + i) = *(const lp_words *)(next + i);
        }
        out->size += sizeof *to * gaps;
    }
    const uint32_t stop = (uint32_t)((out->size - sizeof(lp_gaps)) / sizeof(lp_gap));
    work.simd->index_rows((lp_gaps *)out->data, y, stop, (LP_PAST_ROW ^ LP_GAP_BIAS) << 16);
    return LP_OK;
}
