/* Finding, opening and closing the GPU.
 *
 * CUDA keeps the current device, the current context and the last error for each thread. A host
 * program's own are left as they were because no CUDA call is made on its threads. */
#include <stdlib.h>

#include "engine/cuda/lane.cuh"
#include "engine/os/library.h"

enum { OLDEST_CARD = 75, LEAST_MEMORY = 4 << 20 };

/* About twice what a multiprocessor holds at once, so that it idles little as a launch ends. */
enum { WATCHED_THREADS_PER_MULTIPROCESSOR = 4096 };

/* CUDA's runtime remembers a failure to start until the process ends, but the driver does not, and
 * its module may be loaded later. So the runtime is not called until the driver has started. */
static lp_status start_driver(lp_error *err) {
    static const char library[] = "libcuda.so.1";
    auto start = (int (*)(unsigned))lp_library_function(library, "cuInit");
    auto describe = (int (*)(int, const char **))lp_library_function(library, "cuGetErrorString");
    if (!start || !describe)
        return lp_fail(err, LP_ERR_DEVICE, "no NVIDIA driver is installed");
    int result = start(0); /* the driver numbers its errors as the runtime does */
    if (result == cudaSuccess)
        return LP_OK;
    if (result == cudaErrorNoDevice)
        return lp_fail(err, LP_ERR_DEVICE, "the NVIDIA driver finds no GPU");
    const char *cause = NULL;
    describe(result, &cause);
    return lp_fail(err, LP_ERR_DEVICE, "the NVIDIA driver does not start: %s (CUDA error %d)",
                   cause ? cause : "unknown error", result);
}

static lp_status explain_start(cudaError_t result, lp_error *err) {
    int driver = 0;
    cudaDriverGetVersion(&driver);
    if (result == cudaErrorInsufficientDriver || result == cudaErrorUnsupportedPtxVersion)
        return lp_fail(
            err, LP_ERR_DEVICE,
            "the NVIDIA driver is too old: it runs CUDA %d.%d, and this build needs %d.%d",
            driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
    return lp_fail(err, LP_ERR_DEVICE, "%s (CUDA error %d)", cudaGetErrorString(result),
                   (int)result);
}

static int attribute(int ordinal, cudaDeviceAttr name) {
    int value = 0;
    cudaDeviceGetAttribute(&value, name, ordinal);
    return value;
}

/* Such as 75 for 7.5. */
static int capability(int ordinal) {
    return 10 * attribute(ordinal, cudaDevAttrComputeCapabilityMajor) +
           attribute(ordinal, cudaDevAttrComputeCapabilityMinor);
}

static lp_status refuse_card(int ordinal, const char *why, lp_error *err) {
    cudaDeviceProp properties = {};
    cudaGetDeviceProperties(&properties, ordinal);
    int level = capability(ordinal);
    return lp_fail(err, LP_ERR_DEVICE,
                   "the GPU (%s, compute capability %d.%d) is not supported: %s", properties.name,
                   level / 10, level % 10, why);
}

/* CUDA lists the fastest card first. */
static lp_status choose_card(int *ordinal, lp_error *err) {
    int count = 0;
    cudaError_t result = cudaGetDeviceCount(&count);
    if (result != cudaSuccess || count == 0)
        return explain_start(result ? result : cudaErrorNoDevice, err);
    for (*ordinal = 0; *ordinal < count; ++*ordinal)
        if (capability(*ordinal) >= OLDEST_CARD)
            return LP_OK;
    return refuse_card(0, "7.5 or later is needed", err);
}

static lp_status start_card(lp_device *device, lp_error *err) {
    LP_TRY(start_driver(err));
    LP_TRY(choose_card(&device->ordinal, err));
    size_t unused = 0, total = 0;
    cudaError_t result = cudaSetDevice(device->ordinal);
    result = result ? result : lp_cuda_try_kernels();
    if (result == cudaErrorNoKernelImageForDevice)
        return refuse_card(device->ordinal, "this build has no code for it", err);
    result = result ? result : cudaMemGetInfo(&unused, &total);
    if (result == cudaSuccess && unused < LEAST_MEMORY)
        return lp_fail(err, LP_ERR_DEVICE, "the GPU has only %zu MB of memory free", unused >> 20);
    if (result != cudaSuccess)
        return explain_start(result, err);
    /* An eighth is left to the desktop and to the driver. */
    device->reserve = unused / 8 * 5;
    device->share = unused / 4 / (LP_LANES_PER_STREAM * device->stream_count);
    if (attribute(device->ordinal, cudaDevAttrKernelExecTimeout))
        device->watched_threads = (size_t)WATCHED_THREADS_PER_MULTIPROCESSOR *
                                  attribute(device->ordinal, cudaDevAttrMultiProcessorCount);
    for (uint32_t i = 0; i < device->stream_count && result == cudaSuccess; i++)
        result = cudaEventCreateWithFlags(&device->timelines[i].origin, cudaEventBlockingSync);
    return result == cudaSuccess ? LP_OK : explain_start(result, err);
}

static void destroy_origins(lp_device *device) {
    for (uint32_t i = 0; i < device->stream_count && device->timelines[i].origin; i++)
        cudaEventDestroy(device->timelines[i].origin);
}

static void *open_card(void *argument) {
    lp_device *device = (lp_device *)argument;
    if (start_card(device, &device->failure) != LP_OK)
        destroy_origins(device);
    return NULL;
}

static void *close_card(void *argument) {
    lp_device *device = (lp_device *)argument;
    cudaSetDevice(device->ordinal);
    for (uint32_t i = 0; i < device->stream_count; i++)
        for (lp_lane &lane : device->streams[i].lanes)
            lp_lane_destroy(&lane);
    lp_bus_unpin(&device->bus);
    destroy_origins(device);
    return NULL;
}

static bool on_own_thread(void *(*function)(void *), void *argument) {
    lp_thread_id thread;
    if (!lp_thread_start(&thread, function, argument))
        return false;
    lp_thread_join(thread);
    return true;
}

lp_status lp_device_open(const lp_context_params *params, lp_device **out, lp_error *err) {
    lp_device *device = *out =
        (lp_device *)calloc(1, sizeof *device + params->streams * sizeof(lp_timeline));
    if (!device)
        return lp_fail_memory(err);
    device->stream_count = params->streams;
    device->timelines = (lp_timeline *)(device + 1);
    for (uint32_t i = 0; i < device->stream_count; i++)
        device->timelines[i].may_spin = lp_streams_get_cores(params);
    if (!on_own_thread(open_card, device))
        lp_error_set(&device->failure, LP_ERR_DEVICE, "a thread for the GPU could not be started");
    if (device->failure.status == LP_OK)
        return LP_OK;
    lp_status status =
        lp_fail(err, device->failure.status, "cannot use CUDA: %s", device->failure.message);
    free(device);
    *out = NULL;
    return status;
}

size_t lp_device_batch_memory(const lp_device *device) {
    return device->share;
}

void lp_device_add_times(lp_device *device, uint32_t timeline, lp_device_times *sum) {
    lp_timeline_stop(&device->timelines[timeline], sum);
}

void lp_device_close(lp_device *device) {
    /* With no thread to be had, changing the caller's current device beats leaking the card. */
    if (!on_own_thread(close_card, device))
        close_card(device);
    free(device);
}
