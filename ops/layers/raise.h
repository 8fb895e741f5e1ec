/* Lifting a part, for `raise` and for a repair that supports it. */
#pragma once

#include "ops/layers/heights.h"

/* Lists `added` layers and then the part's. They are black, or if `extend` like its lowest. */
lp_status lp_list_raised(const lp_build *build, const lp_heights *from, uint64_t added, bool extend,
                         lp_layer_list *list);
