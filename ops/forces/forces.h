/* The force on the plate at each layer, for those who want no findings. */
#pragma once

#include "ops/forces/rules.h"

/* Those of a check that is given no settings, as far as forces depend on them. */
extern const lp_load_rules lp_usual_load_rules;

/* Adds an ordered task that measures every layer of `from`, which is solid from the grey `solid`.
 * Its report is `force_n`. The stack must have a pixel size. */
lp_status lp_build_forces(const lp_build *build, lp_ref from, int32_t solid,
                          const lp_load_rules *rules, lp_ref *task);

/* In N, for a kernel that names that task as `after`. */
double lp_force_on_layer(const void *prior, uint32_t layer);
