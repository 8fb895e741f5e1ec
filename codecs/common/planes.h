/* One-bit planes, as cbddlp and Anycubic's pwsImg keep them: a byte for each run of up to 125
 * pixels. Greys are made of several planes, each the whole image at another threshold. */
#pragma once

#include "codecs/common/spans.h"

enum { LP_MAX_PLANES = 32 };

/* A pixel that is lit in c of the planes reads as `greys[c]`, which must rise from 0. */
typedef struct {
    uint32_t count;
    uint8_t thresholds[LP_MAX_PLANES], greys[LP_MAX_PLANES + 1];
} lp_plane_set;

/* One plane, as greys 0 and 1. */
lp_status lp_plane_read(lp_bytes data, lp_sink *sink, lp_error *err);

/* A plane that stops short is warned of. Uses three scratch buffers. */
lp_status lp_planes_decode(const lp_reader *reader, const lp_plane_set *set, const lp_bytes *planes,
                           lp_buffer *scratch, lp_buffer *layer, lp_error *err);

/* How many planes a new file gets: 8, or fewer on a panel so large that even a black layer would
 * take over 256 KiB. */
uint32_t lp_planes_for(const lp_stack *stack);

/* Fills a writer's `stored_grey`. */
void lp_planes_stored_greys(const lp_plane_set *set, uint8_t *stored_grey);

/* How many bytes it takes to cover exactly `pixels`; 0 if no run ends there. */
size_t lp_plane_size(lp_bytes data, uint64_t pixels);

/* Appends the plane that is lit from grey `threshold` up, and counts its lit pixels. */
lp_status lp_plane_encode(const lp_simd *simd, const lp_layer *layer, uint32_t threshold,
                          lp_buffer *out, uint32_t *lit, lp_error *err);
