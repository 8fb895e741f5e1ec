/* The ramps over layer steps. Each pixel on a step has two distances, found as in filter_distance.h
 * within its column, and then by searching the columns beside it. */
#pragma once

#include "ops/neighbourhood/filter_distance.h"

/* Two arrays of rows to the nearest target. The result replaces the layer's own pixels. */
LP_SHARED size_t lp_blend_scratch(const lp_tile *tile) {
    return 4 * tile->area;
}

/* A thin step is shaded pixel by pixel, and a wide one a group of pixels at a time. */
enum { LP_STEP_GROUP = LP_LANES < 32 ? LP_LANES : 32, LP_WIDE_STEP = 6 };

/* False if no column near a group of pixels has a target in range. It may look at a few more. */
LP_TEAM bool lp_has_targets(const lp_stencil *stencil, const uint16_t *nearest) {
    uint16_t least = LP_NO_TARGET;
    size_t columns = lp_round_up(2 * (size_t)stencil->halo[0] + LP_STEP_GROUP, LP_STEP_GROUP);
    nearest -= stencil->halo[0];
    for (size_t x = 0; x < columns; x++)
        least = lp_fewer(least, nearest[x]);
    return least <= stencil->halo[1];
}

/* Lowers each pixel's `squared` distance to that of the targets `dx` columns to either side. */
LP_TEAM void lp_try_columns(const lp_metric *metric, const uint16_t *nearest, size_t dx,
                            size_t count, int64_t *squared) {
    const uint16_t *left = nearest - dx, *right = nearest + dx;
    int64_t across = (int64_t)dx * metric->pitch[0];
    for (size_t lane = 0; lane < count; lane++) {
        uint16_t rows = lp_fewer(left[lane], right[lane]);
        uint32_t along = LP_MIN(rows * metric->pitch[1], metric->range);
        int64_t found = (int64_t)along * along + across * across;
        squared[lane] = LP_MIN(squared[lane], found);
    }
}

LP_TEAM bool lp_any_farther(const int64_t *squared, size_t count, int64_t length) {
    int64_t signs = 0;
    for (size_t lane = 0; lane < count; lane++)
        signs |= length * length - squared[lane];
    return signs < 0;
}

/* Exact up to 2^61, which is two squares of the largest range. */
LP_TEAM uint32_t lp_floor_sqrt(int64_t squared) {
    /* Rounded to the nearest, the root is the result or one more. */
    /* NOLINTNEXTLINE(bugprone-incorrect-roundings): never negative, and it vectorises */
    uint32_t root = (uint32_t)(int32_t)(sqrt((double)squared) + 0.5);
    return root - ((int64_t)root * root > squared);
}

/* The distances of one pixel or a group, each up to its limit, rounded down. They search from their
 * own columns outward, until no column can be nearer. A group seldom asks, for that is dear. */
LP_TEAM void lp_nearest(const lp_stencil *stencil, const uint16_t *nearest, size_t count,
                        const uint32_t *limits, uint32_t *distances) {
    if (count > 1 && !lp_has_targets(stencil, nearest)) {
        memcpy(distances, limits, sizeof *limits * count);
        return;
    }
    int64_t squared[LP_STEP_GROUP], pitch = stencil->metric.pitch[0];
    for (size_t lane = 0; lane < count; lane++)
        squared[lane] = (int64_t)limits[lane] * limits[lane];
    size_t dx = 0, end = stencil->halo[0] + 1;
    do {
        for (size_t stop = LP_MIN(dx + (count > 1 ? 4 : 1), end); dx < stop; dx++)
            lp_try_columns(&stencil->metric, nearest, dx, count, squared);
    } while (dx < end && lp_any_farther(squared, count, (int64_t)dx * pitch));
    for (size_t lane = 0; lane < count; lane++)
        distances[lane] = lp_floor_sqrt(squared[lane]);
}

/* The grey of a pixel that lies `gone` from its ramp's white end, and `left` from the black end. */
LP_SHARED uint8_t lp_ramp_grey(uint32_t gone, uint32_t left) {
    int32_t width = (int32_t)LP_MAX(gone + left, 1U);
    /* Exact: the quotient is too small for a rounding to carry it to the next whole number. */
    return (uint8_t)(int32_t)(255.0 * (int32_t)left / width);
}

/* Brightens those of `count` pixels that are on a step to its ramp: white at this layer's edge,
 * and black at the neighbours' edge or at the range, whichever comes first. */
LP_TEAM void lp_shade_step(const lp_stencil *stencil, const uint16_t *to_own,
                           const uint16_t *to_void, const uint8_t *on_step, size_t count,
                           uint8_t *out) {
    uint32_t limits[LP_STEP_GROUP], gone[LP_STEP_GROUP], left[LP_STEP_GROUP];
    for (size_t lane = 0; lane < count; lane++)
        limits[lane] = on_step[lane] * stencil->metric.range;
    lp_nearest(stencil, to_own, count, limits, gone);
    for (size_t lane = 0; lane < count; lane++)
        limits[lane] -= gone[lane];
    lp_nearest(stencil, to_void, count, limits, left);
    for (size_t lane = 0; lane < count; lane++) {
        uint8_t ramp = lp_ramp_grey(gone[lane], left[lane]);
        out[lane] = lp_most(out[lane], ramp);
    }
}

/* `width` is how many columns the result has from this group's first on. */
LP_TEAM void lp_shade_group(const lp_stencil *stencil, const uint16_t *to_own,
                            const uint16_t *to_void, int32_t width, uint8_t *out) {
    uint8_t on_step[LP_STEP_GROUP], count = 0;
    for (int32_t lane = 0; lane < LP_STEP_GROUP; lane++) {
        on_step[lane] = (to_own[lane] != 0) & (to_void[lane] != 0) & (lane < width);
        count += on_step[lane];
    }
    if (count >= LP_WIDE_STEP) {
        lp_shade_step(stencil, to_own, to_void, on_step, LP_STEP_GROUP, out);
        return;
    }
    for (size_t lane = 0; count && lane < LP_STEP_GROUP; lane++)
        if (on_step[lane]) {
            lp_shade_step(stencil, to_own + lane, to_void + lane, on_step + lane, 1, out + lane);
            count--;
        }
}

/* Leaves the maximum of all neighbouring layers in the first of them. */
LP_TEAM void lp_merge_neighbours(const lp_tile *tile) {
    uint8_t *merged = tile->in + tile->plane;
    for (size_t i = lp_team_first(); tile->inputs > 2 && i < tile->plane; i += lp_team_step()) {
        uint8_t most[LP_LANES] = {0};
        for (size_t input = 1; input < tile->inputs; input++) {
            const uint8_t *in = tile->in + input * tile->plane + i;
            for (size_t lane = 0; lane < LP_LANES; lane++)
                most[lane] = lp_most(most[lane], in[lane]);
        }
        memcpy(merged + i, most, sizeof most);
    }
    lp_team_wait();
}

/* Input 0 is the layer itself, and the rest are its neighbours. */
LP_TEAM const uint8_t *lp_filter_blend(const lp_stencil *stencil, const lp_tile *tile) {
    uint16_t *to_own = (uint16_t *)tile->scratch, *to_void = to_own + tile->area;
    lp_merge_neighbours(tile);
    lp_nearest_in_columns(stencil, tile, tile->in, true, to_own);
    lp_nearest_in_columns(stencil, tile, tile->in + tile->plane, false, to_void);
    to_own += stencil->halo[0], to_void += stencil->halo[0];
    uint8_t *own = tile->in + stencil->halo[1] * tile->stride + stencil->halo[0];
    for (size_t i = lp_team_first(); i < tile->height * tile->stride; i += lp_team_step()) {
        uint8_t any = 0;
        for (size_t lane = 0; lane < LP_LANES; lane++)
            any |= (to_own[i + lane] != 0) & (to_void[i + lane] != 0);
        for (size_t at = i; any && at < i + LP_LANES; at += LP_STEP_GROUP) {
            int32_t x = (int32_t)((uint32_t)at % (uint32_t)tile->stride);
            lp_shade_group(stencil, to_own + at, to_void + at, (int32_t)tile->width - x, own + at);
        }
    }
    lp_team_wait();
    return own;
}
