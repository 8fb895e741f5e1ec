/* The device's state. Each of the offload's streams has two lanes, which take its batches in
 * turn, so that one batch can come down while the next goes up. */
#pragma once

#include "engine/cuda/arena.cuh"
#include "engine/cuda/bundle.cuh"
#include "engine/cuda/bus.cuh"

/* All that one batch needs: a CUDA stream and memory. Made on first use. */
struct lp_lane {
    lp_device *device;
    lp_timeline *timeline; /* of its batch */
    cudaStream_t stream;
    lp_arena memory, tables;
    lp_interval intervals[LP_ACTIVITY_COUNT];
    lp_bundle bundle;
    size_t bytes_up, bytes_down; /* of its batch */
    bool holds_reserve;
};

struct lp_stream_lanes {
    lp_lane lanes[LP_LANES_PER_STREAM];
    uint32_t submitted, collected;
};

struct lp_device {
    int ordinal;
    /* Each lane may keep `share` bytes. A batch that needs more waits for the `reserve`, which
     * one has at a time. So whether a batch fits never depends on what the others are doing. */
    size_t share, reserve;
    lp_mutex reserve_lock;
    size_t watched_threads; /* the most in a slow launch, if a display's watchdog times it; or 0 */
    lp_bus bus;
    uint32_t stream_count;
    lp_timeline *timelines; /* as many, so that runs side by side each have their own times */
    lp_stream_lanes streams[LP_MAX_STREAMS];
    lp_error failure; /* to open it */
};

/* Readies the lane for a batch. */
lp_status lp_lane_start(lp_lane *lane, lp_device *device, uint32_t timeline, lp_error *err);

/* Waits for all that is queued so far. */
lp_status lp_lane_wait(lp_lane *lane, lp_error *err);

/* Ends the batch, however it went. */
void lp_lane_stop(lp_lane *lane);

void lp_lane_destroy(lp_lane *lane);

/* Whether the kernels of this build can run on the current device. */
cudaError_t lp_cuda_try_kernels(void);
