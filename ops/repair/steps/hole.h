/* The shortest holes that lead outside and cut nothing off. */
#pragma once

#include "ops/repair/level.h"

typedef struct {
    lp_change *change;
} lp_listed_change;

typedef LP_ARRAY(lp_listed_change) lp_change_list;

/* Seeks a hole for each change, from where its `hole` says, and passes over one good hole for each
 * of its `attempts`. It sets the change's `obstacle`, or else the hole's shape. No two may be for
 * one cavity. A second hole keeps away from that of the proposal's change for its cavity. */
lp_status lp_find_holes(const lp_proposal *proposal, const lp_repair_settings *settings,
                        const lp_change_list *changes);
