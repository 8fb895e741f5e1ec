/* Tasks that read masks by level. Each gives the same mask on all the layers of a level. */
#pragma once

#include "engine/layer/levels.h"
#include "engine/op.h"

typedef struct {
    const lp_build *build;
    const lp_levels *levels;
    bool *cut; /* set if a layer that a task needs is too far off to read */
} lp_level_build;

/* The union of a level's exposures. */
lp_status lp_build_exposures(lp_level_build by, lp_ref mask, lp_ref *out);

/* Adds a task for the union of two masks, which may have a form of their own. */
typedef lp_status lp_uniter(const lp_build *build, lp_ref a, lp_ref b, lp_ref *out);
lp_uniter lp_unite_masks;

/* The union of lp_levels_around(), and the mask of lp_levels_lower(). `mask` must be the same on
 * all the layers of a level. */
lp_status lp_build_around(lp_level_build by, lp_ref mask, double mm, lp_uniter *unite, lp_ref *out);
lp_status lp_build_lower(lp_level_build by, lp_ref mask, double mm, lp_ref *out);
