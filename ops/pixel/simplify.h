/* A per-pixel program while it is being put together, with the layers that it reads. */
#pragma once

#include "engine/op.h"
#include "ops/pixel/program.h"

typedef struct {
    lp_pixel_program program;
    lp_ref inputs[LP_PIXEL_INPUTS];
} lp_pixel_formula;

/* The greys that a program's result may have. */
typedef struct {
    bool is_mask, is_flat;
    uint8_t grey; /* if it is flat */
} lp_pixel_range;

/* Turns every part that depends on one value into one table, and drops what the last step does
 * not need. */
lp_pixel_range lp_pixel_simplify(lp_pixel_formula *formula);
