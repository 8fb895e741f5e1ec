/* The tasks that the geometry operations are made of. */
#pragma once

#include "engine/layer/geometry.h"
#include "engine/op.h"

/* Replaces `*layers` by what `kernel` makes of them. A mask stays one if it `keeps_greys`. */
lp_status lp_build_step(const lp_build *build, const lp_kernel *kernel, lp_bytes args,
                        bool keeps_greys, lp_ref *layers);

/* Each replaces `*layers` by the result, and loses what leaves the screen. */
lp_status lp_build_flip(const lp_build *build, lp_mirror mirror, lp_ref *layers);
lp_status lp_build_place(const lp_build *build, lp_placement placement, lp_ref *layers);
lp_status lp_build_transpose(const lp_build *build, lp_ref *layers);

/* Fails the run at the first layer on which `placement` would take a lit pixel off the screen.
 * If `transposed`, it applies to the extent with X and Y swapped. */
lp_status lp_build_stay_on_screen(const lp_build *build, lp_ref layers, lp_placement placement,
                                  bool transposed);

/* Likewise, for a task that gives each layer's lp_extent. */
lp_status lp_build_extent_check(const lp_build *build, lp_ref extent, lp_placement placement);
