/* Unions, differences and boxes of masks on the CPU. They are quickest where neighbouring rows, or
 * the two masks, are alike. */
#pragma once

#include "engine/base/simd.h"
#include "engine/layer.h"

enum { LP_MASK_SCRATCH = 2 };

/* The grey that `spreads` is 255 for a union or a dilation, and 0 for an intersection or an
 * erosion. */
typedef struct {
    uint32_t spreads;
    lp_simd simd;
    lp_buffer *scratch; /* LP_MASK_SCRATCH of them */
    lp_error *err;
} lp_mask_work;

lp_status lp_mask_unite(const lp_layer *a, const lp_layer *b, lp_mask_work work, lp_buffer *out);

/* What is lit in `a` and not in `b`. */
lp_status lp_mask_subtract(const lp_layer *a, const lp_layer *b, lp_mask_work work, lp_buffer *out);

/* Over the offsets from -before to +after on each axis (0 is X). Pixels off the screen are ignored.
 * The time grows with the logarithm of the box's height, and not with its width. */
lp_status lp_mask_box(const lp_layer *mask, const uint32_t before[2], const uint32_t after[2],
                      lp_mask_work work, lp_buffer *out);
