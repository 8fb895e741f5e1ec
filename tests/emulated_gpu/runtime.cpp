/* The emulated card: its memory, streams, events and faults. */
#include "cuda_runtime.h"

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <map>
#include <mutex>
#include <string>

#include "probe.h"

using Clock = std::chrono::steady_clock;

struct emulated_stream {
    std::deque<std::function<void()>> steps;
};

struct emulated_event {
    emulated_stream *stream;
    unsigned pending, flags;
    Clock::time_point when;
};

namespace {

/* Device memory, or pinned host memory. */
struct Space {
    std::map<const char *, size_t> blocks;
    size_t used, peak, limit;
};

std::mutex lock;
std::string fault;
Space device_space, pinned_space;
size_t allocations, launches, widest_launch;
std::atomic<size_t> unpinned_bytes, spins;
std::atomic<size_t> steps_left, mallocs_left, handles;
std::atomic<cudaError_t> sticky;
thread_local cudaError_t last_error;
thread_local bool touched;

cudaError_t answer(cudaError_t error = cudaSuccess) {
    error = error ? error : sticky.load();
    last_error = error ? error : last_error;
    touched = true;
    return error;
}

bool fault_is(const char *name) {
    std::lock_guard<std::mutex> guard(lock);
    return fault == name;
}

size_t fault_number(const std::string &key, size_t otherwise) {
    return fault.rfind(key, 0) == 0 ? std::stoull(fault.substr(key.size())) : otherwise;
}

void read_fault() {
    std::lock_guard<std::mutex> guard(lock);
    const char *text = getenv("LP_EMULATED_GPU");
    fault = text ? text : "";
    device_space.limit = fault_number("memory=", size_t{4} << 30);
    pinned_space.limit = fault_number("pinned=", SIZE_MAX);
    steps_left = fault_number("fail-after=", SIZE_MAX);
    mallocs_left = fault_number("refuse=", SIZE_MAX);
    sticky = cudaSuccess;
}

cudaError_t enter(Space *space, void *memory, size_t size) {
    std::lock_guard<std::mutex> guard(lock);
    if (sticky)
        return answer();
    if (space->used > space->limit || size > space->limit - space->used)
        return answer(cudaErrorMemoryAllocation);
    space->blocks[static_cast<char *>(memory)] = size;
    space->used += size;
    space->peak = std::max(space->peak, space->used);
    allocations++;
    return cudaSuccess;
}

cudaError_t leave(Space *space, void *memory) {
    std::lock_guard<std::mutex> guard(lock);
    auto block = space->blocks.find(static_cast<char *>(memory));
    if (block == space->blocks.end())
        return answer(memory ? cudaErrorInvalidValue : cudaSuccess);
    space->used -= block->second;
    space->blocks.erase(block);
    return answer();
}

cudaError_t take(Space *space, void **memory, size_t size) {
    void *block;
    if (posix_memalign(&block, 256, size) != 0)
        return answer(cudaErrorMemoryAllocation);
    cudaError_t result = enter(space, block, size);
    if (result == cudaSuccess)
        *memory = memset(block, 0xA5, std::min(size, size_t{1} << 20));
    else
        free(block);
    return result;
}

cudaError_t give(Space *space, void *memory) {
    cudaError_t result = leave(space, memory);
    free(memory);
    return result;
}

bool holds(const Space &space, const void *memory, size_t size) {
    std::lock_guard<std::mutex> guard(lock);
    const char *start = static_cast<const char *>(memory);
    auto block = space.blocks.upper_bound(start);
    if (block == space.blocks.begin())
        return false;
    --block;
    return start + size <= block->first + block->second;
}

void run_step(emulated_stream *stream) {
    stream->steps.front()();
    stream->steps.pop_front();
}

int start_driver(unsigned) {
    return fault_is("no-card")     ? cudaErrorNoDevice
           : fault_is("no-module") ? cudaErrorUnknown
                                   : cudaSuccess;
}

int describe_driver_error(int error, const char **text) {
    *text = cudaGetErrorString(static_cast<cudaError_t>(error));
    return cudaSuccess;
}

} // namespace

emulated_gpu_facts emulated_gpu_probe(void) {
    std::lock_guard<std::mutex> guard(lock);
    return {device_space.used + pinned_space.used + handles,
            device_space.peak,
            pinned_space.peak,
            allocations,
            unpinned_bytes,
            spins,
            launches,
            widest_launch,
            touched};
}

const char *cudaGetErrorString(cudaError_t error) {
    return error == cudaErrorIllegalAddress     ? "an illegal memory access was encountered"
           : error == cudaErrorMemoryAllocation ? "out of memory"
                                                : "an error of the emulated GPU";
}

cudaError_t cudaGetLastError() {
    return std::exchange(last_error, cudaSuccess);
}

cudaError_t cudaPeekAtLastError() {
    return last_error;
}

extern "C" void *emulated_library_function(const char *, const char *name) {
    read_fault();
    if (fault_is("no-driver"))
        return nullptr;
    return std::string(name) == "cuInit" ? (void *)start_driver : (void *)describe_driver_error;
}

cudaError_t cudaDriverGetVersion(int *version) {
    *version = fault_is("old-driver") ? 11040 : CUDART_VERSION;
    return answer();
}

/* As the real runtime does, this remembers for good that the driver did not start. */
cudaError_t cudaGetDeviceCount(int *count) {
    static const auto first = static_cast<cudaError_t>(start_driver(0));
    *count = 1;
    return answer(fault_is("old-driver") ? cudaErrorInsufficientDriver : first);
}

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int) {
    *value = attribute == cudaDevAttrComputeCapabilityMajor ? (fault_is("old-card") ? 6 : 9)
             : attribute == cudaDevAttrKernelExecTimeout    ? fault_is("watchdog")
                                                            : 1;
    return answer();
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int) {
    snprintf(properties->name, sizeof properties->name, "Emulated GPU");
    return answer();
}

cudaError_t cudaSetDevice(int) {
    touched = true;
    return cudaSuccess;
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *, const void *) {
    return answer(fault_is("no-image") ? cudaErrorNoKernelImageForDevice : cudaSuccess);
}

cudaError_t cudaMemGetInfo(size_t *free, size_t *total) {
    std::lock_guard<std::mutex> guard(lock);
    *total = device_space.limit;
    *free = *total - std::min(*total, device_space.used);
    return answer();
}

cudaError_t cudaMalloc(void **memory, size_t size) {
    if (--mallocs_left == 0)
        return answer(cudaErrorMemoryAllocation);
    return take(&device_space, memory, size);
}

cudaError_t cudaFree(void *memory) {
    return give(&device_space, memory);
}

cudaError_t cudaHostAlloc(void **memory, size_t size, unsigned) {
    return take(&pinned_space, memory, size);
}

cudaError_t cudaFreeHost(void *memory) {
    return give(&pinned_space, memory);
}

cudaError_t cudaHostRegister(void *memory, size_t size, unsigned) {
    return enter(&pinned_space, memory, size);
}

cudaError_t cudaHostUnregister(void *memory) {
    return leave(&pinned_space, memory);
}

cudaError_t emulated_queue(cudaStream_t stream, std::function<void()> step) {
    if (sticky)
        return answer();
    stream->steps.emplace_back([step = std::move(step)] {
        if (--steps_left == 0)
            sticky = cudaErrorIllegalAddress;
        if (!sticky)
            step();
    });
    return cudaSuccess;
}

cudaError_t emulated_launch(cudaStream_t stream, dim3 grid, dim3 block,
                            const std::function<void()> &thread) {
    size_t threads = size_t{block.x} * block.y * block.z;
    if (threads == 0 || threads > 1024 || grid.x > INT32_MAX || grid.y > 65535 || grid.z > 65535)
        return answer(cudaErrorInvalidConfiguration);
    std::lock_guard<std::mutex> guard(lock);
    launches++;
    widest_launch = std::max(widest_launch, threads * grid.x * grid.y * grid.z);
    return emulated_queue(stream, [=] { emulated_run_grid(grid, block, thread); });
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, cudaMemcpyKind kind,
                            cudaStream_t stream) {
    bool up = kind == cudaMemcpyHostToDevice;
    if (!holds(device_space, up ? to : from, size))
        return answer(cudaErrorInvalidValue);
    unpinned_bytes += holds(pinned_space, up ? from : to, size) ? 0 : size;
    return emulated_queue(stream, [=] { memcpy(to, from, size); });
}

cudaError_t cudaMemsetAsync(void *to, int byte, size_t size, cudaStream_t stream) {
    if (!holds(device_space, to, size))
        return answer(cudaErrorInvalidValue);
    return emulated_queue(stream, [=] { memset(to, byte, size); });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned) {
    if (sticky)
        return answer();
    *stream = new emulated_stream;
    handles++;
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    spins += !stream->steps.empty();
    while (!stream->steps.empty())
        run_step(stream);
    return answer();
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    cudaError_t result = cudaStreamSynchronize(stream);
    delete stream;
    handles--;
    return result;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
    if (sticky)
        return answer();
    *event = new emulated_event{};
    (*event)->flags = flags;
    handles++;
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    if (sticky)
        return answer();
    event->stream = stream;
    event->pending++;
    stream->steps.emplace_back([event] {
        event->when = Clock::now();
        event->pending--;
    });
    return cudaSuccess;
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
    return answer(event->pending ? cudaErrorNotReady : cudaSuccess);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    spins += event->pending && !(event->flags & cudaEventBlockingSync);
    while (event->pending)
        run_step(event->stream);
    return answer();
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t begin, cudaEvent_t end) {
    if (!begin->stream || !end->stream || begin->pending || end->pending)
        return answer(cudaErrorNotReady);
    *milliseconds = std::chrono::duration<float, std::milli>(end->when - begin->when).count();
    return answer();
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    cudaError_t result = cudaEventSynchronize(event);
    delete event;
    handles--;
    return result;
}
