/* A hole is held as a cylinder, and becomes pixels only when a level is painted. */
#pragma once

#include "ops/repair/steps/band.h"

double lp_hole_length(const lp_hole *hole);

/* The pixels and levels that hold it, and `around` millimetres more to each side. */
lp_bounds lp_hole_bounds(const lp_draft *draft, const lp_hole *hole, double around);

/* Appends the pixels of a level whose middles lie in the hole, as black strokes of `change`. */
lp_status lp_hole_stroke(const lp_draft *draft, const lp_hole *hole, uint32_t level,
                         uint32_t change, lp_strokes *strokes, lp_error *err);

/* Appends the spans of the holes of all the active changes. Each level is decoded once. */
lp_status lp_holes_paint(lp_proposal *proposal);
