/* The scheduler runs one pass. The top of scheduler.c explains how. */
#pragma once

#include "engine/run/run.h"
#include "engine/run/values.h"

/* Enough steps that a slow layer does not leave the other workers idle; and that an ordered stage's
 * burst of work does not either. */
enum { LP_STEPS_PER_WORKER = 4, LP_MOST_STEPS_PER_WORKER = 16 };

/* Memory that is not worth saving by keeping workers idle. */
enum { LP_LITTLE_MEMORY = 128 << 20 };

typedef enum {
    LP_STEP_PARKED, /* any worker may take it, once its next stage can run */
    LP_STEP_RUNNING,
    LP_STEP_STARVED,  /* it ran out of memory, and waits for an earlier step to retire */
    LP_STEP_QUEUED,   /* its sources are read, and it waits for the offload */
    LP_STEP_IN_BATCH, /* the offload has it, and will park it again */
    LP_STEP_DONE,
} lp_step_state;

/* Where a step's stages from `device_first` to `device_end` are computed. */
typedef enum { LP_ON_CPU, LP_FOR_DEVICE, LP_FROM_DEVICE } lp_route;

typedef struct {
    int32_t number;
    lp_step_state state;
    _Atomic lp_route route;
    _Atomic uint32_t stage; /* the next to run */
    uint32_t inputs_found;  /* of that stage: those known to be published */
    _Atomic double since;   /* when it began its latest kernel */
    int32_t batch_end;      /* while it is in a batch: the first step after that */
    size_t source_bytes;
} lp_step;

typedef struct {
    _Atomic int32_t next_layer;  /* of an ordered stage */
    _Atomic int32_t layers_done; /* on the CPU, in `nanoseconds`; a constant result counts too */
    _Atomic uint64_t nanoseconds;
} lp_stage_progress;

/* All that an offload may set. The scheduler calls its hooks with the lock held. */
typedef struct {
    int32_t first_step;       /* steps that start from this number on are LP_FOR_DEVICE */
    uint32_t resting_workers; /* they leave their cores to the offload; the first never rests */
    void (*on_tick)(void *user);
    void (*on_put_down)(void *user, const lp_step *step); /* but not between ordered stages */
    void *user;
} lp_offload_hooks;

typedef struct {
    lp_runner *run;
    const lp_pass *pass;
    lp_value_table *values;
    lp_stage_progress *progress; /* for each stage */
    lp_thread_id *threads;
    uint32_t worker_count;

    lp_mutex lock; /* guards all below, but for reads of the atomic members */
    lp_cond work;  /* idle workers wait here */
    lp_cond rest;  /* resting workers, and the calling thread between ticks */
    lp_step *steps;
    int32_t capacity, window; /* of the ring `steps`, and how many may be under way for now */
    int32_t wide_window;      /* or how many, while they take little memory and have no offload */
    _Atomic int32_t oldest, end;
    int32_t next;
    uint32_t started_workers, starved_steps;
    _Atomic uint32_t idle_workers;
    _Atomic double called_for_help; /* when a worker last looked for an idle one; set without it */
    uint64_t retired_bytes;         /* of sources */
    lp_error failure;               /* of step `end` */
    lp_offload_hooks offload;
} lp_scheduler;

/* The window may later be widened by `spare_steps`. Release `values` even if this fails; the rest
 * is in the plan's memory. */
lp_status lp_scheduler_init(lp_scheduler *self, lp_runner *run, const lp_pass *pass,
                            int32_t spare_steps, lp_error *err);
void lp_scheduler_run(lp_scheduler *self); /* `failure` then says how it went */

/* ---- With the lock ---- */

static inline lp_step *lp_step_at(const lp_scheduler *self, int32_t number) {
    return &self->steps[(number - self->pass->steps.first) % self->capacity];
}

static inline bool lp_scheduler_is_over(const lp_scheduler *self) {
    return self->oldest >= self->end;
}

static inline bool lp_scheduler_has_room(const lp_scheduler *self) {
    const int32_t steps = self->next - self->oldest;
    if (self->starved_steps)
        return false;
    if (steps < self->window)
        return true;
    lp_pool *pool = self->run->ctx->pool;
    return steps < self->wide_window && self->offload.first_step == INT32_MAX &&
           lp_pool_used(pool) < LP_LITTLE_MEMORY && lp_pool_has_plenty(pool, 0);
}

/* Whether reading a layer may wait for the host program to push it. */
static inline bool lp_scheduler_may_await_pushes(const lp_scheduler *self) {
    return self->run->plan.input->codec->interrupt && !self->run->outer;
}

/* Whether the step has waited for that for some milliseconds. */
bool lp_step_awaits_push(const lp_scheduler *self, const lp_step *step);

/* Wakes one worker if there is work for one, which wakes the next in turn; or wakes them all. */
void lp_scheduler_wake_one(lp_scheduler *self);
void lp_scheduler_wake_all(lp_scheduler *self);

/* Sets aside a step that ran out of memory. The oldest has nothing to wait for, and stays as is. */
void lp_scheduler_starve(lp_scheduler *self, lp_step *step);

/* Ends the pass at `step`, or at once if that is INT32_MIN. */
void lp_scheduler_fail(lp_scheduler *self, int32_t step, const lp_error *err);
