#include "ops/forces/forces.h"

#include <stdlib.h>

#include "engine/context.h"
#include "ops/forces/pulls.h"
#include "ops/pixel/pixel.h"
#include "ops/window/levels.h"

const lp_load_rules lp_usual_load_rules = {.peel = NAN, .load_terms = (1U << LP_TERM_COUNT) - 1};

typedef struct {
    lp_levels levels;
    lp_load_model model;
} force_plan;

static lp_status start(const lp_work *work) {
    lp_pulls_init(work->state, *(const lp_load_model *const *)work->args, work->ctx->pool);
    return LP_OK;
}

static lp_status add_layer(const lp_work *work) {
    const lp_levels *levels = ((const lp_pulls *)work->state)->model->levels;
    lp_slice slice = {.level = levels->of_layer[work->layer],
                      .regions = work->in[0].data,
                      .sections = work->in[1].data};
    bool is_first_exposure = work->layer == levels->levels[slice.level].first;
    return is_first_exposure ? lp_pulls_advance(work->state, &slice, work->err) : LP_OK;
}

static lp_status report(const lp_work *work, json_t *node) {
    return lp_pulls_report(work->state, node, work->err);
}

static void destroy(void *state) {
    lp_pulls_release(state);
}

static const lp_kernel forces_kernel = {.name = "forces",
                                        .cpu = add_layer,
                                        .ordered = true,
                                        .state_size = sizeof(lp_pulls),
                                        .start = start,
                                        .report = report,
                                        .destroy = destroy};

static void release_plan(void *object) {
    lp_levels_release(&((force_plan *)object)->levels);
    free(object);
}

lp_status lp_build_forces(const lp_build *build, lp_ref from, int32_t solid,
                          const lp_load_rules *rules, lp_ref *task) {
    /* Whether a cup is sealed depends on all the layers below, whichever the node is for. */
    lp_build whole = *build;
    whole.first_layer = 0;
    whole.last_layer = build->stack->layer_count - 1;
    force_plan *plan = calloc(1, sizeof *plan);
    if (!plan)
        return lp_fail_memory(build->err);
    LP_TRY(lp_build_own(build, plan, release_plan));
    LP_TRY(lp_levels_init(&plan->levels, build->stack, build->err));
    plan->model = lp_load_model_of(rules, build->stack, &plan->levels);
    lp_ref mask, inputs[2];
    lp_labelled_ref labelled;
    LP_TRY(lp_pixel_threshold(&whole, from, solid, &mask));
    LP_TRY(
        lp_build_exposures((lp_level_build){&whole, &plan->levels, &(bool){false}}, mask, &mask));
    mask.shared = true;
    LP_TRY(
        lp_build_labels(&whole, mask, (lp_label_rule){.diagonal = true, .voids = true}, &labelled));
    LP_TRY(lp_build_overlaps(&whole, labelled, &inputs[0]));
    LP_TRY(lp_build_sections(&whole, labelled, &inputs[1]));
    const lp_load_model *model = &plan->model;
    lp_task_def def = {&forces_kernel,
                       LP_NOTHING,
                       {&model, sizeof(lp_load_model *)},
                       inputs,
                       .input_count = LP_COUNT(inputs)};
    return lp_build_task(&whole, &def, task);
}

double lp_force_on_layer(const void *prior, uint32_t layer) {
    const lp_pulls *pulls = prior;
    return pulls->forces.items[pulls->model->levels->of_layer[layer]];
}
