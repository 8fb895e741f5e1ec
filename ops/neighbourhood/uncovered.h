/* A quick test, for both back ends, of whether a cover reaches all of a mask's row. */
#pragma once

#include "ops/neighbourhood/sweep.h"

LP_BEGIN_C

/* The task's inputs. The last two may be left out: they are the lp_gaps of the first two, when
 * those are grown by the sweep's `grown_by`. The GPU does not read them. */
enum { LP_COVER, LP_COVERED, LP_GROWN_COVER, LP_GROWN_MASK };

/* Whether one solid run of row y, made `reach` wider each way, holds `start` up to `end`. */
LP_SHARED bool lp_row_covers(const lp_layer *cover, uint32_t y, uint32_t reach, uint32_t start,
                             uint32_t end) {
    const lp_run *run = lp_layer_find(cover, end - 1 - LP_MIN(end - 1, reach), y);
    if (lp_run_grey(*run))
        return run == lp_layer_row(cover, y) || lp_run_end(run[-1]) <= start + reach;
    return lp_run_end(*run) <= start + reach && lp_run_end(*run) < cover->width;
}

/* The tip of a part that leans or grows lies beside its cover, and not in the same row. So the
 * cover is also tried this many rows above and below. */
LP_SHARED uint32_t lp_rows_aside(const lp_sweep *sweep) {
    return sweep->half_height / 3;
}

LP_SHARED bool lp_is_covered_aside(const lp_sweep *sweep, const lp_layer *cover, uint32_t y,
                                   uint32_t start, uint32_t end) {
    uint32_t aside = lp_rows_aside(sweep), reach = sweep->half_widths[aside];
    return (y >= aside && lp_row_covers(cover, y - aside, reach, start, end)) ||
           (y + aside < cover->height && lp_row_covers(cover, y + aside, reach, start, end));
}

/* It may miss that the row is covered. */
LP_SHARED bool lp_is_plainly_covered(const lp_sweep *sweep, const lp_layer *cover,
                                     const lp_layer *mask, uint32_t y) {
    const lp_run *near = lp_layer_row(cover, y), *own = lp_layer_row(mask, y);
    const uint32_t near_count = lp_layer_row_runs(cover, y), reach = sweep->half_widths[0];
    for (uint32_t i = !lp_run_grey(*own), j = !lp_run_grey(*near); i < lp_layer_row_runs(mask, y);
         i += 2) {
        uint32_t start = i ? lp_run_end(own[i - 1]) : 0, end = lp_run_end(own[i]);
        while (j < near_count && lp_run_end(near[j]) + reach < end)
            j += 2;
        bool covered = j < near_count && (!j || lp_run_end(near[j - 1]) <= start + reach);
        if (!covered && !lp_is_covered_aside(sweep, cover, y, start, end))
            return false;
    }
    return true;
}

/* The GPU's entry: cover, mask; an lp_sweep -> the part of the mask that the cover does not reach.
 */
lp_status lp_uncovered_cuda(lp_device_work *work);

LP_END_C
