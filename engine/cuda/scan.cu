/* In a file of its own, since CUB is slow to compile. */
#include <cub/device/device_scan.cuh>

#include "engine/cuda/work.cuh"

lp_status lp_device_scan(lp_device_work *work, uint32_t *values, size_t count) {
    if (count >= INT32_MAX)
        return lp_fail(work->err, LP_ERR_MEMORY, "the layers have too many runs for the GPU");
    /* The spare last value is read, but is in none of the sums. */
    int items = (int)count + 1;
    size_t size = 0;
    void *room = NULL;
    auto scan = [&] {
        return lp_cuda_check(cub::DeviceScan::ExclusiveSum(room, size, values, values, items,
                                                           lp_device_stream(work)),
                             "starting a scan", work->err);
    };
    LP_TRY(scan()); /* only says how much room it needs */
    LP_TRY(lp_device_bytes(work, size, &room));
    return scan();
}

lp_status lp_device_scan_layers(lp_device_work *work, uint32_t *values, size_t each,
                                const uint32_t **starts) {
    LP_TRY(lp_device_scan(work, values, each * work->view.count));
    return lp_device_read(work, values, work->view.count + 1, each, starts);
}
