/* The scheduler's state during one pass.
 *
 * A step takes one layer through the pass's stages in order. A worker carries a step for as long
 * as its inputs are there, so a layer stays in one core's cache; when it needs a value that
 * another step has yet to make, the worker parks it and takes another. At most `window` steps are
 * under way, and they retire in order.
 *
 * One lock guards everything here but the atomic members. Those are what a worker needs between
 * two stages of a step: on sixteen cores, taking the lock there costs more than small layers do. */
#pragma once

#include "engine/run/run.h"

/* Enough steps that a slow layer does not leave the other workers idle. */
enum { LP_STEPS_PER_WORKER = 4 };

/* A stage's result for one layer. Choosing and forwarding let several slots hold one. */
typedef struct {
    lp_buffer buffer;
    _Atomic uint32_t holders;
} lp_value;

typedef struct {
    lp_value *value;        /* NULL if it was made on the GPU and stayed there */
    _Atomic int32_t layer;  /* plus one, once it is made */
    _Atomic uint32_t reads; /* still to come */
    _Atomic bool held;      /* one of those is for the batches that may upload it */
} lp_slot;

/* A stage's recent values. */
typedef struct {
    lp_slot *ring, first;
    uint32_t ring_size;
    const lp_edge **readers;
    uint32_t reader_count;
    _Atomic int32_t next_layer; /* of an ordered stage */
    _Atomic int32_t made;       /* by workers, in `nanoseconds` */
    _Atomic uint64_t nanoseconds;
} lp_track;

typedef enum {
    LP_STEP_PARKED,
    LP_STEP_RUNNING,
    LP_STEP_STARVED, /* it ran out of memory, and waits for an earlier step to retire */
    LP_STEP_QUEUED,  /* its sources are read, and it waits for a batch on the GPU */
    LP_STEP_ON_DEVICE,
    LP_STEP_DONE,
} lp_step_state;

typedef struct {
    int32_t number;
    lp_step_state state;
    _Atomic uint32_t stage; /* the next */
    uint32_t edge;          /* how many of its inputs are known to be there */
    _Atomic enum { LP_FOR_CPU, LP_FOR_DEVICE, LP_FROM_DEVICE } route;
    _Atomic double since; /* when it began its latest stage */
    size_t weight;        /* the bytes of its sources */
} lp_step;

typedef enum { LP_GPU_UNUSED, LP_GPU_OPENING, LP_GPU_READY, LP_GPU_GIVEN_UP } lp_gpu_state;

/* How `auto` divides the steps. A pace is the weight that retires in a second. */
typedef struct {
    int32_t turns; /* more steps that follow the last one's route */
    bool to_device;
    int32_t last_for_cpu;
    bool cpu_lags;   /* the GPU has had to wait for it */
    double cpu_pace; /* before the GPU joined */
    double since;    /* when the pace being measured began, at `weight` */
    uint64_t weight;
    uint64_t loaded_before; /* of the input, when the pass began */
    enum { LP_JOINING, LP_ON_TRIAL, LP_FASTER, LP_SLOWER } verdict;
    int32_t judged_at; /* the step at which the verdict moves on */
} lp_share;

typedef struct lp_sweep lp_sweep;

typedef struct {
    lp_sweep *sweep;
    pthread_t thread;
    uint32_t index;
} lp_thread;

struct lp_sweep {
    lp_runner *run;
    const lp_pass *pass;
    lp_track *tracks;
    lp_value black;
    uint32_t most_inputs;

    pthread_mutex_t lock;
    pthread_cond_t work, device_work, ended;
    lp_step *steps; /* a ring of `capacity` */
    int32_t capacity, window, next;
    uint32_t workers;
    _Atomic int32_t oldest;
    _Atomic uint32_t idle;
    uint32_t starved;
    uint64_t weight;     /* of the steps that have retired */
    _Atomic int32_t end; /* the pass's, or the lowest step that has failed */
    lp_error failure;

    /* The GPU's share. From step `held_from`, sources are kept for the batches above them. */
    lp_gpu_state gpu;
    lp_thread *streams;
    uint32_t stream_count;
    uint32_t claims; /* while there are any, the context's GPU is this run's */
    _Atomic int32_t held_from;
    int32_t batch_limit, batch_most; /* steps: that suit their bytes, and that the GPU can hold */
    size_t bytes_up, bytes_down;     /* of a recent step */
    int32_t device_load;             /* steps routed to the GPU and not yet back */
    lp_share share;
    bool on_both; /* the CPU may take any step, so batches bring back what it would need */
};

static inline lp_step *lp_step_at(const lp_sweep *sweep, int32_t number) {
    return &sweep->steps[(number - sweep->pass->steps.first) % sweep->capacity];
}

static inline bool lp_sweep_over(const lp_sweep *sweep) {
    return sweep->oldest >= sweep->end;
}

/* ---- values.c ---- */
lp_status lp_tracks_create(lp_sweep *sweep, lp_error *err);
void lp_tracks_release(lp_sweep *sweep);
lp_slot *lp_slot_at(const lp_sweep *sweep, uint32_t stage, int32_t layer);
/* The slot that `edge` reads for its stage's `layer`; NULL if it reads none. */
lp_slot *lp_slot_read(const lp_sweep *sweep, const lp_edge *edge, int32_t layer);
/* Marks the slot as made, with the value that is already in it. */
void lp_slot_publish(lp_sweep *sweep, uint32_t stage, int32_t layer);
void lp_slot_release(lp_slot *slot); /* one read is over */
void lp_slots_retire(lp_sweep *sweep, int32_t step);
void lp_slots_stop_holding(lp_sweep *sweep); /* once no batch will read them */
void lp_value_drop(lp_value *value);

/* ---- worker.c ---- */
void *lp_worker_main(void *thread);
/* Whether the step has waited a while for a layer that the host program has yet to push. */
bool lp_step_awaits_host(const lp_sweep *sweep, const lp_step *step);
/* If every worker waits so, carries the steps that the GPU has given back, on the calling thread.
 */
void lp_worker_stand_in(lp_sweep *sweep);
/* Wakes a worker if there is work for one. */
void lp_sweep_nudge(lp_sweep *sweep);
/* Ends the pass at `step`, or at once if that is INT32_MIN. The steps below it go on, and one of
 * them may yet fail, so the error that is kept does not depend on the thread count. */
void lp_sweep_fail(lp_sweep *sweep, int32_t step, const lp_error *err);

/* ---- streams.c ---- */
void lp_streams_consider(lp_sweep *sweep);    /* starts or wakes them, if the time has come */
void lp_streams_mind_memory(lp_sweep *sweep); /* after steps have retired */
void lp_streams_join(lp_sweep *sweep);        /* without the lock */

/* ---- forecast.c: both need the claim on the GPU ---- */
bool lp_forecast_favours_device(const lp_sweep *sweep);
void lp_forecast_look_back(const lp_sweep *sweep); /* after a pass on the CPU alone */

/* ---- share.c ---- */
void lp_share_begin(lp_sweep *sweep);  /* once the GPU is ready */
void lp_share_landed(lp_sweep *sweep); /* after each batch */
void lp_step_route(lp_sweep *sweep, lp_step *step);

/* ---- batch.c ---- */
typedef struct {
    lp_range steps;
    lp_batch batch;
    lp_slice *slices;
    lp_buffer memory;     /* the slices, and all that they point to */
    lp_headroom headroom; /* of its results */
} lp_flight;

/* The queued steps that should go to the GPU now, or an empty range. */
lp_range lp_batch_due(const lp_sweep *sweep);
/* Sets `batch_limit` and `window`, whenever what they follow has changed. */
void lp_batch_fit(lp_sweep *sweep);
lp_status lp_batch_form(lp_sweep *sweep, lp_flight *flight, lp_error *err);
/* Hands the results to their slots if `keep`, and releases the rest. */
lp_status lp_batch_land(lp_sweep *sweep, lp_flight *flight, bool keep, lp_error *err);
