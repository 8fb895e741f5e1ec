#include "ops/neighbourhood/kernels.h"

#include "ops/neighbourhood/reach.h"
#include "ops/neighbourhood/round.h"
#include "ops/simd.h"

/* Wide steps go to tiles, where one mask stands for all the neighbours. Dithered layers go
 * there as they are, since their masks could take as much memory again. */
static lp_status blend_cpu(const lp_work *work) {
    enum { DITHERED_RUNS = 1 << 21 };
    const struct lp_op_simd *simd = work->ctx->simd->ops;
    for (uint32_t input = 0; input < work->in_count; input++)
        if (lp_layer_runs(lp_work_layer(work, input)) > DITHERED_RUNS)
            return simd->stencil(work);
    bool done;
    LP_TRY(simd->blend_thin_steps(work, &done));
    if (done)
        return LP_OK;
    lp_buffer neighbours = work->scratch[0];
    work->scratch[0] = lp_buffer_like(&neighbours);
    const lp_bytes in[] = {work->in[0], lp_buffer_bytes(&neighbours)};
    lp_work tiled = *work;
    tiled.in = in;
    tiled.in_count = LP_COUNT(in);
    lp_status status = simd->stencil(&tiled);
    lp_buffer_release(&neighbours);
    return status;
}

static lp_status stencil_cpu(const lp_work *work) {
    const lp_stencil *stencil = work->args;
    return (stencil->kind == LP_STENCIL_BLEND ? blend_cpu : work->ctx->simd->ops->stencil)(work);
}

const lp_kernel lp_stencil_kernel = {
    .name = "stencil", .cpu = stencil_cpu, .cuda = LP_IF_CUDA(lp_stencil_cuda)};

static lp_status mask_box_cpu(const lp_work *work) {
    const lp_stencil *stencil = work->args;
    lp_mask_work how = {stencil->flip, work->ctx->simd, work->scratch, work->err};
    return how.simd->mask_box(lp_work_layer(work, 0), stencil->box.before, stencil->box.after, how,
                              work->out);
}

const lp_kernel lp_mask_box_kernel = {
    .name = "mask-box", .cpu = mask_box_cpu, .cuda = LP_IF_CUDA(lp_mask_box_cuda)};

static lp_status sweep_cpu(const lp_work *work) {
    return lp_rows_cpu(work, lp_sweep_result_row, (lp_rows_options){0});
}

const lp_kernel lp_sweep_kernel = {
    .name = "sweep", .cpu = sweep_cpu, .cuda = LP_IF_CUDA(lp_sweep_cuda)};

/* About how many columns tiles would take in at row y. */
static uint32_t columns_near_edges(const lp_layer *layer, uint32_t y, uint32_t halo) {
    const lp_run *run = lp_layer_row(layer, y);
    uint32_t count = lp_layer_row_runs(layer, y), columns = 0;
    for (uint32_t i = 0, start = 0; count > 1 && i < count; start = lp_run_end(run[i++]))
        columns += LP_MIN(lp_run_end(run[i]) - start, 4 * halo);
    return columns;
}

/* What sweeping row y costs for each row of the element, as pixels in a pass of tiles. It stops at
 * every run of the result, and reads the input wherever the result is not black. */
static uint64_t sweep_cost(const lp_rows *rows, uint32_t y, lp_run *runs) {
    enum { OF_RESULT = 180, OF_INPUT = 20 }; /* measured */
    const lp_sweep *sweep = rows->args;
    const lp_layer *layer = lp_rows_layer(rows, 0);
    lp_row row = lp_row_start(runs);
    lp_sweep_tall_row(rows, y, &row);
    uint64_t read = 0;
    for (uint32_t i = 0, start = 0; i < row.count; start = lp_run_end(runs[i++]))
        if (lp_run_grey(runs[i]) != sweep->flip_out)
            read +=
                lp_layer_find(layer, lp_run_end(runs[i]) - 1, y) - lp_layer_find(layer, start, y);
    return OF_RESULT * (uint64_t)(row.count - 1) + OF_INPUT * read;
}

/* That depends on how much survives, so a few rows are swept to see. */
static lp_status tiles_are_quicker(const lp_work *work, uint32_t passes, uint32_t half_height,
                                   bool *quicker) {
    enum { SPACING = 127 };
    const lp_sweep *sweep = work->args;
    const lp_layer *layer = lp_work_layer(work, 0);
    lp_run *runs;
    LP_TRY(LP_ARRAY_IN(&work->scratch[0], layer->width, &runs, work->err));
    LP_TRY(lp_buffer_resize(&work->scratch[1], lp_sweep_scratch(sweep), work->err));
    lp_rows rows = {
        sweep, work->in, 1, work->layer, layer->width, layer->height, work->scratch[1].data};
    uint32_t first = (layer->height - 1) % SPACING / 2;
    uint64_t tiled = 0, swept = 0;
    for (uint32_t y = first; y < layer->height; y += SPACING)
        tiled += (uint64_t)passes * columns_near_edges(layer, y, sweep->half_widths[0]);
    for (uint32_t y = first; y < layer->height && swept <= tiled; y += SPACING)
        swept += half_height * sweep_cost(&rows, y, runs);
    *quicker = swept > tiled;
    return LP_OK;
}

/* Layers without soft edges are masks too, though the plan cannot know that. */
static bool is_mask(const lp_layer *layer) {
    for (const lp_run *run = lp_layer_row(layer, 0); run < lp_layer_row(layer, layer->height);
         run++)
        if (lp_run_grey(*run) != 0 && lp_run_grey(*run) != 255)
            return false;
    return true;
}

static lp_status erode_or_dilate_mask(const lp_work *work) {
    const struct lp_op_simd *simd = work->ctx->simd->ops;
    const lp_layer *mask = lp_work_layer(work, 0);
    lp_reach reach = {.cover = mask, .element = work->args};
    LP_TRY(simd->start_reach(&reach, work->scratch, work->err));
    LP_TRY(lp_layer_start(work->out, mask->width, mask->height,
                          LP_MIN(lp_layer_runs(mask), LP_MODEST_RUNS), work->err));
    for (uint32_t y = 0; y < mask->height; y++) {
        if (y % 64 == 63)
            LP_TRY(lp_work_go_on(work));
        lp_row row;
        LP_TRY(lp_layer_open_row(work->out, &row, work->err));
        row.count = simd->unreached_row(&reach, mask, y, row.runs);
        lp_layer_close_row(work->out, y, &row);
    }
    return LP_OK;
}

/* A mask is searched (reach.c) where a grey layer would be swept. Whatever the element, that costs
 * about as much as a sweep with a half height of SEARCH_COST. */
static lp_status large_round_cpu(const lp_work *work) {
    enum { SEARCH_COST = 8, MOST_TILED_IN_MASK = 64 }; /* measured */
    const lp_sweep *sweep = work->args;
    const bool of_mask = is_mask(lp_work_layer(work, 0));
    lp_stencil stencil = {.halo = {sweep->half_widths[0], sweep->half_height},
                          .flip = sweep->flip_in};
    bool in_tiles = false;
    if (LP_MAX(stencil.halo[0], stencil.halo[1]) <=
        (of_mask ? MOST_TILED_IN_MASK : LP_TILED_RADIUS))
        LP_TRY(tiles_are_quicker(work, lp_stencil_make_round(&stencil, sweep->half_widths),
                                 of_mask ? SEARCH_COST : sweep->half_height, &in_tiles));
    if (!in_tiles)
        return of_mask ? erode_or_dilate_mask(work)
                       : lp_rows_cpu(work, lp_sweep_tall_row,
                                     (lp_rows_options){.scratch = lp_sweep_scratch(sweep)});
    lp_work tiled = *work;
    tiled.args = &stencil;
    return stencil_cpu(&tiled);
}

const lp_kernel lp_large_round_kernel = {
    .name = "large-round", .cpu = large_round_cpu, .cuda = LP_IF_CUDA(lp_sweep_tall_cuda)};
