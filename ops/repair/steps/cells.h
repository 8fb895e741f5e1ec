/* Telling designed closed cells from stray bubbles. */
#pragma once

#include "ops/repair/step.h"

/* Gives the obstacle LP_CELLS to each change whose trap is one of a part's closed cells. */
lp_status lp_keep_cells(const lp_proposal *proposal);
