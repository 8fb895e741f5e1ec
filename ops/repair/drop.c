/* Dropping empty layers. */
#include "ops/repair/state.h"

bool lp_mark_dropped(const lp_buffer *changes, bool *dropped) {
    size_t count;
    bool any = false;
    const lp_change *all = lp_changes_in(changes, &count);
    for (size_t i = 0; i < count; i++)
        for (uint32_t layer = all[i].cause.first;
             all[i].action == LP_DROP && layer <= all[i].cause.last; layer++)
            any = dropped[layer] = true;
    return any;
}

static bool is_everything(const lp_draft *draft, lp_scope layers) {
    return layers.first == draft->origin[0] &&
           layers.last == draft->origin[draft->reader.stack.layer_count - 1];
}

static lp_status propose(lp_proposal *proposal) {
    const lp_mender *mender = proposal->mender;
    const lp_buffer *empties = &mender->now.empties;
    if (!mender->settings->drop_empty || !lp_mends(mender->settings, LP_KIND_EMPTY))
        return LP_OK;
    for (size_t i = 0; i < empties->size / sizeof(lp_brief); i++) {
        const lp_brief *empty = (const lp_brief *)empties->data + i;
        lp_change change = {
            .action = LP_DROP,
            .kind = LP_KIND_EMPTY,
            .size = empty->depth_mm,
            .cause = empty->scope,
            .scope = empty->scope,
            .inside = {empty->scope.right / 2, empty->scope.bottom / 2, empty->scope.first}};
        if (!is_everything(mender->now.draft, empty->scope))
            LP_TRY(lp_buffer_append(&proposal->changes, &change, sizeof change, mender->work->err));
    }
    return LP_OK;
}

const lp_repair_step lp_drop_step = {.propose = propose};
