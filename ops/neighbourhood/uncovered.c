/* What lies beyond the reach of a cover, on the CPU. Nearly every row of a print is plainly covered
 * by the layers below it, and needs no search (reach.c). Any of three tests shows that, though all
 * may miss it:
 *
 * 1. If both masks are also given as they are when grown by a small box, one row of those stands
 *    for a band of rows as tall as the box. The band is covered if all the grown mask's solid in
 *    that row lies near the grown cover's.
 * 2. The cover's row has the same runs, with their ends a little moved.
 * 3. Each of the row's pieces lies near one run of the cover. */
#include "ops/neighbourhood/uncovered.h"
#include "engine/layer/simd.h"
#include "ops/neighbourhood/kernels.h"
#include "ops/neighbourhood/reach.h"
#include "ops/simd.h"

/* ---- Bands ---- */

typedef struct {
    const lp_gaps *cover, *mask; /* grown; NULL if there are none that help */
    uint32_t half;               /* the rows of a band on each side of its middle one */
    uint32_t aside;              /* how far above and below that the cover is tried too */
    int32_t reach, reach_aside;  /* how far the grown cover reaches in those rows */
} bands;

/* A pixel of the grown cover may be half a box from one of the cover, and the mask's pixel half a
 * box from the band's middle row. So the two are at most `2 * half` rows apart, or `aside` more,
 * and the reach is the element's half width at that distance, less the half box already grown in X.
 */
static bands bands_of(const lp_work *work) {
    const lp_sweep *sweep = work->args;
    const uint32_t half = sweep->grown_by[1], aside = lp_rows_aside(sweep);
    if (work->in_count <= LP_GROWN_MASK || !half || 2 * half + aside > sweep->half_height ||
        sweep->half_widths[2 * half + aside] < sweep->grown_by[0])
        return (bands){0};
    return (bands){lp_work_layer(work, LP_GROWN_COVER),
                   lp_work_layer(work, LP_GROWN_MASK),
                   half,
                   aside,
                   sweep->half_widths[2 * half] - sweep->grown_by[0],
                   sweep->half_widths[2 * half + aside] - sweep->grown_by[0]};
}

typedef struct {
    int32_t start, end;
} columns;

/* The part of a gap that is farther than `reach` from the solid beside it. It may be empty. A row's
 * last gap ends so far past the row that no reach shortens it. */
static columns beyond_reach(lp_gap gap, int32_t reach) {
    const int32_t start = (int32_t)lp_gap_start(gap), end = (int32_t)lp_gap_end(gap);
    return (columns){start ? start + reach : 0, end - reach};
}

static bool row_reaches(const lp_gaps *cover, uint32_t y, int32_t reach, columns piece) {
    for (const lp_gap *gap = lp_gaps_find(cover, (uint32_t)piece.start, y);; gap++) {
        const columns far = beyond_reach(*gap, reach);
        if (LP_MAX(far.start, piece.start) < LP_MIN(far.end, piece.end))
            return false;
        if ((int32_t)lp_gap_end(*gap) >= piece.end)
            return true;
    }
}

static bool is_reached_from_aside(const bands *all, uint32_t y, columns piece) {
    const lp_gaps *cover = all->cover;
    return (y >= all->aside && row_reaches(cover, y - all->aside, all->reach_aside, piece)) ||
           (y + all->aside < cover->height &&
            row_reaches(cover, y + all->aside, all->reach_aside, piece));
}

/* `y` is the band's middle row. */
static bool band_is_covered(const bands *all, uint32_t y) {
    const lp_gap *own = lp_layer_row(all->mask, y), *stop = lp_layer_row(all->cover, y + 1);
    for (const lp_gap *gap = lp_layer_row(all->cover, y); gap < stop; gap++)
        for (columns far = beyond_reach(*gap, all->reach); far.start < far.end;) {
            while ((int32_t)lp_gap_end(*own) <= far.start)
                own++;
            const columns solid = {far.start, LP_MIN((int32_t)lp_gap_start(*own), far.end)};
            if (solid.start < solid.end && !is_reached_from_aside(all, y, solid))
                return false;
            far.start = (int32_t)lp_gap_end(*own);
        }
    return true;
}

static void prefetch_row(const lp_gaps *gaps, uint32_t y) {
    __builtin_prefetch(lp_layer_row(gaps, y));
    __builtin_prefetch(lp_layer_row(gaps, y + 1) - 1);
}

/* Passes over the bands from row `y` on that are plainly covered. */
static uint32_t skip_bands(const bands *all, uint32_t y) {
    const uint32_t rows = 2 * all->half + 1, last = all->mask->height - 1;
    for (; y <= last; y += rows) {
        prefetch_row(all->cover, LP_MIN(y + all->half + 8 * rows, last));
        prefetch_row(all->mask, LP_MIN(y + all->half + 8 * rows, last));
        if (!band_is_covered(all, LP_MIN(y + all->half, last)))
            return y;
    }
    return last + 1;
}

/* ---- Rows ---- */

typedef struct {
    bands bands;
    uint32_t band_end; /* the row after the latest band that was not plainly covered */
} search;

/* The first row from `y` on that needs a search. */
static uint32_t skip_covered(const lp_work *work, search *state, uint32_t y) {
    const lp_sweep *sweep = work->args;
    const lp_layer *cover = lp_work_layer(work, LP_COVER), *mask = lp_work_layer(work, LP_COVERED);
    for (;; y++) {
        if (state->bands.mask && y >= state->band_end) {
            y = skip_bands(&state->bands, y);
            state->band_end = y + 2 * state->bands.half + 1;
        }
        y = work->ctx->simd->mask_skip_near(mask, cover, y, sweep->half_widths[0]);
        if (y == mask->height || !lp_is_plainly_covered(sweep, cover, mask, y))
            return y;
    }
}

static lp_status uncovered_cpu(const lp_work *work) {
    const struct lp_op_simd *simd = work->ctx->simd->ops;
    const lp_layer *mask = lp_work_layer(work, LP_COVERED);
    lp_rows rows;
    LP_TRY(lp_rows_start(work, sizeof(lp_run) * mask->width, &rows));
    lp_run *runs = rows.scratch;
    lp_reach reach = {.cover = lp_work_layer(work, LP_COVER), .element = work->args};
    LP_TRY(simd->start_reach(&reach, work->scratch, work->err));
    search state = {.bands = bands_of(work)};
    uint32_t written = 0; /* black rows are put off, since mostly all are black */
    for (uint32_t y = 0, searched = 1;; y++, searched++) {
        y = skip_covered(work, &state, y);
        if (y == rows.height)
            break;
        if (searched % 64 == 0)
            LP_TRY(lp_work_go_on(work));
        const lp_row row = {.count = simd->unreached_row(&reach, mask, y, runs)};
        if (row.count == 1 && !lp_run_grey(*runs))
            continue;
        LP_TRY(lp_layer_add_flat_rows(work->out, written, y, 0, work->err));
        LP_TRY(lp_buffer_reserve(work->out, sizeof(lp_run) * row.count, work->err));
        memcpy(work->out->data + work->out->size, runs, sizeof(lp_run) * row.count);
        lp_layer_close_row(work->out, y, &row);
        written = y + 1;
    }
    return written ? lp_layer_add_flat_rows(work->out, written, rows.height, 0, work->err)
                   : lp_work_give_black(work);
}

const lp_kernel lp_uncovered_kernel = {
    .name = "uncovered", .cpu = uncovered_cpu, .cuda = LP_IF_CUDA(lp_uncovered_cuda)};
