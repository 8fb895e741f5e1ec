/* Lists of regions on the GPU: alone, or with a figure for each. */
#include "ops/regions/enclosed.h"
#include "ops/regions/labels.h"
#include "ops/regions/pieces.cuh"

static __global__ void gather_counts(lp_device_view view, uint32_t *counts) {
    if (lp_thread_index() == 0)
        counts[blockIdx.y] = lp_view_labels(view, 0)->region_count;
}

/* The number of regions in each layer of an input, on the host, and the largest of them. Labels
 * that follow their mask tell it by their size, which spares a wait for the GPU. */
static lp_status count_regions(lp_device_work *work, uint32_t input, const uint32_t **counts,
                               uint32_t *most) {
    uint32_t *gathered;
    if (input) {
        LP_TRY(lp_device_host_array(work, work->view.count, &gathered));
        for (uint32_t i = 0; i < work->view.count; i++)
            gathered[i] = (uint32_t)lp_device_regions(work, i, input - 1);
        *counts = gathered;
    } else {
        LP_TRY(lp_device_array(work, work->view.count, &gathered));
        LP_LAUNCH_LAYERS(work, gather_counts, 1, work->view, gathered);
        LP_TRY(lp_device_read(work, gathered, work->view.count, 1, counts));
    }
    *most = 1;
    for (uint32_t i = 0; i < work->view.count; i++)
        *most = LP_MAX(*most, (*counts)[i]);
    return LP_OK;
}

static __global__ void copy_regions(lp_device_view view, void *const *results) {
    const lp_labels *labels = lp_view_labels(view, 0);
    lp_regions *list = (lp_regions *)results[blockIdx.y];
    size_t i = lp_thread_index();
    if (i == 0) {
        list->count = labels->region_count;
        list->overlap_count = 0;
    }
    if (i < labels->region_count)
        list->regions[i] = lp_labels_regions(labels)[i];
}

typedef void region_kernel(lp_device_view view, void *const *results);

/* Makes results of `size` bytes for each region of an input, after a `head`, and runs `kernel` with
 * a thread for each region. `made` is optional. */
static lp_status one_for_each(lp_device_work *work, region_kernel *kernel, uint32_t input,
                              size_t size, size_t head = 0, void *const **made = NULL) {
    const uint32_t *counts;
    uint32_t most;
    size_t *sizes;
    void *const *results;
    LP_TRY(count_regions(work, input, &counts, &most));
    LP_TRY(lp_device_host_array(work, work->view.count, &sizes));
    for (uint32_t i = 0; i < work->view.count; i++)
        sizes[i] = head + size * counts[i];
    LP_TRY(lp_device_results(work, sizes, &results));
    LP_LAUNCH_LAYERS(work, kernel, most, work->view, results);
    if (made)
        *made = results;
    return LP_OK;
}

lp_status lp_list_cuda(lp_device_work *work) {
    return one_for_each(work, copy_regions, 0, sizeof(lp_region), sizeof(lp_regions));
}

/* ---- Locating ---- */

static __global__ void locate_regions(lp_device_view view, void *const *results) {
    const lp_labels *inner = lp_view_labels(view, 0);
    size_t i = lp_thread_index();
    if (i >= inner->region_count)
        return;
    const lp_region *region = &lp_labels_regions(inner)[i];
    ((uint32_t *)results[blockIdx.y])[i] = lp_labels_at(
        lp_view_labels(view, 2), lp_view_layer(view, blockIdx.y, 1), region->first_x, region->top);
}

lp_status lp_locate_cuda(lp_device_work *work) {
    return one_for_each(work, locate_regions, 0, sizeof(uint32_t));
}

static __global__ void find_middles(lp_device_view view, void *const *results) {
    const lp_labels *labels = lp_view_labels(view, 1);
    size_t i = lp_thread_index();
    if (i < labels->region_count)
        ((uint16_t *)results[blockIdx.y])[i] =
            lp_region_middle_x(labels, lp_view_layer(view, blockIdx.y, 0), (uint32_t)i);
}

lp_status lp_middles_cuda(lp_device_work *work) {
    return one_for_each(work, find_middles, 1, sizeof(uint16_t));
}

static __global__ void find_enclosed_middles(lp_device_view view, void *const *results) {
    const lp_labels *labels = lp_view_labels(view, 0);
    size_t i = lp_thread_index();
    if (i < labels->region_count)
        ((uint16_t *)results[blockIdx.y])[i] = lp_enclosed_middle_x(labels, (uint32_t)i);
}

lp_status lp_enclosed_middles_cuda(lp_device_work *work) {
    return one_for_each(work, find_enclosed_middles, 0, sizeof(uint16_t));
}

/* ---- Moments ---- */

static __global__ void clear_moments(lp_device_view view, void *const *results) {
    if (lp_thread_index() < lp_view_labels(view, 1)->region_count)
        ((lp_moments *)results[blockIdx.y])[lp_thread_index()] = {};
}

static __global__ void add_moments(lp_device_view view, void *const *results) {
    lp_piece run = lp_piece_start(lp_view_layer(view, blockIdx.y, 0));
    while (lp_piece_next(&run)) {
        uint32_t label = lp_view_labels(view, 1)->of_run[run.index];
        if (label == LP_NO_REGION)
            continue;
        lp_piece_locate(&run);
        lp_moments *whole = (lp_moments *)results[blockIdx.y] + label;
        lp_moments part = lp_run_moments(run.start, run.end, run.y);
        atomicAdd((unsigned long long *)&whole->x, (unsigned long long)part.x);
        atomicAdd((unsigned long long *)&whole->y, (unsigned long long)part.y);
    }
}

lp_status lp_moments_cuda(lp_device_work *work) {
    void *const *results;
    LP_TRY(one_for_each(work, clear_moments, 1, sizeof(lp_moments), 0, &results));
    LP_LAUNCH_LAYERS(work, add_moments, lp_piece_threads(lp_device_most_runs(work, 0)), work->view,
                     results);
    return LP_OK;
}
