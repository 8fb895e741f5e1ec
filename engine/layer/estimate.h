/* The resin volume, which headers hold only for display. */
#pragma once

#include "engine/layer.h"
#include "engine/layer/simd.h"
#include "engine/stack.h"

/* The resin that a layer of this stack cures, counting greys in proportion. */
double lp_estimate_mm3(const lp_simd *simd, const lp_stack *stack, const lp_layer *layer);
