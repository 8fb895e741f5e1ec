/* Physical layers, here called levels: consecutive layers at one Z are exposures of one level. */
#pragma once

#include "engine/op.h"

/* Heights are whole ticks of 0.1 µm, so that sums of them are exact. */
typedef struct {
    uint32_t first, last; /* the file's layers */
    uint32_t thickness;
    uint64_t top; /* the sum of the thicknesses up to here */
} lp_level;

typedef struct {
    uint32_t count;
    lp_level *levels;
    uint32_t *of_layer;
    double tick_mm; /* NAN if the file gives no heights; each level is then one tick */
    bool never_rises;
    uint32_t first_fall; /* the first layer that is lower than the one before; 0 if none is */
    uint32_t first_leap; /* likewise, the first that is far higher than a layer should be */
} lp_levels;

/* Release `levels` even if this fails. */
lp_status lp_levels_init(lp_levels *levels, const lp_stack *stack, lp_error *err);
void lp_levels_release(lp_levels *levels);

/* The levels, inclusive, whose middles lie within `mm` of that of `level`. */
void lp_levels_around(const lp_levels *levels, uint32_t level, double mm, uint32_t range[2]);

/* Tasks that read masks by level. Each gives the same mask on all the layers of a level, which the
 * last two also expect of `mask`. `*cut` is set if a layer that they need is too far off to read.
 */
typedef struct {
    const lp_build *build;
    const lp_levels *levels;
    bool *cut;
} lp_level_build;

/* The union of a level's exposures; that of lp_levels_around(); the mask of the level, under this
 * one unless it is the first, whose top is nearest to `mm` lower. */
lp_status lp_build_exposures(lp_level_build by, lp_ref mask, lp_ref *out);
lp_status lp_build_around(lp_level_build by, lp_ref mask, double mm, lp_ref *out);
lp_status lp_build_lower(lp_level_build by, lp_ref mask, double mm, lp_ref *out);
