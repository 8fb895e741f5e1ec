/* A layer that is pushed as outlines: checked and copied by the caller's thread, and rasterised by
 * the worker that takes it. */
#pragma once

#include "engine/layer/join.h"
#include "engine/stack.h"

/* Puts the outlines in `out`, as one block without pointers, in the pixels of `stack`. */
lp_status lp_outlines_pack(const lp_stack *stack, const lp_polygon *outlines, size_t count,
                           lp_edge_mode edges, lp_buffer *out, lp_error *err);

/* Makes a layer of that block. */
lp_status lp_outlines_draw(const lp_simd *simd, const lp_stack *stack, lp_bytes packed,
                           lp_buffer *out, lp_error *err);
