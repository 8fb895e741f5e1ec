/* A detector finds one or more kinds with tasks of its own, and hands them to the check. The check
 * calls each detector that is named by a kind that it looks for, once, however many kinds name it.
 */
#pragma once

#include "engine/print/printers.h"
#include "ops/check/kinds.h"
#include "ops/regions/labels.h"
#include "ops/window/levels.h"

/* What the check has planned. The pointers last as long as the plan. */
typedef struct {
    const lp_check_rules *rules;
    uint32_t sought; /* a bit for each lp_kind that is looked for */
    const lp_levels *levels;
    const lp_printer *printer; /* the one that the rules name, or NULL */
    lp_ref from;               /* the layers that are checked */
    /* The solid mask, the same on all the exposures of a level, and its lp_regions with their
     * overlaps. Void has regions too if a sought kind has LP_NEEDS_VOIDS. */
    lp_labelled_ref solid;
    lp_ref overlaps;
} lp_detector_input;

/* Takes findings. */
typedef struct lp_findings lp_findings;

/* Numbers, grades, counts and lists a final finding, and passes it to the caller's `on_finding`. A
 * kind that is not sought is ignored. */
lp_status lp_findings_add(lp_findings *findings, const lp_finding *finding);

struct lp_detector {
    /* Adds its tasks, and gives the `state` that they share with the hooks below: allocate it, pass
     * it to lp_build_own(), and put its address in an ordered task's arguments. lp_build_report()
     * makes that task run. It must be in the first pass over `input->from`, and then finishes
     * before `collect` is called. */
    lp_status (*build)(const lp_build *build, const lp_detector_input *input, void **state);
    /* After the last layer: gives each finding to lp_findings_add(), in an order that is the same
     * on every run. `work` is the check's, for its stack and its error. */
    lp_status (*collect)(void *state, const lp_work *work, lp_findings *findings);
    /* Optional. Appends a sentence to `reasons` for each thing that it could not judge, which makes
     * the check incomplete. */
    lp_status (*add_reasons)(const void *state, json_t *reasons, lp_error *err);
    /* Optional. Adds members to the check's results, which are otherwise complete. */
    lp_status (*report)(const void *state, const lp_work *work, json_t *results);
};
