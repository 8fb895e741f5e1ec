/* The state of a search for what lies beyond an element's reach from a cover's solid. reach.c
 * explains it, and the table in ops/simd.h has its calls. */
#pragma once

#include "ops/neighbourhood/sweep.h"

typedef struct lp_reach {
    const lp_layer *cover;
    const lp_sweep *element;

    /* The caller sets the two above, and `start_reach` the rest. */
    const int32_t *half_widths; /* for each row of the window, from the top */
    uint32_t *first_y;          /* the row whose window begins each strip's arrays */
    int32_t *runs;              /* three arrays of `room` items for each strip */
    uint32_t window, room;      /* rows: those of the element, in whole vectors; and of a strip */
    uint32_t strip_shift;
} lp_reach;
