#include "engine/context.h"
#include "engine/nested.h"
#include "engine/plan/plan.h"

static const lp_spread *spread_of(const lp_work *work) {
    return *(const lp_spread *const *)work->args;
}

static lp_status do_portion(const lp_work *work) {
    const lp_spread *spread = spread_of(work);
    for (size_t i = work->layer; i < spread->count; i += work->stack->layer_count) {
        LP_TRY(lp_work_go_on(work));
        LP_TRY(spread->each(spread->user, i, work));
    }
    return LP_OK;
}

static lp_status gather(const lp_work *work) {
    lp_buffer *all = spread_of(work)->all;
    return all ? lp_buffer_append(all, work->in[0].data, work->in[0].size, work->err) : LP_OK;
}

static const lp_kernel portion_kernel = {.name = "share", .cpu = do_portion};
static const lp_kernel gather_kernel = {.name = "gather", .cpu = gather, .ordered = true};

static lp_status build_steps(const lp_build *build, void *spread, size_t most_steps) {
    lp_bytes args = {&spread, sizeof spread};
    lp_ref portions, gathers;
    LP_TRY(lp_build_task(build, &(lp_task_def){&portion_kernel, LP_DATA, .args = args}, &portions));
    lp_task_def def = {&gather_kernel, LP_NOTHING, args, &portions, .input_count = 1};
    LP_TRY(lp_build_task(build, &def, &gathers));
    lp_range *steps = &build->planner->tasks[gathers.task]->layers;
    steps->end = (int32_t)LP_MIN((size_t)steps->end, most_steps);
    return lp_build_report(build, gathers);
}

lp_status lp_build_spread(const lp_build *build, void *spread) {
    return build_steps(build, spread, SIZE_MAX);
}

/* Builds no more steps than there are indices, since an idle one would still wait for its turn. */
static lp_status build_busy_steps(const lp_build *build, void *spread) {
    return build_steps(build, spread, ((const lp_spread *)spread)->count);
}

lp_status lp_spread_run(const lp_work *work, const lp_reader *input, lp_spread spread) {
    if (!spread.count)
        return LP_OK;
    lp_nested *run;
    lp_status status = lp_nested_run(work, input, build_busy_steps, &spread, &run);
    lp_nested_release(run);
    return status;
}
