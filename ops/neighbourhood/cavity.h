/* Leaving a lattice standing in a cavity: square pillars, which level bars join on some layers. */
#pragma once

#include "engine/rows.h"

LP_BEGIN_C

typedef struct {
    uint32_t strut[2], pitch[2];     /* in pixels */
    uint32_t bar_layers, bar_period; /* the bars are the last layers of each period */
    uint32_t floor_layers;           /* on the plate, which stay solid; the first period follows */
} lp_lattice;

/* Its input is a mask, and its result is that mask without the lattice. */
LP_SHARED void lp_lattice_row(const lp_rows *rows, uint32_t y, lp_row *out) {
    const lp_lattice *lattice = (const lp_lattice *)rows->args;
    const lp_layer *mask = lp_rows_layer(rows, 0);
    uint32_t height = (rows->layer - lattice->floor_layers) % lattice->bar_period;
    bool has_bars = height >= lattice->bar_period - lattice->bar_layers;
    bool in_row = y % lattice->pitch[1] < lattice->strut[1];
    if (rows->layer < lattice->floor_layers || (has_bars && in_row)) {
        lp_row_put(out, rows->width, 0);
        return;
    }
    uint32_t x = 0;
    for (const lp_run *run = lp_layer_row(mask, y); run < lp_layer_row(mask, y + 1); run++) {
        uint32_t end = lp_run_end(*run);
        if (!lp_run_grey(*run) || !(has_bars || in_row))
            lp_row_put(out, x = end, lp_run_grey(*run));
        while (x < end) {
            uint32_t phase = x % lattice->pitch[0];
            bool in_column = phase < lattice->strut[0];
            x = LP_MIN(x - phase + (in_column ? lattice->strut[0] : lattice->pitch[0]), end);
            lp_row_put(out, x, in_column ? 0 : 255);
        }
    }
}

lp_status lp_lattice_cuda(lp_device_work *work);

LP_END_C
