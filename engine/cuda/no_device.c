/* The device interface in a build without CUDA: it cannot be opened, so the rest is not reached. */
#include "engine/device.h"

#ifndef LP_HAVE_CUDA

static lp_status refuse(lp_error *err) {
    return lp_fail(err, LP_ERR_DEVICE,
                   "this build of layerpipe has no CUDA back end, which is for Linux and WSL2");
}

lp_status lp_device_open(const lp_context_params *params, lp_device **out, lp_error *err) {
    (void)params;
    *out = NULL;
    return refuse(err);
}

lp_status lp_device_submit(lp_device *device, uint32_t stream, const lp_batch *batch,
                           lp_error *err) {
    (void)device, (void)stream, (void)batch;
    return refuse(err);
}

lp_status lp_device_collect(lp_device *device, uint32_t stream, lp_error *err) {
    (void)device, (void)stream;
    return refuse(err);
}

size_t lp_device_batch_memory(const lp_device *device) {
    (void)device;
    return 0;
}

bool lp_device_is_nearly_done(const lp_device *device, uint32_t stream) {
    (void)device, (void)stream;
    return true;
}

void lp_device_add_times(lp_device *device, uint32_t timeline, lp_device_times *sum) {
    (void)device, (void)timeline, (void)sum;
}

void lp_device_close(lp_device *device) {
    (void)device;
}

#endif
