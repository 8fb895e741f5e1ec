#include "engine/layer/enclosed.h"
#include "ops/regions/forest.cuh"

template <typename Visit> static __device__ void visit_gaps_above(lp_piece &piece, Visit visit) {
    const lp_gap *all = lp_mask_runs(piece.mask), gap = all[piece.index];
    lp_piece_locate(&piece);
    if (lp_gap_at_side(piece.mask, gap, piece.y))
        visit(0);
    if (piece.y == 0)
        return;
    for (const lp_gap *at = lp_gaps_find(piece.mask, lp_gap_start(gap), piece.y - 1);
         lp_gap_start(*at) < lp_gap_end(gap); at++) {
        visit((uint32_t)(at - all));
        if (lp_gap_end(*at) >= lp_gap_end(gap))
            return;
    }
}

/* Calls `visit(index)` for each earlier run to which this one is joined. */
template <typename Visit>
static __device__ void visit_above(const lp_forest &job, lp_piece &run, Visit visit) {
    if (job.of_gaps)
        return visit_gaps_above(run, visit);
    if (!run.solid && !job.rule.voids)
        return;
    lp_piece_locate(&run);
    if (run.y == 0)
        return;
    uint32_t reach = run.solid && job.rule.diagonal;
    lp_visit_runs(run.mask, run.y - 1, run.start - LP_MIN(reach, run.start),
                  LP_MIN(run.end + reach, run.mask->width), run.solid,
                  [&](uint32_t above, uint32_t, uint32_t) { visit(above); });
}

/* Hangs each run on the first that it touches above. That takes no atomics, and leaves few joins,
 * which are noted in `numbers`. A chain of such links is as long as its region is tall, so the
 * block shortens those among its own runs while they are in shared memory. */
static __global__ void hang_runs(lp_forest job) {
    __shared__ uint32_t parents[LP_PIECE_RUNS];
    const size_t base = job.stride * blockIdx.y;
    const uint32_t first = blockIdx.x * LP_PIECE_RUNS;
    for (lp_piece run = lp_piece_start(lp_forest_layer(job)); lp_piece_next(&run);) {
        uint32_t parent = run.index, touched = 0;
        visit_above(job, run, [&](uint32_t above) {
            parent = LP_MIN(parent, above);
            touched++;
        });
        parents[run.index - first] = parent;
        job.numbers[base + run.index] = touched > 1;
    }
    __syncthreads();
    /* The earlier runs go first, so most of a chain is short by the time that it is climbed. */
    lp_piece run = lp_piece_start(lp_forest_layer(job));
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

static __global__ void flatten(lp_forest job) {
    size_t run = lp_thread_index();
    if (run < lp_layer_runs(lp_forest_layer(job)))
        lp_climb_to_root(job.parents + job.stride * blockIdx.y, (uint32_t)run);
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

static __global__ void join_runs(lp_forest job) {
    size_t base = job.stride * blockIdx.y;
    for (lp_piece run = lp_piece_start(lp_forest_layer(job)); lp_piece_next(&run);)
        if (job.numbers[base + run.index])
            visit_above(job, run,
                        [&](uint32_t above) { join(job.parents + base, run.index, above); });
}

lp_status lp_forest_grow(lp_device_work *work, uint32_t arrays, lp_forest *job) {
    job->view = work->view;
    job->stride = lp_device_most_runs(work, 0);
    const size_t runs = job->stride * work->view.count, threads = lp_piece_threads(job->stride);
    LP_TRY(lp_device_array(work, runs, &job->parents));
    LP_TRY(lp_device_array(work, arrays * runs + 1, &job->numbers));
    LP_LAUNCH_LAYERS(work, hang_runs, threads, *job);
    LP_LAUNCH_LAYERS(work, flatten, job->stride, *job);
    LP_LAUNCH_LAYERS(work, join_runs, threads, *job);
    return LP_OK;
}
