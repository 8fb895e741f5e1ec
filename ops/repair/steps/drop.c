/* Dropping empty layers. The draft leaves them out, and lowers the layers above. */
#include "ops/repair/step.h"

static const lp_action drop = {.name = "drop",
                               .done = "dropped",
                               .why = "Nothing cures in an empty layer.",
                               .rank = 2,
                               .drops_layers = true};

static bool is_everything(const lp_draft *draft, lp_bounds layers) {
    return layers.first == lp_draft_origin(draft, 0) &&
           layers.last == lp_draft_origin(draft, draft->stack->layer_count - 1);
}

static lp_status propose(lp_proposal *proposal) {
    const lp_draft_findings *empties = &proposal->draft->empties;
    if (!proposal->settings->drop_empty || !(proposal->settings->check.only >> LP_KIND_EMPTY & 1))
        return LP_OK;
    for (size_t i = 0; i < LP_ARRAY_COUNT(empties); i++) {
        lp_bounds layers = empties->items[i].bounds;
        lp_change change = {.action = &drop,
                            .kind = LP_KIND_EMPTY,
                            .size = empties->items[i].depth_mm,
                            .cause = layers,
                            .bounds = layers,
                            .inside = {layers.right / 2, layers.bottom / 2, layers.first}};
        bool is_lift = layers.first < proposal->settings->raised.first_layer;
        if (!is_lift && !is_everything(proposal->draft, layers))
            LP_TRY(LP_ARRAY_PUSH(&proposal->changes, &change, proposal->work->err));
    }
    return LP_OK;
}

const lp_repair_step lp_drop_step = {&drop, 1, .propose = propose};
