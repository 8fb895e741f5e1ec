/* Inflates to bytes, for colour and for busy layers: a row at a time, in a window that stays in the
 * cache.
 *
 * libdeflate only inflates whole images, which is 94 MB a thread at 16K and twice through main
 * memory; zlib streams, but copies a layer's long runs slowly. tests/bench/png_speed.c measures
 * all three. */
#pragma once

#include "codecs/png/blocks.h"

/* For `inflate_start` and `inflate_take` in codecs/common/simd.h. */
typedef struct lp_inflater {
    uint8_t *window, *taken, *made, *window_end;
    lp_blocks blocks;
} lp_inflater;
