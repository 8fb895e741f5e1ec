/* The connected bodies of solid, and the body that each cavity lies in. A check treats all that is
 * bonded to the plate as one, so it cannot tell one part from the next. */
#pragma once

#include "engine/layer/levels.h"
#include "ops/regions/labels.h"

/* A void region that lies wholly on solid, and the body that its first pixel lies on. */
typedef struct {
    uint32_t level, region_count, region, body;
} lp_void_floor;

typedef struct {
    LP_ARRAY(uint32_t) roots;       /* for each body, the one that it ends as a part of */
    LP_ARRAY(uint64_t) volumes;     /* of each root, in pixels times ticks */
    LP_ARRAY(lp_void_floor) floors; /* from the plate up */
    LP_ARRAY(uint32_t) body_of[2];  /* for each region of the last two levels */
} lp_bodies;

/* Adds an ordered task whose finished state is an lp_bodies. `solid` has labels for void too. */
lp_status lp_build_bodies(const lp_build *build, lp_labelled_ref solid, const lp_levels *levels,
                          lp_ref *out);
