/* The threads that take batches to the GPU and back: one for each stream. */
#include <errno.h>
#include <stdlib.h>

#include "engine/run/sweep.h"

/* With `auto` a run keeps the GPU for the whole pass, since the others can do without. With `cuda`
 * they cannot, so it claims the GPU for each batch: a run that waits for pushed layers must not
 * hold up another, which the same thread may be feeding. Who is refused asks at the next tick. */
static bool claim(lp_sweep *sweep) {
    if (!sweep->claims && __atomic_test_and_set(&sweep->run->ctx->device_taken, __ATOMIC_ACQUIRE))
        return false;
    sweep->claims++;
    return true;
}

static void let_go(lp_sweep *sweep) {
    lp_runner *run = sweep->run;
    if (--sweep->claims)
        return;
    if (sweep->gpu != LP_GPU_UNUSED && run->ctx->device) {
        lp_device_times times = lp_device_take_times(run->ctx->device), *sum = &run->usage.device;
        sum->upload += times.upload;
        sum->kernels += times.kernels;
        sum->download += times.download;
        sum->overlap += times.overlap;
    }
    __atomic_clear(&run->ctx->device_taken, __ATOMIC_RELEASE);
}

/* With `auto` one claim is the pass's own, and the others are batches under way. */
static void stop_holding(lp_sweep *sweep) {
    if (sweep->gpu == LP_GPU_GIVEN_UP && sweep->claims == 1)
        lp_slots_stop_holding(sweep);
}

/* With `auto` the CPU takes over every step that has not come back; with `cuda` the run fails. */
static void give_up(lp_sweep *sweep, const lp_error *err) {
    lp_runner *run = sweep->run;
    if (!sweep->on_both) {
        lp_sweep_fail(sweep, INT32_MIN, err);
        return;
    }
    if (sweep->gpu == LP_GPU_READY)
        lp_warn(run->ctx, "the CPU takes over from the GPU: %s", err->message);
    if (sweep->gpu != LP_GPU_GIVEN_UP)
        run->usage.gpu_failure = *err;
    sweep->gpu = LP_GPU_GIVEN_UP;
    lp_batch_fit(sweep);
    stop_holding(sweep);
    for (int32_t number = sweep->oldest; number < sweep->next; number++) {
        lp_step *step = lp_step_at(sweep, number);
        if (step->route == LP_FOR_DEVICE && step->state != LP_STEP_ON_DEVICE)
            step->route = LP_FOR_CPU;
        if (step->state == LP_STEP_QUEUED)
            step->state = LP_STEP_PARKED;
    }
    pthread_cond_broadcast(&sweep->work);
    pthread_cond_broadcast(&sweep->device_work);
}

/* Batches need sources that the CPU would have let go. With `auto`, those must not take the half
 * of the memory that is the oldest step's. */
void lp_streams_mind_memory(lp_sweep *sweep) {
    lp_pool *pool = sweep->run->ctx->pool;
    if (sweep->on_both && sweep->gpu == LP_GPU_READY &&
        lp_pool_used(pool) > lp_pool_limit(pool) / 2)
        give_up(sweep, &(lp_error){LP_ERR_MEMORY,
                                   "the memory limit leaves no room for the GPU's batches"});
}

static void set_steps(lp_sweep *sweep, lp_range steps, lp_step_state state) {
    for (int32_t number = steps.first; number < steps.end; number++)
        lp_step_at(sweep, number)->state = state;
}

/* A batch that was too large is tried again in halves, and a single step once it is older. */
static void land(lp_sweep *sweep, lp_flight *flight, lp_status status, lp_error *err) {
    lp_range steps = flight->steps;
    int32_t count = steps.end - steps.first;
    let_go(sweep);
    if (lp_batch_land(sweep, flight, status == LP_OK, err) != LP_OK) {
        lp_sweep_fail(sweep, steps.first, err);
    } else if (status == LP_OK) {
        set_steps(sweep, steps, LP_STEP_PARKED);
        for (int32_t number = steps.first; number < steps.end; number++)
            lp_step_at(sweep, number)->route = LP_FROM_DEVICE;
        sweep->device_load -= count;
        sweep->run->usage.device_steps += (uint64_t)count;
    } else {
        set_steps(sweep, steps, LP_STEP_QUEUED);
        sweep->batch_most = LP_CLAMP(count / 2, 1, sweep->batch_most);
        lp_error_place(err, "%s", sweep->run->plan.input->file.path);
        if (status != LP_ERR_MEMORY || !flight->headroom || sweep->gpu != LP_GPU_READY) {
            give_up(sweep, err);
        } else if (count == 1 && steps.first != sweep->oldest) {
            set_steps(sweep, steps, LP_STEP_STARVED);
            sweep->starved++;
        }
    }
    flight->steps = (lp_range){0, 0};
    stop_holding(sweep);
    lp_batch_fit(sweep);
    lp_share_landed(sweep);
    lp_sweep_nudge(sweep);
    pthread_cond_broadcast(&sweep->device_work);
}

static void submit(lp_sweep *sweep, uint32_t stream, lp_range steps, lp_flight *flight) {
    lp_error err;
    flight->steps = steps;
    set_steps(sweep, steps, LP_STEP_ON_DEVICE);
    if (!lp_range_is_empty(lp_batch_due(sweep)))
        pthread_cond_signal(&sweep->device_work);
    lp_status status = lp_batch_form(sweep, flight, &err);
    pthread_mutex_unlock(&sweep->lock);
    if (status == LP_OK)
        status = lp_device_submit(sweep->run->ctx->device, stream, &flight->batch, &err);
    pthread_mutex_lock(&sweep->lock);
    if (status != LP_OK)
        land(sweep, flight, status, &err);
}

static void collect(lp_sweep *sweep, uint32_t stream, lp_flight *flight) {
    lp_error err;
    pthread_mutex_unlock(&sweep->lock);
    lp_status status = lp_device_collect(sweep->run->ctx->device, stream, &err);
    pthread_mutex_lock(&sweep->lock);
    land(sweep, flight, status, &err);
}

static void open_device(lp_sweep *sweep) {
    lp_context *ctx = sweep->run->ctx;
    pthread_mutex_unlock(&sweep->lock);
    lp_error err;
    lp_status status = ctx->device ? LP_OK : lp_device_open(&ctx->params, &ctx->device, &err);
    pthread_mutex_lock(&sweep->lock);
    if (status != LP_OK) {
        ctx->device_missed = 0; /* a later job tries again, once that seems worth while again */
        give_up(sweep, &err);
        return;
    }
    if (sweep->on_both)
        lp_share_begin(sweep);
    else
        let_go(sweep);
    sweep->gpu = LP_GPU_READY;
    lp_batch_fit(sweep);
    pthread_cond_broadcast(&sweep->work);
    pthread_cond_broadcast(&sweep->device_work);
}

static void *stream_main(void *argument) {
    const lp_thread *self = argument;
    lp_sweep *sweep = self->sweep;
    lp_flight flights[2] = {0}, *older = &flights[0], *newer = &flights[1];
    pthread_mutex_lock(&sweep->lock);
    if (self->index == 0)
        open_device(sweep);
    for (;;) {
        bool wanted = !lp_sweep_over(sweep) && sweep->gpu != LP_GPU_GIVEN_UP;
        bool flying = !lp_range_is_empty(older->steps);
        lp_range due =
            wanted && sweep->gpu == LP_GPU_READY ? lp_batch_due(sweep) : (lp_range){0, 0};
        if (!lp_range_is_empty(due) && claim(sweep))
            submit(sweep, self->index, due, newer);
        else if (!flying && !wanted)
            break;
        else if (!flying)
            pthread_cond_wait(&sweep->device_work, &sweep->lock);
        if (flying)
            collect(sweep, self->index, older);
        lp_flight *free_flight = older;
        older = newer;
        newer = free_flight;
    }
    pthread_mutex_unlock(&sweep->lock);
    lp_buffer_release(&flights[0].memory);
    lp_buffer_release(&flights[1].memory);
    return NULL;
}

static void start_streams(lp_sweep *sweep) {
    uint32_t count = sweep->run->ctx->params.streams;
    sweep->gpu = LP_GPU_OPENING;
    sweep->streams = calloc(count, sizeof *sweep->streams);
    for (; sweep->streams && sweep->stream_count < count; sweep->stream_count++) {
        lp_thread *stream = &sweep->streams[sweep->stream_count];
        *stream = (lp_thread){.sweep = sweep, .index = sweep->stream_count};
        errno = pthread_create(&stream->thread, NULL, stream_main, stream);
        if (errno)
            break;
    }
    if (!sweep->stream_count) {
        lp_error err;
        lp_error_system(&err, "cannot start a thread for the GPU");
        give_up(sweep, &err);
    }
}

void lp_streams_consider(lp_sweep *sweep) {
    lp_context *ctx = sweep->run->ctx;
    if (sweep->gpu == LP_GPU_READY && !lp_range_is_empty(lp_batch_due(sweep)))
        pthread_cond_signal(&sweep->device_work);
    if (sweep->gpu != LP_GPU_UNUSED || ctx->params.backend == LP_BACKEND_CPU || !claim(sweep))
        return;
    bool usable = sweep->run->usage.gpu_failure.status == LP_OK;
    if (ctx->params.backend == LP_BACKEND_CUDA || (usable && lp_forecast_favours_device(sweep)))
        start_streams(sweep);
    else
        let_go(sweep);
}

void lp_streams_join(lp_sweep *sweep) {
    for (uint32_t i = 0; i < sweep->stream_count; i++)
        pthread_join(sweep->streams[i].thread, NULL);
    free(sweep->streams);
    if (sweep->gpu == LP_GPU_UNUSED && claim(sweep))
        lp_forecast_look_back(sweep);
    if (sweep->claims)
        let_go(sweep);
}
