/* What the changes come to, once the rounds are over. */
#pragma once

#include "ops/repair/draft.h"

typedef struct {
    uint32_t layers;               /* in which some pixel changes */
    double added_mm3, removed_mm3; /* of solid */
} lp_repair_totals;

/* Sets each change's `pixels`, `bounds` and `inside`, and what only supports have. `made` are the
 * changes of `draft`, in the order of their numbers. */
lp_status lp_measure_repair(const lp_work *work, const lp_draft *draft, const lp_changes *made,
                            lp_repair_totals *totals);
