/* What `measure` learns of a layer, in counts of pixels that add up the same in any order. */
#pragma once

#include "engine/kernel.h"
#include "engine/layer/regions.h"

LP_BEGIN_C

/* Of a mask. Beyond the screen is void. */
typedef struct {
    uint32_t pixels;
    uint32_t flat, upright; /* edges between a solid and a void pixel, along X and along Y */
    uint32_t straight;      /* places where one upright edge carries on into the next */
} lp_outline;

/* Of a mask's labels. The box is kept so that all zeros is empty and a maximum joins two. */
typedef struct {
    uint32_t count, largest;
    uint32_t from_left, from_top; /* LP_MAX_SIDE minus the box's left and top */
    uint32_t right, bottom;
} lp_census;

/* Adds row y, and the edges between it and the row above; for the last row, those below too. */
LP_SHARED void lp_outline_add_row(lp_outline *outline, const lp_layer *mask, uint32_t y) {
    lp_run black = lp_run_make(mask->width, 0);
    const lp_run *run = lp_layer_row(mask, y), *above = y ? lp_layer_row(mask, y - 1) : &black;
    uint32_t last_row = y + 1 == mask->height, here = 0, there = 0;
    for (uint32_t x = 0; x < mask->width;) {
        uint32_t solid = *run & 1, over = *above & 1;
        uint32_t end = lp_run_end(LP_MIN(*run, *above));
        outline->upright += solid ^ here;
        outline->straight += (solid ^ here) & (over ^ there) & (solid == over);
        outline->pixels += solid * (end - x);
        outline->flat += ((solid ^ over) + (solid & last_row)) * (end - x);
        run += lp_run_end(*run) == end;
        above += lp_run_end(*above) == end;
        here = solid;
        there = over;
        x = end;
    }
    outline->upright += here;
    outline->straight += here & there;
}

LP_SHARED void lp_census_add(lp_census *census, const lp_region *region) {
    census->count++;
    census->largest = LP_MAX(census->largest, region->pixels);
    census->from_left = LP_MAX(census->from_left, (uint32_t)(LP_MAX_SIDE - region->left));
    census->from_top = LP_MAX(census->from_top, (uint32_t)(LP_MAX_SIDE - region->top));
    census->right = LP_MAX(census->right, (uint32_t)region->right);
    census->bottom = LP_MAX(census->bottom, (uint32_t)region->bottom);
}

lp_status lp_outline_cuda(lp_device_work *work);
lp_status lp_census_cuda(lp_device_work *work);

LP_END_C

#ifndef __cplusplus
#include "engine/op.h"

/* Tasks that give the lp_outline and the lp_census of a mask. */
lp_status lp_build_outline(const lp_build *build, lp_ref mask, lp_ref *out);
lp_status lp_build_census(const lp_build *build, lp_ref mask, lp_ref *out);
#endif
