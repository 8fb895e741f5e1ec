/* Labelling on the GPU: the forest's roots are numbered, and each run is added to its region. */
#include "ops/regions/forest.cuh"
#include "ops/regions/labels.h"

static __global__ void mark_roots(lp_forest job) {
    const lp_layer *mask = lp_forest_layer(job);
    size_t run = lp_thread_index(), base = job.stride * blockIdx.y;
    if (run < job.stride)
        job.numbers[base + run] = run < lp_layer_runs(mask) &&
                                  (job.rule.voids || lp_mask_runs(mask)[run] & 1) &&
                                  lp_climb_to_root(job.parents + base, (uint32_t)run) == run;
}

static __device__ lp_region_sums *sums_of(const lp_forest &job, uint32_t label) {
    return lp_sums_of(job, lp_layer_runs(lp_forest_layer(job)), label);
}

static __global__ void measure_regions(lp_forest job) {
    __shared__ uint32_t owners[LP_BLOCK];
    __shared__ lp_region_sums sums[LP_BLOCK];
    owners[threadIdx.x] = LP_NO_REGION;
    sums[threadIdx.x] = {};
    __syncthreads();
    const uint32_t *parents = job.parents + job.stride * blockIdx.y;
    const uint32_t *numbers = job.numbers + job.stride * blockIdx.y;
    uint32_t *labels = ((lp_labels *)job.results[blockIdx.y])->of_run;
    for (lp_piece run = lp_piece_start(lp_forest_layer(job)); lp_piece_next(&run);) {
        if (!run.solid && !job.rule.voids) {
            labels[run.index] = LP_NO_REGION;
            continue;
        }
        uint32_t label = labels[run.index] = numbers[parents[run.index]] - numbers[0];
        lp_piece_locate(&run);
        lp_region_sums part = {run.end - run.start, LP_MAX_SIDE - run.start, run.end, run.y + 1};
        if (lp_claim_slot(&owners[label % LP_BLOCK], label))
            lp_add_sums(&sums[label % LP_BLOCK], part);
        else
            lp_add_sums(sums_of(job, label), part);
    }
    __syncthreads();
    if (owners[threadIdx.x] != LP_NO_REGION)
        lp_add_sums(sums_of(job, owners[threadIdx.x]), sums[threadIdx.x]);
}

/* Each root finishes its region, since it holds the first pixel. */
static __global__ void write_regions(lp_forest job) {
    const uint32_t *numbers = job.numbers + job.stride * blockIdx.y;
    if (lp_thread_index() == 0) {
        lp_labels *labels = (lp_labels *)job.results[blockIdx.y];
        labels->run_count = lp_layer_runs(lp_forest_layer(job));
        labels->region_count = numbers[job.stride] - numbers[0];
    }
    for (lp_piece run = lp_piece_start(lp_forest_layer(job)); lp_piece_next(&run);) {
        if (numbers[run.index] == numbers[run.index + 1])
            continue;
        lp_piece_locate(&run);
        lp_finish_region(sums_of(job, numbers[run.index] - numbers[0]), run.start, run.y,
                         run.solid);
    }
}

lp_status lp_label_cuda(lp_device_work *work) {
    uint32_t count = work->view.count;
    lp_forest job = {};
    job.rule = *(const lp_label_rule *)work->args;
    LP_TRY(lp_forest_grow(work, 1, &job));
    size_t threads = lp_piece_threads(job.stride), *sizes;
    LP_LAUNCH_LAYERS(work, mark_roots, job.stride, job);

    const uint32_t *starts;
    LP_TRY(lp_device_scan_layers(work, job.numbers, job.stride, &starts));
    LP_TRY(lp_device_host_array(work, count, &sizes));
    for (uint32_t i = 0; i < count; i++)
        sizes[i] = lp_labels_bytes(lp_device_runs(work, i, 0), starts[i + 1] - starts[i]);
    LP_TRY(lp_device_results(work, sizes, &job.results));
    LP_TRY(lp_device_clear_results(work));
    LP_LAUNCH_LAYERS(work, measure_regions, threads, job);
    LP_LAUNCH_LAYERS(work, write_regions, threads, job);
    return LP_OK;
}
