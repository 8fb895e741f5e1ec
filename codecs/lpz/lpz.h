/* Our own stack format, described in docs/lpz.md. */
#pragma once

#include "engine/codec.h"
#include "engine/layer/simd.h"

/* A layer as one LZ4 frame. Each needs one scratch buffer. */
lp_status lp_lpz_pack(const lp_simd *simd, const lp_layer *layer, lp_buffer *scratch,
                      lp_buffer *frame, lp_error *err);
lp_status lp_lpz_unpack(const lp_simd *simd, lp_bytes frame, uint32_t width, uint32_t height,
                        lp_buffer *scratch, lp_buffer *layer, lp_error *err);
