/* Lets the GPU compute the middle stages of the scheduler's steps.
 *
 * Workers read a step's sources and queue it. One thread for each CUDA stream gathers consecutive
 * queued steps into a batch, submits it, and parks the steps again with their results, for the
 * workers to finish. While large results come down, it submits its next batch.
 *
 * With `cuda` every step goes that way, and a fault ends the run. With `auto` the pass begins on
 * the CPU. If the forecast is good, the GPU is opened meanwhile, and all further steps are handed
 * over to it. They are handed back, for the rest of the pass, if the GPU fails, if memory is short,
 * or if the pass has become slower.
 *
 * These hold throughout:
 *
 * 1. The scheduler's lock guards all of the offload. It is let go only around calls to the device,
 *    and while a thread waits for a stream. Nobody takes it while holding the claims' lock.
 * 2. A batch needs nothing but sources: it recomputes what it reads of the layers below it. So
 *    batches are independent, and can be tried again in halves. Their sources are kept from
 *    `device_reach` steps before the hand-over until no batch is left that could read them.
 * 3. With `auto`, a batch also brings back what the next steps would read if the CPU took them. So
 *    the CPU can take over after any batch.
 * 4. The context's runs share its streams (claims.h). A thread holds one only while it has batches
 *    under way, and adds no batch to those while another thread waits. So a claim waits only for
 *    the GPU, and never for a run's host work or for its pushed layers. */
#include "engine/run/offload.h"

#include <assert.h>

#include "engine/run/batch.h"
#include "engine/run/claims.h"
#include "engine/run/forecast.h"

/* Busy layers go in small batches, and few at a time, so that little memory need be pinned. Under a
 * tight limit, the window keeps to what the slabs can hold, and batches shrink with it. */
enum { BATCH_BYTES = 48 << 20, WINDOW_BYTES = 256 << 20 };
enum { LIMIT_PER_WINDOW = 8, LIMIT_PER_BATCH = 80 };

/* On the GPU, a check takes up to about this many times the bytes of its sources. */
enum { ROOM_PER_BATCH = 6 };

/* A batch costs about a millisecond however small it is, so batches are large. But the size of
 * their results is unknown until one has come back, and until then they have this many steps. */
enum { FIRST_BATCH = 16 };

/* The GPU's pace over its first steps is not judged, since they load the kernels. */
enum { WARM_UP_STEPS = 160 };

/* The steps are handed back if the pass moves at less than this share of its pace on the CPU. */
static const double least_pace = 0.85;

typedef enum { UNUSED, OPENING, READY, HANDED_BACK } offload_state;

typedef struct {
    lp_scheduler *scheduler;
    lp_context *ctx;
    bool is_auto;
    offload_state state;
    lp_device *device;
    lp_claims claims;
    lp_forecast forecast;

    lp_thread_id threads[LP_MAX_STREAMS];
    uint32_t thread_count, started_threads, idle_threads;
    lp_cond changed; /* those threads wait here */

    int32_t unsent;                 /* no step below it is yet to go in a batch */
    uint32_t batches;               /* under way */
    int32_t batch_size, most_steps; /* that suit their bytes, and that the GPU can hold */
    size_t batch_bytes;             /* the most, up and down together */
    size_t bytes_up, bytes_down;    /* of a recent step */
    bool has_results;

    /* A pace is the bytes of sources that retire in a second. */
    double cpu_pace, timed_since;
    uint64_t timed_bytes;            /* that had retired by then */
    int32_t timed_from, timed_until; /* steps */
    int windows_to_time;
} offload;

/* ---- Which steps go next ---- */

/* Sets the batch size and the window, whenever what they follow has changed. */
static void fit_window(offload *self) {
    size_t bytes = LP_MAX(self->state == HANDED_BACK ? 0 : self->bytes_up + self->bytes_down, 1);
    size_t lanes = self->state == READY ? LP_LANES_PER_STREAM * self->thread_count : 0;
    size_t limit = lp_pool_limit(self->ctx->pool), workers = self->scheduler->worker_count;
    size_t room = lanes ? lp_device_batch_memory(self->device) / ROOM_PER_BATCH : SIZE_MAX;
    self->batch_bytes = LP_MIN(LP_MIN(limit / LIMIT_PER_BATCH, room), BATCH_BYTES);
    size_t batch = self->batch_bytes / bytes;
    size_t window = LP_MIN(limit / LIMIT_PER_WINDOW, WINDOW_BYTES) / bytes;
    batch = LP_CLAMP(batch, 1, (size_t)self->most_steps);
    self->batch_size = (int32_t)batch;
    self->scheduler->window =
        (int32_t)LP_CLAMP(window, workers, LP_STEPS_PER_WORKER * workers + lanes * batch);
}

/* Whether the step after `steps` will join them if they wait. */
static bool more_will_come(const lp_scheduler *scheduler, lp_range steps) {
    bool holds_up_all = steps.first == scheduler->oldest; /* nothing retires until they have gone */
    if (steps.end >= scheduler->end)
        return false;
    if (steps.end == scheduler->next)
        return !holds_up_all || lp_scheduler_has_room(scheduler);
    const lp_step *step = lp_step_at(scheduler, steps.end);
    return step->route == LP_FOR_DEVICE && step->state != LP_STEP_IN_BATCH &&
           !lp_step_awaits_push(scheduler, step) &&
           !(holds_up_all && step->state == LP_STEP_STARVED);
}

/* The queued steps that should go to the GPU now, or an empty range. */
static lp_range steps_due(offload *self) {
    const lp_scheduler *scheduler = self->scheduler;
    lp_range none = {0, 0}, steps = {LP_MAX(scheduler->oldest, self->unsent), 0};
    if (self->state != READY)
        return none;
    for (bool all_sent = true; steps.first < scheduler->next; steps.first++) {
        const lp_step *step = lp_step_at(scheduler, steps.first);
        if (step->state == LP_STEP_QUEUED)
            break;
        if (step->stage < scheduler->pass->device_first)
            return none; /* a batch may need the sources below it */
        all_sent &= step->route != LP_FOR_DEVICE || step->state == LP_STEP_IN_BATCH;
        self->unsent = all_sent ? steps.first + 1 : self->unsent;
    }
    int32_t most = self->has_results ? self->batch_size : LP_MIN(self->batch_size, FIRST_BATCH);
    uint64_t largest = 0; /* some kernels take as much room for each layer as for the largest */
    for (steps.end = steps.first; steps.end < scheduler->next;) {
        const lp_step *step = lp_step_at(scheduler, steps.end);
        uint32_t count = lp_range_size(steps);
        if (step->state != LP_STEP_QUEUED)
            break;
        largest = LP_MAX(largest, step->source_bytes + self->bytes_down);
        if (count && largest * (count + 1) > self->batch_bytes)
            return steps;
        if (++steps.end - steps.first >= most)
            return steps;
    }
    return lp_range_is_empty(steps) || more_will_come(scheduler, steps) ? none : steps;
}

static void wake_if_due(offload *self) {
    if (!lp_range_is_empty(steps_due(self)))
        lp_cond_signal(&self->changed);
}

/* ---- Handing over, and back ---- */

/* CUDA starts on one thread, and far sooner if that has a core to itself. Later a stream waits for
 * the GPU some thirty times in a batch, and each time it would wait for a core as well. */
static void spare_cores(offload *self) {
    bool has_cores = self->state == READY && lp_streams_get_cores(&self->ctx->params);
    self->scheduler->offload.resting_workers = has_cores
                                                   ? self->started_threads - self->idle_threads
                                                   : self->is_auto && self->state == OPENING;
}

static void set_state(offload *self, offload_state state) {
    self->state = state;
    spare_cores(self);
    fit_window(self);
    lp_scheduler_wake_all(self->scheduler);
    lp_cond_broadcast(&self->changed);
}

/* The pace since the last call, or since the pass began. */
static double take_pace(offload *self) {
    double now = lp_now(), seconds = now - self->timed_since;
    uint64_t bytes = self->scheduler->retired_bytes - self->timed_bytes;
    self->timed_since = now;
    self->timed_bytes += bytes;
    return (double)bytes / seconds;
}

static void hand_over(offload *self) {
    lp_scheduler *scheduler = self->scheduler;
    const lp_pass *pass = scheduler->pass;
    if (!lp_pass_uses_device(pass))
        return;
    int32_t reach = 0; /* steps below the first batch whose sources it needs */
    for (uint32_t i = 0; scheduler->next > pass->steps.first && i < pass->device_first; i++)
        reach = LP_MAX(reach, pass->stages[i].device_reach);
    lp_value_table_keep_sources(scheduler->values, scheduler->next);
    scheduler->offload.first_step = scheduler->next + reach;
    self->cpu_pace = take_pace(self);
    self->timed_until = scheduler->offload.first_step + LP_MIN(scheduler->capacity, WARM_UP_STEPS);
    self->windows_to_time = self->is_auto ? 2 : 0;
}

static void hand_back(offload *self) {
    lp_scheduler *scheduler = self->scheduler;
    scheduler->offload.first_step = INT32_MAX;
    for (int32_t number = scheduler->oldest; number < scheduler->next; number++) {
        lp_step *step = lp_step_at(scheduler, number);
        if (step->route == LP_FOR_DEVICE && step->state != LP_STEP_IN_BATCH)
            step->route = LP_ON_CPU;
        if (step->state == LP_STEP_QUEUED)
            step->state = LP_STEP_PARKED;
    }
    if (!self->batches)
        lp_value_table_keep_sources(scheduler->values, INT32_MAX);
    set_state(self, HANDED_BACK);
}

static void give_up(offload *self, const lp_error *err) {
    if (!self->is_auto) {
        lp_scheduler_fail(self->scheduler, INT32_MIN, err);
        return;
    }
    lp_error *failure = &self->scheduler->run->usage.gpu_failure;
    if (failure->status == LP_OK && self->device)
        lp_warn(self->ctx, "the CPU takes over from the GPU: %s", err->message);
    if (failure->status == LP_OK)
        *failure = *err;
    hand_back(self);
}

/* The pace is timed over a window of steps. A slow pass shows itself sooner, within a few batches.
 */
static bool has_timed_enough(const offload *self) {
    static const double long_seconds = 0.2;
    int32_t oldest = self->scheduler->oldest;
    int32_t fewest = LP_MAX(3 * self->batch_size, 2 * (int32_t)self->scheduler->worker_count);
    return oldest >= self->timed_until ||
           (self->windows_to_time == 1 && oldest - self->timed_from >= fewest &&
            lp_now() - self->timed_since > long_seconds);
}

/* With `auto`, after steps have retired. The kept sources must not take the half of the memory that
 * is the oldest step's. */
static void reconsider(offload *self) {
    const lp_scheduler *scheduler = self->scheduler;
    if (lp_pool_used(self->ctx->pool) > lp_pool_limit(self->ctx->pool) / 2) {
        give_up(self, &(lp_error){LP_ERR_MEMORY,
                                  "the memory limit leaves no room for the GPU's batches"});
    } else if (self->windows_to_time && has_timed_enough(self)) {
        self->timed_from = scheduler->oldest;
        self->timed_until = scheduler->oldest +
                            LP_MAX(scheduler->window, LP_MIN(scheduler->capacity, WARM_UP_STEPS));
        bool is_slower = take_pace(self) < least_pace * self->cpu_pace;
        if (--self->windows_to_time == 0 && is_slower)
            hand_back(self);
    }
}

/* ---- The streams' threads ---- */

static const uint32_t no_stream = UINT32_MAX;

/* A batch that was too large is tried again in halves, and a single step once it is older. */
static void end_batch(offload *self, lp_step_batch *batch, lp_status status, lp_error *err) {
    lp_scheduler *scheduler = self->scheduler;
    lp_range steps = batch->steps;
    int32_t count = steps.end - steps.first;
    self->batches--;
    size_t bytes = 0;
    bool is_done = status == LP_OK;
    if (is_done && lp_batch_store(batch, scheduler->values, &bytes, err) != LP_OK)
        lp_scheduler_fail(scheduler, steps.first, err);
    for (int32_t number = steps.first; number < steps.end; number++) {
        lp_step *step = lp_step_at(scheduler, number);
        assert(step->state == LP_STEP_IN_BATCH && step->route == LP_FOR_DEVICE);
        step->state = is_done ? LP_STEP_PARKED : LP_STEP_QUEUED;
        step->route = is_done ? LP_FROM_DEVICE : LP_FOR_DEVICE;
    }
    if (is_done) {
        self->bytes_down = bytes / (size_t)count;
        self->has_results = true;
        scheduler->run->usage.device_steps += (uint64_t)count;
    } else {
        self->unsent = LP_MIN(self->unsent, steps.first);
        self->most_steps = LP_CLAMP(count / 2, 1, self->most_steps);
        lp_error_place(err, "%s", scheduler->run->plan.input->file.path);
        if (status != LP_ERR_MEMORY || batch->headroom == LP_HEADROOM_NONE)
            give_up(self, err);
        else if (count == 1)
            lp_scheduler_starve(scheduler, lp_step_at(scheduler, steps.first));
    }
    lp_batch_release(batch);
    if (self->state == HANDED_BACK)
        hand_back(self); /* these steps too, if they failed */
    fit_window(self);
    lp_scheduler_wake_one(scheduler);
    lp_cond_broadcast(&self->changed);
}

/* Claims a stream, unless the thread holds one. */
static void submit(offload *self, uint32_t *stream, lp_range steps, lp_step_batch *batch) {
    lp_scheduler *scheduler = self->scheduler;
    self->batches++;
    for (int32_t number = steps.first; number < steps.end; number++) {
        lp_step *step = lp_step_at(scheduler, number);
        step->state = LP_STEP_IN_BATCH;
        step->batch_end = steps.end;
    }
    wake_if_due(self);
    /* Results leave room for the oldest step. Where the CPU cannot take over, they leave less than
     * sources do, which would starve them. */
    bool is_last_resort = steps.first == scheduler->oldest && lp_range_size(steps) == 1;
    lp_headroom usual = self->is_auto ? LP_HEADROOM_HALF : LP_HEADROOM_QUARTER;
    *batch = (lp_step_batch){.steps = steps,
                             .headroom = is_last_resort ? LP_HEADROOM_NONE : usual,
                             .cpu_may_follow = self->is_auto};
    lp_error err;
    lp_status status =
        lp_batch_form(batch, &scheduler->run->plan, scheduler->pass, scheduler->values, &err);
    lp_mutex_unlock(&scheduler->lock);
    if (status == LP_OK) {
        if (*stream == no_stream)
            *stream = lp_claim_stream(&self->claims);
        batch->work.timeline = self->claims.timeline;
        status = lp_device_submit(self->device, *stream, &batch->work, &err);
    }
    lp_mutex_lock(&scheduler->lock);
    if (status != LP_OK)
        end_batch(self, batch, status, &err);
}

static void collect(offload *self, uint32_t stream, lp_step_batch *batch) {
    lp_error err;
    lp_mutex_unlock(&self->scheduler->lock);
    lp_status status = lp_device_collect(self->device, stream, &err);
    lp_mutex_lock(&self->scheduler->lock);
    end_batch(self, batch, status, &err);
}

static void open_device(offload *self) {
    lp_error err;
    lp_mutex_unlock(&self->scheduler->lock);
    lp_status status = lp_context_open_device(self->ctx, &err);
    lp_mutex_lock(&self->scheduler->lock);
    if (status != LP_OK) {
        give_up(self, &err);
        return;
    }
    self->device = self->ctx->device;
    if (self->is_auto)
        hand_over(self);
    set_state(self, READY);
}

static void wait_for_steps(offload *self) {
    uint32_t rested = self->scheduler->offload.resting_workers;
    self->idle_threads++;
    spare_cores(self);
    if (self->scheduler->offload.resting_workers < rested)
        lp_cond_broadcast(&self->scheduler->rest);
    lp_cond_wait(&self->changed, &self->scheduler->lock);
    self->idle_threads--;
    spare_cores(self);
}

static void *stream_main(void *argument) {
    offload *self = argument;
    lp_step_batch older = {0}, newer = {0};
    lp_mutex_lock(&self->scheduler->lock);
    uint32_t stream = no_stream;
    if (self->started_threads++ == 0)
        open_device(self);
    for (;; older = newer, newer = (lp_step_batch){0}) {
        bool has_older = !lp_range_is_empty(older.steps);
        lp_range due = steps_due(self);
        if (!lp_range_is_empty(due) && !(has_older && lp_stream_is_awaited(&self->claims)))
            submit(self, &stream, due, &newer);
        else if (!has_older &&
                 (lp_scheduler_is_over(self->scheduler) || self->state == HANDED_BACK))
            break;
        else if (!has_older)
            wait_for_steps(self);
        if (has_older)
            collect(self, stream, &older);
        if (!lp_range_is_empty(newer.steps) && lp_device_is_nearly_done(self->device, stream))
            collect(self, stream, &newer);
        if (stream != no_stream && lp_range_is_empty(newer.steps)) { /* invariant 4 */
            lp_release_stream(&self->claims, stream);
            stream = no_stream;
        }
    }
    lp_mutex_unlock(&self->scheduler->lock);
    return NULL;
}

static void start_streams(offload *self) {
    set_state(self, OPENING);
    while (self->thread_count < self->ctx->params.streams &&
           lp_thread_start(&self->threads[self->thread_count], stream_main, self))
        self->thread_count++;
    if (!self->thread_count) {
        lp_error err;
        lp_error_system(&err, "cannot start a thread for the GPU");
        give_up(self, &err);
    }
}

/* ---- The scheduler's hooks ---- */

static void on_tick(void *user) {
    offload *self = user;
    wake_if_due(self);
    bool has_failed = self->scheduler->run->usage.gpu_failure.status != LP_OK;
    if (self->state == UNUSED && !has_failed && lp_forecast_favours_device(&self->forecast))
        start_streams(self);
}

static void on_put_down(void *user, const lp_step *step) {
    offload *self = user;
    if (step->state == LP_STEP_QUEUED) {
        self->bytes_up = step->source_bytes;
        fit_window(self);
    }
    bool has_retired = step->number < self->scheduler->oldest;
    if (has_retired && self->is_auto && self->state == READY &&
        !lp_scheduler_is_over(self->scheduler))
        reconsider(self);
    if (has_retired || step->route != LP_FROM_DEVICE)
        wake_if_due(self);
}

static void run_with_offload(lp_scheduler *scheduler) {
    lp_context *ctx = scheduler->run->ctx;
    const lp_file *input = &scheduler->run->plan.input->file;
    offload self = {.scheduler = scheduler,
                    .ctx = ctx,
                    .is_auto = ctx->params.backend == LP_BACKEND_AUTO,
                    .claims = {.ctx = ctx, .times = &scheduler->run->usage.device},
                    .forecast = {scheduler, lp_now(), lp_file_loaded(input)},
                    .unsent = INT32_MIN,
                    .most_steps = (int32_t)ctx->params.batch,
                    .timed_since = lp_now()};
    scheduler->offload = (lp_offload_hooks){INT32_MAX, 0, on_tick, on_put_down, &self};
    lp_mutex_lock(&scheduler->lock);
    if (!self.is_auto) {
        hand_over(&self);
        start_streams(&self);
    }
    lp_mutex_unlock(&scheduler->lock);

    lp_scheduler_run(scheduler);
    lp_cond_broadcast(&self.changed);
    for (uint32_t i = 0; i < self.thread_count; i++)
        lp_thread_join(self.threads[i]);
    if (self.state == UNUSED)
        lp_forecast_look_back(&self.forecast);
}

lp_status lp_run_steps(lp_runner *run, const lp_pass *pass, lp_error *err) {
    const lp_context_params *params = &run->ctx->params;
    bool may_offload = params->backend != LP_BACKEND_CPU;
    uint32_t spare_steps = may_offload ? LP_LANES_PER_STREAM * params->streams * params->batch : 0;
    lp_scheduler scheduler;
    lp_status status = lp_scheduler_init(&scheduler, run, pass, (int32_t)spare_steps, err);
    if (status == LP_OK)
        (may_offload ? run_with_offload : lp_scheduler_run)(&scheduler);
    lp_value_table_release(scheduler.values);
    const lp_error *failure = &scheduler.failure;
    return failure->status == LP_OK ? status
                                    : lp_fail(err, failure->status, "%s", failure->message);
}
