/* The calls with which operations add their tasks to the plan. */
#include <assert.h>
#include <libdeflate.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "engine/job/lifts.h"
#include "engine/plan/lifts.h"
#include "engine/plan/plan.h"

static bool own(lp_plan *plan, void *object, void (*release)(void *object)) {
    lp_owned *owned = malloc(sizeof *owned);
    if (!owned) {
        release(object);
        return false;
    }
    *owned = (lp_owned){object, release, plan->owned};
    plan->owned = owned;
    return true;
}

lp_status lp_build_own(const lp_build *build, void *object, void (*release)(void *object)) {
    return own(build->planner, object, release) ? LP_OK : lp_fail_memory(build->err);
}

static void close_reader(void *reader) {
    lp_reader_close(reader);
}

lp_status lp_build_open(const lp_build *build, const char *path, const lp_reader_params *params,
                        lp_reader **reader) {
    LP_TRY(lp_reader_open(build->ctx, path, params, reader, build->err));
    return lp_build_own(build, *reader, close_reader);
}

static void release_node_file(void *object) {
    lp_node_file *file = object;
    lp_output_close(&file->output);
    lp_free(file->path);
}

lp_status lp_build_output(const lp_build *build, const char *pattern, const char **path,
                          lp_output **output) {
    lp_plan *plan = build->planner;
    lp_node_file *file = lp_plan_alloc(plan, 1, sizeof *file);
    if (!file || !own(plan, file, release_node_file) ||
        !(file->path = lp_path_for(pattern, plan->input->file.path)))
        return lp_fail_memory(build->err);
    file->next = plan->node_files;
    plan->node_files = file;
    *path = file->path;
    *output = &file->output;
    return LP_OK;
}

void *lp_plan_alloc(lp_plan *plan, size_t count, size_t size) {
    void *memory = calloc(LP_MAX(count, 1), LP_MAX(size, 1));
    return memory && own(plan, memory, free) ? memory : NULL;
}

void *lp_build_alloc(const lp_build *build, size_t count, size_t size) {
    return lp_plan_alloc(build->planner, count, size);
}

static lp_edge edge_of(const lp_build *build, const lp_task_def *def, const lp_range *when,
                       uint32_t i) {
    lp_ref ref = def->inputs[i];
    lp_range all = {0, (int32_t)build->stack->layer_count};
    return (lp_edge){ref.task, ref.fixed ? 0 : ref.offset, ref.fixed, when ? when[i] : all};
}

static lp_range layers_of(const lp_build *build, const lp_task_def *def) {
    if (!def->kernel->ordered)
        return (lp_range){0, 0};
    return (lp_range){(int32_t)build->first_layer, (int32_t)build->last_layer + 1};
}

static uint64_t hash_of(const lp_build *build, const lp_task_def *def) {
    uint64_t hash = def->args.size ? libdeflate_crc32(0, def->args.data, def->args.size) : 0;
    for (uint32_t i = 0; i < def->input_count; i++)
        hash = hash * 1021 + def->inputs[i].task;
    return hash + (uint32_t)layers_of(build, def).first;
}

static bool same_range(lp_range a, lp_range b) {
    return a.first == b.first && a.end == b.end;
}

static bool is_same(const lp_build *build, const lp_task *task, const lp_task_def *def,
                    const lp_range *when) {
    const lp_task_def *old = &task->def;
    if (old->kernel != def->kernel || old->type != def->type || old->args.size != def->args.size ||
        old->input_count != def->input_count || old->after.task != def->after.task ||
        !same_range(task->layers, layers_of(build, def)) ||
        (def->args.size && memcmp(old->args.data, def->args.data, def->args.size) != 0))
        return false;
    for (uint32_t i = 0; i < def->input_count; i++) {
        lp_edge a = task->edges[i], b = edge_of(build, def, when, i);
        if (a.task != b.task || a.offset != b.offset || a.fixed != b.fixed ||
            !same_range(a.when, b.when))
            return false;
    }
    return true;
}

static lp_status make_room(lp_plan *plan, lp_error *err) {
    uint32_t count = plan->task_count;
    if (count >= LP_MAX_TASKS)
        return lp_fail(err, LP_ERR_USAGE, "the plan needs more than the limit of %d tasks",
                       LP_MAX_TASKS);
    if (count & (count - 1))
        return LP_OK;
    lp_task **tasks = lp_plan_alloc(plan, 2 * (size_t)count, sizeof(lp_task *));
    if (!tasks)
        return lp_fail_memory(err);
    for (uint32_t i = 1; i < count; i++)
        tasks[i] = plan->tasks[i];
    plan->tasks = tasks;
    return LP_OK;
}

static lp_status add_task(const lp_build *build, const lp_task_def *def, const lp_range *when,
                          lp_task **out) {
    lp_plan *plan = build->planner;
    LP_TRY(make_room(plan, build->err));
    lp_task *task = lp_plan_alloc(plan, 1, sizeof *task);
    lp_ref *inputs = lp_plan_alloc(plan, def->input_count, sizeof *inputs);
    lp_edge *edges = lp_plan_alloc(plan, def->input_count, sizeof *edges);
    void *args = lp_plan_alloc(plan, 1, def->args.size);
    void *state = lp_plan_alloc(plan, 1, def->kernel->state_size);
    if (!task || !inputs || !edges || !args || !state)
        return lp_fail_memory(build->err);
    *task = (lp_task){.def = *def,
                      .kernel = def->kernel,
                      .id = plan->task_count,
                      .node = plan->node,
                      .phase = plan->phase,
                      .edges = edges,
                      .pass = plan->first_pass,
                      .layers = layers_of(build, def),
                      .state = state};
    task->def.inputs = inputs;
    task->def.args.data = def->args.size ? memcpy(args, def->args.data, def->args.size) : args;
    if (def->after.task)
        task->pass = plan->tasks[def->after.task]->pass + 1;
    for (uint32_t i = 0; i < def->input_count; i++) {
        inputs[i] = def->inputs[i];
        edges[i] = edge_of(build, def, when, i);
        task->pass = LP_MAX(task->pass, plan->tasks[inputs[i].task]->pass);
    }
    *out = plan->tasks[plan->task_count++] = task;
    return LP_OK;
}

lp_status lp_plan_task(const lp_build *build, const lp_task_def *def, const lp_range *when,
                       lp_ref *out) {
    assert(!def->kernel->ignores_layer || def->type == LP_DATA);
    uint64_t hash = hash_of(build, def);
    lp_task **bucket = &build->planner->buckets[hash % LP_TASK_BUCKETS], *task = *bucket;
    while (task && !(task->hash == hash && is_same(build, task, def, when)))
        task = task->same_bucket;
    if (!task) {
        LP_TRY(add_task(build, def, when, &task));
        task->hash = hash;
        task->same_bucket = *bucket;
        *bucket = task;
    }
    *out = (lp_ref){.task = task->id};
    return LP_OK;
}

lp_status lp_build_task(const lp_build *build, const lp_task_def *def, lp_ref *out) {
    return lp_plan_task(build, def, NULL, out);
}

const lp_task_def *lp_build_peek(const lp_build *build, lp_ref ref) {
    return &build->planner->tasks[ref.task]->def;
}

bool lp_build_is_flat(const lp_build *build, lp_ref ref, uint8_t *grey) {
    const lp_task_def *def = lp_build_peek(build, ref);
    bool flat = def->kernel == &lp_kernel_flat && ref.fixed;
    if (flat)
        *grey = *(const uint8_t *)def->args.data;
    return flat;
}

lp_status lp_build_flat(const lp_build *build, uint8_t grey, lp_ref *out) {
    lp_task_def def = {.kernel = &lp_kernel_flat,
                       .type = grey == 0 || grey == 255 ? LP_MASK : LP_GREY,
                       .args = {&grey, 1}};
    LP_TRY(lp_build_task(build, &def, out));
    out->fixed = true;
    return LP_OK;
}

lp_ref lp_build_input(const lp_build *build) {
    return build->planner->input_ref;
}

lp_status lp_build_report(const lp_build *build, lp_ref ref) {
    lp_plan *plan = build->planner;
    lp_reporter *reporter = lp_plan_alloc(plan, 1, sizeof *reporter);
    if (!reporter)
        return lp_fail_memory(build->err);
    *reporter = (lp_reporter){.node = plan->node, .task = plan->tasks[ref.task]};
    *plan->reporters_end = reporter;
    plan->reporters_end = &reporter->next;
    return LP_OK;
}

lp_status lp_build_edit(const lp_build *build, lp_ref ref) {
    lp_plan *plan = build->planner;
    lp_product *product = &plan->products[plan->node - plan->graph->nodes];
    lp_edit_link *link = lp_plan_alloc(plan, 1, sizeof *link);
    if (!link)
        return lp_fail_memory(build->err);
    *link = (lp_edit_link){plan->tasks[ref.task], product->edits};
    product->edits = link;
    return LP_OK;
}

/* The node that is the first source, or NULL. */
static const lp_node *parent_of(const lp_node *node) {
    return node->from_count && node->from[0].kind == LP_FROM_NODE ? node->from[0].node : NULL;
}

bool lp_build_precedes_settings_edit(const lp_build *build) {
    const lp_graph *graph = build->planner->graph;
    for (uint32_t i = 0; i < graph->live_count; i++)
        for (const lp_node *node = graph->order[i]; node && graph->order[i]->op->edits_settings;
             node = parent_of(node))
            if (node == build->planner->node)
                return true;
    return false;
}

bool lp_build_follows_settings_edit(const lp_build *build) {
    const lp_node *node = build->planner->node;
    while (node && !node->op->edits_settings && !node->op->list)
        node = parent_of(node);
    return node && !node->op->list; /* a new list of layers has the edits in its stack */
}

bool lp_build_has_pending_lifts(const lp_build *build) {
    const lp_node *parent = parent_of(build->planner->node);
    return parent && !parent->op->list &&
           lp_job_has_pending_lifts(&build->planner->graph->job, parent->name);
}

lp_status lp_build_pixels(const lp_build *build, const char *param, lp_length length,
                          int32_t pixels[2]) {
    const double *pitch = build->stack->pixel_mm;
    if (length.in_mm && length.value != 0 && !(pitch[0] > 0 && pitch[1] > 0))
        return lp_fail(build->err, LP_ERR_USAGE,
                       "'%s' is in millimetres, but %s does not give its pixel size; use px, or "
                       "give `pixel-size`",
                       param, build->planner->input->file.path);
    for (int axis = 0; axis < 2; axis++) {
        double count =
            length.in_mm && length.value != 0 ? length.value / pitch[axis] : length.value;
        /* Files hold sizes in single precision: an exact half must not round down because of it. */
        count = copysign(floor(fabs(count) * (1 + 1e-6) + 0.5), count);
        pixels[axis] = (int32_t)LP_CLAMP(count, -4.0 * LP_MAX_SIDE, 4.0 * LP_MAX_SIDE);
    }
    if (length.value != 0 && !pixels[0] && !pixels[1] && !build->planner->node->ramps)
        lp_build_warn(build, "'%s' of %g%s rounds to no pixels at all", param, length.value,
                      length.in_mm ? "mm" : "px");
    return LP_OK;
}

void lp_build_warn(const lp_build *build, const char *format, ...) {
    char message[512];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    const char *path = build->planner->input->file.path;
    if (build->planner->graph->node_count == 1) /* as in a check, whose user wrote no job */
        lp_warn(build->ctx, "%s: %s", path, message);
    else
        lp_warn(build->ctx, "%s: node '%s': %s", path, build->name, message);
}
