#include "engine/cuda/work.cuh"
#include "ops/regions/totals.h"

enum { CENSUS_THREADS = 1024 };

/* A result of `size` zeroed bytes for each layer, for threads to add to. */
static lp_status zeroed_results(lp_device_work *work, size_t size, void *const **results) {
    uint32_t count = work->view.count;
    size_t *sizes;
    LP_TRY(lp_device_host_array(work, count, &sizes));
    for (uint32_t i = 0; i < count; i++)
        sizes[i] = size;
    LP_TRY(lp_device_results(work, sizes, results));
    return lp_device_clear_results(work);
}

static __global__ void trace_outline(lp_device_view view, void *const *results) {
    lp_outline part = {}, *whole = (lp_outline *)results[blockIdx.y];
    if (lp_thread_index() < view.height)
        lp_outline_add_row(&part, lp_view_layer(view, blockIdx.y, 0), (uint32_t)lp_thread_index());
    if (!part.pixels && !part.flat)
        return;
    atomicAdd(&whole->pixels, part.pixels);
    atomicAdd(&whole->flat, part.flat);
    atomicAdd(&whole->upright, part.upright);
    atomicAdd(&whole->straight, part.straight);
}

lp_status lp_outline_cuda(lp_device_work *work) {
    void *const *results;
    LP_TRY(zeroed_results(work, sizeof(lp_outline), &results));
    LP_LAUNCH_LAYERS(work, trace_outline, work->view.height, work->view, results);
    return LP_OK;
}

static __global__ void take_census(lp_device_view view, void *const *results) {
    const lp_labels *labels = (const lp_labels *)lp_view_input(view, blockIdx.y, 0);
    lp_census part = {}, *whole = (lp_census *)results[blockIdx.y];
    for (size_t i = lp_thread_index(); i < labels->region_count; i += lp_thread_count())
        lp_census_add(&part, &lp_labels_regions(labels)[i]);
    if (!part.count)
        return;
    atomicAdd(&whole->count, part.count);
    atomicMax(&whole->largest, part.largest);
    atomicMax(&whole->from_left, part.from_left);
    atomicMax(&whole->from_top, part.from_top);
    atomicMax(&whole->right, part.right);
    atomicMax(&whole->bottom, part.bottom);
}

lp_status lp_census_cuda(lp_device_work *work) {
    void *const *results;
    LP_TRY(zeroed_results(work, sizeof(lp_census), &results));
    LP_LAUNCH_LAYERS(work, take_census, CENSUS_THREADS, work->view, results);
    return LP_OK;
}
