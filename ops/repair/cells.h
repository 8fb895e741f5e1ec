/* Telling designed closed cells from stray bubbles. */
#pragma once

#include "ops/repair/section.h"

/* Adds a task beside a survey that measures each body of solid, and notes which body each cavity
 * lies in. `solid` is the survey's LP_SET_PARTS. */
lp_status lp_build_bodies(const lp_build *build, lp_labelled_ref solid, const lp_levels *levels,
                          lp_ref *out);

/* Gives the obstacle LP_CELLS to each fill whose trap is one of a part's closed cells. The proposal
 * has a change for each chosen finding. */
lp_status lp_keep_cells(const lp_proposal *proposal);
