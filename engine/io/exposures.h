/* A level as it is judged: the maximum of its exposures. */
#pragma once

#include "engine/codec.h"
#include "engine/layer/levels.h"

/* The first pixel, in raster order, that two layers both light. */
typedef struct {
    bool is_found;
    uint32_t x, y;
} lp_both_lit;

/* Each pixel's higher grey. */
lp_status lp_layer_brightest(const lp_layer *one, const lp_layer *other, lp_buffer *out,
                             lp_both_lit *both, lp_error *err);

/* Any thread. `scratch` is as for lp_reader_decode(). */
lp_status lp_level_decode(const lp_reader *reader, const lp_level *level, lp_buffer *scratch,
                          lp_buffer *out, lp_error *err);
