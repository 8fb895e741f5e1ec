#include "engine/cuda/gate.cuh"
#include "ops/loads/spreading.h"

enum { THREADS = 1024 }; /* for each layer */

static __global__ void find_spreading(lp_device_view view, uint32_t *found) {
    const lp_regions *regions = (const lp_regions *)lp_view_input(view, blockIdx.y, 2);
    uint32_t first, end;
    for (size_t i = lp_thread_index(); i < regions->count; i += lp_thread_count())
        if (lp_region_spreads(regions, (uint32_t)i, *(const lp_pitch *)view.args, &first, &end))
            atomicMax(&found[blockIdx.y], 1U);
}

lp_status lp_spreading_cuda(lp_device_work *work) {
    uint32_t *found;
    LP_TRY(lp_gate_start(work, &found));
    LP_LAUNCH_LAYERS(work, find_spreading, THREADS, work->view, found);
    return lp_gate_pass(work, found, 2);
}
