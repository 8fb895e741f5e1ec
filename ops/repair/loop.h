/* A repair goes in rounds. In each, the first step that has work proposes changes, a draft with
 * those changes is checked, and changes that did harm are taken back. It ends with a round in which
 * no step has anything to do, so a second repair changes nothing. Only then is the patch painted on
 * the layers (node.c), and the written file checked (verify.c). */
#pragma once

#include "ops/repair/measure.h"
#include "ops/repair/scope.h"
#include "ops/repair/step.h"

/* Only loop.c changes it while the rounds last. */
typedef struct {
    const lp_repair_settings *settings;
    const lp_reader *source;
    lp_draft *draft; /* with all the changes that are made; its spans name them by their numbers */
    lp_changes made, left;
    lp_spared spared;
    lp_step_memory memory;
    lp_repair_totals totals; /* once the rounds are over */
} lp_repair_loop;

/* Needs `settings` and `source`. Release the loop even if this fails. */
lp_status lp_repair_loop_run(lp_repair_loop *loop, const lp_work *work);
void lp_repair_loop_release(lp_repair_loop *loop);
