#include "engine/cuda/timeline.cuh"

#include <algorithm>

static const char *const doing[] = {"uploading layers", "running kernels", "downloading results"};

lp_status lp_interval_create(lp_interval *interval, lp_activity activity, lp_error *err) {
    interval->activity = activity;
    LP_TRY(lp_cuda_check(cudaEventCreateWithFlags(&interval->begin, cudaEventDefault), "starting",
                         err));
    return lp_cuda_check(cudaEventCreateWithFlags(&interval->end, cudaEventBlockingSync),
                         "starting", err);
}

void lp_interval_destroy(lp_interval *interval) {
    if (interval->begin)
        cudaEventDestroy(interval->begin);
    if (interval->end)
        cudaEventDestroy(interval->end);
    *interval = {};
}

lp_status lp_interval_open(lp_interval *interval, cudaStream_t stream, lp_error *err) {
    if (interval->open)
        return LP_OK;
    interval->open = true;
    return lp_cuda_check(cudaEventRecord(interval->begin, stream), doing[interval->activity], err);
}

lp_status lp_interval_close(lp_interval *interval, cudaStream_t stream, lp_error *err) {
    if (!interval->open)
        return LP_OK;
    interval->open = false;
    interval->closed = true;
    return lp_cuda_check(cudaEventRecord(interval->end, stream), doing[interval->activity], err);
}

static void count_overlap(lp_timeline *timeline) {
    lp_time_mark *marks = timeline->marks;
    std::sort(marks, marks + timeline->mark_count,
              [](lp_time_mark a, lp_time_mark b) { return a.milliseconds < b.milliseconds; });
    int copies = 0, kernels = 0;
    for (size_t i = 0; i < timeline->mark_count; i++) {
        if (copies > 0 && kernels > 0)
            timeline->times.overlap += 1e-3 * (marks[i].milliseconds - marks[i - 1].milliseconds);
        copies += marks[i].copies;
        kernels += marks[i].kernels;
    }
    timeline->mark_count = 0;
}

static void add_interval(lp_timeline *timeline, const lp_interval *interval, float begin,
                         float end) {
    lp_device_times *times = &timeline->times;
    double *sums[] = {&times->upload, &times->kernels, &times->download};
    *sums[interval->activity] += 1e-3 * (end - begin);

    if (timeline->mark_count == LP_COUNT(timeline->marks))
        count_overlap(timeline);
    int8_t kernels = interval->activity == LP_COMPUTING, copies = !kernels;
    timeline->marks[timeline->mark_count++] = {begin, copies, kernels};
    timeline->marks[timeline->mark_count++] = {end, (int8_t)-copies, (int8_t)-kernels};
}

/* A thread that spins takes a core from the workers, so it sleeps on a blocking event. Most waits
 * are for the sizes of a task's results, though, and are shorter than waking from that sleep. So it
 * spins for a while first, if there is a core to spare. */
static cudaError_t wait_for(cudaEvent_t event, bool may_spin) {
    const double poll_seconds = may_spin ? 300e-6 : 0;
    for (double until = lp_now() + poll_seconds; lp_now() < until; cudaGetLastError()) {
        cudaError_t result = cudaEventQuery(event);
        if (result != cudaErrorNotReady)
            return result;
    }
    return cudaEventSynchronize(event);
}

lp_status lp_interval_await(lp_interval *interval, lp_timeline *timeline, lp_error *err) {
    if (!interval->closed)
        return LP_OK;
    interval->closed = false;
    const char *what = doing[interval->activity];
    float begin = 0, end = 0;
    LP_TRY(lp_cuda_check(wait_for(interval->end, timeline->may_spin), what, err));
    LP_TRY(
        lp_cuda_check(cudaEventElapsedTime(&begin, timeline->origin, interval->begin), what, err));
    LP_TRY(lp_cuda_check(cudaEventElapsedTime(&end, timeline->origin, interval->end), what, err));
    lp_mutex_lock(&timeline->lock);
    add_interval(timeline, interval, begin, end);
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

void lp_timeline_stop(lp_timeline *timeline, lp_device_times *sum) {
    count_overlap(timeline);
    lp_device_times times = timeline->times;
    *sum = {sum->upload + times.upload, sum->kernels + times.kernels,
            sum->download + times.download, sum->overlap + times.overlap};
    timeline->times = {};
    timeline->running = false;
}
