/* What lies beyond the reach of a cover, on the CPU. Nearly every row of a print is plainly covered
 * by the layers below it, and needs no sweep. */
#include "engine/layer/simd.h"
#include "ops/neighbourhood/kernels.h"
#include "ops/neighbourhood/sweep.h"

/* Whether one solid run of row y, made `reach` wider each way, holds `start` up to `end`. */
static bool row_covers(const lp_layer *cover, uint32_t y, uint32_t reach, uint32_t start,
                       uint32_t end) {
    const lp_run *run = lp_layer_find(cover, end - 1 - LP_MIN(end - 1, reach), y);
    if (lp_run_grey(*run))
        return run == lp_layer_row(cover, y) || lp_run_end(run[-1]) <= start + reach;
    return lp_run_end(*run) <= start + reach && lp_run_end(*run) < cover->width;
}

/* The tip of a part that leans or grows lies beside its cover, and not in the same row. */
static bool is_covered_aside(const lp_sweep *sweep, const lp_layer *cover, uint32_t y,
                             uint32_t start, uint32_t end) {
    uint32_t aside = sweep->up / 3, reach = sweep->half_widths[aside];
    return (y >= aside && row_covers(cover, y - aside, reach, start, end)) ||
           (y + aside < cover->height && row_covers(cover, y + aside, reach, start, end));
}

/* It may miss that the row is covered. */
static inline bool is_plainly_covered(const lp_sweep *sweep, const lp_layer *cover,
                                      const lp_layer *mask, uint32_t y) {
    const lp_run *near = lp_layer_row(cover, y), *own = lp_layer_row(mask, y);
    const uint32_t near_count = lp_layer_row_runs(cover, y), reach = sweep->half_widths[0];
    for (uint32_t i = !lp_run_grey(*own), j = !lp_run_grey(*near); i < lp_layer_row_runs(mask, y);
         i += 2) {
        uint32_t start = i ? lp_run_end(own[i - 1]) : 0, end = lp_run_end(own[i]);
        while (j < near_count && lp_run_end(near[j]) + reach < end)
            j += 2;
        bool covered = j < near_count && (!j || lp_run_end(near[j - 1]) <= start + reach);
        if (!covered && !is_covered_aside(sweep, cover, y, start, end))
            return false;
    }
    return true;
}

/* The first row from y on that needs a sweep. */
static uint32_t skip_covered(const lp_work *work, uint32_t y) {
    const lp_sweep *sweep = work->args;
    const lp_layer *cover = lp_work_layer(work, 0), *mask = lp_work_layer(work, 1);
    if (sweep->skew || sweep->up != sweep->down)
        return y;
    for (;; y++) {
        y = work->ctx->simd->mask_skip_near(mask, cover, y, sweep->half_widths[0]);
        if (y == mask->height || !is_plainly_covered(sweep, cover, mask, y))
            return y;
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
    LP_TRY(lp_rows_start(work, sizeof(lp_run) * work->stack->width, &rows));
    for (uint32_t first = 0, swept = 1;; swept++) {
        uint32_t y = skip_covered(work, first);
        LP_TRY(lp_layer_add_flat_rows(work->out, first, y, 0, work->err));
        if (y == rows.height)
            return LP_OK;
        if (swept % 64 == 0)
            LP_TRY(lp_work_go_on(work));
        lp_row row;
        LP_TRY(lp_layer_open_row(work->out, &row, work->err));
        if (is_finer_than_element(&rows, y))
            sweep_then_mask(rows, y, &row);
        else
            lp_sweep_result_row(&rows, y, &row);
        lp_layer_close_row(work->out, y, &row);
        first = y + 1;
    }
}

const lp_kernel lp_uncovered_kernel = {
    .name = "uncovered", .cpu = uncovered_cpu, .cuda = LP_IF_CUDA(lp_sweep_cuda)};
