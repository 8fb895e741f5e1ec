/* Ordered dithering. The pattern is the same on every layer, so each lit pixel of a dithered area
 * stands on a lit one, where error diffusion would scatter them. */
#pragma once

#include "engine/rows.h"

LP_BEGIN_C

/* The 8 x 8 Bayer matrix: from 0 to 63, in the order in which pixels light up. */
LP_SHARED uint32_t lp_bayer_rank(uint32_t x, uint32_t y) {
    uint32_t rank = 0;
    for (int bit = 0; bit < 3; bit++)
        rank = rank << 2 | ((x ^ y) >> bit & 1) << 1 | (y >> bit & 1);
    return rank;
}

/* Its argument is the number of steps from black to white. */
LP_SHARED void lp_dither_row(const lp_rows *rows, uint32_t y, lp_row *out) {
    const lp_layer *layer = lp_rows_layer(rows, 0);
    uint32_t steps = *(const uint32_t *)rows->args, x = 0;
    for (const lp_run *run = lp_layer_row(layer, y); run < lp_layer_row(layer, y + 1); run++) {
        uint32_t end = lp_run_end(*run), scaled = lp_run_grey(*run) * steps;
        uint32_t darker = 255 * (scaled / 255) / steps, brighter = 255 * (scaled / 255 + 1) / steps;
        if (darker == lp_run_grey(*run) || brighter == lp_run_grey(*run)) {
            lp_row_put(out, x = end, lp_run_grey(*run));
            continue;
        }
        uint32_t share = (64 * (scaled % 255) + 127) / 255;
        for (; x < end; x++)
            lp_row_put(out, x + 1, lp_bayer_rank(x, y) < share ? brighter : darker);
    }
}

lp_status lp_dither_cuda(lp_device_work *work);

LP_END_C
