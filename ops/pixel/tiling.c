#include "ops/pixel/tiling.h"

#include "ops/pixel/row.h"
#include "ops/simd.h"

static uint32_t tile_input(const lp_work *work) {
    return (uint32_t)__builtin_ctz(((const lp_pixel_program *)work->args)->tiled);
}

/* An input whose black hides the tile, whatever the others are; or NULL. */
static const lp_layer *find_gate(const lp_work *work) {
    for (uint32_t i = 0; i < work->in_count; i++)
        if (i != tile_input(work) && lp_pixel_black_settles(work->args, 1U << i))
            return lp_work_layer(work, i);
    return NULL;
}

/* At least the runs of so many rows that are covered with `tile`. */
static uint64_t covering(const lp_layer *tile, uint32_t width, uint32_t rows) {
    return (uint64_t)(width / tile->width + 1) * ((rows - 1) / tile->height + 1) *
           lp_layer_runs(tile);
}

bool lp_pixel_tiling_pays(const lp_work *work) {
    enum { MOST_GROWTH = 4 };
    const lp_layer *tile = lp_work_layer(work, tile_input(work));
    uint64_t others = 0;
    for (uint32_t i = 0; i < work->in_count; i++)
        others += i == tile_input(work) ? 0 : lp_layer_runs(lp_work_layer(work, i));
    uint32_t rows = find_gate(work) ? tile->height : work->stack->height;
    return covering(tile, work->stack->width, rows) < MOST_GROWTH * others;
}

/* Repeats each of the tile's rows across the screen. Runs of one grey are not joined, so that every
 * copy has as many as the tile. */
static lp_status lay_strip(const lp_layer *tile, uint32_t width, lp_buffer *out, lp_error *err) {
    LP_TRY(lp_layer_start(out, width, tile->height, covering(tile, width, 1), err));
    for (uint32_t y = 0; y < tile->height; y++) {
        lp_row row;
        LP_TRY(lp_layer_open_row(out, &row, err));
        lp_tile_cursor cursor = {lp_layer_row(tile, y), lp_layer_row(tile, y), tile->width, 0};
        for (uint32_t x = 0; x < width; lp_tile_step(&cursor)) {
            x = LP_MIN(lp_run_end(lp_tile_run(&cursor)), width);
            row.runs[row.count++] = lp_run_make(x, lp_run_grey(*cursor.run));
        }
        lp_layer_close_row(out, y, &row);
    }
    return LP_OK;
}

typedef struct {
    const lp_run *runs;
    uint32_t count, per_copy;
} strip_row;

static void put_copies(strip_row from, uint32_t first, uint32_t end, lp_row *row) {
    first = LP_MIN(first * from.per_copy, from.count);
    end = LP_MIN(end * from.per_copy, from.count);
    memcpy(row->runs + row->count, from.runs + first, sizeof(lp_run) * (end - first));
    row->count += end - first;
}

/* Copies that lie wholly in a black run of the gate's row y become one run. */
static void lay_row(strip_row from, uint32_t pitch, const lp_layer *gate, uint32_t y, lp_row *row) {
    uint32_t done = 0, start = 0; /* in copies, and in columns */
    for (const lp_run *run = lp_layer_row(gate, y); start < gate->width;
         start = lp_run_end(*run++)) {
        uint32_t end = lp_run_end(*run);
        if ((end - start < 2 * pitch) | (lp_run_grey(*run) != 0))
            continue;
        put_copies(from, done, (start + pitch - 1) / pitch, row);
        done = (end + (end == gate->width ? pitch - 1 : 0)) / pitch;
        row->runs[row->count++] = lp_run_make(LP_MIN(done * pitch, end), 0);
    }
    put_copies(from, done, gate->width / pitch + 1, row);
}

static lp_status lay_screen(const lp_work *work, const lp_layer *strip, lp_buffer *out) {
    const lp_layer *tile = lp_work_layer(work, tile_input(work)), *gate = find_gate(work);
    uint32_t width = work->stack->width, height = work->stack->height;
    LP_TRY(lp_layer_start(out, width, height, covering(tile, width, gate ? 1 : height), work->err));
    for (uint32_t y = 0; y < height; y++) {
        uint32_t own = y % tile->height;
        strip_row from = {lp_layer_row(strip, own), lp_layer_row_runs(strip, own),
                          lp_layer_row_runs(tile, own)};
        lp_row row;
        LP_TRY(lp_layer_open_row(out, &row, work->err));
        if (gate)
            lay_row(from, tile->width, gate, y, &row);
        else
            put_copies(from, 0, width / tile->width + 1, &row);
        lp_layer_close_row(out, y, &row);
    }
    return LP_OK;
}

lp_status lp_pixel_merge_tiled(const lp_work *work) {
    lp_buffer *strip = &work->scratch[1], *screen = &work->scratch[2];
    LP_TRY(lay_strip(lp_work_layer(work, tile_input(work)), work->stack->width, strip, work->err));
    LP_TRY(lay_screen(work, lp_layer_in(strip), screen));
    lp_bytes in[LP_PIXEL_INPUTS];
    memcpy(in, work->in, sizeof *in * work->in_count);
    in[tile_input(work)] = lp_buffer_bytes(screen);
    lp_work plain = *work;
    plain.in = in;
    return work->ctx->simd->ops->merge(&plain);
}
