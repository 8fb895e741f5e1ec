/* The threads that carry steps through the stages. */
#include <assert.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "engine/run/sweep.h"

typedef struct {
    lp_sweep *sweep;
    lp_buffer scratch[LP_SCRATCH_COUNT];
    lp_bytes *in;
} worker;

void lp_sweep_fail(lp_sweep *sweep, int32_t step, const lp_error *err) {
    if (step >= sweep->end)
        return;
    sweep->failure = *err;
    sweep->end = step;
    sweep->next = LP_CLAMP(step, sweep->oldest, sweep->next);
    pthread_cond_broadcast(&sweep->work);
    pthread_cond_broadcast(&sweep->device_work);
    pthread_cond_signal(&sweep->ended);
}

/* Whether the step's next stage can run, or has nothing to do. */
static bool can_go_on(const lp_sweep *sweep, lp_step *step) {
    const lp_stage *stage = &sweep->pass->stages[step->stage];
    int32_t layer = step->number + stage->lead;
    if (!lp_range_holds(stage->layers, layer))
        return true;
    for (; step->edge < stage->task->def.input_count; step->edge++) {
        const lp_edge *edge = &stage->edges[step->edge];
        const lp_slot *slot = lp_slot_read(sweep, edge, layer);
        if (slot && slot->layer != lp_edge_layer(edge, layer) + 1)
            return false;
    }
    return !stage->task->def.kernel->ordered || sweep->tracks[step->stage].next_layer == layer;
}

static lp_step *find_parked(const lp_sweep *sweep) {
    for (int32_t number = sweep->oldest; number < sweep->next; number++) {
        lp_step *step = lp_step_at(sweep, number);
        if (step->state == LP_STEP_PARKED && can_go_on(sweep, step))
            return step;
    }
    return NULL;
}

/* Whether the last stage, such as writing, has a large layer lined up for every worker. More
 * steps would then only take memory. The GPU's batches need the whole window. */
static bool is_backed_up(const lp_sweep *sweep) {
    enum { MODEST_BYTES = 128 << 20 };
    const lp_context *ctx = sweep->run->ctx;
    int32_t end = sweep->oldest + (int32_t)ctx->params.threads;
    if (sweep->gpu == LP_GPU_READY || end > sweep->next || lp_pool_used(ctx->pool) < MODEST_BYTES)
        return false;
    for (int32_t number = sweep->oldest; number < end; number++)
        if (lp_step_at(sweep, number)->stage + 1 < sweep->pass->stage_count)
            return false;
    return true;
}

static bool can_start(const lp_sweep *sweep) {
    return sweep->next < sweep->end && sweep->next - sweep->oldest < sweep->window &&
           !sweep->starved && !is_backed_up(sweep);
}

void lp_sweep_nudge(lp_sweep *sweep) {
    if (sweep->idle && (can_start(sweep) || find_parked(sweep)))
        pthread_cond_signal(&sweep->work);
}

static lp_step *take_step(lp_sweep *sweep) {
    lp_step *step = find_parked(sweep);
    if (!step && can_start(sweep)) {
        step = lp_step_at(sweep, sweep->next);
        *step = (lp_step){.number = sweep->next++};
        lp_step_route(sweep, step);
    }
    return step;
}

static void gather_inputs(worker *self, const lp_stage *stage, int32_t layer) {
    for (uint32_t i = 0; i < stage->task->def.input_count; i++) {
        const lp_edge *edge = &stage->edges[i];
        const lp_slot *slot = lp_slot_read(self->sweep, edge, layer);
        const lp_task *source = self->sweep->run->plan.tasks[stage->task->edges[i].task];
        self->in[i] = (lp_bytes){0};
        if (slot)
            self->in[i] = lp_buffer_bytes(&slot->value->buffer);
        else if (lp_range_holds(edge->when, layer) && source->def.type != LP_DATA)
            self->in[i] = lp_buffer_bytes(&self->sweep->black.buffer);
    }
}

/* Calls the kernel, and leaves its value in the stage's slot. */
static lp_status call_kernel(worker *self, lp_step *step, lp_headroom headroom, lp_error *err) {
    lp_sweep *sweep = self->sweep;
    const lp_stage *stage = &sweep->pass->stages[step->stage];
    lp_pool *pool = sweep->run->ctx->pool;
    int32_t layer = step->number + stage->lead, forward = -1;
    gather_inputs(self, stage, layer);
    for (int i = 0; i < LP_SCRATCH_COUNT; i++) {
        self->scratch[i].size = 0;
        self->scratch[i].headroom = headroom;
    }
    /* Allocated first: a kernel that has succeeded, such as the reading of a pushed layer, may not
     * be able to run again. */
    lp_value *value = malloc(sizeof *value);
    if (!value)
        return lp_fail_memory(err);
    *value = (lp_value){.buffer = {.pool = pool, .headroom = headroom}};
    value->buffer.crosses_bus = step->route == LP_FOR_DEVICE && stage->feeds_device;
    lp_work work = lp_task_work(sweep->run, stage->task, err);
    work.layer = (uint32_t)layer;
    work.in = self->in;
    work.in_count = stage->task->def.input_count;
    work.out = &value->buffer;
    work.scratch = self->scratch;
    work.forward = &forward;
    double started = lp_now();
    atomic_store_explicit(&step->since, started, memory_order_relaxed);
    lp_status status = stage->task->def.kernel->cpu(&work);
    sweep->tracks[step->stage].nanoseconds += (uint64_t)(1e9 * (lp_now() - started));
    sweep->tracks[step->stage].made++;
    assert(status != LP_OK || forward >= 0 || stage->task->def.type == LP_NOTHING ||
           stage->task->def.type == LP_DATA || lp_layer_is_valid(lp_layer_in(work.out)));
    if (status != LP_OK || forward >= 0) {
        lp_buffer_release(&value->buffer);
        free(value);
    }
    if (status != LP_OK || lp_pool_used(pool) > lp_pool_limit(pool) / 4)
        lp_buffers_release(self->scratch, LP_SCRATCH_COUNT);
    LP_TRY(status);
    if (forward >= 0) {
        const lp_slot *slot = lp_slot_read(sweep, &stage->edges[forward], layer);
        value = slot ? slot->value : &sweep->black;
    }
    value->holders++;
    step->weight += step->stage < sweep->pass->device_first ? value->buffer.size : 0;
    lp_slot_at(sweep, step->stage, layer)->value = value;
    return LP_OK;
}

/* Why a worker puts a step down. */
typedef enum { GOING, WAITING, OUT_OF_ROOM, FAILED, AT_DEVICE, FINISHED } outcome;

/* Only the oldest step may use the second half of the memory, so it can always finish; a later
 * one that finds none left is tried again. */
static outcome run_stage(worker *self, lp_step *step, lp_error *err) {
    lp_sweep *sweep = self->sweep;
    const lp_stage *stage = &sweep->pass->stages[step->stage];
    int32_t layer = step->number + stage->lead;
    if (!(stage->on_device && step->route == LP_FROM_DEVICE)) {
        if (sweep->idle) {
            pthread_mutex_lock(&sweep->lock);
            lp_sweep_nudge(sweep);
            pthread_mutex_unlock(&sweep->lock);
        }
        bool may_wait = step->number != sweep->oldest && !stage->task->def.kernel->ordered;
        lp_status status = call_kernel(self, step, may_wait ? LP_LEAVES_HALF : LP_LEAVES_NONE, err);
        if (status == LP_ERR_MEMORY && may_wait)
            return OUT_OF_ROOM;
        if (status != LP_OK) {
            lp_task_place(sweep->run, stage->task, layer, err);
            return FAILED;
        }
    }
    lp_slot_publish(sweep, step->stage, layer);
    if (stage->task->def.kernel->ordered)
        sweep->tracks[step->stage].next_layer = layer + 1;
    for (uint32_t i = 0; i < stage->task->def.input_count; i++) {
        lp_slot *slot = lp_slot_read(sweep, &stage->edges[i], layer);
        if (slot)
            lp_slot_release(slot);
    }
    return GOING;
}

static void retire(lp_sweep *sweep) {
    int32_t before = sweep->oldest;
    while (sweep->oldest < sweep->next && lp_step_at(sweep, sweep->oldest)->state == LP_STEP_DONE) {
        sweep->weight += lp_step_at(sweep, sweep->oldest)->weight;
        lp_slots_retire(sweep, sweep->oldest++);
        sweep->run->done++;
    }
    for (int32_t i = sweep->oldest; sweep->oldest > before && sweep->starved && i < sweep->next;
         i++)
        if (lp_step_at(sweep, i)->state == LP_STEP_STARVED) {
            lp_step_at(sweep, i)->state = LP_STEP_PARKED;
            sweep->starved--;
        }
    if (lp_sweep_over(sweep)) {
        pthread_cond_broadcast(&sweep->work);
        pthread_cond_broadcast(&sweep->device_work);
        pthread_cond_signal(&sweep->ended);
    } else if (sweep->oldest > before) {
        lp_streams_mind_memory(sweep);
    }
}

/* Without the lock. */
static outcome carry(worker *self, lp_step *step, lp_error *err) {
    const lp_sweep *sweep = self->sweep;
    const lp_pass *pass = sweep->pass;
    for (; step->stage < pass->stage_count; step->edge = 0, step->stage++) {
        if (step->stage == pass->device_first && step->route == LP_FOR_DEVICE)
            return AT_DEVICE;
        const lp_stage *stage = &pass->stages[step->stage];
        if (!lp_range_holds(stage->layers, step->number + stage->lead))
            continue;
        if (step->number >= sweep->end || !can_go_on(sweep, step))
            return WAITING;
        outcome result = run_stage(self, step, err);
        if (result != GOING)
            return result;
    }
    return FINISHED;
}

static void put_down(lp_sweep *sweep, lp_step *step, outcome why, const lp_error *err) {
    step->state = LP_STEP_PARKED;
    if (why == FAILED) {
        lp_sweep_fail(sweep, step->number, err);
    } else if (why == OUT_OF_ROOM && step->number != sweep->oldest) {
        step->state = LP_STEP_STARVED;
        sweep->starved++;
    } else if (why == AT_DEVICE && step->route == LP_FOR_DEVICE) {
        step->state = LP_STEP_QUEUED;
        sweep->bytes_up = step->weight;
        lp_batch_fit(sweep);
    } else if (why == FINISHED) {
        sweep->run->usage.cpu_steps +=
            step->route == LP_FOR_CPU && lp_pass_uses_device(sweep->pass);
        step->state = LP_STEP_DONE;
        retire(sweep);
    }
    if (sweep->gpu == LP_GPU_READY && !lp_range_is_empty(lp_batch_due(sweep)))
        pthread_cond_signal(&sweep->device_work);
}

/* A worker that publishes a value looks at `idle` afterwards, and this looks for work after
 * raising it: one of the two sees the other. */
static void wait_for_work(lp_sweep *sweep) {
    sweep->idle++;
    if (!find_parked(sweep))
        pthread_cond_wait(&sweep->work, &sweep->lock);
    sweep->idle--;
}

/* CUDA starts on one thread, and far sooner if that has a core to itself. */
static bool makes_way(const lp_thread *thread) {
    return thread->index == 1 && thread->sweep->on_both && thread->sweep->gpu == LP_GPU_OPENING;
}

static bool start_worker(worker *self, lp_sweep *sweep) {
    *self = (worker){.sweep = sweep, .in = calloc(sweep->most_inputs + 1, sizeof *self->in)};
    lp_buffers_start(self->scratch, LP_SCRATCH_COUNT, sweep->run->ctx->pool);
    if (!self->in)
        lp_sweep_fail(sweep, INT32_MIN, &(lp_error){LP_ERR_MEMORY, "out of memory"});
    return self->in;
}

static void release_worker(worker *self) {
    lp_buffers_release(self->scratch, LP_SCRATCH_COUNT);
    free(self->in);
}

static void work_on(worker *self, lp_step *step) {
    lp_error err;
    step->state = LP_STEP_RUNNING;
    pthread_mutex_unlock(&self->sweep->lock);
    outcome why = carry(self, step, &err);
    pthread_mutex_lock(&self->sweep->lock);
    put_down(self->sweep, step, why, &err);
}

void *lp_worker_main(void *thread) {
    lp_sweep *sweep = ((lp_thread *)thread)->sweep;
    worker self;
    pthread_mutex_lock(&sweep->lock);
    bool started = start_worker(&self, sweep);
    while (started && !lp_sweep_over(sweep)) {
        if (makes_way(thread)) {
            lp_sweep_nudge(sweep);
            pthread_cond_wait(&sweep->device_work, &sweep->lock);
            continue;
        }
        lp_step *step = take_step(sweep);
        if (step)
            work_on(&self, step);
        else
            wait_for_work(sweep);
    }
    pthread_mutex_unlock(&sweep->lock);
    release_worker(&self);
    return NULL;
}

bool lp_step_awaits_host(const lp_sweep *sweep, const lp_step *step) {
    static const double patience = 0.01;
    return sweep->run->plan.input->codec->interrupt && step->state == LP_STEP_RUNNING &&
           step->stage < sweep->pass->device_first && step->since > 0 &&
           lp_now() - step->since > patience;
}

/* A step that could go on, and cannot come to wait for the host itself, but has no worker. */
static lp_step *find_stranded(const lp_sweep *sweep) {
    if (sweep->idle || sweep->gpu == LP_GPU_UNUSED || !sweep->run->plan.input->codec->interrupt)
        return NULL;
    for (int32_t number = sweep->oldest; number < sweep->next; number++) {
        const lp_step *step = lp_step_at(sweep, number);
        if (step->state == LP_STEP_RUNNING && !lp_step_awaits_host(sweep, step))
            return NULL;
    }
    lp_step *step = find_parked(sweep);
    return step && step->stage >= sweep->pass->device_first ? step : NULL;
}

void lp_worker_stand_in(lp_sweep *sweep) {
    worker self;
    if (!find_stranded(sweep) || !start_worker(&self, sweep))
        return;
    for (lp_step *step; (step = find_stranded(sweep));) {
        work_on(&self, step);
        lp_sweep_nudge(sweep);
    }
    release_worker(&self);
}
