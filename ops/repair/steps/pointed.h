/* The floating bodies that `delete_at` points to. */
#pragma once

#include "ops/repair/step.h"

/* Which body a place means is known only from the pixels, so `deletion` is due for every body at
 * first. This takes it from those that are no specks and that no place means, and lists the places
 * that mean none. */
lp_status lp_keep_unpointed(lp_proposal *proposal, const lp_action *deletion);
