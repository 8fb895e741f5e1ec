/* The GPU side of the row driver (engine/rows.h): a thread for each row of the batch counts its
 * runs, a scan places them, and the same threads write them.
 *
 *     extern "C" lp_status lp_invert_cuda(lp_device_work *work) {
 *         return lp_rows_cuda<lp_invert_row>(work);
 *     } */
#pragma once

#include "engine/cuda/work.cuh"
#include "engine/rows.h"

struct lp_rows_layout {
    lp_device_view view;
    uint32_t *starts;    /* for each row of the batch: its count, and after the scan its place */
    uint16_t *greys;     /* of each row's last run, so that a flat row is worked out only once */
    void *const *layers; /* the results; NULL while counting */
    uint8_t *scratch;
    size_t scratch_each, threads;
};

lp_status lp_rows_prepare(lp_device_work *work, size_t scratch, lp_rows_layout *layout);

/* Scans the counts and allocates the results. */
lp_status lp_rows_place(lp_device_work *work, lp_rows_layout *layout);

/* Where the runs of row y of the batch's layer `index` go. */
static inline __device__ lp_run *lp_rows_runs(const lp_rows_layout &layout, uint32_t index,
                                              uint32_t y) {
    const uint32_t *starts = layout.starts + (size_t)index * layout.view.height;
    return ((lp_layer *)layout.layers[index])->words + layout.view.height + 1 +
           (starts[y] - starts[0]);
}

/* Gives the same, and writes the row's part of the layer's header. */
static inline __device__ lp_run *lp_rows_open(const lp_rows_layout &layout, uint32_t index,
                                              uint32_t y) {
    uint32_t height = layout.view.height;
    lp_layer *layer = (lp_layer *)layout.layers[index];
    if (y == 0) {
        layer->width = layout.view.width;
        layer->height = height;
        layer->words[height] = (uint32_t)(lp_rows_runs(layout, index, height) - layer->words);
    }
    lp_run *runs = lp_rows_runs(layout, index, y);
    layer->words[y] = (uint32_t)(runs - layer->words);
    return runs;
}

template <lp_row_function *function>
static __global__ void lp_rows_kernel(lp_rows_layout layout, size_t first, size_t end) {
    const lp_device_view &view = layout.view;
    size_t thread = lp_thread_index();
    if (thread >= layout.threads)
        return;
    for (size_t at = first + thread; at < end; at += layout.threads) {
        uint32_t index = (uint32_t)at / view.height, y = (uint32_t)at % view.height;
        lp_rows rows = {view.args,
                        view.in + (size_t)index * view.in_count,
                        view.in_count,
                        view.first_layer + index,
                        view.width,
                        view.height,
                        layout.scratch + thread * layout.scratch_each};
        lp_row row = lp_row_start(layout.layers ? lp_rows_open(layout, index, y) : NULL);
        if (layout.layers && layout.starts[at + 1] - layout.starts[at] == 1 &&
            layout.greys[at] < 256) /* a row of gaps has no grey */
            lp_row_put(&row, view.width, layout.greys[at]);
        else
            function(&rows, y, &row);
        if (!layout.layers) {
            layout.starts[at] = row.count;
            layout.greys[at] = (uint16_t)row.grey;
        }
    }
}

template <lp_row_function *function>
static lp_status lp_rows_launch(lp_device_work *work, const lp_rows_layout &layout) {
    size_t rows = (size_t)layout.view.count * layout.view.height;
    size_t most = lp_device_items_per_launch(work, layout.threads, 1);
    for (size_t first = 0; first < rows; first += most)
        LP_LAUNCH(work, lp_rows_kernel<function>, LP_MIN(layout.threads, most), layout, first,
                  LP_MIN(first + most, rows));
    return LP_OK;
}

/* `scratch` is in bytes for each row. The more it is, the fewer rows run at once. */
template <lp_row_function *function>
static lp_status lp_rows_cuda(lp_device_work *work, size_t scratch = 0) {
    lp_rows_layout layout;
    LP_TRY(lp_rows_prepare(work, scratch, &layout));
    LP_TRY(lp_device_array(work, (size_t)layout.view.count * layout.view.height, &layout.greys));
    LP_TRY(lp_rows_launch<function>(work, layout));
    LP_TRY(lp_rows_place(work, &layout));
    return lp_rows_launch<function>(work, layout);
}
