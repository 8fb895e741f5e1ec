/* Erosion straight on runs, by sweeping the element's window along each row of the result.
 *
 * The naive way takes the minimum of the window at every column. But that minimum stays as it is
 * until the last pixel of its grey leaves the window, or a darker one enters. So one look at each
 * of the window's rows gives both the minimum and the column up to which it holds, and the sweep
 * jumps there. Black needs no more rows: nothing is darker.
 *
 * The cost is the result's runs times the element's height, and black parts of the result cost next
 * to nothing. That suits thin masks and very large elements. */
#pragma once

#include "engine/rows.h"

/* A task's arguments. Input 0 is eroded. Input 1, if given, is a mask that the result keeps to. */
typedef struct {
    uint32_t half_height;
    uint16_t flip_in, flip_out; /* 255 inverts */
    uint16_t grown_by[2];       /* see uncovered.h */
    uint16_t half_widths[];     /* for each row from the centre outward */
} lp_sweep;

/* The result's row is written up to x. The rest is what the rows seen since then say about x. */
typedef struct {
    lp_row *out;
    const lp_run *gate; /* the run of input 1 that holds x, or NULL */
    uint32_t width, flip_out;
    uint32_t x;
    uint32_t least;  /* the darkest grey in the window */
    uint32_t leaves; /* where the last pixel of that grey leaves the window */
    uint32_t enters; /* where a darker one may enter it */
    uint32_t rows_seen;
} lp_sweeper;

/* Takes the result to column `end`, and on through whatever input 1 rules out. */
LP_SHARED void lp_sweep_put(lp_sweeper *sweeper, uint32_t end, uint32_t grey) {
    if (end > sweeper->x)
        lp_row_put(sweeper->out, end, grey ^ sweeper->flip_out);
    sweeper->enters = sweeper->width;
    if (sweeper->gate && end < sweeper->width) {
        while (lp_run_end(*sweeper->gate) <= end)
            sweeper->gate++;
        if (lp_run_grey(*sweeper->gate) == 0) {
            end = lp_run_end(*sweeper->gate);
            lp_row_put(sweeper->out, end, sweeper->flip_out);
            sweeper->gate += end < sweeper->width;
        }
        sweeper->enters = lp_run_end(*sweeper->gate);
    }
    sweeper->x = end;
    sweeper->least = 256;
    sweeper->leaves = sweeper->rows_seen = 0;
}

/* Looks at one row of the window, from `run` on. Black settles the result at once, so x moves
 * past it, and the other rows must be seen again. */
LP_SHARED void lp_sweep_row(lp_sweeper *sweeper, const lp_run *run, uint32_t flip, uint32_t half) {
    uint32_t width = sweeper->width, end = 0;
    for (; end <= sweeper->x + half && end < width; run++) {
        end = lp_run_end(*run);
        uint32_t grey = lp_run_grey(*run) ^ flip, leaves = LP_MIN(end + half, width);
        if (leaves <= sweeper->x || grey > sweeper->least)
            continue;
        if (grey == 0) {
            lp_sweep_put(sweeper, leaves, 0);
            if (sweeper->x == width)
                return;
        } else {
            sweeper->leaves = grey < sweeper->least ? leaves : LP_MAX(sweeper->leaves, leaves);
            sweeper->least = grey;
        }
    }
    uint32_t matters = LP_MIN(sweeper->leaves, sweeper->enters) + half;
    while (end < width && end < matters && (lp_run_grey(*run) ^ flip) >= sweeper->least)
        end = lp_run_end(*run++);
    if (end < width)
        sweeper->enters = LP_MIN(sweeper->enters, end - half);
    sweeper->rows_seen++;
}

/* The rows from `first` to `last` as a cycle: y, y + 1, y - 1, y + 2 and so on. */
LP_SHARED uint32_t lp_sweep_next_row(uint32_t row, uint32_t y, uint32_t first, uint32_t last) {
    uint32_t distance = row > y ? row - y : y - row;
    if (row > y && distance <= y - first)
        return y - distance;
    if (distance < last - y)
        return y + distance + 1;
    return distance < y - first ? y - distance - 1 : y;
}

LP_SHARED void lp_sweep_result_row(const lp_rows *rows, uint32_t y, lp_row *out) {
    const lp_sweep *sweep = (const lp_sweep *)rows->args;
    const lp_layer *layer = lp_rows_layer(rows, 0);
    const lp_run *gate = rows->in_count > 1 ? lp_layer_row(lp_rows_layer(rows, 1), y) : NULL;
    uint32_t first = y - LP_MIN(y, sweep->half_height),
             last = LP_MIN(y + sweep->half_height, rows->height - 1);
    lp_sweeper sweeper = {out, gate, rows->width, sweep->flip_out, 0, 0, 0, 0, 0};
    lp_sweep_put(&sweeper, 0, 0);
    /* From the centre outward: those rows are the widest, and so the likeliest to hold black. */
    for (uint32_t row = y; sweeper.x < rows->width;) {
        uint32_t half = sweep->half_widths[row > y ? row - y : y - row], from = sweeper.x;
        const lp_run *run = sweeper.x > half ? lp_layer_find(layer, sweeper.x - half, row)
                                             : lp_layer_row(layer, row);
        lp_sweep_row(&sweeper, run, sweep->flip_in, half);
        if (sweeper.rows_seen > last - first) {
            lp_sweep_put(&sweeper, LP_MIN(sweeper.leaves, sweeper.enters), sweeper.least);
            row = y;
        } else if (gate && sweeper.x != from && row != y) {
            sweeper.rows_seen = 0; /* the next piece of input 1 is likely far from this one */
            row = y;
        } else {
            row = lp_sweep_next_row(row, y, first, last);
        }
    }
}

/* The scratch of lp_sweep_tall_row(). */
LP_SHARED size_t lp_sweep_scratch(const lp_sweep *sweep) {
    return sizeof(uint16_t) * (2 * sweep->half_height + 1);
}

/* Gives the column up to which this row of the window is white, or looks at it and gives 0. */
LP_SHARED uint32_t lp_sweep_unless_white(lp_sweeper *sweeper, const lp_rows *rows, uint32_t y,
                                         uint32_t row) {
    const lp_sweep *sweep = (const lp_sweep *)rows->args;
    uint32_t half = sweep->half_widths[row > y ? row - y : y - row];
    const lp_run *run =
        lp_layer_find(lp_rows_layer(rows, 0), sweeper->x - LP_MIN(sweeper->x, half), row);
    uint32_t end = lp_run_end(*run);
    if ((lp_run_grey(*run) ^ sweep->flip_in) == 255 &&
        (end > sweeper->x + half || end == rows->width))
        return end == rows->width ? end : end - half;
    lp_sweep_row(sweeper, run, sweep->flip_in, half);
    return 0;
}

/* For a large element and one input. Few of its rows touch an edge at a time, so it
 * notes how far each of the others stays white, and passes over them. */
LP_SHARED void lp_sweep_tall_row(const lp_rows *rows, uint32_t y, lp_row *out) {
    const lp_sweep *sweep = (const lp_sweep *)rows->args;
    uint32_t first = y - LP_MIN(y, sweep->half_height), width = rows->width;
    uint32_t count = LP_MIN(y + sweep->half_height + 1, rows->height) - first;
    uint16_t *white_until = (uint16_t *)rows->scratch;
    memset(white_until, 0, sizeof(uint16_t) * count);
    lp_sweeper sweeper = {out, NULL, width, sweep->flip_out, 0, 0, 0, 0, 0};
    lp_sweep_put(&sweeper, 0, 0);
    while (sweeper.x < width) {
        lp_sweep_unless_white(&sweeper, rows, y, y);
        uint32_t from = sweeper.x, white = width;
        for (uint32_t i = 0; i < count && sweeper.x < width; i++) {
            uint32_t until = white_until[i];
            if (until <= sweeper.x)
                white_until[i] =
                    (uint16_t)(until = lp_sweep_unless_white(&sweeper, rows, y, first + i));
            white = until ? LP_MIN(white, until) : white;
        }
        if (sweeper.x != from || from == width) /* black moved it on: look again from there */
            lp_sweep_put(&sweeper, sweeper.x, 0);
        else if (sweeper.least > 255)
            lp_sweep_put(&sweeper, white, 255);
        else
            lp_sweep_put(&sweeper, LP_MIN(white, LP_MIN(sweeper.leaves, sweeper.enters)),
                         sweeper.least);
    }
}

LP_BEGIN_C
lp_status lp_sweep_cuda(lp_device_work *work);
lp_status lp_sweep_tall_cuda(lp_device_work *work);
LP_END_C
