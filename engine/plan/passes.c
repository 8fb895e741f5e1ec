/* From tasks to passes: which tasks run together, on which layers, how far ahead, and where. */
#include <string.h>

#include "engine/base/text.h"
#include "engine/plan/greys.h"

/* A pass in the making, with a draft stage for every task of the plan, by its id. */
typedef struct {
    lp_plan *plan;
    lp_stage *drafts;
    uint32_t *places;
    uint32_t layer_count;
} draft;

static bool runs(const lp_stage *stage) {
    return !lp_range_is_empty(stage->layers);
}

static bool is_read(const draft *pass, const lp_stage *reader, const lp_edge *edge) {
    return !lp_range_is_empty(lp_edge_reads(edge, reader->layers, pass->layer_count));
}

/* Demand flows back from the pass's ordered tasks; what it does not reach is dead. */
static void spread_demand(draft *pass, uint32_t number) {
    for (uint32_t id = pass->plan->task_count; id-- > 1;) {
        lp_stage *stage = &pass->drafts[id];
        lp_task *task = stage->task = pass->plan->tasks[id];
        if (task->def.kernel->ordered && task->def.kernel->cpu && task->needed &&
            task->pass == number)
            stage->layers = task->layers;
        for (const lp_edge *edge = task->edges; edge < task->edges + task->def.input_count;
             edge++) {
            if (!is_read(pass, stage, edge))
                continue;
            lp_stage *source = &pass->drafts[edge->task];
            source->layers = lp_range_hull(source->layers,
                                           lp_edge_reads(edge, stage->layers, pass->layer_count));
            source->lead = LP_MAX(source->lead, stage->lead + LP_MAX(edge->offset, 0));
        }
    }
}

static bool is_source(const lp_stage *stage) {
    const lp_task_def *def = &stage->task->def;
    return !def->input_count && !def->kernel->ordered && !stage->on_device;
}

/* A digest makes data of one layer of a source, on the CPU. It runs as soon as that layer is there,
 * so that the layer is not held while its step waits for others. This gives its source, or NULL. */
static const lp_stage *digested(const draft *pass, const lp_stage *stage) {
    const lp_task *task = stage->task;
    if (!runs(stage) || stage->on_device || task->def.type != LP_DATA ||
        task->def.input_count != 1 || task->edges->offset || task->edges->fixed)
        return NULL;
    const lp_stage *source = &pass->drafts[task->edges->task];
    return runs(source) && is_source(source) ? source : NULL;
}

static void advance_digests(draft *pass) {
    for (uint32_t id = 1; id < pass->plan->task_count; id++) {
        const lp_stage *source = digested(pass, &pass->drafts[id]);
        if (source)
            pass->drafts[id].lead = source->lead;
    }
}

/* A task goes to the GPU if all that it reads is already there, or comes straight from a source:
 * nothing travels down and up again. */
static void place_on_device(draft *pass) {
    for (uint32_t id = 1; id < pass->plan->task_count; id++) {
        lp_stage *stage = &pass->drafts[id];
        const lp_task *task = stage->task;
        stage->on_device =
            runs(stage) && (task->def.kernel->cuda || task->def.kernel == &lp_kernel_choose);
        for (const lp_edge *edge = task->edges; edge < task->edges + task->def.input_count;
             edge++) {
            const lp_stage *source = &pass->drafts[edge->task];
            /* A batch holds consecutive layers, so not layer 0 as well as far higher ones. */
            bool scattered = edge->fixed && source->layers.end > 1;
            if (is_read(pass, stage, edge) &&
                (scattered || !(source->on_device || is_source(source))))
                stage->on_device = false;
        }
    }
}

static void measure_reach(draft *pass) {
    for (uint32_t id = pass->plan->task_count; id-- > 1;) {
        lp_stage *stage = &pass->drafts[id];
        const lp_task *task = stage->task;
        if (task->def.kernel == &lp_kernel_choose && !stage->feeds_device)
            stage->on_device = false; /* the layers that it passes through need not travel */
        for (const lp_edge *edge = task->edges; edge < task->edges + task->def.input_count;
             edge++) {
            if (!is_read(pass, stage, edge))
                continue;
            lp_stage *source = &pass->drafts[edge->task];
            int32_t delay = edge->fixed ? 0 : source->lead - stage->lead - edge->offset;
            source->reach = LP_MAX(source->reach, delay);
            source->first_lasts |= edge->fixed || edge->offset < 0;
            source->feeds_host |= !stage->on_device;
            source->feeds_device |= stage->on_device;
            if (stage->on_device)
                source->device_reach = LP_MAX(source->device_reach, stage->device_reach + delay);
        }
    }
}

static lp_status add_stage(draft *pass, uint32_t id, lp_pass *out, lp_error *err) {
    pass->places[id] = out->stage_count;
    lp_stage *stage = &out->stages[out->stage_count++];
    *stage = pass->drafts[id];
    stage->edges = lp_plan_alloc(pass->plan, stage->task->def.input_count, sizeof *stage->edges);
    if (!stage->edges)
        return lp_fail_memory(err);
    for (uint32_t i = 0; i < stage->task->def.input_count; i++) {
        lp_edge *edge = &stage->edges[i];
        *edge = stage->task->edges[i];
        /* An input that lies wholly above the stack names no stage, and any will do. */
        edge->task = is_read(pass, stage, edge) ? pass->places[edge->task] : 0;
        edge->when = lp_range_meet(edge->when, stage->layers);
    }
    lp_range steps = {stage->layers.first - stage->lead, stage->layers.end - stage->lead};
    out->steps = lp_range_hull(out->steps, steps);
    return LP_OK;
}

enum { SOURCES, DEVICE, HOST, ORDERED, GROUP_COUNT };

static int group_of(const draft *pass, const lp_stage *stage) {
    if (stage->task->def.kernel->ordered)
        return ORDERED;
    return stage->on_device ? DEVICE : is_source(stage) || digested(pass, stage) ? SOURCES : HOST;
}

static lp_status order_stages(draft *pass, lp_pass *out, lp_error *err) {
    uint32_t count = 0;
    for (uint32_t id = 1; id < pass->plan->task_count; id++)
        count += runs(&pass->drafts[id]);
    out->stages = lp_plan_alloc(pass->plan, count, sizeof *out->stages);
    if (!out->stages)
        return lp_fail_memory(err);
    for (int group = SOURCES; group < GROUP_COUNT; group++) {
        out->device_first = group == DEVICE ? out->stage_count : out->device_first;
        out->device_end = group == HOST ? out->stage_count : out->device_end;
        for (uint32_t id = 1; id < pass->plan->task_count; id++) {
            const lp_stage *stage = &pass->drafts[id];
            if (runs(stage) && group == group_of(pass, stage))
                LP_TRY(add_stage(pass, id, out, err));
        }
    }
    return LP_OK;
}

/* Even black layers take room: a plan that could not hold those is refused before any work. */
static lp_status check_memory(const lp_plan *plan, const lp_pass *pass, lp_error *err) {
    const lp_stack *stack = &plan->input->stack;
    uint64_t layer = sizeof(lp_run) * (2 * (uint64_t)stack->height + stack->width), held = 1;
    for (const lp_stage *stage = pass->stages; stage < pass->stages + pass->stage_count; stage++)
        held += (uint64_t)LP_MIN(stage->reach, stage->layers.end - stage->layers.first);
    if (held * layer <= lp_pool_limit(plan->ctx->pool))
        return LP_OK;
    return lp_fail(err, LP_ERR_USAGE,
                   "%s: the plan holds %llu layers at once, which needs at least %s; the "
                   "memory limit is %s",
                   plan->input->file.path, (unsigned long long)held,
                   lp_mebibytes(held * layer).text,
                   lp_mebibytes(lp_pool_limit(plan->ctx->pool)).text);
}

static void mark_needed(lp_plan *plan) {
    for (uint32_t id = plan->task_count; id-- > 1;) {
        const lp_task *task = plan->tasks[id];
        if (!task->needed)
            continue;
        plan->pass_count = LP_MAX(plan->pass_count, task->pass + 1);
        if (task->def.after.task)
            plan->tasks[task->def.after.task]->needed = true;
        for (uint32_t i = 0; i < task->def.input_count; i++)
            plan->tasks[task->edges[i].task]->needed = true;
    }
}

lp_status lp_plan_passes(lp_plan *plan, lp_error *err) {
    mark_needed(plan);
    draft pass = {plan, lp_plan_alloc(plan, plan->task_count, sizeof *pass.drafts),
                  lp_plan_alloc(plan, plan->task_count, sizeof *pass.places),
                  plan->input->stack.layer_count};
    lp_pass *passes = lp_plan_alloc(plan, plan->pass_count, sizeof *passes);
    if (!pass.drafts || !pass.places || !passes)
        return lp_fail_memory(err);
    for (uint32_t number = 0; number < plan->first_pass; number++)
        passes[number] = plan->passes[number];
    plan->passes = passes;
    for (uint32_t number = plan->first_pass; number < plan->pass_count; number++) {
        memset(pass.drafts, 0, plan->task_count * sizeof *pass.drafts);
        spread_demand(&pass, number);
        place_on_device(&pass);
        advance_digests(&pass);
        measure_reach(&pass);
        LP_TRY(order_stages(&pass, &plan->passes[number], err));
        LP_TRY(check_memory(plan, &plan->passes[number], err));
        LP_TRY(lp_plan_merge_greys(plan, &plan->passes[number], err));
    }
    return LP_OK;
}
