/* Enclosed voids on the GPU. The first gap is at a side, so it is the root of the outside. */
#include "ops/regions/enclosed.h"
#include "ops/regions/forest.cuh"

/* For each gap of the calling block's layer: 1 if it is enclosed; after the scan, how many such
 * come before it. These follow the numbers of all the layers. */
static __device__ uint32_t *places_of(const lp_forest &job) {
    return job.numbers + job.stride * (job.view.count + blockIdx.y);
}

static __global__ void mark_enclosed(lp_forest job) {
    const size_t gap = lp_thread_index(), base = job.stride * blockIdx.y;
    if (gap >= job.stride)
        return;
    const bool exists = gap < lp_layer_runs(lp_forest_layer(job));
    const uint32_t root = exists ? lp_climb_to_root(job.parents + base, (uint32_t)gap) : 0;
    job.numbers[base + gap] = root == gap;
    places_of(job)[gap] = root != 0;
}

/* Calls `visit(place, label, gap, is_root)` for each of the calling thread's enclosed gaps. */
template <typename Visit> static __device__ void visit_enclosed(const lp_forest &job, Visit visit) {
    const uint32_t *parents = job.parents + job.stride * blockIdx.y, *places = places_of(job);
    const uint32_t *numbers = job.numbers + job.stride * blockIdx.y;
    for (lp_piece piece = lp_piece_start(lp_forest_layer(job)); lp_piece_next(&piece);) {
        const uint32_t root = parents[piece.index];
        if (root == 0)
            continue;
        lp_piece_locate(&piece);
        const lp_gap gap = lp_mask_runs(piece.mask)[piece.index];
        visit(places[piece.index] - places[0], numbers[root] - numbers[0],
              lp_enclosed_gap{(uint16_t)piece.y, (uint16_t)lp_gap_start(gap),
                              (uint16_t)lp_gap_end(gap)},
              root == piece.index);
    }
}

static __global__ void list_enclosed(lp_forest job) {
    const uint32_t *numbers = job.numbers + job.stride * blockIdx.y;
    const uint32_t gaps = places_of(job)[job.stride] - places_of(job)[0];
    const uint32_t regions = numbers[job.stride] - numbers[0];
    lp_labels *labels = (lp_labels *)job.results[blockIdx.y];
    if (lp_thread_index() == 0) {
        labels->run_count = gaps;
        labels->region_count = regions;
        *(lp_region *)lp_sums_of(job, gaps, LP_OUTER_VOID) =
            lp_outside_region(lp_forest_layer(job));
    }
    visit_enclosed(job, [&](uint32_t place, uint32_t label, lp_enclosed_gap gap, bool) {
        labels->of_run[place] = label;
        ((lp_enclosed_gap *)lp_sums_of(job, gaps, regions))[place] = gap;
        lp_add_sums(lp_sums_of(job, gaps, label),
                    {(uint32_t)gap.end - gap.start, (uint32_t)LP_MAX_SIDE - gap.start, gap.end,
                     gap.y + 1U});
    });
}

static __global__ void finish_enclosed(lp_forest job) {
    const uint32_t gaps = ((const lp_labels *)job.results[blockIdx.y])->run_count;
    visit_enclosed(job, [&](uint32_t, uint32_t label, lp_enclosed_gap gap, bool is_root) {
        if (is_root)
            lp_finish_region(lp_sums_of(job, gaps, label), gap.start, gap.y, 0);
    });
}

lp_status lp_enclosed_cuda(lp_device_work *work) {
    const uint32_t count = work->view.count, *starts;
    size_t *sizes;
    lp_forest job = {};
    job.of_gaps = true;
    LP_TRY(lp_forest_grow(work, 2, &job));
    LP_LAUNCH_LAYERS(work, mark_enclosed, job.stride, job);
    LP_TRY(lp_device_scan(work, job.numbers, 2 * job.stride * count));
    LP_TRY(lp_device_read(work, job.numbers, 2 * count + 1, job.stride, &starts));
    LP_TRY(lp_device_host_array(work, count, &sizes));
    for (uint32_t i = 0; i < count; i++)
        sizes[i] =
            lp_enclosed_bytes(starts[count + i + 1] - starts[count + i], starts[i + 1] - starts[i]);
    LP_TRY(lp_device_results(work, sizes, &job.results));
    LP_TRY(lp_device_clear_results(work));
    LP_LAUNCH_LAYERS(work, list_enclosed, lp_piece_threads(job.stride), job);
    LP_LAUNCH_LAYERS(work, finish_enclosed, lp_piece_threads(job.stride), job);
    return LP_OK;
}
