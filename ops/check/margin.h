/* The part of a mask that lies within a margin of the screen's edge, for both back ends. */
#pragma once

#include "engine/rows.h"

/* The arguments are the margin in X and in Y, as two uint32_t. */
LP_SHARED void lp_margin_row(const lp_rows *rows, uint32_t y, lp_row *out) {
    const uint32_t *margin = (const uint32_t *)rows->args;
    const lp_layer *mask = lp_rows_layer(rows, 0);
    const lp_run *run = lp_layer_row(mask, y), *last = lp_layer_row(mask, y + 1) - 1;
    if (y >= margin[1] && y + margin[1] < rows->height && 2 * margin[0] < rows->width) {
        uint32_t inner_end = rows->width - margin[0];
        bool ends_are_void = !lp_run_grey(*run | *last);
        if (ends_are_void &&
            (run == last || (lp_run_end(*run) >= margin[0] && lp_run_end(last[-1]) <= inner_end))) {
            lp_row_put(out, rows->width, 0); /* as nearly every row is */
            return;
        }
        for (uint32_t x = 0; x < margin[0]; run++) {
            x = LP_MIN(lp_run_end(*run), margin[0]);
            lp_row_put(out, x, lp_run_grey(*run));
        }
        lp_row_put(out, inner_end, 0);
        for (run = last + 1; run > lp_layer_row(mask, y) && lp_run_end(run[-1]) > inner_end;)
            run--;
    }
    for (; run <= last; run++)
        lp_row_put(out, lp_run_end(*run), lp_run_grey(*run));
}

LP_BEGIN_C
lp_status lp_margin_cuda(lp_device_work *work);
LP_END_C
