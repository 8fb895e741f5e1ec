/* Every kind of finding by brute force, on bitmaps, straight from its definition and with no
 * engine code. What holds "among the layers printed so far" is labelled afresh for each layer. */
#pragma once

#include "tests/support/support.h"

enum { REFERENCE_MOST_LAYERS = 24 };

/* Lengths in Z are whole micrometres, and those in X and Y whole pixels. */
typedef struct {
    const test_stack *stack;
    int z_um[REFERENCE_MOST_LAYERS]; /* it rises or stays, and rises somewhere */
    int solid;
    int half_box[2], half_box_um, outlast_um;
    bool needs_walls; /* every choked cavity is small enough to be a gap in a lattice */
    int reach, drop_um, overhang_pixels;
    int weak_pixels, weak_percent, neck_pixels, neck_percent;
    int half_hair[2];
    int margin, machine_um;
} reference_setup;

/* Release `lines` with json_decref(), and the pixels of `masks` with free(). */
typedef struct {
    json_t *lines; /* reference_line() of each finding -> how many there are */
    test_stack masks[LP_KIND_HEIGHT + 1];
} reference_result;

reference_result reference_find(const reference_setup *setup);

/* Counts, in `lines`, the members of a finding that the reference knows. `variety` is an island's
 * `joins_layer`, a cavity's `is_closed` or a weak region's `is_neck`, or 2 for its `is_hair`. */
void reference_line(json_t *lines, const lp_finding *finding, uint32_t variety);
