/* Picking out the regions of a mask by their kind, size and place. */
#pragma once

#include "engine/layer/regions.h"
#include "engine/rows.h"

LP_BEGIN_C

typedef struct {
    uint32_t least, most; /* pixels */
    uint32_t holes;       /* pick voids that touch no side, rather than solids */
} lp_filter_args;

LP_SHARED bool lp_filter_picks(const lp_rows *rows, const lp_region *region) {
    const lp_filter_args *args = (const lp_filter_args *)rows->args;
    return region->pixels >= args->least && region->pixels <= args->most &&
           !(args->holes && lp_region_at_side(region, rows->width, rows->height));
}

/* The inputs are a mask and its labels; the result is the mask of the regions picked. */
LP_SHARED void lp_filter_row(const lp_rows *rows, uint32_t y, lp_row *out) {
    const lp_layer *mask = lp_rows_layer(rows, 0);
    const lp_labels *labels = (const lp_labels *)rows->in[1].data;
    const lp_region *regions = lp_labels_regions(labels);
    const lp_run *runs = lp_layer_row(mask, y);
    const uint32_t *of_run = lp_labels_row(labels, mask, y);
    uint32_t kind = ((const lp_filter_args *)rows->args)->holes ? 0 : 255;
    for (uint32_t i = 0, count = lp_layer_row_runs(mask, y); i < count; i++) {
        bool picked = lp_run_grey(runs[i]) == kind && lp_filter_picks(rows, &regions[of_run[i]]);
        lp_row_put(out, lp_run_end(runs[i]), picked ? 255 : 0);
    }
}

lp_status lp_filter_cuda(lp_device_work *work);

LP_END_C

#ifndef __cplusplus
#include "engine/op.h"

/* The mask of the voids (greys under `at`, with 4 neighbours) that touch no side of the screen. */
lp_status lp_build_holes(const lp_build *build, lp_ref source, int32_t at, lp_ref *out);
#endif
