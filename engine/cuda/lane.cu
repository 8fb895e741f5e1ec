#include "engine/cuda/lane.cuh"

static lp_status create(lp_lane *lane, lp_device *device, lp_error *err) {
    lane->device = device;
    lane->tables.memory = LP_PINNED_MEMORY;
    /* Non-blocking, so that it and a host program's default stream never wait for each other. */
    LP_TRY(lp_cuda_check(cudaStreamCreateWithFlags(&lane->stream, cudaStreamNonBlocking),
                         "starting", err));
    for (int i = 0; i < LP_ACTIVITY_COUNT; i++)
        LP_TRY(lp_interval_create(&lane->intervals[i], (lp_activity)i, err));
    return LP_OK;
}

lp_status lp_lane_start(lp_lane *lane, lp_device *device, uint32_t timeline, lp_error *err) {
    lp_status status = lane->stream ? LP_OK : create(lane, device, err);
    if (status != LP_OK) {
        lp_lane_destroy(lane);
        return status;
    }
    lane->timeline = &device->timelines[timeline];
    return lp_timeline_start(lane->timeline, lane->stream, err);
}

lp_status lp_lane_wait(lp_lane *lane, lp_error *err) {
    for (lp_interval &interval : lane->intervals) {
        LP_TRY(lp_interval_close(&interval, lane->stream, err));
        LP_TRY(lp_interval_await(&interval, lane->timeline, err));
    }
    return LP_OK;
}

void lp_lane_stop(lp_lane *lane) {
    if (!lane->stream)
        return;
    cudaStreamSynchronize(lane->stream); /* it is idle already, unless the batch failed */
    cudaGetLastError(); /* or CUB would take this batch's failure for the next one's */
    for (lp_interval &interval : lane->intervals)
        interval.open = interval.closed = false;
    lane->bundle = {};
    lp_arena_reset(&lane->tables);
    lp_arena_reset(&lane->memory);
    if (lane->holds_reserve) {
        lp_arena_release(&lane->memory);
        lane->holds_reserve = false;
        lp_mutex_unlock(&lane->device->reserve_lock);
    }
}

void lp_lane_destroy(lp_lane *lane) {
    lp_arena_release(&lane->memory);
    lp_arena_release(&lane->tables);
    for (lp_interval &interval : lane->intervals)
        lp_interval_destroy(&interval);
    if (lane->stream)
        cudaStreamDestroy(lane->stream);
    *lane = {};
}
