/* The one layer type: runs of equal grey, indexed by row, in one block without pointers, so that
 * it goes to the GPU and back as it is.
 *
 * Each row's runs cover it exactly, none is empty, and neighbours differ in grey. Equal pictures
 * are therefore equal bytes. A mask is a layer whose greys are 0 and 255. */
#pragma once

#include "engine/base/buffer.h"

LP_BEGIN_C

typedef struct {
    uint32_t width, height;
    /* height + 1 indices into this same array, where each row's runs begin; then the runs. */
    uint32_t words[];
} lp_layer;

LP_SHARED lp_run lp_run_make(uint32_t end, uint32_t grey) {
    return LP_RUN(end, grey);
}

LP_SHARED uint32_t lp_run_end(lp_run run) {
    return LP_RUN_END(run);
}

LP_SHARED uint32_t lp_run_grey(lp_run run) {
    return LP_RUN_GREY(run);
}

/* Row y's runs are lp_layer_row(layer, y) up to lp_layer_row(layer, y + 1). */
LP_SHARED const lp_run *lp_layer_row(const lp_layer *layer, uint32_t y) {
    return layer->words + layer->words[y];
}

LP_SHARED uint32_t lp_layer_row_runs(const lp_layer *layer, uint32_t y) {
    return layer->words[y + 1] - layer->words[y];
}

LP_SHARED uint32_t lp_layer_runs(const lp_layer *layer) {
    return layer->words[layer->height] - layer->words[0];
}

LP_SHARED size_t lp_layer_bytes(const lp_layer *layer) {
    return sizeof(lp_layer) + sizeof(uint32_t) * (size_t)layer->words[layer->height];
}

/* The run that holds column x of row y. */
LP_SHARED const lp_run *lp_layer_find(const lp_layer *layer, uint32_t x, uint32_t y) {
    const lp_run *run = lp_layer_row(layer, y);
    for (uint32_t count = lp_layer_row_runs(layer, y); count > 1; count -= count / 2)
        run += count / 2 & -(uint32_t)(lp_run_end(run[count / 2 - 1]) <= x);
    return run;
}

/* Writes one row, left to right, joining neighbours of equal grey. */
typedef struct {
    lp_run *runs; /* NULL: only count them */
    uint32_t count, grey;
} lp_row;

LP_SHARED lp_row lp_row_start(lp_run *runs) {
    lp_row row = {runs, 0, 256};
    return row;
}

/* Extends the row to column `end`, which must lie beyond the last one put. */
LP_SHARED void lp_row_put(lp_row *row, uint32_t end, uint32_t grey) {
    row->count += grey != row->grey;
    row->grey = grey;
    if (row->runs)
        row->runs[row->count - 1] = lp_run_make(end, grey);
}

/* Building a layer in `out`: lp_layer_start(), then lp_layer_open_row(), lp_row_put() and
 * lp_layer_close_row() for each row from the top. `runs` is a guess that saves regrowing. */
lp_status lp_layer_start(lp_buffer *out, uint32_t width, uint32_t height, size_t runs,
                         lp_error *err);

static inline const lp_layer *lp_layer_in(const lp_buffer *buffer) {
    return (const lp_layer *)buffer->data;
}

/* Leaves room for a row of one-pixel runs, and for a vector store past its end. */
static inline lp_status lp_layer_open_row(lp_buffer *out, lp_row *row, lp_error *err) {
    LP_TRY(lp_buffer_reserve(out, sizeof(lp_run) * (lp_layer_in(out)->width + 64), err));
    *row = lp_row_start((lp_run *)(out->data + out->size));
    return LP_OK;
}

static inline void lp_layer_close_row(lp_buffer *out, uint32_t y, const lp_row *row) {
    lp_layer *layer = (lp_layer *)out->data;
    layer->words[y + 1] = layer->words[y] + row->count;
    out->size += sizeof(lp_run) * row->count;
}

/* A layer that is made from another may have as many runs, or a hundredth of them. Room for all of
 * a dense layer's would tie up a large block. So such a layer starts with a guess of no more than
 * this, and calls lp_layer_keep_pace() as it goes. */
enum { LP_MODEST_RUNS = 1 << 19 };

/* Makes room for `more` runs after the first `y` rows. If `out` has to grow, it takes what the
 * other rows of `from` will need at the rate so far. */
lp_status lp_layer_keep_pace(lp_buffer *out, const lp_layer *from, uint32_t y, size_t more,
                             lp_error *err);

/* Adds rows `first` up to `end`, each of one grey. */
lp_status lp_layer_add_flat_rows(lp_buffer *out, uint32_t first, uint32_t end, uint8_t grey,
                                 lp_error *err);

/* A layer of one grey. */
lp_status lp_layer_flat(lp_buffer *out, uint32_t width, uint32_t height, uint8_t grey,
                        lp_error *err);

/* Whether it has the form described above. Debug builds assert it of each layer that a codec or a
 * kernel gives. */
bool lp_layer_is_valid(const lp_layer *layer);

bool lp_layer_equal(const lp_layer *a, const lp_layer *b);
uint64_t lp_layer_lit_pixels(const lp_layer *layer);

LP_END_C
