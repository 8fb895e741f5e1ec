/* The core of a layer, a span at a time, and the search for core over void. hairs.c explains both.
 * The two back ends share this. */
#pragma once

#include "engine/kernel.h"

LP_BEGIN_C

/* Columns `start` up to `end` of row `y`. */
typedef struct {
    uint32_t y, start, end;
} lp_core_span;

/* A mask's erosion by a box, or with radii of 0 the mask itself, and the mask on which it lies. */
typedef struct {
    const lp_layer *layer, *lower;
    uint32_t half_box[2];
} lp_core;

/* The first span of solid in row `y` that has a pixel from `x` up to `limit`. */
LP_SHARED bool lp_next_solid(const lp_layer *mask, uint32_t y, uint32_t x, uint32_t limit,
                             lp_core_span *found) {
    limit = LP_MIN(limit, mask->width);
    if (x >= limit)
        return false;
    const lp_run *run = lp_layer_find(mask, x, y);
    if (!lp_run_grey(*run) && lp_run_end(*run++) >= limit)
        return false;
    found->y = y;
    found->start = run > lp_layer_row(mask, y) ? lp_run_end(run[-1]) : 0;
    found->end = lp_run_end(*run);
    return true;
}

/* Likewise, of the core. */
LP_SHARED bool lp_core_next(const lp_core *core, uint32_t y, uint32_t x, uint32_t limit,
                            lp_core_span *found) {
    const uint32_t across = core->half_box[0], down = core->half_box[1];
    const lp_core_span whole = {y, 0, core->layer->width};
    if (y >= core->layer->height || y < down || y + down >= core->layer->height)
        return false;
    *found = whole;
    for (uint32_t tried = 0; tried <= 2 * down;) {
        /* The outer rows come first, since the box most often fails there. */
        const uint32_t row = tried % 2 ? y + down - tried / 2 : y - down + tried / 2;
        lp_core_span solid;
        if (!lp_next_solid(core->layer, row, x + across, limit + across, &solid))
            return false;
        if (solid.start + across > x) { /* the box does not fit at x: try again farther on */
            x = solid.start + across;
            *found = whole;
            tried = 0;
            continue;
        }
        found->start = LP_MAX(found->start, solid.start + across);
        found->end = LP_MIN(found->end, solid.end - across);
        tried++;
    }
    return true;
}

LP_SHARED uint32_t lp_core_pixels_on_solid(const lp_core *core, lp_core_span at) {
    uint32_t pixels = 0;
    const lp_run *run = lp_layer_find(core->lower, at.start, at.y);
    for (uint32_t x = at.start; x < at.end; x = lp_run_end(*run++))
        if (lp_run_grey(*run))
            pixels += LP_MIN(lp_run_end(*run), at.end) - x;
    return pixels;
}

/* ---- Seeds: spans of core that lie wholly over void ---- */

/* A piece as tall as the box crosses a row whose number is a multiple of this. */
LP_SHARED uint32_t lp_seed_spacing(const uint32_t half_box[2]) {
    return 2 * half_box[1] + 1;
}

typedef struct {
    lp_core_span seed;   /* the latest */
    uint32_t solid;      /* the index of its run in the row */
    uint32_t stride;     /* to the next run to look at */
    const lp_run *below; /* the run under it */
} lp_seed_scan;

/* Several scans may share a row. They take its solid runs in turn. */
LP_SHARED lp_seed_scan lp_seed_scan_start(const lp_core *core, uint32_t y, uint32_t share,
                                          uint32_t shares) {
    uint32_t first = !lp_run_grey(*lp_layer_row(core->layer, y)) + 2 * share;
    lp_seed_scan scan = {{y, 0, 0}, first, 2 * shares, lp_layer_row(core->lower, y)};
    return scan;
}

/* Looks for void under the row's solid, away from its ends. */
LP_SHARED bool lp_next_seed(const lp_core *core, lp_seed_scan *scan) {
    const uint32_t y = scan->seed.y, done = scan->seed.end, across = core->half_box[0];
    const lp_run *runs = lp_layer_row(core->layer, y), *below = scan->below;
    for (uint32_t i = scan->solid; i < lp_layer_row_runs(core->layer, y); i += scan->stride) {
        uint32_t x = LP_MAX((i ? lp_run_end(runs[i - 1]) : 0) + across, done);
        uint32_t end = lp_run_end(runs[i]) - LP_MIN(lp_run_end(runs[i]), across);
        for (; x < end; x = lp_run_end(*below)) {
            while (lp_run_end(*below) <= x)
                below++;
            if (lp_run_grey(*below))
                continue;
            for (; lp_core_next(core, y, x, LP_MIN(lp_run_end(*below), end), &scan->seed);
                 x = scan->seed.end)
                if (!lp_core_pixels_on_solid(core, scan->seed)) {
                    scan->solid = i;
                    scan->below = below;
                    return true;
                }
        }
    }
    return false;
}

/* Whether a short walk through the core, up or down from a seed, comes to solid below. */
LP_SHARED bool lp_seed_plainly_rests(const lp_core *core, lp_core_span seed) {
    enum { MOST_ROWS = 24 };
    lp_core_span at[2] = {seed, seed};
    for (uint32_t rows = 1; rows <= MOST_ROWS; rows++)
        for (int down = 0; down < 2; down++) {
            lp_core_span *from = &at[down];
            if (!lp_core_next(core, down ? seed.y + rows : seed.y - rows, from->start, from->end,
                              from))
                from->start = from->end = 0;
            else if (lp_core_pixels_on_solid(core, *from))
                return true;
        }
    return false;
}

LP_SHARED bool lp_scan_may_hang(const lp_core *core, lp_seed_scan scan) {
    while (lp_next_seed(core, &scan))
        if (!lp_seed_plainly_rests(core, scan.seed))
            return true;
    return false;
}

/* The GPU's entry: mask, lower mask; the box's two radii -> both masks, one after the other, or
 * nothing if no row may hang. */
lp_status lp_may_hang_cuda(lp_device_work *work);

LP_END_C
