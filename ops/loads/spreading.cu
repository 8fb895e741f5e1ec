#include "engine/cuda/work.cuh"
#include "ops/loads/spreading.h"

enum { THREADS = 1024 }; /* for each layer */

static __global__ void find_spreading(lp_device_view view, uint32_t *found) {
    const lp_regions *regions = (const lp_regions *)lp_view_input(view, blockIdx.y, 2);
    uint32_t first, end;
    for (size_t i = lp_thread_index(); i < regions->count; i += lp_thread_count())
        if (lp_region_spreads(regions, (uint32_t)i, *(const lp_pitch *)view.args, &first, &end))
            atomicMax(&found[blockIdx.y], 1U);
}

static __global__ void copy_layers(lp_device_view view, const uint32_t *found,
                                   void *const *results) {
    const lp_bytes *in = &view.in[(size_t)blockIdx.y * view.in_count];
    uint32_t *to = (uint32_t *)results[blockIdx.y];
    if (lp_thread_index() == 0)
        *to = found[blockIdx.y] ? (uint32_t)in[0].size : 0;
    to++;
    for (int input = 0; input < 2 && found[blockIdx.y]; input++) {
        size_t words = in[input].size / sizeof *to;
        for (size_t i = lp_thread_index(); i < words; i += lp_thread_count())
            to[i] = ((const uint32_t *)in[input].data)[i];
        to += words;
    }
}

lp_status lp_spreading_cuda(lp_device_work *work) {
    uint32_t count = work->view.count, *found;
    const uint32_t *flags;
    size_t *sizes;
    void *const *results;
    LP_TRY(lp_device_array(work, count, &found));
    LP_TRY(lp_device_fill(work, found, 0, sizeof *found * count));
    LP_LAUNCH_LAYERS(work, find_spreading, THREADS, work->view, found);
    LP_TRY(lp_device_read(work, found, count, 1, &flags));
    LP_TRY(lp_device_host_array(work, count, &sizes));
    for (uint32_t i = 0; i < count; i++) {
        const lp_bytes *in = &work->in[(size_t)i * work->view.in_count];
        sizes[i] = sizeof(uint32_t) + (flags[i] ? in[0].size + in[1].size : 0);
    }
    LP_TRY(lp_device_results(work, sizes, &results));
    LP_LAUNCH_LAYERS(work, copy_layers, THREADS, work->view, found, results);
    return LP_OK;
}
