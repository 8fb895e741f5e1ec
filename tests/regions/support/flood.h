/* Masks to label, and their regions and overlaps by a flood fill of bitmaps. */
#pragma once

#include "tests/support/support.h"

/* Upright stripes that drift, so that bands are long, with blobs and specks that break them. */
void draw_stripes(test_dice *dice, const test_stack *stack, uint32_t layer, int32_t period);

typedef struct {
    uint32_t *of_pixel, count;
    lp_region *regions;
} flooded;

flooded flood_layer(const test_stack *stack, uint32_t layer, lp_label_rule rule);

/* Layer 0 is the upper. `list` has room for an overlap for each pixel. */
size_t count_overlaps(const test_stack *stack, const flooded both[2], lp_overlap *list);

/* Leaves no spare bytes, so that a sanitizer sees any read beyond the end. */
void *take_exactly(lp_buffer *buffer);
