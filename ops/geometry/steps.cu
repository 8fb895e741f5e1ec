#include "engine/cuda/rows.cuh"
#include "engine/layer/geometry.h"
#include "ops/geometry/transpose.h"

/* Neighbouring threads walk down neighbouring columns, so they search the same runs. */
LP_SHARED void transpose_row(const lp_rows *rows, uint32_t y, lp_row *out) {
    lp_square square = lp_central_square(rows->width, rows->height);
    uint32_t column = y - square.top, done = 0;
    if (column < square.side) {
        if (square.left)
            lp_row_put(out, square.left, 0);
        for (uint32_t row = 0; row < square.side; row++) {
            lp_run run =
                *lp_layer_find(lp_rows_layer(rows, 0), square.left + column, square.top + row);
            lp_row_put(out, square.left + row + 1, lp_run_grey(run));
        }
        done = square.left + square.side;
    }
    if (done < rows->width)
        lp_row_put(out, rows->width, 0);
}

extern "C" lp_status lp_transpose_cuda(lp_device_work *work) {
    return lp_rows_cuda<transpose_row>(work);
}

extern "C" lp_status lp_flip_cuda(lp_device_work *work) {
    return lp_rows_cuda<lp_flip_row>(work);
}

extern "C" lp_status lp_place_cuda(lp_device_work *work) {
    return lp_rows_cuda<lp_place_row>(work);
}
