/* When one run's copies and kernels ran, by the device's own clock, over all streams. */
#pragma once

#include "engine/cuda/work.cuh"
#include "engine/device.h"
#include "engine/os/thread.h"

enum lp_activity { LP_UPLOADING, LP_COMPUTING, LP_DOWNLOADING, LP_ACTIVITY_COUNT };

/* One stream's work between two events. */
struct lp_interval {
    cudaEvent_t begin, end;
    lp_activity activity;
    bool open, closed;
};

/* The moment at which a copy or a kernel starts (+1) or ends (-1). */
struct lp_time_mark {
    float milliseconds;
    int8_t copies, kernels;
};

struct lp_timeline {
    lp_mutex lock;
    cudaEvent_t origin;
    bool running;
    bool may_spin; /* while it waits for an interval */
    lp_device_times times;
    lp_time_mark marks[16384]; /* not yet counted in times.overlap */
    size_t mark_count;
};

lp_status lp_interval_create(lp_interval *interval, lp_activity activity, lp_error *err);
void lp_interval_destroy(lp_interval *interval);

/* Each does nothing if the interval is so already. */
lp_status lp_interval_open(lp_interval *interval, cudaStream_t stream, lp_error *err);
lp_status lp_interval_close(lp_interval *interval, cudaStream_t stream, lp_error *err);

/* Waits for a closed interval to pass, and adds it to the timeline. Any other is left as it is. */
lp_status lp_interval_await(lp_interval *interval, lp_timeline *timeline, lp_error *err);

/* Starts the clock unless it is running. Each job has its own origin, since times are floats. */
lp_status lp_timeline_start(lp_timeline *timeline, cudaStream_t stream, lp_error *err);

/* Stops the clock, and moves its times to `sum`. */
void lp_timeline_stop(lp_timeline *timeline, lp_device_times *sum);
