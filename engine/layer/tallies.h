/* Adding up, on the CPU, the pixels that regions share with those below. Three scratch buffers hold
 * the tallies: the first those that were closed, in no order and some pairs more than once, and the
 * second those that are open. */
#pragma once

#include "engine/layer/regions.h"

/* Each upper region keeps a running tally for the lower one that it met last. */
typedef struct {
    uint32_t lower, pixels;
} lp_tally;

/* `tallies[-1]` exists, and swallows the runs that have no region. A tally that is closed goes
 * to `next`, where there must be room. Returns the place for the one after. */
static inline lp_overlap *lp_tally_add(lp_tally *tallies, lp_overlap *next, uint32_t upper,
                                       uint32_t lower, uint32_t pixels) {
    lp_tally *open = &tallies[(int32_t)upper];
    if (__builtin_expect(open->lower == lower, 1)) {
        open->pixels += pixels;
        return next;
    }
    *next = (lp_overlap){upper, open->lower, open->pixels};
    *open = (lp_tally){lower, pixels};
    return next + (next->pixels != 0);
}

/* Empties the buffers, and opens a tally for each of the upper regions. */
lp_status lp_tallies_start(const lp_labels *upper, lp_buffer scratch[3], lp_tally **tallies,
                           lp_error *err);

/* Puts the lp_regions of `upper` in `out`, with the overlaps of the open tallies and of so many
 * closed ones. */
lp_status lp_tallies_list(const lp_labels *upper, const lp_labels *lower, lp_buffer scratch[3],
                          size_t count, lp_buffer *out, lp_error *err);
