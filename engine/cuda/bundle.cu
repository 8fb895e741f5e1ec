#include <string.h>

#include "engine/cuda/lane.cuh"

lp_status lp_bundle_start(lp_device_work *work, size_t most, lp_bundle *bundle) {
    *bundle = {};
    return lp_device_host_array(work, most, &bundle->items);
}

void lp_bundle_add(lp_bundle *bundle, lp_bytes value, uint8_t *to) {
    if (!value.size)
        return;
    bundle->items[bundle->count++] = {value, bundle->size, to};
    bundle->size += value.size;
}

/* A block for each item. */
static __global__ void gather(const lp_bundle_item *items, uint8_t *bundle) {
    const lp_bundle_item item = items[blockIdx.x];
    for (size_t i = threadIdx.x; i < item.value.size; i += blockDim.x)
        bundle[item.offset + i] = ((const uint8_t *)item.value.data)[i];
}

lp_status lp_bundle_send(lp_device_work *work, lp_bundle *bundle) {
    enum { THREADS = 512 };
    lp_lane *lane = work->lane;
    if (bundle->count) {
        const void *items;
        LP_TRY(lp_device_send(work, bundle->items, sizeof *bundle->items * bundle->count, &items));
        LP_TRY(lp_device_array(work, bundle->size, &bundle->on_device));
        LP_TRY(lp_device_host_array(work, bundle->size, &bundle->on_host));
        LP_LAUNCH_GRID(work, gather, bundle->count, THREADS, (const lp_bundle_item *)items,
                       bundle->on_device);
    }
    LP_TRY(lp_interval_close(&lane->intervals[LP_COMPUTING], lane->stream, work->err));
    lp_buffer host = {};
    host.data = bundle->on_host;
    const lp_bytes device = {bundle->on_device, bundle->size};
    return lp_bus_copy(lane, LP_DOWNLOADING, &host, &device, 1, work->err);
}

void lp_bundle_unpack(const lp_bundle *bundle) {
    for (const lp_bundle_item *item = bundle->items; item < bundle->items + bundle->count; item++)
        memcpy(item->to, bundle->on_host + item->offset, item->value.size);
}
