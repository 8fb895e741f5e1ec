/* Making a layer of plain runs on the CPU: greys go through a table, and neighbours that are then
 * equal are joined. It takes many rows as one array, so that no branch depends on them. */
#pragma once

#include "engine/layer.h"

typedef struct lp_simd lp_simd;

enum { LP_JOIN_TABLE_BYTES = 256 + 3 }; /* a gather reads past the last grey */

typedef struct {
    const lp_run *runs; /* whole rows */
    size_t count;
    uint32_t first_row;
    const uint8_t *table; /* of LP_JOIN_TABLE_BYTES; NULL: greys stay */
} lp_join_rows;

/* Adds the rows to the layer that is being built in `out`, which holds those above them. */
lp_status lp_join(const lp_simd *simd, const lp_join_rows *rows, lp_buffer *out, lp_error *err);

/* Puts in `out` the whole of `layer`, with its greys through such a `table`. */
lp_status lp_join_layer(const lp_simd *simd, const lp_layer *layer, const uint8_t *table,
                        lp_buffer *out, lp_error *err);

/* How far lp_join() has come. A run is kept if it ends its row, or if the next has another grey. */
typedef struct {
    const lp_run *from, *stop;
    const uint8_t *table;
    int32_t threshold; /* if the table is black up to this grey, and white from it on; else -1 */
    lp_layer *layer;
    uint32_t size; /* the words in use */
} lp_join_state;

/* The plain form of `index_rows` in simd.h, from word `at` of row y on. */
static inline void lp_index_rows_from(lp_layer *layer, uint32_t y, uint32_t at, uint32_t stop,
                                      uint32_t row_end) {
    for (; at < stop; at++) {
        layer->words[y + 1] = at + 1;
        y += (int32_t)layer->words[at] >= (int32_t)row_end;
    }
}
