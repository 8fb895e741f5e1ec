/* The row driver. An operation writes, once, the function that gives one row of its result:
 *
 *     LP_SHARED void lp_invert_row(const lp_rows *rows, uint32_t y, lp_row *out) { ... }
 *
 * lp_rows_cpu() makes a CPU kernel of it, and lp_rows_cuda() in cuda/rows.cuh a GPU kernel. */
#pragma once

#include <string.h>

#include "engine/kernel.h"

LP_BEGIN_C

/* All that a row function sees. It must put the whole row, and the same one each time it is
 * called: the GPU calls it twice, first with `out->runs` NULL, to count. One that writes runs
 * itself must leave `out` as lp_row_put() would. */
typedef struct {
    const void *args;
    const lp_bytes *in;
    uint32_t in_count;
    uint32_t layer, width, height;
    void *scratch; /* aligned to 16 bytes; holds nothing from one row to the next */
} lp_rows;

typedef void lp_row_function(const lp_rows *rows, uint32_t y, lp_row *out);

LP_SHARED const lp_layer *lp_rows_layer(const lp_rows *rows, uint32_t input) {
    return (const lp_layer *)rows->in[input].data;
}

typedef struct {
    size_t scratch; /* bytes */
    /* Promises that all inputs are layers of the stack's size, and that row y depends on nothing
     * but their rows y - reach to y + reach. Where those repeat, so does the result. */
    bool repeats;
    uint32_t reach;
} lp_rows_options;

/* Whether row y, which is not the first, equals the row above it in every input. */
static inline bool lp_rows_repeat(const lp_rows *rows, uint32_t y) {
    for (uint32_t i = 0; i < rows->in_count; i++) {
        const lp_layer *layer = lp_rows_layer(rows, i);
        uint32_t count = lp_layer_row_runs(layer, y);
        const lp_run *run = lp_layer_row(layer, y), *above = lp_layer_row(layer, y - 1);
        if (count != lp_layer_row_runs(layer, y - 1) || *run != *above ||
            (count > 1 && memcmp(run, above, sizeof(lp_run) * count) != 0))
            return false;
    }
    return true;
}

/* Starts the result, and takes the scratch from the last of the thread's buffers. */
lp_status lp_rows_start(const lp_work *work, size_t scratch, lp_rows *rows);

/* Always inlined, so that `function` is too. */
LP_INLINE lp_status lp_rows_cpu(const lp_work *work, lp_row_function *function,
                                lp_rows_options options) {
    lp_rows rows;
    LP_TRY(lp_rows_start(work, options.scratch, &rows));
    uint32_t streak = 0; /* how many rows, up to y + reach, equal the one above */
    uint32_t above = 0;  /* runs in the last row of the result */
    for (uint32_t y = 0; y < rows.height; y++) {
        if (y % 64 == 63)
            LP_TRY(lp_work_go_on(work));
        lp_row row;
        LP_TRY(lp_layer_open_row(work->out, &row, work->err));
        if (!row.runs) /* tells the compiler that lp_row_put() need not ask */
            __builtin_unreachable();
        if (options.repeats && y > 0) {
            uint32_t last = y + options.reach;
            streak = last < rows.height && lp_rows_repeat(&rows, last) ? streak + 1 : 0;
        }
        if (streak > 2 * options.reach) {
            memcpy(row.runs, row.runs - above, sizeof(lp_run) * above);
            row.count = above;
        } else {
            function(&rows, y, &row);
        }
        above = row.count;
        lp_layer_close_row(work->out, y, &row);
    }
    return LP_OK;
}

LP_END_C
