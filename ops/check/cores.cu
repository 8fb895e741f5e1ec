#include "engine/cuda/gate.cuh"
#include "ops/check/cores.h"

/* Following one seed takes a long time, and the batch waits for its slowest thread. So each row is
 * shared among this many threads, of different warps. */
enum { SHARES = 16 };

static __global__ void scan_rows(lp_device_view view, uint32_t *found) {
    const uint32_t *half_box = (const uint32_t *)view.args;
    const lp_core core = {lp_view_layer(view, blockIdx.y, 0),
                          lp_view_layer(view, blockIdx.y, 1),
                          {half_box[0], half_box[1]}};
    size_t y = lp_thread_index() * lp_seed_spacing(half_box);
    if (y < view.height &&
        lp_scan_may_hang(&core, lp_seed_scan_start(&core, (uint32_t)y, blockIdx.z, SHARES)))
        atomicMax(&found[blockIdx.y], 1U);
}

lp_status lp_may_hang_cuda(lp_device_work *work) {
    uint32_t rows = work->view.height / lp_seed_spacing((const uint32_t *)work->args) + 1, *found;
    LP_TRY(lp_gate_start(work, &found));
    LP_LAUNCH_GRID(work, scan_rows, dim3(lp_block_count(rows), work->view.count, SHARES), LP_BLOCK,
                   work->view, found);
    return lp_gate_pass(work, found, 2);
}
