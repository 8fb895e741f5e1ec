#include "engine/run/batch.h"

#include <assert.h>
#include <stdlib.h>

/* The layers of a stage that come back from the GPU. */
static lp_range wanted_layers(const lp_step_batch *batch, const lp_stage *stage) {
    lp_range layers = {batch->steps.first + stage->lead, batch->steps.end + stage->lead};
    if (!stage->on_device || !(stage->feeds_host || batch->cpu_may_follow))
        return (lp_range){0, 0};
    if (!stage->feeds_host && !(stage->first_lasts && lp_range_holds(layers, 0)))
        layers.first = LP_MAX(layers.first, layers.end - stage->reach);
    return lp_range_meet(layers, stage->layers);
}

/* Demand flows back from the wanted layers to the sources. Returns how many buffers they need. */
static size_t describe_stages(const lp_step_batch *batch, const lp_pass *pass,
                              lp_batch_stage *stages) {
    size_t buffers = 0;
    for (uint32_t i = pass->device_end; i-- > 0;) {
        const lp_stage *planned = &pass->stages[i];
        const lp_task_def *def = &planned->task->def;
        lp_batch_stage *stage = &stages[i];
        stage->type = def->type;
        stage->wanted = wanted_layers(batch, planned);
        stage->layers = lp_range_hull(stage->layers, stage->wanted);
        buffers += lp_range_size(planned->on_device ? stage->wanted : stage->layers);
        if (!planned->on_device)
            continue;
        stage->kernel = def->kernel;
        stage->chooses = def->kernel == &lp_kernel_choose || planned->passes_through;
        stage->args = def->args;
        stage->inputs = planned->edges;
        stage->input_count = def->input_count;
        for (const lp_edge *edge = stage->inputs; edge < stage->inputs + def->input_count; edge++) {
            lp_range read = lp_edge_reads(edge, stage->layers, batch->work.stack->layer_count);
            stages[edge->task].layers = lp_range_hull(stages[edge->task].layers, read);
        }
    }
    return buffers;
}

lp_status lp_batch_form(lp_step_batch *batch, const lp_plan *plan, const lp_pass *pass,
                        const lp_value_table *values, lp_error *err) {
    lp_batch_stage *stages = calloc(pass->device_end, sizeof *stages);
    batch->work = (lp_batch){.stack = &plan->input->stack, .stages = stages};
    lp_buffer *next = batch->buffers =
        stages ? calloc(describe_stages(batch, pass, stages) + 1, sizeof *next) : NULL;
    if (!next)
        return lp_fail_memory(err);
    batch->work.stage_count = pass->device_end;
    for (uint32_t i = 0; i < pass->device_end; i++) {
        lp_batch_stage *stage = &stages[i];
        stage->given = stage->results = next;
        for (uint32_t k = 0; k < lp_range_size(stage->wanted); k++)
            *next++ = (lp_buffer){.pool = plan->ctx->pool, .headroom = batch->headroom};
        for (int32_t layer = stage->layers.first; !stage->kernel && layer < stage->layers.end;
             layer++) {
            const lp_value *source = *lp_value_table_at(values, i, layer);
            assert(source);
            *next++ = source->buffer;
        }
    }
    return LP_OK;
}

lp_status lp_batch_store(lp_step_batch *batch, lp_value_table *values, size_t *bytes,
                         lp_error *err) {
    for (uint32_t i = 0; i < batch->work.stage_count; i++) {
        const lp_batch_stage *stage = &batch->work.stages[i];
        for (int32_t layer = stage->wanted.first; layer < stage->wanted.end; layer++) {
            lp_buffer *result = &stage->results[layer - stage->wanted.first];
            lp_value **place = lp_value_table_at(values, i, layer);
            assert(!*place);
            *place = lp_value_create(*result);
            if (!*place)
                return lp_fail_memory(err);
            *bytes += result->size;
            *result = (lp_buffer){0};
        }
    }
    return LP_OK;
}

void lp_batch_release(lp_step_batch *batch) {
    const lp_batch *work = &batch->work;
    for (const lp_batch_stage *stage = work->stages; stage < work->stages + work->stage_count;
         stage++)
        lp_buffers_release(stage->results, lp_range_size(stage->wanted));
    free((void *)work->stages);
    free(batch->buffers);
    *batch = (lp_step_batch){0};
}
