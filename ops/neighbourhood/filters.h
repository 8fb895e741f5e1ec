/* Every tile filter, as the two drivers see them. */
#pragma once

#include "ops/neighbourhood/filter_blend.h"
#include "ops/neighbourhood/filter_blur.h"
#include "ops/neighbourhood/filter_distance.h"
#include "ops/neighbourhood/filter_median.h"
#include "ops/neighbourhood/filter_minimum.h"

LP_SHARED size_t lp_filter_scratch(const lp_stencil *stencil, const lp_tile *tile) {
    switch (stencil->kind) {
    case LP_STENCIL_BLUR:
        return lp_blur_scratch(&stencil->blur, tile);
    case LP_STENCIL_MEDIAN:
        return lp_median_scratch(tile);
    case LP_STENCIL_DISTANCE:
        return lp_distance_scratch(tile);
    case LP_STENCIL_BLEND:
        return lp_blend_scratch(tile);
    default:
        return lp_minimum_scratch(tile);
    }
}

/* The memory that any tile up to this size needs. */
LP_SHARED size_t lp_filter_bytes(const lp_stencil *stencil, uint32_t inputs, uint32_t width,
                                 uint32_t height) {
    lp_tile tile = lp_tile_sized(stencil, inputs, width, height);
    size_t columns = sizeof(uint16_t) * tile.stride; /* the GPU's table, while it expands */
    return lp_round_up(inputs * tile.plane + LP_MAX(lp_filter_scratch(stencil, &tile), columns),
                       64);
}

/* The width of the tile with the first of `count` strides whose memory is within `fast_bytes`, or
 * else with the last. It is wider still if its halo would outweigh it. */
static inline uint32_t lp_filter_width(const lp_stencil *stencil, uint32_t inputs, uint32_t width,
                                       uint32_t height, const uint32_t *strides, size_t count,
                                       size_t fast_bytes) {
    uint32_t halo = stencil->halo[0], chosen = 0;
    for (size_t i = 0; i < count; i++) {
        chosen = LP_MIN(LP_MAX(strides[i], 6 * halo) - 2 * halo - 1, width);
        if (lp_filter_bytes(stencil, inputs, chosen, height) <= fast_bytes)
            break;
    }
    return chosen;
}

/* Gives the result, which lies somewhere in the tile's memory, once the whole team has finished. */
LP_TEAM const uint8_t *lp_filter_tile(const lp_stencil *stencil, const lp_tile *tile) {
    switch (stencil->kind) {
    case LP_STENCIL_BLUR:
        return lp_filter_blur(stencil, tile);
    case LP_STENCIL_MEDIAN:
        return lp_filter_median(stencil, tile);
    case LP_STENCIL_DISTANCE:
        return lp_filter_distance(stencil, tile);
    case LP_STENCIL_BLEND:
        return lp_filter_blend(stencil, tile);
    case LP_STENCIL_BOX_MINIMUM:
        return lp_filter_box_minimum(stencil, tile);
    case LP_STENCIL_DISC_MINIMUM:
        return lp_filter_disc_minimum(stencil, tile);
    default:
        return lp_filter_round_minimum(stencil, tile);
    }
}
