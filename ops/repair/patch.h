/* A patch lists the pixels that a repair changes, as spans within rows. */
#pragma once

#include "engine/raster/raster.h"

typedef struct {
    uint64_t start; /* see lp_voxel_key() */
    uint32_t change;
    uint16_t length;
    uint8_t was, now; /* the greys, which differ */
} lp_patch_span;

/* All the pixels of a stack on one line, with room after each row. */
static inline uint64_t lp_voxel_key(uint32_t layer, uint32_t y, uint32_t x) {
    return (uint64_t)layer << 32 | y << 16 | x;
}

static inline uint32_t lp_span_layer(const lp_patch_span *span) {
    return (uint32_t)(span->start >> 32);
}

static inline uint32_t lp_span_y(const lp_patch_span *span) {
    return span->start >> 16 & 0xFFFF;
}

static inline uint32_t lp_span_x(const lp_patch_span *span) {
    return span->start & 0xFFFF;
}

/* Spans in order of place, of which none overlaps another. */
typedef struct {
    const lp_patch_span *first, *end;
} lp_patch;

static inline lp_patch lp_patch_in(const lp_buffer *spans) {
    const lp_patch_span *first = (const lp_patch_span *)spans->data;
    return (lp_patch){first, spans->size ? first + spans->size / sizeof *first : first};
}

/* Appends the spans in which the stroke would change `pixels`, which are those of `layer`. */
lp_status lp_patch_add(lp_buffer *spans, const lp_layer *pixels, uint32_t layer, lp_stroke stroke,
                       lp_error *err);

/* Makes a patch of spans that do not overlap. */
void lp_patch_sort(lp_buffer *spans);

/* Appends the patch that does `earlier` and then `later`. A pixel belongs to the last change that
 * touched it, and to none if it is back at its first grey. */
lp_status lp_patch_merge(lp_patch earlier, lp_patch later, lp_buffer *out, lp_error *err);

/* The part of the patch that lies in one layer. */
lp_patch lp_patch_of_layer(lp_patch patch, uint32_t layer);

/* Puts in `out` the layer with one layer's spans painted on it. */
lp_status lp_patch_paint(const lp_layer *layer, lp_patch patch, lp_buffer *out, lp_error *err);

/* Likewise for strokes, all in one `grey`. They are in raster order, and none is empty or overlaps
 * another. It works in `spans`, which are then no patch, since they lack the old greys. */
lp_status lp_strokes_paint(const lp_layer *layer, const lp_strokes *strokes, uint8_t grey,
                           lp_buffer *spans, lp_buffer *out, lp_error *err);
