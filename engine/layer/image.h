/* Between the engine's layers and the callers' images. */
#pragma once

#include "engine/layer/simd.h"

static inline lp_image lp_layer_image(const lp_layer *layer) {
    return (lp_image){layer->width, layer->height, lp_layer_row(layer, 0), lp_layer_runs(layer)};
}

/* Checks a caller's runs, drops the empty ones and joins equal neighbours. */
lp_status lp_layer_from_image(const lp_simd *simd, lp_buffer *out, const lp_image *image,
                              lp_error *err);

lp_status lp_check_stride(uint32_t width, size_t stride, lp_error *err);
