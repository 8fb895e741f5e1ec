/* What lies beyond the reach of a cover, on the CPU. Nearly every row of a print is plainly covered
 * by the layers below it, and needs no sweep. Any of three tests shows that, though all may miss
 * it:
 *
 * 1. The row lies within the bounds: a few of the cover's rows, grown by a box that fits into the
 *    element. One row of the bounds serves a band of rows, however their parts lean.
 * 2. The cover's row has the same runs, with their ends a little moved.
 * 3. Each of the row's pieces lies near one run of the cover. */
#include "ops/neighbourhood/uncovered.h"
#include "engine/layer/simd.h"
#include "ops/neighbourhood/kernels.h"

typedef struct {
    uint32_t tested;        /* the runs in the rows that have needed the third test */
    const lp_layer *bounds; /* or NULL */
} search;

static uint32_t band_rows(const lp_sweep *sweep) {
    return sweep->half_height / 3;
}

/* Whether the bounds will save time, to judge by the rows up to y. They do where parts lean, and
 * the second test often fails. */
static bool bounds_pay(const lp_sweep *sweep, const lp_layer *mask, uint32_t y, uint32_t tested) {
    enum { LEAST_ROWS = 4, LEAST_RUNS = 256, ONE_IN = 5 }; /* measured */
    return band_rows(sweep) >= LEAST_ROWS && tested >= LEAST_RUNS &&
           tested >= (mask->words[y + 1] - mask->words[0]) / ONE_IN;
}

/* A band's bounds come from the cover's first row in that band, in the one above, and in the two
 * below. None of those is more than two bands' height from any of its rows. It uses the first four
 * scratch buffers, and leaves the bounds in the fourth. */
static lp_status find_bounds(const lp_work *work, const lp_layer **bounds) {
    const lp_sweep *sweep = work->args;
    const lp_layer *cover = lp_work_layer(work, 0);
    const uint32_t rows = band_rows(sweep), bands = (cover->height + rows - 1) / rows;
    lp_buffer *samples = &work->scratch[2], *grown = &work->scratch[3];
    size_t runs = 0;
    for (uint32_t band = 0; band < bands; band++) {
        __builtin_prefetch(lp_layer_row(cover, band * rows));
        runs += lp_layer_row_runs(cover, band * rows);
    }
    LP_TRY(lp_layer_start(samples, cover->width, bands, runs, work->err));
    for (uint32_t band = 0; band < bands; band++) {
        const lp_row row = {.count = lp_layer_row_runs(cover, band * rows)};
        memcpy(samples->data + samples->size, lp_layer_row(cover, band * rows),
               sizeof(lp_run) * row.count);
        lp_layer_close_row(samples, band, &row);
    }
    const uint32_t farthest = 2 * rows, reach = sweep->half_widths[farthest];
    const uint32_t before[2] = {reach, 1}, after[2] = {reach, 2};
    const lp_mask_work how = {255, work->ctx->simd, work->scratch, work->err};
    LP_TRY(how.simd->mask_box(lp_layer_in(samples), before, after, how, grown));
    *bounds = lp_layer_in(grown);
    return LP_OK;
}

/* Moves `y` on to the first row that needs a sweep. */
static lp_status skip_covered(const lp_work *work, search *state, uint32_t *y) {
    const lp_simd *simd = work->ctx->simd;
    const lp_sweep *sweep = work->args;
    const lp_layer *cover = lp_work_layer(work, 0), *mask = lp_work_layer(work, 1);
    for (;; ++*y) {
        if (state->bounds)
            *y = simd->mask_skip_within(mask, state->bounds, band_rows(sweep), *y);
        *y = simd->mask_skip_near(mask, cover, *y, sweep->half_widths[0]);
        if (*y == mask->height)
            return LP_OK;
        state->tested += lp_layer_row_runs(mask, *y);
        if (!state->bounds && bounds_pay(sweep, mask, *y, state->tested))
            LP_TRY(find_bounds(work, &state->bounds));
        if (!lp_is_plainly_covered(sweep, cover, mask, *y))
            return LP_OK;
    }
}

/* A sweep looks at the whole element for each piece of the mask, or else for each piece of the
 * result before the mask is applied. Those are about an element's width apart at the least. */
static bool is_finer_than_element(const lp_rows *rows, uint32_t y) {
    const lp_sweep *sweep = rows->args;
    return lp_layer_row_runs(lp_rows_layer(rows, 1), y) * (uint64_t)sweep->half_widths[0] >
           2 * (uint64_t)rows->width;
}

static void sweep_then_mask(lp_rows rows, uint32_t y, lp_row *out) {
    const lp_run *own = lp_layer_row(lp_rows_layer(&rows, 1), y), *far = rows.scratch;
    lp_row unmasked = lp_row_start(rows.scratch);
    rows.in_count = 1;
    lp_sweep_result_row(&rows, y, &unmasked);
    for (uint32_t end = 0; end < rows.width;) {
        end = LP_MIN(lp_run_end(*own), lp_run_end(*far));
        lp_row_put(out, end, lp_run_grey(*own & *far));
        own += lp_run_end(*own) == end;
        far += lp_run_end(*far) == end;
    }
}

static lp_status uncovered_cpu(const lp_work *work) {
    lp_rows rows;
    LP_TRY(lp_rows_start(work, 2 * sizeof(lp_run) * work->stack->width, &rows));
    lp_run *runs = (lp_run *)rows.scratch + rows.width; /* the first half is sweep_then_mask()'s */
    search state = {0};
    uint32_t written = 0; /* black rows are put off, since mostly all are black */
    for (uint32_t y = 0, swept = 1;; y++, swept++) {
        LP_TRY(skip_covered(work, &state, &y));
        if (y == rows.height)
            break;
        if (swept % 64 == 0)
            LP_TRY(lp_work_go_on(work));
        lp_row row = lp_row_start(runs);
        if (is_finer_than_element(&rows, y))
            sweep_then_mask(rows, y, &row);
        else
            lp_sweep_result_row(&rows, y, &row);
        if (row.count == 1 && !row.grey)
            continue;
        LP_TRY(lp_layer_add_flat_rows(work->out, written, y, 0, work->err));
        LP_TRY(lp_buffer_reserve(work->out, sizeof *runs * row.count, work->err));
        memcpy(work->out->data + work->out->size, runs, sizeof *runs * row.count);
        lp_layer_close_row(work->out, y, &row);
        written = y + 1;
    }
    return written ? lp_layer_add_flat_rows(work->out, written, rows.height, 0, work->err)
                   : lp_work_give_black(work);
}

const lp_kernel lp_uncovered_kernel = {
    .name = "uncovered", .cpu = uncovered_cpu, .cuda = LP_IF_CUDA(lp_uncovered_cuda)};
