/* Stepping through a layer's runs in raster order:
 *
 *     for (lp_cursor at = lp_cursor_on(layer); lp_cursor_next(&at);)
 */
#pragma once

#include "engine/layer.h"

typedef struct {
    const lp_layer *layer;
    uint32_t index; /* as in lp_labels */
    uint32_t y, start, end, grey;
} lp_cursor;

static inline lp_cursor lp_cursor_on(const lp_layer *layer) {
    return (lp_cursor){.layer = layer, .index = UINT32_MAX};
}

static inline bool lp_cursor_next(lp_cursor *at) {
    bool wraps = at->end == at->layer->width;
    if (++at->index == lp_layer_runs(at->layer))
        return false;
    lp_run run = lp_layer_row(at->layer, 0)[at->index];
    at->y += wraps;
    at->start = wraps ? 0 : at->end;
    at->end = lp_run_end(run);
    at->grey = lp_run_grey(run);
    return true;
}

/* Whether `mask` has solid anywhere along the cursor's run. */
static inline bool lp_mask_meets(const lp_layer *mask, const lp_cursor *at) {
    lp_run run = *lp_layer_find(mask, at->start, at->y);
    return lp_run_grey(run) || lp_run_end(run) < at->end;
}
