#include "engine/cuda/timeline.cuh"

#include <algorithm>

static const char *const doing[] = {"uploading layers", "running kernels", "downloading results"};

lp_status lp_stretch_create(lp_stretch *stretch, lp_activity activity, lp_error *err) {
    stretch->activity = activity;
    LP_TRY(lp_cuda_check(cudaEventCreateWithFlags(&stretch->begin, cudaEventDefault), "starting",
                         err));
    return lp_cuda_check(cudaEventCreateWithFlags(&stretch->end, cudaEventBlockingSync), "starting",
                         err);
}

void lp_stretch_destroy(lp_stretch *stretch) {
    if (stretch->begin)
        cudaEventDestroy(stretch->begin);
    if (stretch->end)
        cudaEventDestroy(stretch->end);
    *stretch = {};
}

lp_status lp_stretch_open(lp_stretch *stretch, cudaStream_t stream, lp_error *err) {
    if (stretch->open)
        return LP_OK;
    stretch->open = true;
    return lp_cuda_check(cudaEventRecord(stretch->begin, stream), doing[stretch->activity], err);
}

lp_status lp_stretch_close(lp_stretch *stretch, cudaStream_t stream, lp_error *err) {
    if (!stretch->open)
        return LP_OK;
    stretch->open = false;
    stretch->closed = true;
    return lp_cuda_check(cudaEventRecord(stretch->end, stream), doing[stretch->activity], err);
}

static void count_overlap(lp_timeline *timeline) {
    lp_moment *moments = timeline->moments;
    std::sort(moments, moments + timeline->moment_count,
              [](lp_moment a, lp_moment b) { return a.milliseconds < b.milliseconds; });
    int copies = 0, kernels = 0;
    for (size_t i = 0; i < timeline->moment_count; i++) {
        if (copies > 0 && kernels > 0)
            timeline->times.overlap +=
                1e-3 * (moments[i].milliseconds - moments[i - 1].milliseconds);
        copies += moments[i].copies;
        kernels += moments[i].kernels;
    }
    timeline->moment_count = 0;
}

static void add_stretch(lp_timeline *timeline, const lp_stretch *stretch, float begin, float end) {
    lp_device_times *times = &timeline->times;
    double *sums[] = {&times->upload, &times->kernels, &times->download};
    *sums[stretch->activity] += 1e-3 * (end - begin);

    if (timeline->moment_count == LP_COUNT(timeline->moments))
        count_overlap(timeline);
    int8_t kernels = stretch->activity == LP_COMPUTING, copies = !kernels;
    timeline->moments[timeline->moment_count++] = {begin, copies, kernels};
    timeline->moments[timeline->moment_count++] = {end, (int8_t)-copies, (int8_t)-kernels};
}

/* A thread that spins takes a core from the workers, so it sleeps on a blocking event. Most waits
 * are for the sizes of a task's results, though, and are shorter than waking from that sleep. */
static cudaError_t wait_for(cudaEvent_t event) {
    static const double poll_seconds = 150e-6;
    for (double until = lp_now() + poll_seconds; lp_now() < until; cudaGetLastError()) {
        cudaError_t result = cudaEventQuery(event);
        if (result != cudaErrorNotReady)
            return result;
    }
    return cudaEventSynchronize(event);
}

lp_status lp_stretch_await(lp_stretch *stretch, lp_timeline *timeline, lp_error *err) {
    if (!stretch->closed)
        return LP_OK;
    stretch->closed = false;
    const char *what = doing[stretch->activity];
    float begin = 0, end = 0;
    LP_TRY(lp_cuda_check(wait_for(stretch->end), what, err));
    LP_TRY(
        lp_cuda_check(cudaEventElapsedTime(&begin, timeline->origin, stretch->begin), what, err));
    LP_TRY(lp_cuda_check(cudaEventElapsedTime(&end, timeline->origin, stretch->end), what, err));
    lp_mutex_lock(&timeline->lock);
    add_stretch(timeline, stretch, begin, end);
    lp_mutex_unlock(&timeline->lock);
    return LP_OK;
}

lp_status lp_timeline_start(lp_timeline *timeline, cudaStream_t stream, lp_error *err) {
    cudaError_t result = cudaSuccess;
    lp_mutex_lock(&timeline->lock);
    if (!timeline->running) {
        result = cudaEventRecord(timeline->origin, stream);
        result = result ? result : cudaEventSynchronize(timeline->origin);
        timeline->running = result == cudaSuccess;
    }
    lp_mutex_unlock(&timeline->lock);
    return lp_cuda_check(result, "starting", err);
}

lp_device_times lp_timeline_take(lp_timeline *timeline) {
    count_overlap(timeline);
    lp_device_times times = timeline->times;
    timeline->times = {};
    timeline->running = false;
    return times;
}
