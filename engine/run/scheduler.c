/* Runs a pass on many cores, in bounded memory, with a result that does not depend on either.
 *
 * The plain way would be to take each layer through all stages before the next, on one thread. We
 * keep that unit, the step, and let several overlap. A worker carries a step for as long as its
 * inputs are there, so a layer stays in one core's cache. When the step needs a value that an
 * earlier one has yet to make, or its turn at an ordered stage, the worker parks it, and takes the
 * lowest parked step that can go on, or else a new one. While others are idle, a worker that has
 * had its turn at an ordered stage stays there for the next step. Steps retire in order.
 *
 * These hold throughout:
 *
 * 1. The steps under way are `oldest` up to `next`, and are never more than `capacity`. So the
 *    rings of steps and of values never lap themselves, and memory does not grow with the stack.
 * 2. A step waits only for earlier ones, since the planner lets each stage work `lead` layers ahead
 *    of its readers. So the oldest step can always go on, and there is no deadlock.
 * 3. Only the oldest step and ordered stages may use the second half of the memory. Any other that
 *    finds no room starves until a step retires, and meanwhile no new one starts. So a job fits if
 *    one step's work fits in half.
 * 4. A failure lowers `end` to its step, and the steps below go on. So the error that is kept is
 *    the lowest step's, at any thread count.
 * 5. A running step belongs to its worker, which takes no lock between stages unless others are
 *    idle: on sixteen cores that would cost more than a small layer does.
 *
 * The calling thread ticks about 50 times a second, to report progress. If one worker is enough,
 * or no thread can be had, it is the worker too, and ticks between and within kernels.
 *
 * An offload (offload.h) may compute a step's middle stages elsewhere. To the scheduler such a step
 * is merely absent for a while, and comes back parked, with those values made. */
#include "engine/run/scheduler.h"

#include <assert.h>
#include <stdatomic.h>
#include <stdlib.h>

/* The first ticks come sooner, since a warm GPU may be worth having for a short pass. */
static const double first_tick_seconds = 0.0025, tick_seconds = 0.02;

typedef struct {
    lp_scheduler *scheduler;
    lp_buffer scratch[LP_SCRATCH_COUNT], inputs;
    double next_tick, tick_interval; /* the interval is 0 on all but the calling thread */
} worker;

void lp_scheduler_wake_all(lp_scheduler *self) {
    lp_cond_broadcast(&self->work);
    lp_cond_broadcast(&self->rest);
}

void lp_scheduler_fail(lp_scheduler *self, int32_t step, const lp_error *err) {
    if (step >= self->end)
        return;
    self->failure = *err;
    self->end = step;
    self->next = LP_CLAMP(step, self->oldest, self->next);
    lp_scheduler_wake_all(self);
}

void lp_scheduler_starve(lp_scheduler *self, lp_step *step) {
    if (step->number == self->oldest)
        return;
    step->state = LP_STEP_STARVED;
    self->starved_steps++;
}

/* ---- Choosing a step ---- */

/* Whether the step's next stage can run, or has nothing to do. */
static bool can_go_on(const lp_scheduler *self, lp_step *step) {
    const lp_stage *stage = &self->pass->stages[step->stage];
    int32_t layer = step->number + stage->lead;
    if (!lp_range_holds(stage->layers, layer))
        return true;
    if (stage->task->def.kernel->ordered && self->progress[step->stage].next_layer != layer)
        return false;
    for (; step->inputs_found < stage->task->def.input_count; step->inputs_found++)
        if (!lp_value_table_has_input(self->values, &stage->edges[step->inputs_found], layer))
            return false;
    return true;
}

static bool is_in_line(const lp_stage *stage, int32_t number) {
    return stage->task->def.kernel->ordered && lp_range_holds(stage->layers, number + stage->lead);
}

/* The next step that may be able to go on, after one that cannot. With an offload, hundreds are
 * under way, and most are in a batch, or stand in line between two ordered stages. */
static int32_t next_to_try(const lp_scheduler *self, const lp_step *step) {
    const uint32_t index = step->stage;
    const int32_t number = step->number;
    if (step->state == LP_STEP_IN_BATCH)
        return step->batch_end;
    if (index == 0 || index >= self->pass->stage_count)
        return number + 1;
    const lp_stage *own = &self->pass->stages[index], *before = own - 1;
    if (!is_in_line(own, number) || !is_in_line(before, number) ||
        self->progress[index].next_layer > number + own->lead)
        return number + 1;
    int32_t line_end =
        LP_MIN(self->progress[index - 1].next_layer - before->lead, own->layers.end - own->lead);
    return LP_MAX(line_end, number + 1);
}

static lp_step *find_parked(const lp_scheduler *self) {
    lp_step *step;
    for (int32_t number = self->oldest; number < self->next; number = next_to_try(self, step)) {
        step = lp_step_at(self, number);
        if (step->state == LP_STEP_PARKED && can_go_on(self, step))
            return step;
        assert(step->state != LP_STEP_PARKED || number > self->oldest); /* invariant 2 */
    }
    return NULL;
}

/* Whether the last stage, such as writing, has a large layer lined up for every worker. More steps
 * would then only take memory. An offload's batches need the whole window. */
static bool is_backed_up(const lp_scheduler *self) {
    const lp_context *ctx = self->run->ctx;
    int32_t end = self->oldest + (int32_t)ctx->params.threads;
    if (self->offload.first_step < INT32_MAX || end > self->next ||
        lp_pool_used(ctx->pool) < LP_LITTLE_MEMORY)
        return false;
    for (int32_t number = self->oldest; number < end; number++)
        if (lp_step_at(self, number)->stage + 1 < self->pass->stage_count)
            return false;
    return true;
}

static bool can_start(const lp_scheduler *self) {
    return self->next < self->end && lp_scheduler_has_room(self) && !is_backed_up(self);
}

static bool has_work_for_idle(const lp_scheduler *self) {
    return self->idle_workers && (can_start(self) || find_parked(self));
}

void lp_scheduler_wake_one(lp_scheduler *self) {
    if (has_work_for_idle(self))
        lp_cond_signal(&self->work);
}

static lp_step *take_step(lp_scheduler *self) {
    lp_step *step = find_parked(self);
    if (step || !can_start(self))
        return step;
    assert(self->next - self->oldest < self->capacity); /* invariant 1 */
    step = lp_step_at(self, self->next);
    lp_route route = self->next >= self->offload.first_step ? LP_FOR_DEVICE : LP_ON_CPU;
    *step = (lp_step){.number = self->next++, .route = route};
    return step;
}

/* ---- Carrying a step, without the lock ---- */

static bool is_tick_due(const worker *self) {
    return self->tick_interval && lp_now() >= self->next_tick;
}

/* With the lock, which it lets go for the caller's callback. */
static void tick(worker *self) {
    lp_scheduler *scheduler = self->scheduler;
    if (scheduler->offload.on_tick)
        scheduler->offload.on_tick(scheduler->offload.user);
    uint64_t done = scheduler->run->done;
    lp_error err;
    lp_mutex_unlock(&scheduler->lock);
    lp_status status = lp_runner_progress(scheduler->run, done, &err);
    lp_mutex_lock(&scheduler->lock);
    if (status != LP_OK) {
        lp_scheduler_fail(scheduler, INT32_MIN, &err);
        lp_runner_cancel(scheduler->run); /* for the kernels under way */
    }
    self->next_tick = lp_now() + self->tick_interval;
    self->tick_interval = LP_MIN(2 * self->tick_interval, tick_seconds);
}

static void tick_if_due(void *user) {
    worker *self = user;
    if (lp_scheduler_is_over(self->scheduler) || !is_tick_due(self))
        return;
    lp_mutex_lock(&self->scheduler->lock);
    tick(self);
    lp_mutex_unlock(&self->scheduler->lock);
}

/* Clears `*are_constant` unless all of them are. */
static lp_status gather_inputs(worker *self, const lp_stage *stage, lp_work *work,
                               bool *are_constant) {
    const lp_value_table *values = self->scheduler->values;
    int32_t layer = (int32_t)work->layer;
    work->in_count = stage->task->def.input_count;
    LP_TRY(lp_buffer_resize(&self->inputs, work->in_count * sizeof(lp_bytes), work->err));
    lp_bytes *in = (lp_bytes *)self->inputs.data;
    for (uint32_t i = 0; i < work->in_count; i++) {
        const lp_task *source = self->scheduler->run->plan.tasks[stage->task->edges[i].task];
        bool is_layer = lp_range_holds(stage->edges[i].when, layer) && source->def.type != LP_DATA;
        const lp_value *value = lp_value_table_input(
            values, &stage->edges[i], layer, is_layer ? lp_value_table_black(values) : NULL);
        in[i] = value ? lp_buffer_bytes(&value->buffer) : (lp_bytes){0};
        *are_constant &= value && value->is_constant;
    }
    work->in = in;
    return LP_OK;
}

static lp_status call_kernel(worker *self, lp_step *step, lp_headroom headroom, lp_error *err) {
    const lp_scheduler *scheduler = self->scheduler;
    const lp_stage *stage = &scheduler->pass->stages[step->stage];
    lp_pool *pool = scheduler->run->ctx->pool;
    int32_t layer = step->number + stage->lead, forward = stage->passes_through ? 0 : -1;
    lp_work work = lp_task_work(scheduler->run, stage->task, err);
    work.layer = (uint32_t)layer;
    bool is_constant = stage->task->def.kernel->ignores_layer;
    LP_TRY(gather_inputs(self, stage, &work, &is_constant));
    lp_value **place = lp_value_table_at(scheduler->values, step->stage, layer);
    if (is_constant && (*place = lp_value_table_constant(scheduler->values, step->stage))) {
        (*place)->holders++;
        return LP_OK;
    }
    for (int i = 0; i < LP_SCRATCH_COUNT; i++) {
        self->scratch[i].size = 0;
        self->scratch[i].headroom = headroom;
    }
    /* Allocated first: a kernel that has succeeded, such as the reading of a pushed layer, may not
     * be able to run again. */
    bool crosses_bus = step->route == LP_FOR_DEVICE && stage->feeds_device;
    lp_value *value = lp_value_create(
        (lp_buffer){.pool = pool, .headroom = headroom, .crosses_bus = crosses_bus});
    if (!value)
        return lp_fail_memory(err);
    work.out = &value->buffer;
    work.scratch = self->scratch;
    work.alike = stage->alike;
    work.forward = &forward;
    work.poll = self->tick_interval ? tick_if_due : NULL;
    work.poll_user = self;

    double started = lp_now();
    atomic_store_explicit(&step->since, started, memory_order_relaxed);
    lp_status status = stage->passes_through ? LP_OK : stage->task->def.kernel->cpu(&work);
    scheduler->progress[step->stage].nanoseconds += (uint64_t)(1e9 * (lp_now() - started));

    if (status != LP_OK || forward >= 0)
        lp_value_drop(value);
    if (status != LP_OK || lp_pool_used(pool) > lp_pool_limit(pool) / 4)
        lp_buffers_release(self->scratch, LP_SCRATCH_COUNT);
    LP_TRY(status);
    if (forward >= 0) {
        value = lp_value_table_black(scheduler->values);
        if (forward != LP_FORWARD_BLACK)
            value = lp_value_table_input(scheduler->values, &stage->edges[forward], layer, value);
        value->holders++;
    } else if (is_constant) {
        lp_value_table_keep_constant(scheduler->values, step->stage, value);
    }
    step->source_bytes += step->stage < scheduler->pass->device_first ? value->buffer.size : 0;
    *place = value;
    return LP_OK;
}

/* Before a kernel, an idle worker is woken for any other step that can go on. But waking one takes
 * longer than a brief kernel does, so before those it is done only now and then. */
static void call_for_help(lp_scheduler *self, const lp_step *step) {
    static const double brief_seconds = 50e-6, pause_seconds = 100e-6;
    if (!self->idle_workers)
        return;
    const lp_stage_progress *progress = &self->progress[step->stage];
    bool may_block = lp_scheduler_may_await_pushes(self) && step->stage < self->pass->device_first;
    bool is_brief = 1e-9 * (double)progress->nanoseconds < brief_seconds * progress->layers_done;
    double now = lp_now();
    if (is_brief && !may_block && now - self->called_for_help < pause_seconds)
        return;
    self->called_for_help = now;
    lp_mutex_lock(&self->lock);
    bool has_work = has_work_for_idle(self);
    lp_mutex_unlock(&self->lock);
    if (has_work) /* waking takes microseconds, for which nobody else should wait */
        lp_cond_signal(&self->work);
}

/* Why a worker puts a step down. */
typedef enum { WAITS, HAD_ITS_TURN, OUT_OF_MEMORY, FAILED, REACHED_DEVICE, FINISHED } stop_reason;

static stop_reason carry(worker *self, lp_step *step, lp_error *err) {
    lp_scheduler *scheduler = self->scheduler;
    const lp_pass *pass = scheduler->pass;
    for (; step->stage < pass->stage_count; step->inputs_found = 0, step->stage++) {
        if (step->stage == pass->device_first && step->route == LP_FOR_DEVICE)
            return REACHED_DEVICE;
        const lp_stage *stage = &pass->stages[step->stage];
        int32_t layer = step->number + stage->lead;
        bool is_ordered = stage->task->def.kernel->ordered;
        if (!lp_range_holds(stage->layers, layer))
            continue;
        tick_if_due(self);
        if (step->number >= scheduler->end || !can_go_on(scheduler, step))
            return WAITS;
        if (!stage->on_device || step->route != LP_FROM_DEVICE) {
            call_for_help(scheduler, step);
            bool may_wait = step->number != scheduler->oldest && !is_ordered; /* invariant 3 */
            lp_status status =
                call_kernel(self, step, may_wait ? LP_HEADROOM_HALF : LP_HEADROOM_NONE, err);
            if (status == LP_ERR_MEMORY && may_wait)
                return OUT_OF_MEMORY;
            if (status != LP_OK) {
                lp_task_place(scheduler->run, stage->task, layer, err);
                return FAILED;
            }
            scheduler->progress[step->stage].layers_done++;
        }
        lp_value_table_publish(scheduler->values, step->stage, layer);
        if (!is_ordered)
            continue;
        scheduler->progress[step->stage].next_layer = layer + 1;
        if (scheduler->idle_workers && step->stage + 1 < pass->stage_count) {
            step->inputs_found = 0;
            step->stage++;
            return HAD_ITS_TURN;
        }
    }
    return FINISHED;
}

/* ---- Putting it down ---- */

static void retire(lp_scheduler *self) {
    while (self->oldest < self->next && lp_step_at(self, self->oldest)->state == LP_STEP_DONE) {
        self->retired_bytes += lp_step_at(self, self->oldest)->source_bytes;
        lp_value_table_retire(self->values, self->oldest++);
        self->run->done++;
    }
    for (int32_t number = self->oldest; self->starved_steps && number < self->next; number++)
        if (lp_step_at(self, number)->state == LP_STEP_STARVED) {
            lp_step_at(self, number)->state = LP_STEP_PARKED;
            self->starved_steps--;
        }
    assert(!self->starved_steps || self->failure.status != LP_OK);
    if (lp_scheduler_is_over(self))
        lp_scheduler_wake_all(self);
}

/* An ordered stage may set the pace of the whole pass. So while there are idle workers to finish
 * the step, its own worker stays at that stage. This gives the step that waits there, if any. */
static lp_step *next_in_turn(const lp_scheduler *self, const lp_step *step) {
    lp_step *next = step->number + 1 < self->next ? lp_step_at(self, step->number + 1) : NULL;
    bool waits = next && next->state == LP_STEP_PARKED && next->stage + 1 == step->stage;
    return waits && can_go_on(self, next) ? next : NULL;
}

/* Returns the step that the worker should take next, or NULL if any will do. */
static lp_step *work_on(worker *self, lp_step *step) {
    lp_scheduler *scheduler = self->scheduler;
    lp_error err;
    assert(step->state == LP_STEP_PARKED);
    step->state = LP_STEP_RUNNING;
    lp_mutex_unlock(&scheduler->lock);
    stop_reason why = carry(self, step, &err);
    lp_mutex_lock(&scheduler->lock);
    assert(step->state == LP_STEP_RUNNING); /* invariant 5 */
    step->state = LP_STEP_PARKED;
    if (why == FAILED) {
        lp_scheduler_fail(scheduler, step->number, &err);
    } else if (why == OUT_OF_MEMORY) {
        lp_scheduler_starve(scheduler, step);
    } else if (why == REACHED_DEVICE && step->route == LP_FOR_DEVICE) {
        step->state = LP_STEP_QUEUED;
    } else if (why == FINISHED) {
        step->state = LP_STEP_DONE;
        scheduler->run->usage.cpu_steps +=
            step->route == LP_ON_CPU && lp_pass_uses_device(scheduler->pass);
        if (step->number == scheduler->oldest)
            retire(scheduler);
    }
    if (why == HAD_ITS_TURN)
        return next_in_turn(scheduler, step);
    if (scheduler->offload.on_put_down)
        scheduler->offload.on_put_down(scheduler->offload.user, step);
    return NULL;
}

/* ---- The threads ---- */

/* Every worker may be waiting for a pushed layer, while the host program waits for the results of
 * steps that the offload has given back. This finds such a step, which has read its sources. */
static lp_step *find_stranded(const lp_scheduler *self) {
    if (!lp_scheduler_may_await_pushes(self) || self->idle_workers)
        return NULL;
    for (int32_t number = self->oldest; number < self->next; number++) {
        const lp_step *step = lp_step_at(self, number);
        if (step->state == LP_STEP_RUNNING && !lp_step_awaits_push(self, step))
            return NULL;
    }
    lp_step *step = find_parked(self);
    return step && step->stage >= self->pass->device_first ? step : NULL;
}

bool lp_step_awaits_push(const lp_scheduler *self, const lp_step *step) {
    static const double late_seconds = 0.01;
    return lp_scheduler_may_await_pushes(self) && step->state == LP_STEP_RUNNING &&
           step->stage < self->pass->device_first && step->since > 0 &&
           lp_now() - step->since > late_seconds;
}

static void wait_on(const worker *self, lp_cond *cond) {
    if (self->tick_interval)
        lp_cond_wait_until(cond, &self->scheduler->lock, self->next_tick);
    else
        lp_cond_wait(cond, &self->scheduler->lock);
}

/* `only_ticks`: it is the calling thread, and others do the work. */
static void work_until_over(worker self, bool only_ticks) {
    lp_scheduler *scheduler = self.scheduler;
    lp_buffers_start(self.scratch, LP_SCRATCH_COUNT, scheduler->run->ctx->pool);
    lp_mutex_lock(&scheduler->lock);
    uint32_t index = only_ticks ? 0 : scheduler->started_workers++;
    for (lp_step *step; !lp_scheduler_is_over(scheduler);) {
        bool rests = only_ticks || (index && index <= scheduler->offload.resting_workers);
        if (is_tick_due(&self)) {
            tick(&self);
        } else if ((step = rests ? find_stranded(scheduler) : take_step(scheduler))) {
            while (step)
                step = work_on(&self, step);
        } else if (rests) {
            lp_scheduler_wake_one(scheduler); /* for any step that this thread leaves */
            wait_on(&self, &scheduler->rest);
        } else {
            /* A worker that publishes a value looks at `idle_workers` afterwards, and this looks
             * for work after raising it, so one of the two sees the other. */
            scheduler->idle_workers++;
            if (!find_parked(scheduler))
                wait_on(&self, &scheduler->work);
            scheduler->idle_workers--;
        }
    }
    lp_mutex_unlock(&scheduler->lock);
    lp_buffers_release(self.scratch, LP_SCRATCH_COUNT);
    lp_buffer_release(&self.inputs);
}

static void *worker_main(void *scheduler) {
    work_until_over((worker){.scheduler = scheduler}, false);
    return NULL;
}

void lp_scheduler_run(lp_scheduler *self) {
    /* A worker that waits for a push could not tick. */
    bool needs_threads = self->worker_count > 1 || lp_scheduler_may_await_pushes(self);
    uint32_t count = 0;
    while (needs_threads && count < self->worker_count &&
           lp_thread_start(&self->threads[count], worker_main, self))
        count++;
    work_until_over((worker){.scheduler = self, .tick_interval = first_tick_seconds}, count > 0);
    const lp_reader *input = self->run->plan.input;
    if (self->end < self->pass->steps.end && input->codec->interrupt)
        input->codec->interrupt(input->state);
    while (count)
        lp_thread_join(self->threads[--count]);
    for (uint32_t i = 0; i < self->pass->stage_count; i++)
        self->pass->stages[i].task->seconds += 1e-9 * (double)self->progress[i].nanoseconds;
}

/* Whether the ordered stages take only data, such as lists of regions, and none writes. Such a
 * stage may work in bursts, and steps that wait for it hold next to nothing, so many may be under
 * way. */
static bool ends_in_data(const lp_pass *pass) {
    for (const lp_stage *stage = pass->stages; stage < pass->stages + pass->stage_count; stage++) {
        const lp_task *task = stage->task;
        for (uint32_t i = 0; task->kernel->ordered && i < task->def.input_count; i++)
            if (task->kernel == &lp_kernel_write ||
                pass->stages[stage->edges[i].task].task->def.type != LP_DATA)
                return false;
    }
    return true;
}

lp_status lp_scheduler_init(lp_scheduler *self, lp_runner *run, const lp_pass *pass,
                            int32_t spare_steps, lp_error *err) {
    uint32_t workers = LP_MIN(run->ctx->params.threads, lp_range_size(pass->steps));
    int32_t window = (int32_t)workers * LP_STEPS_PER_WORKER;
    int32_t wide_window = ends_in_data(pass) ? (int32_t)workers * LP_MOST_STEPS_PER_WORKER : window;
    *self = (lp_scheduler){.run = run,
                           .pass = pass,
                           .worker_count = workers,
                           .lock = LP_MUTEX_SPINNING,
                           .capacity = LP_MAX(window + spare_steps, wide_window),
                           .window = window,
                           .wide_window = wide_window,
                           .oldest = pass->steps.first,
                           .next = pass->steps.first,
                           .end = pass->steps.end,
                           .offload.first_step = INT32_MAX};
    self->steps = lp_plan_alloc(&run->plan, (size_t)self->capacity, sizeof *self->steps);
    self->progress = lp_plan_alloc(&run->plan, pass->stage_count, sizeof *self->progress);
    self->threads = lp_plan_alloc(&run->plan, workers, sizeof *self->threads);
    if (!self->steps || !self->progress || !self->threads)
        return lp_fail_memory(err);
    for (uint32_t i = 0; i < pass->stage_count; i++)
        self->progress[i].next_layer = pass->stages[i].layers.first;
    return lp_value_table_create(&run->plan, pass, self->capacity, &self->values, err);
}
