/* The areas and bounds that some formats list for each layer. */
#pragma once

#include "engine/layer/simd.h"

/* A layer's lit pixels. `right` and `bottom` lie just beyond them. */
typedef struct {
    uint32_t pixels, regions, largest, smallest;
    uint32_t left, top, right, bottom;
} lp_footprint;

/* A pixel is lit unless `stored`, if given, maps its grey to 0. */
lp_status lp_footprint_of(const lp_simd *simd, const lp_layer *layer, const uint8_t *stored,
                          lp_buffer scratch[3], lp_footprint *footprint, lp_error *err);

/* Widens the sides of `footprint` to hold those of `more`. */
void lp_footprint_enclose(lp_footprint *footprint, lp_footprint more);
