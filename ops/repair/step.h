/* Steps are what a repair can do. Each is a file in steps/, and one entry of lp_repair_steps. The
 * loop (loop.c) proposes a step's changes, tries them on a draft and takes back those that do harm,
 * so a step only says which findings it is for and which pixels it would change. */
#pragma once

#include "ops/repair/draft.h"

/* What a step that `repeats` keeps from round to round, until another step changes the draft. */
typedef struct {
    void *data;
    void (*release)(void *data);
    bool is_old; /* it is of an earlier draft */
} lp_step_memory;

/* What a step would do to a draft. */
typedef struct {
    const lp_work *work;
    const lp_repair_settings *settings;
    const lp_draft *draft;
    /* If any of its actions is wanted: one for each of the draft's chosen findings, in their order.
     */
    lp_changes changes;
    lp_buffer spans;        /* each names its change by its index above; no two may overlap */
    const lp_changes *made; /* in earlier rounds; during a trial, this one's follow them */
    lp_struts struts;       /* each names its change by its index above */
    lp_step_memory *memory;
} lp_proposal;

/* Every hook is optional. */
typedef struct {
    const lp_action *actions;
    size_t action_count;
    /* Adds changes of its own, or gives some an obstacle before any is tried. */
    lp_status (*propose)(lp_proposal *proposal);
    /* Gives the spans of the active changes, and may set obstacles. It is called again after
     * changes have been taken back. */
    lp_status (*trace)(lp_proposal *proposal);
    /* Takes back the changes that failed of their purpose in `trial`, and says if there were any.
     */
    lp_status (*confirm)(lp_proposal *proposal, const lp_draft *trial, bool *failed);
    /* Adds advice to the changes that are left, when none could be made. */
    lp_status (*advise)(lp_proposal *proposal);
    uint32_t
        splits; /* the kinds of error of which it may mend a part, and leave the rest as several */
    bool repeats; /* the next round begins with it, as long as it has work */
} lp_repair_step;

extern const lp_repair_step lp_bridge_step, lp_drop_step, lp_delete_fill_step, lp_vent_step,
    lp_support_step;

/* In the order in which a round tries them. It ends with NULL. */
extern const lp_repair_step *const lp_repair_steps[];

/* Whether a floating body is small enough to delete. */
static inline bool lp_is_speck(const lp_repair_settings *settings, const lp_found *found) {
    return found->finding.kind == LP_KIND_ISLAND &&
           lp_reaches(settings->delete_up_to, found->finding.volume_mm3);
}

/* The change that a region's mark stands for, or NULL. */
static inline lp_change *lp_change_of(const lp_proposal *proposal, uint32_t mark) {
    return mark && mark != LP_FLAGGED ? &proposal->changes.items[mark - 1] : NULL;
}

static inline bool lp_mark_is(const lp_proposal *proposal, uint32_t mark, const lp_action *action) {
    const lp_change *change = lp_change_of(proposal, mark);
    return change && change->action == action && change->obstacle == LP_NO_OBSTACLE;
}
