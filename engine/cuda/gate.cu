#include "engine/cuda/gate.cuh"

enum { THREADS = 8192 }; /* for each layer */

lp_status lp_gate_start(lp_device_work *work, uint32_t **flags) {
    LP_TRY(lp_device_array(work, work->view.count, flags));
    return lp_device_fill(work, *flags, 0, sizeof **flags * work->view.count);
}

static __global__ void copy_inputs(lp_device_view view, const uint32_t *flags, uint32_t inputs,
                                   void *const *results) {
    const lp_bytes *in = &view.in[(size_t)blockIdx.y * view.in_count];
    uint32_t *to = (uint32_t *)results[blockIdx.y];
    for (uint32_t input = 0; input < inputs && flags[blockIdx.y]; input++) {
        size_t words = in[input].size / sizeof *to;
        for (size_t i = lp_thread_index(); i < words; i += lp_thread_count())
            to[i] = ((const uint32_t *)in[input].data)[i];
        to += words;
    }
}

lp_status lp_gate_pass(lp_device_work *work, const uint32_t *flags, uint32_t inputs) {
    const uint32_t count = work->view.count, *raised;
    size_t *sizes, total = 0;
    void *const *results;
    LP_TRY(lp_device_read(work, flags, count, 1, &raised));
    LP_TRY(lp_device_host_array(work, count, &sizes));
    for (uint32_t i = 0; i < count; total += sizes[i++]) {
        sizes[i] = 0;
        for (uint32_t input = 0; input < inputs && raised[i]; input++)
            sizes[i] += work->in[(size_t)i * work->view.in_count + input].size;
    }
    LP_TRY(lp_device_results(work, sizes, &results));
    LP_LAUNCH_LAYERS(work, copy_inputs, total ? THREADS : 0, work->view, flags, inputs, results);
    return LP_OK;
}
