#include "engine/layer/simd.h"

static void join_plain(lp_join_state *join) {
    uint32_t *words = join->layer->words, size = join->size;
    const lp_run row_end = lp_run_make(join->layer->width, 0);
    const uint8_t *table = join->table;
    uint32_t previous = 256;
    for (const lp_run *from = join->from; from < join->stop; from++) {
        lp_run run = *from;
        uint32_t grey = table ? table[lp_run_grey(run)] : lp_run_grey(run);
        size += grey != previous;
        words[size - 1] = lp_run_make(lp_run_end(run), grey);
        previous = grey | (uint32_t)(run >= row_end) << 8;
    }
    join->from = join->stop;
    join->size = size;
}

static void index_rows(lp_layer *layer, uint32_t y, uint32_t stop, uint32_t row_end) {
    lp_index_rows_from(layer, y, layer->words[y], stop, row_end);
}

static int32_t threshold_of(const uint8_t *table) {
    int32_t first = 0, grey;
    while (first < 256 && table[first] == 0)
        first++;
    for (grey = first; grey < 256 && table[grey] == 255;)
        grey++;
    return grey == 256 ? first : -1;
}

lp_status lp_join(const lp_simd *simd, const lp_join_rows *rows, lp_buffer *out, lp_error *err) {
    LP_TRY(lp_buffer_reserve(out, sizeof(lp_run) * rows->count, err));
    lp_layer *layer = (lp_layer *)out->data;
    lp_join_state join = {.from = rows->runs,
                          .stop = rows->runs + rows->count,
                          .table = rows->table,
                          .threshold = rows->table ? threshold_of(rows->table) : -1,
                          .layer = layer,
                          .size = layer->words[rows->first_row]};
    simd->join(&join);
    join_plain(&join);
    simd->index_rows(layer, rows->first_row, join.size, lp_run_make(layer->width, 0));
    out->size = sizeof(lp_layer) + sizeof(uint32_t) * join.size;
    return LP_OK;
}

lp_status lp_join_layer(const lp_simd *simd, const lp_layer *layer, const uint8_t *table,
                        lp_buffer *out, lp_error *err) {
    LP_TRY(lp_layer_start(out, layer->width, layer->height,
                          LP_MIN(lp_layer_runs(layer), LP_MODEST_RUNS), err));
    for (uint32_t y = 0, end; y < layer->height; y = end) {
        end = layer->height;
        while (end - y > 1 && layer->words[end] - layer->words[y] > LP_MODEST_RUNS / 2)
            end -= (end - y) / 2;
        lp_join_rows rows = {lp_layer_row(layer, y), layer->words[end] - layer->words[y], y, table};
        LP_TRY(lp_layer_keep_pace(out, layer, y, rows.count, err));
        LP_TRY(lp_join(simd, &rows, out, err));
    }
    return LP_OK;
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->join = join_plain;
    simd->index_rows = index_rows;
}
