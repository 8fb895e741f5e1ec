/* Labelling on the GPU: a union-find over runs, in which the root is always the earliest run, so
 * that counting the roots in order numbers the regions as the CPU does. */
#include <string.h>

#include "ops/regions/labels.h"
#include "ops/regions/pieces.cuh"

/* What stands in an lp_region's place while threads add to it, in members that atomics can reach.
 * `left` is its distance from LP_MAX_SIDE, so that zeroed sums are empty ones. */
struct region_sums {
    uint32_t pixels, left, right, bottom;
};
static_assert(sizeof(region_sums) == sizeof(lp_region), "sums become regions in place");

struct labelling {
    lp_device_view view;
    lp_label_rule rule;
    size_t stride;     /* between layers, in `parents` and `numbers` */
    uint32_t *parents; /* of each run, within its layer */
    uint32_t *numbers; /* 1 for each root; after the scan, how many come before it in the batch */
    void *const *results;
};

static __device__ const lp_layer *mask_of(const labelling &job) {
    return lp_view_layer(job.view, blockIdx.y, 0);
}

template <typename Visit>
static __device__ void visit_above(const labelling &job, lp_piece &run, Visit visit) {
    if (!run.solid && !job.rule.voids)
        return;
    lp_piece_locate(&run);
    if (run.y == 0)
        return;
    uint32_t reach = run.solid && job.rule.diagonal;
    lp_visit_runs(run.mask, run.y - 1, run.start - LP_MIN(reach, run.start),
                  LP_MIN(run.end + reach, run.mask->width), run.solid, visit);
}

/* Hangs each run on the first that it touches above. That takes no atomics, and leaves few joins,
 * which are noted in `numbers`. A chain of such links is as long as its region is tall, so the
 * block shortens those among its own runs while they are in shared memory. */
static __global__ void hang_runs(labelling job) {
    __shared__ uint32_t parents[LP_PIECE_RUNS];
    const size_t base = job.stride * blockIdx.y;
    const uint32_t first = blockIdx.x * LP_PIECE_RUNS;
    for (lp_piece run = lp_piece_start(mask_of(job)); lp_piece_next(&run);) {
        uint32_t parent = run.index, touched = 0;
        visit_above(job, run, [&](uint32_t above, uint32_t, uint32_t) {
            parent = LP_MIN(parent, above);
            touched++;
        });
        parents[run.index - first] = parent;
        job.numbers[base + run.index] = touched > 1;
    }
    __syncthreads();
    /* The earlier runs go first, so most of a chain is short by the time that it is climbed. */
    lp_piece run = lp_piece_start(mask_of(job));
    for (uint32_t turn = 0; turn < LP_RUNS_PER_THREAD; turn++) {
        bool has_run = lp_piece_next(&run);
        uint32_t parent = has_run ? parents[run.index - first] : 0;
        while (has_run && parent >= first && parents[parent - first] != parent)
            parent = parents[parent - first];
        __syncthreads();
        if (has_run)
            job.parents[base + run.index] = parents[run.index - first] = parent;
        __syncthreads();
    }
}

/* Every thread shortens its own link, so chains halve at each turn. */
static __device__ uint32_t climb_to_root(volatile uint32_t *parents, uint32_t run) {
    uint32_t parent = parents[run];
    for (uint32_t next; (next = parents[parent]) != parent; parent = next)
        parents[run] = next;
    return parent;
}

static __global__ void flatten(labelling job) {
    size_t run = lp_thread_index();
    if (run < lp_layer_runs(mask_of(job)))
        climb_to_root(job.parents + job.stride * blockIdx.y, (uint32_t)run);
}

/* Other threads may be joining; a link only ever moves to an earlier run of the same region. */
static __device__ uint32_t find_root(volatile uint32_t *parents, uint32_t run) {
    for (uint32_t parent; (parent = parents[run]) != run; run = parent) {
        uint32_t next = parents[parent];
        if (next != parent)
            parents[run] = parent = next;
    }
    return run;
}

static __device__ void join(uint32_t *parents, uint32_t a, uint32_t b) {
    for (;;) {
        a = find_root(parents, a);
        b = find_root(parents, b);
        uint32_t late = LP_MAX(a, b);
        if (a == b || atomicCAS(&parents[late], late, LP_MIN(a, b)) == late)
            return;
    }
}

static __global__ void join_runs(labelling job) {
    size_t base = job.stride * blockIdx.y;
    for (lp_piece run = lp_piece_start(mask_of(job)); lp_piece_next(&run);)
        if (job.numbers[base + run.index])
            visit_above(job, run, [&](uint32_t above, uint32_t, uint32_t) {
                join(job.parents + base, run.index, above);
            });
}

static __global__ void mark_roots(labelling job) {
    const lp_layer *mask = mask_of(job);
    size_t run = lp_thread_index(), base = job.stride * blockIdx.y;
    if (run < job.stride)
        job.numbers[base + run] = run < lp_layer_runs(mask) &&
                                  (job.rule.voids || lp_mask_runs(mask)[run] & 1) &&
                                  climb_to_root(job.parents + base, (uint32_t)run) == run;
}

static __device__ region_sums *sums_of(const labelling &job, uint32_t label) {
    size_t head = lp_labels_bytes(lp_layer_runs(mask_of(job)), 0);
    return (region_sums *)((char *)job.results[blockIdx.y] + head) + label;
}

/* Most runs of a large region move none of its limits, and looking is cheaper than an atomic. */
static __device__ void raise_to(uint32_t *limit, uint32_t value) {
    if (*(volatile uint32_t *)limit < value)
        atomicMax(limit, value);
}

static __device__ void add_sums(region_sums *whole, region_sums part) {
    atomicAdd(&whole->pixels, part.pixels);
    raise_to(&whole->left, part.left);
    raise_to(&whole->right, part.right);
    raise_to(&whole->bottom, part.bottom);
}

static __global__ void measure_regions(labelling job) {
    __shared__ uint32_t owners[LP_BLOCK];
    __shared__ region_sums sums[LP_BLOCK];
    owners[threadIdx.x] = LP_NO_REGION;
    sums[threadIdx.x] = {};
    __syncthreads();
    const uint32_t *parents = job.parents + job.stride * blockIdx.y;
    const uint32_t *numbers = job.numbers + job.stride * blockIdx.y;
    uint32_t *labels = ((lp_labels *)job.results[blockIdx.y])->of_run;
    for (lp_piece run = lp_piece_start(mask_of(job)); lp_piece_next(&run);) {
        if (!run.solid && !job.rule.voids) {
            labels[run.index] = LP_NO_REGION;
            continue;
        }
        uint32_t label = labels[run.index] = numbers[parents[run.index]] - numbers[0];
        lp_piece_locate(&run);
        region_sums part = {run.end - run.start, LP_MAX_SIDE - run.start, run.end, run.y + 1};
        if (lp_claim_slot(&owners[label % LP_BLOCK], label))
            add_sums(&sums[label % LP_BLOCK], part);
        else
            add_sums(sums_of(job, label), part);
    }
    __syncthreads();
    if (owners[threadIdx.x] != LP_NO_REGION)
        add_sums(sums_of(job, owners[threadIdx.x]), sums[threadIdx.x]);
}

/* Each root finishes its region, since it holds the first pixel. */
static __global__ void write_regions(labelling job) {
    const uint32_t *numbers = job.numbers + job.stride * blockIdx.y;
    if (lp_thread_index() == 0) {
        lp_labels *labels = (lp_labels *)job.results[blockIdx.y];
        labels->run_count = lp_layer_runs(mask_of(job));
        labels->region_count = numbers[job.stride] - numbers[0];
    }
    for (lp_piece run = lp_piece_start(mask_of(job)); lp_piece_next(&run);) {
        if (numbers[run.index] == numbers[run.index + 1])
            continue;
        lp_piece_locate(&run);
        region_sums *sums = sums_of(job, numbers[run.index] - numbers[0]);
        lp_region region = {sums->pixels,           (uint16_t)(LP_MAX_SIDE - sums->left),
                            (uint16_t)run.y,        (uint16_t)sums->right,
                            (uint16_t)sums->bottom, (uint16_t)run.start,
                            (uint16_t)run.solid};
        memcpy(sums, &region, sizeof region);
    }
}

lp_status lp_label_cuda(lp_device_work *work) {
    uint32_t count = work->view.count;
    labelling job = {};
    job.view = work->view;
    job.rule = *(const lp_label_rule *)work->args;
    job.stride = lp_device_most_runs(work, 0);
    size_t threads = lp_piece_threads(job.stride), *sizes;
    LP_TRY(lp_device_array(work, job.stride * count, &job.parents));
    LP_TRY(lp_device_array(work, job.stride * count + 1, &job.numbers));
    LP_LAUNCH_LAYERS(work, hang_runs, threads, job);
    LP_LAUNCH_LAYERS(work, flatten, job.stride, job);
    LP_LAUNCH_LAYERS(work, join_runs, threads, job);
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
