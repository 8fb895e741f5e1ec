#include "engine/cuda/rows.cuh"
#include "ops/geometry/turn.h"

/* Neighbouring threads walk along neighbouring lines of the source, so they search the same runs.
 */
LP_SHARED void turn_row(const lp_rows *rows, uint32_t y, lp_row *out) {
    const lp_pixel_map back = ((const lp_turn *)rows->args)->back;
    for (uint32_t x = 0; x < rows->width; x++)
        lp_row_put(out, x + 1, lp_turn_grey(&back, lp_rows_layer(rows, 0), NULL, x, y));
}

extern "C" lp_status lp_turn_cuda(lp_device_work *work) {
    return lp_rows_cuda<turn_row>(work);
}
