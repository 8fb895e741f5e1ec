/* Blocks that hang on a hair within their layer. */
#pragma once

#include "ops/check/rules.h"

typedef struct {
    uint32_t half_box[2]; /* a hair is too narrow for a box of these radii */
    double least_share; /* percent: a region that rests on less is weak as a whole, and left out */
} lp_hair_rule;

/* The mask of those blocks in the mask `layer`, which lies on the mask `lower`. */
lp_status lp_build_hanging_blocks(const lp_build *build, lp_ref layer, lp_ref lower,
                                  lp_hair_rule rule, lp_ref *out);
