/* Measures the resin of the layers that a writer is given, for the file's header. Exposures at one
 * Z cure the same slab, so each pixel of it counts once, with its highest grey. */
#pragma once

#include "engine/layer/levels.h"
#include "engine/layer/simd.h"

typedef struct {
    double mm3;
    uint32_t arrived; /* atomic: how many of its exposures are in `held` */
} lp_level_resin;

typedef struct {
    const lp_simd *simd;
    double pixel_mm2;
    uint32_t layer_count;
    lp_levels levels;
    lp_level_resin *of_level;
    lp_buffer *held; /* for each layer: a copy, until the other exposures of its level have come */
} lp_resin_gauge;

/* Release `self` even if this fails. */
lp_status lp_resin_gauge_init(lp_resin_gauge *self, const lp_simd *simd, const lp_stack *stack,
                              lp_error *err);
void lp_resin_gauge_release(lp_resin_gauge *self);

/* Any thread, in any order, and once for each layer. */
lp_status lp_resin_gauge_add(lp_resin_gauge *self, uint32_t index, const lp_layer *layer,
                             lp_error *err);

/* Greys count in proportion. 0 if the pixel size or the heights are unknown. */
double lp_resin_gauge_mm3(const lp_resin_gauge *self);
