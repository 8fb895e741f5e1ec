/* Physical layers, here called levels: consecutive layers at one Z are exposures of one level.
 * A dummy layer belongs to the level of the layer after it. */
#pragma once

#include "engine/stack.h"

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

/* The thickness of the levels from `first` to `last`, inclusive. */
static inline double lp_levels_depth_mm(const lp_levels *levels, const lp_level *first,
                                        const lp_level *last) {
    return (double)(last->top - first->top + first->thickness) * levels->tick_mm;
}

/* The levels, inclusive, whose middles lie within `mm` of that of `level`. */
void lp_levels_around(const lp_levels *levels, uint32_t level, double mm, uint32_t range[2]);

/* The level whose top is nearest to `mm` lower. It is under `level`, unless that is the first. */
uint32_t lp_levels_lower(const lp_levels *levels, uint32_t level, double mm);

/* The level that holds a height above the plate, or else the nearest. */
uint32_t lp_levels_at(const lp_levels *levels, double mm);

static inline double lp_levels_middle_mm(const lp_levels *levels, uint32_t level) {
    const lp_level *at = &levels->levels[level];
    return ((double)at->top - at->thickness / 2.0) * levels->tick_mm;
}
