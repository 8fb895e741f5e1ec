/* Which closed voids hold black. A cavity without any is deliberate dimming. */
#pragma once

#include "engine/op.h"

/* Each is the same on all the exposures of a level. */
typedef struct {
    lp_ref lit;   /* a layer that is 0 just where the level is black */
    lp_ref solid; /* one that reaches `solid_grey` just where the level is solid */
    int32_t solid_grey;
    lp_ref regions, middles; /* of that solid and its void */
} lp_black_input;

/* Gives a uint32_t for each void region that holds black and reaches no side of the screen: its
 * number. */
lp_status lp_build_black_voids(const lp_build *build, lp_black_input input, lp_ref *out);
