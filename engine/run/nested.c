#include "engine/nested.h"

#include <stdlib.h>
#include <string.h>

#include "engine/run/replay.h"
#include "engine/run/run.h"

/* A graph of one node, whose operation is the caller's function. */
struct lp_nested {
    lp_op op; /* first, so that `build->op` leads here */
    lp_nested_build *build;
    void *user;
    const lp_rerun *rerun; /* NULL if nothing is recorded */
    lp_source source;
    lp_node node, *order;
    lp_graph graph;
    lp_runner run;
    uint64_t steps; /* its share of the outer run's progress */
};

static lp_status build_node(const lp_build *build, lp_ref *result) {
    (void)result;
    lp_nested *nested = (lp_nested *)build->op;
    const lp_rerun *rerun = nested->rerun;
    LP_TRY(nested->build(build, nested->user));
    return rerun ? lp_replay_attach(build, rerun->earlier ? rerun->earlier->run.replay : NULL,
                                    rerun->changed, &nested->run.replay)
                 : LP_OK;
}

static bool tell_progress(void *user, uint64_t done, uint64_t total) {
    const lp_nested *nested = user;
    lp_runner *outer = nested->run.outer;
    uint64_t steps = total ? nested->steps * done / total : 0;
    return lp_runner_progress(outer, outer->done + steps, NULL) == LP_OK;
}

static void tell_finding(void *user, const lp_finding *finding) {
    const lp_run_params *params = &((const lp_nested *)user)->run.outer->params;
    if (params->on_finding)
        params->on_finding(params->user, finding);
}

void lp_nested_expect(const lp_build *build, uint32_t passes) {
    build->planner->nested_steps += (uint64_t)passes * build->stack->layer_count;
}

static bool go_on(void *outer, uint64_t done, uint64_t total) {
    (void)done, (void)total;
    return lp_runner_progress(outer, ((const lp_runner *)outer)->done, NULL) == LP_OK;
}

lp_run_params lp_nested_uncounted(const lp_work *work) {
    return (lp_run_params){LP_INIT(lp_run_params), .on_progress = go_on, .user = (void *)work->run};
}

/* The outer run will name its input again. */
static void unplace(const lp_runner *outer, lp_error *err) {
    const char *path = outer->plan.input->file.path;
    size_t length = strlen(path);
    if (strncmp(err->message, path, length) == 0 && strncmp(err->message + length, ": ", 2) == 0)
        memmove(err->message, err->message + length + 2, strlen(err->message) - length - 1);
}

static lp_status create(const char *name, const char *op, lp_nested_build *build, void *user,
                        lp_nested **out, lp_error *err) {
    lp_nested *nested = *out = malloc(sizeof *nested);
    if (!nested)
        return lp_fail_memory(err);
    *nested = (lp_nested){.op = {.name = op, .statistics = true, .build = build_node},
                          .build = build,
                          .user = user,
                          .node = {.name = name,
                                   .op = &nested->op,
                                   .params = nested, /* any address: none are read */
                                   .from = &nested->source,
                                   .from_count = 1},
                          .order = &nested->node,
                          .graph = {.nodes = &nested->node,
                                    .node_count = 1,
                                    .order = &nested->order,
                                    .live_count = 1},
                          .run.report = json_object()};
    return nested->run.report ? LP_OK : lp_fail_memory(err);
}

static lp_status execute(lp_nested *nested, lp_context *ctx, const lp_reader *input,
                         const lp_run_params *params, lp_error *err) {
    lp_runner *run = &nested->run;
    run->ctx = ctx;
    lp_params_copy(&run->params, sizeof run->params, params);
    LP_TRY(lp_plan_build(ctx, &nested->graph, input, &run->plan, err));
    for (uint32_t id = 1; id < run->plan.task_count; id++)
        run->plan.tasks[id]->node = NULL; /* any outer run names its node in errors */
    return lp_runner_execute(run, err);
}

lp_status lp_nested_run(const lp_work *work, const lp_reader *input, lp_nested_build *build,
                        void *user, lp_nested **out) {
    return lp_nested_rerun(work, input, build, user, NULL, out);
}

lp_status lp_nested_rerun(const lp_work *work, const lp_reader *input, lp_nested_build *build,
                          void *user, const lp_rerun *rerun, lp_nested **out) {
    /* The tasks of a run that is itself nested name no node, but its graph has only one. */
    const lp_node *parent = work->run->plan.tasks[work->task]->node;
    parent = parent ? parent : work->run->plan.graph->nodes;
    LP_TRY(create(parent->name, parent->op->name, build, user, out, work->err));
    lp_nested *nested = *out;
    nested->rerun = rerun;
    lp_runner *outer = nested->run.outer = (lp_runner *)work->run;
    nested->steps = input->stack.layer_count;
    /* One more is always expected, so that the progress is not whole before the last. */
    uint64_t expected = LP_MAX(outer->expected, 2 * nested->steps);
    outer->total += expected - outer->expected;
    outer->expected = expected - nested->steps;
    lp_run_params params = {LP_INIT(lp_run_params), .on_progress = tell_progress,
                            .on_finding = tell_finding, .user = nested,
                            .most_listed = lp_work_most_listed(work)};
    lp_status status = execute(nested, outer->ctx, input, &params, work->err);
    if (status != LP_OK)
        unplace(outer, work->err);
    outer->done += nested->steps;
    return status;
}

lp_status lp_run_tasks(lp_context *ctx, const lp_reader *input, const lp_run_params *params,
                       lp_nested_build *build, void *user, json_t **results, lp_error *err) {
    lp_error unread;
    lp_nested *run;
    lp_status status = create("tasks", "tasks", build, user, &run, err);
    if (status == LP_OK)
        status = execute(run, ctx, input, params, err ? err : &unread);
    if (results) {
        *results = status == LP_OK ? json_incref(lp_nested_results(run)) : NULL;
        json_object_del(*results, "op");
    }
    lp_nested_release(run);
    return status;
}

void lp_nested_release(lp_nested *nested) {
    if (!nested)
        return;
    lp_plan_release(&nested->run.plan);
    json_decref(nested->run.report);
    free(nested);
}

const void *lp_nested_state(const lp_nested *nested, lp_ref task) {
    return nested->run.plan.tasks[task.task]->state;
}

json_t *lp_nested_results(const lp_nested *nested) {
    return json_object_get(json_object_get(nested->run.report, "nodes"), nested->node.name);
}
