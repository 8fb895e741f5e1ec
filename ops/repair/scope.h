/* The findings to which `finding_at` limits a repair.
 *
 * A support seldom ends the matter: the other islands of its body come forward, and its tip may be
 * overloaded. So supports go to every finding but those that the first check found elsewhere. All
 * other actions go only to the findings at the places. */
#pragma once

#include "ops/repair/draft.h"

/* Where the findings lie that are to stay as they are: lp_voxel_key() in the source, rising. */
typedef LP_ARRAY(uint64_t) lp_spared;

/* Whether the finding's `model_mm` is the place `mm` of the settings. */
bool lp_lies_at(const lp_repair_settings *settings, const lp_finding *finding, const double mm[3]);

/* Whether it lies at a place of `finding_at`, or that has none. */
bool lp_is_singled_out(const lp_repair_settings *settings, const lp_finding *finding);

/* Lists the first draft's chosen findings that are not singled out. */
lp_status lp_spare_others(lp_spared *spared, const lp_draft *draft, lp_error *err);

bool lp_is_spared(const lp_spared *spared, const lp_draft *draft, const lp_finding *finding);
