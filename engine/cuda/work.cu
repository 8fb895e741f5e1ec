#include <string.h>

#include "engine/cuda/lane.cuh"

enum { VALUE_ALIGNMENT = 16, MAX_BUDGET = 256 << 20 };

lp_status lp_cuda_check(cudaError_t result, const char *doing, lp_error *err) {
    if (result == cudaSuccess)
        return LP_OK;
    lp_status status = result == cudaErrorMemoryAllocation ? LP_ERR_MEMORY : LP_ERR_DEVICE;
    return lp_fail(err, status, "the GPU failed while %s: %s (CUDA error %d)", doing,
                   cudaGetErrorString(result), (int)result);
}

cudaStream_t lp_device_stream(const lp_device_work *work) {
    lp_lane *lane = work->lane;
    /* If this fails, so does the launch that follows. */
    lp_interval_open(&lane->intervals[LP_COMPUTING], lane->stream, NULL);
    return lane->stream;
}

static lp_status grow_device(lp_lane *lane, size_t size, lp_error *err) {
    lp_device *device = lane->device;
    if (lp_arena_grow(&lane->memory, size, device->share, NULL) == LP_OK)
        return LP_OK;
    LP_TRY(lp_lane_wait(lane, err));
    lp_arena_drop_unused(&lane->memory);
    if (lp_arena_grow(&lane->memory, size, device->share, NULL) == LP_OK)
        return LP_OK;
    if (!lane->holds_reserve)
        lp_mutex_lock(&device->reserve_lock);
    lane->holds_reserve = true;
    return lp_arena_grow(&lane->memory, size, device->share + device->reserve, err);
}

lp_status lp_device_bytes(lp_device_work *work, size_t size, void **out) {
    *out = lp_arena_cut(&work->lane->memory, size);
    if (!*out) {
        LP_TRY(grow_device(work->lane, size, work->err));
        *out = lp_arena_cut(&work->lane->memory, size);
    }
    return LP_OK;
}

lp_status lp_device_host_bytes(lp_device_work *work, size_t size, void **out) {
    *out = lp_arena_cut(&work->lane->tables, size);
    if (!*out) {
        LP_TRY(lp_arena_grow(&work->lane->tables, size, SIZE_MAX, work->err));
        *out = lp_arena_cut(&work->lane->tables, size);
    }
    return LP_OK;
}

size_t lp_device_budget(const lp_device_work *work) {
    return LP_MIN(work->lane->device->share / 4, (size_t)MAX_BUDGET);
}

size_t lp_device_items_per_launch(const lp_device_work *work, size_t at_once, size_t threads_each) {
    size_t threads = work->lane->device->watched_threads;
    return threads ? LP_CLAMP(threads / threads_each, 1, at_once) : UINT32_MAX;
}

static size_t value_room(size_t size) {
    return (size + VALUE_ALIGNMENT - 1) / VALUE_ALIGNMENT * VALUE_ALIGNMENT;
}

lp_status lp_device_place(lp_device_work *work, lp_bytes *values, size_t count) {
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += value_room(values[i].size);
    uint8_t *memory;
    LP_TRY(lp_device_array(work, total, &memory));
    for (size_t i = 0; i < count; memory += value_room(values[i++].size))
        values[i].data = values[i].size ? memory : NULL;
    return LP_OK;
}

lp_status lp_device_results(lp_device_work *work, const size_t *sizes, void *const **table) {
    uint32_t count = work->view.count;
    const void **places;
    LP_TRY(lp_device_host_array(work, count, &places));
    for (uint32_t i = 0; i < count; i++)
        work->out[i].size = sizes[i];
    LP_TRY(lp_device_place(work, work->out, count));
    for (uint32_t i = 0; i < count; i++)
        places[i] = work->out[i].data;
    return lp_device_send(work, places, sizeof(void *) * count, (const void **)table);
}

lp_status lp_device_clear_results(lp_device_work *work) {
    const void *first = NULL;
    size_t total = 0;
    for (uint32_t i = 0; i < work->view.count; i++) {
        first = first ? first : work->out[i].data;
        total += value_room(work->out[i].size);
    }
    return lp_device_fill(work, (void *)first, 0, total);
}

lp_status lp_device_fill(lp_device_work *work, void *to, uint8_t byte, size_t size) {
    if (size == 0)
        return LP_OK;
    return lp_cuda_check(cudaMemsetAsync(to, byte, size, lp_device_stream(work)), "clearing memory",
                         work->err);
}

/* Small tables cross the bus by this kernel, so that they do not queue behind other lanes' layers.
 * It can reach only pinned memory on the host, so without that they go by copy_table(). */
static __global__ void copy_words(uint32_t *to, const uint32_t *from, size_t count, size_t stride) {
    size_t i = lp_thread_index();
    if (i < count)
        to[i] = from[i * stride];
}

static lp_status copy_table(lp_device_work *work, void *to, const void *from, size_t size,
                            cudaMemcpyKind kind) {
    return lp_cuda_check(cudaMemcpyAsync(to, from, size, kind, lp_device_stream(work)),
                         "copying a table", work->err);
}

cudaError_t lp_cuda_try_kernels(void) {
    cudaFuncAttributes attributes;
    return cudaFuncGetAttributes(&attributes, (const void *)copy_words);
}

/* `table` is from lp_device_host_bytes(), and holds whole words. */
static lp_status send_table(lp_device_work *work, const void *table, size_t size,
                            const void **out) {
    size_t count = size / sizeof(uint32_t);
    uint32_t *device;
    LP_TRY(lp_device_array(work, count, &device));
    *out = device;
    if (work->lane->tables.memory != LP_PINNED_MEMORY)
        return copy_table(work, device, table, size, cudaMemcpyHostToDevice);
    LP_LAUNCH(work, copy_words, count, device, (const uint32_t *)table, count, 1);
    return LP_OK;
}

lp_status lp_device_send(lp_device_work *work, const void *host, size_t size, const void **out) {
    void *table;
    LP_TRY(lp_device_host_bytes(work, value_room(size), &table));
    memcpy(table, host, size);
    return send_table(work, table, value_room(size), out);
}

lp_status lp_device_set_inputs(lp_device_work *work, lp_bytes args, const lp_bytes *in,
                               uint32_t each) {
    size_t in_size = sizeof *in * each * work->view.count, size = in_size + value_room(args.size);
    uint8_t *table;
    LP_TRY(lp_device_host_array(work, size, &table));
    work->in = (const lp_bytes *)memcpy(table, in, in_size);
    work->args = args.size ? memcpy(table + in_size, args.data, args.size) : NULL;
    LP_TRY(send_table(work, table, size, (const void **)&work->view.in));
    work->view.args = (const uint8_t *)work->view.in + in_size;
    work->view.in_count = each;
    return LP_OK;
}

lp_status lp_device_read(lp_device_work *work, const uint32_t *from, size_t count, size_t stride,
                         const uint32_t **host) {
    uint32_t *table, *gathered;
    LP_TRY(lp_device_host_array(work, count, &table));
    *host = gathered = table;
    if (work->lane->tables.memory != LP_PINNED_MEMORY)
        LP_TRY(lp_device_array(work, count, &gathered));
    LP_LAUNCH(work, copy_words, count, gathered, from, count, stride);
    if (gathered != table)
        LP_TRY(copy_table(work, table, gathered, sizeof *table * count, cudaMemcpyDeviceToHost));
    return lp_lane_wait(work->lane, work->err);
}
