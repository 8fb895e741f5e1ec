/* Turning consecutive steps into a batch for the GPU, and its results back into values. */
#include <stdlib.h>
#include <string.h>

#include "engine/run/sweep.h"

/* Busy layers go in small batches, and few at a time, so that little memory need be pinned. */
enum { BATCH_BYTES = 24 << 20, WINDOW_BYTES = 256 << 20 };

/* Under a tight limit, the window keeps to what the slabs can hold, and batches shrink with it. */
enum { LIMIT_PER_WINDOW = 8, LIMIT_PER_BATCH = 80 };

/* Whether the step after `steps` will join them if they wait. */
static bool more_will_come(const lp_sweep *sweep, lp_range steps) {
    bool pressing = steps.first == sweep->oldest; /* nothing retires until they have gone */
    if (steps.end >= sweep->end)
        return false;
    if (steps.end == sweep->next)
        return !pressing || (!sweep->starved && sweep->next - sweep->oldest < sweep->window);
    const lp_step *step = lp_step_at(sweep, steps.end);
    return step->route == LP_FOR_DEVICE && step->state != LP_STEP_ON_DEVICE &&
           !lp_step_awaits_host(sweep, step) && !(pressing && step->state == LP_STEP_STARVED);
}

lp_range lp_batch_due(const lp_sweep *sweep) {
    lp_range none = {0, 0}, steps = {sweep->oldest, 0};
    for (; steps.first < sweep->next; steps.first++) {
        const lp_step *step = lp_step_at(sweep, steps.first);
        if (step->state == LP_STEP_QUEUED)
            break;
        if (step->stage < sweep->pass->device_first)
            return none; /* a batch may need the layers below it */
    }
    for (steps.end = steps.first;
         steps.end < sweep->next && lp_step_at(sweep, steps.end)->state == LP_STEP_QUEUED;)
        if (++steps.end - steps.first >= sweep->batch_limit)
            return steps;
    return lp_range_is_empty(steps) || more_will_come(sweep, steps) ? none : steps;
}

void lp_batch_fit(lp_sweep *sweep) {
    size_t crossing = sweep->gpu == LP_GPU_GIVEN_UP ? 0 : sweep->bytes_up + sweep->bytes_down;
    size_t bytes = LP_MAX(crossing, 1);
    size_t lanes = sweep->gpu == LP_GPU_READY ? 2 * sweep->run->ctx->params.streams : 0;
    size_t limit = lp_pool_limit(sweep->run->ctx->pool);
    size_t batch_bytes = LP_MIN(limit / LIMIT_PER_BATCH, BATCH_BYTES);
    size_t window_bytes = LP_MIN(limit / LIMIT_PER_WINDOW, WINDOW_BYTES);
    size_t batch = LP_CLAMP(batch_bytes / bytes, 1, (size_t)sweep->batch_most);
    size_t workers = sweep->workers, most = LP_STEPS_PER_WORKER * workers + lanes * batch;
    sweep->batch_limit = (int32_t)batch;
    sweep->window = (int32_t)LP_CLAMP(window_bytes / bytes, workers, most);
}

/* What the host reads comes back. So does what later steps would read if the CPU took them. */
static lp_range wanted_layers(const lp_sweep *sweep, const lp_stage *stage, lp_range steps) {
    lp_range layers = {steps.first + stage->lead, steps.end + stage->lead};
    if (!stage->on_device || !(stage->feeds_host || sweep->on_both))
        return (lp_range){0, 0};
    if (!stage->feeds_host && !(stage->first_lasts && lp_range_holds(layers, 0)))
        layers.first = LP_MAX(layers.first, layers.end - stage->reach);
    return lp_range_meet(layers, stage->layers);
}

/* Fills all but the pointers into the flight's memory, and returns how much those need. */
static size_t size_slices(const lp_sweep *sweep, lp_range steps, lp_slice *slices) {
    const lp_pass *pass = sweep->pass;
    size_t bytes = 0;
    memset(slices, 0, pass->device_end * sizeof *slices);
    for (uint32_t i = pass->device_end; i-- > 0;) {
        const lp_stage *stage = &pass->stages[i];
        const lp_task_def *def = &stage->task->def;
        lp_slice *slice = &slices[i];
        slice->type = def->type;
        slice->wanted = wanted_layers(sweep, stage, steps);
        slice->layers = lp_range_hull(slice->layers, slice->wanted);
        if (!stage->on_device) {
            bytes += lp_range_size(slice->layers) * sizeof *slice->given;
            continue;
        }
        bytes += lp_range_size(slice->wanted) * sizeof *slice->results;
        slice->kernel = def->kernel;
        slice->chooses = def->kernel == &lp_kernel_choose;
        slice->args = def->args;
        slice->inputs = stage->edges;
        slice->input_count = def->input_count;
        for (const lp_edge *edge = stage->edges; edge < stage->edges + def->input_count; edge++) {
            lp_range read =
                lp_edge_reads(edge, slice->layers, sweep->run->plan.input->stack.layer_count);
            slices[edge->task].layers = lp_range_hull(slices[edge->task].layers, read);
        }
    }
    return bytes;
}

lp_status lp_batch_form(lp_sweep *sweep, lp_flight *flight, lp_error *err) {
    uint32_t count = sweep->pass->device_end;
    lp_buffer *memory = &flight->memory;
    /* Results leave room for the oldest step. Where the CPU cannot take over, they leave less than
     * sources do, which would starve them. */
    lp_headroom usual = sweep->on_both ? LP_LEAVES_HALF : LP_LEAVES_A_QUARTER;
    bool pressing = flight->steps.first == sweep->oldest && lp_range_size(flight->steps) == 1;
    flight->headroom = pressing ? LP_LEAVES_NONE : usual;
    flight->batch = (lp_batch){.stack = &sweep->run->plan.input->stack};
    LP_TRY(lp_buffer_resize(memory, count * sizeof(lp_slice), err));
    LP_TRY(lp_buffer_reserve(memory, size_slices(sweep, flight->steps, (lp_slice *)memory->data),
                             err));
    flight->batch.slices = flight->slices = (lp_slice *)memory->data;
    flight->batch.slice_count = count;

    void *spare = flight->slices + count;
    for (uint32_t i = 0; i < count; i++) {
        lp_slice *slice = &flight->slices[i];
        if (slice->kernel) {
            lp_buffer *result = slice->results = spare;
            for (size_t j = 0; j < lp_range_size(slice->wanted); j++)
                *result++ = (lp_buffer){.pool = sweep->run->ctx->pool,
                                        .headroom = flight->headroom,
                                        .crosses_bus = true};
            spare = result;
        } else {
            lp_buffer *given = spare;
            slice->given = given;
            for (int32_t layer = slice->layers.first; layer < slice->layers.end; layer++)
                *given++ = lp_slot_at(sweep, i, layer)->value->buffer;
            spare = given;
        }
    }
    return LP_OK;
}

lp_status lp_batch_land(lp_sweep *sweep, lp_flight *flight, bool keep, lp_error *err) {
    lp_status status = LP_OK;
    size_t bytes = 0;
    for (uint32_t i = 0; i < flight->batch.slice_count; i++) {
        const lp_slice *slice = &flight->slices[i];
        for (int32_t layer = slice->wanted.first; layer < slice->wanted.end; layer++) {
            lp_buffer *result = &slice->results[layer - slice->wanted.first];
            bytes += result->size;
            lp_value *value = keep ? malloc(sizeof *value) : NULL;
            if (value) {
                *value = (lp_value){*result, 1};
                lp_slot_at(sweep, i, layer)->value = value;
            } else {
                lp_buffer_release(result);
                status = keep ? lp_fail_memory(err) : status;
            }
        }
    }
    uint32_t count = lp_range_size(flight->steps);
    if (keep && count)
        sweep->bytes_down = bytes / count;
    return status;
}
