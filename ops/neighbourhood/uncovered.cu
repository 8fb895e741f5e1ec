/* What lies beyond the reach of a cover, on the GPU. A thread for each row finds the few that are
 * not plainly covered. Each of those gets a warp, whose threads share the rows of the element: one
 * thread alone would take milliseconds, for which the whole batch would wait. */
#include "engine/cuda/rows.cuh"
#include "ops/neighbourhood/uncovered.h"

struct doubtful_rows {
    lp_rows_layout layout;
    uint32_t *count, *places; /* a place is a row's number within the batch */
};

static __global__ void list_doubtful(doubtful_rows job) {
    const lp_device_view &view = job.layout.view;
    uint32_t y = (uint32_t)lp_thread_index(), place = blockIdx.y * view.height + y;
    if (y >= view.height)
        return;
    job.layout.starts[place] = 1;
    if (!lp_is_plainly_covered((const lp_sweep *)view.args, lp_view_layer(view, blockIdx.y, 0),
                               lp_view_layer(view, blockIdx.y, 1), y))
        job.places[atomicAdd(job.count, 1U)] = place;
}

static __global__ void write_black_rows(lp_rows_layout layout) {
    uint32_t y = (uint32_t)lp_thread_index();
    if (y < layout.view.height)
        *lp_rows_open(layout, blockIdx.y, y) = lp_run_make(layout.view.width, 0);
}

/* Whether the cover reaches column x of row y, and up to which column that is sure to stay so. */
static __device__ bool is_reached(const lp_sweep *sweep, const lp_layer *cover, uint32_t x,
                                  uint32_t y, uint32_t *until) {
    const uint32_t width = cover->width, last = LP_MIN(y + sweep->half_height, cover->height - 1);
    uint32_t ends = 0, starts = width; /* the latest of reaches that hold x; the earliest beyond */
    for (uint32_t row = y - LP_MIN(y, sweep->half_height) + threadIdx.x % LP_WARP; row <= last;
         row += LP_WARP) {
        uint32_t half = sweep->half_widths[row > y ? row - y : y - row];
        const lp_run *run = lp_layer_find(cover, LP_MIN(x + half, width - 1), row);
        uint32_t end = lp_run_end(*run);
        if (lp_run_grey(*run))
            ends = LP_MAX(ends, end + half);
        else if (run > lp_layer_row(cover, row))
            ends = LP_MAX(ends, lp_run_end(run[-1]) + half);
        if (!lp_run_grey(*run) && end < width)
            starts = LP_MIN(starts, end - half);
    }
    for (uint32_t bit = 1; bit < LP_WARP; bit *= 2) {
        uint32_t their_end = __shfl_xor_sync(~0U, ends, bit);
        uint32_t their_start = __shfl_xor_sync(~0U, starts, bit);
        ends = LP_MAX(ends, their_end);
        starts = LP_MIN(starts, their_start);
    }
    *until = ends > x ? LP_MIN(ends, width) : starts;
    return ends > x;
}

/* Counts or writes runs, as the row driver does. All threads of a warp keep in step. */
static __global__ void sweep_doubtful(doubtful_rows job, size_t first, size_t end) {
    const lp_device_view &view = job.layout.view;
    const size_t item = first + lp_thread_index() / LP_WARP;
    if (item >= end)
        return;
    const uint32_t place = job.places[item], index = place / view.height, y = place % view.height;
    const lp_layer *cover = lp_view_layer(view, index, 0), *mask = lp_view_layer(view, index, 1);
    const bool leads = threadIdx.x % LP_WARP == 0;
    lp_row out =
        lp_row_start(job.layout.layers && leads ? lp_rows_runs(job.layout, index, y) : NULL);
    const lp_run *run = lp_layer_row(mask, y);
    for (uint32_t x = 0, until; x < view.width; x = until) {
        run += lp_run_end(*run) <= x;
        if (lp_run_end(*run) <= x)
            run = lp_layer_find(mask, x, y);
        until = lp_run_end(*run);
        if (!lp_run_grey(*run) || is_reached((const lp_sweep *)view.args, cover, x, y, &until))
            lp_row_put(&out, until, 0);
        else
            for (const lp_run *own = run; x < until; own++)
                lp_row_put(&out, x = LP_MIN(lp_run_end(*own), until), lp_run_grey(*own));
    }
    if (leads && !job.layout.layers)
        job.layout.starts[place] = out.count;
}

static lp_status sweep_all(lp_device_work *work, const doubtful_rows &job, size_t count) {
    size_t most = lp_device_items_per_launch(work, LP_MAX(count, 1), LP_WARP);
    for (size_t first = 0; first < count; first += most) {
        size_t end = LP_MIN(first + most, count);
        LP_LAUNCH(work, sweep_doubtful, (end - first) * LP_WARP, job, first, end);
    }
    return LP_OK;
}

extern "C" lp_status lp_uncovered_cuda(lp_device_work *work) {
    const uint32_t height = work->view.height, *count;
    doubtful_rows job;
    LP_TRY(lp_rows_prepare(work, 0, &job.layout));
    LP_TRY(lp_device_array(work, (size_t)work->view.count * height, &job.places));
    LP_TRY(lp_device_array(work, 1, &job.count));
    LP_TRY(lp_device_fill(work, job.count, 0, sizeof *job.count));
    LP_LAUNCH_LAYERS(work, list_doubtful, height, job);
    LP_TRY(lp_device_read(work, job.count, 1, 1, &count));
    LP_TRY(sweep_all(work, job, *count));
    LP_TRY(lp_rows_place(work, &job.layout));
    LP_LAUNCH_LAYERS(work, write_black_rows, height, job.layout);
    return sweep_all(work, job, *count);
}
