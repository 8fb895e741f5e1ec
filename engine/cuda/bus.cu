#include "engine/cuda/lane.cuh"

/* Memory that is not pinned is still copied, by way of the driver's own buffers and more slowly. */
static void pin(lp_bus *bus, lp_slab *slab) {
    if (!slab || __atomic_load_n(&slab->pinning_tried, __ATOMIC_ACQUIRE))
        return;
    lp_mutex_lock(&bus->lock);
    if (!slab->pinning_tried) {
        if (cudaHostRegister(slab->data, slab->size, cudaHostRegisterDefault) == cudaSuccess) {
            slab->next_pinned = bus->pinned;
            bus->pinned = slab;
        }
        cudaGetLastError(); /* or CUB would take a refusal for its own failure */
        __atomic_store_n(&slab->pinning_tried, true, __ATOMIC_RELEASE);
    }
    lp_mutex_unlock(&bus->lock);
}

lp_status lp_bus_copy(lp_lane *lane, lp_activity direction, const lp_buffer *buffers,
                      const lp_bytes *values, size_t count, lp_error *err) {
    for (size_t i = 0; i < count; i++)
        pin(&lane->device->bus, buffers[i].slab);
    LP_TRY(lp_interval_open(&lane->intervals[direction], lane->stream, err));
    for (size_t i = 0; i < count; i++) {
        void *host = buffers[i].data, *device = (void *)values[i].data;
        size_t size = values[i].size;
        cudaError_t result = cudaSuccess;
        if (size && direction == LP_UPLOADING)
            result = cudaMemcpyAsync(device, host, size, cudaMemcpyHostToDevice, lane->stream);
        else if (size)
            result = cudaMemcpyAsync(host, device, size, cudaMemcpyDeviceToHost, lane->stream);
        LP_TRY(lp_cuda_check(result, "copying layers", err));
    }
    return LP_OK;
}

void lp_bus_unpin(lp_bus *bus) {
    for (; bus->pinned; bus->pinned = bus->pinned->next_pinned)
        cudaHostUnregister(bus->pinned->data);
}
