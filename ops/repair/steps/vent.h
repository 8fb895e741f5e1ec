/* The actions of the step that drills holes (vent.c), as the report words them (vent_report.c). */
#pragma once

#include "ops/repair/change.h"

void lp_hole_detail(const lp_repair_settings *settings, const lp_change *change, char *text,
                    size_t size);
json_t *lp_hole_members(const lp_repair_settings *settings, const lp_change *change);

/* Whether it is left because no hole had room. */
static inline bool lp_found_no_path(const lp_change *change) {
    return change->obstacle >= LP_NO_THIN_WALL && change->obstacle <= LP_CUTS_SUPPORT;
}
