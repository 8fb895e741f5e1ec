/* What each contact under a new, thin underside has to carry. */
#pragma once

#include "ops/forces/sections.h"

/* The part of an underside that is nearer to one contact than to any other. */
typedef struct {
    uint32_t overlap; /* the contact: an index among the layer's overlaps */
    float area, outline;
} lp_catchment;

/* The lp_catchment array of each layer, in the order of the overlaps; nearly always empty. */
lp_status lp_build_undersides(const lp_build *build, lp_labelled_ref solid, lp_ref overlaps,
                              lp_ref sections, lp_ref *out);
