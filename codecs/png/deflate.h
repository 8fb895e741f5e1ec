/* Writes a zlib stream straight from runs of equal bytes, in time that follows the runs. */
#pragma once

#include "codecs/png/huffman.h"

typedef struct {
    /* The runs of the block being gathered: run i is values[i], from starts[i] to starts[i + 1]. */
    uint32_t *starts;
    uint8_t *values;
    uint32_t count, size, last_value;
    lp_token *tokens;
    uint32_t *hash_table; /* by a hash of a few runs, where they last began */
    uint32_t adler_low, adler_high;
    lp_bit_writer out;
} lp_deflater;

/* Appends to `out`. `row_bytes` is the most that is put between calls of lp_deflate_row_done(). */
lp_status lp_deflate_start(lp_deflater *deflater, size_t row_bytes, lp_buffer *scratch,
                           lp_buffer *out, lp_error *err);

/* `count` is not 0. */
static inline void lp_deflate_put(lp_deflater *deflater, uint32_t value, uint32_t count) {
    uint32_t at = deflater->count, size = deflater->size;
    deflater->count = at + (value != deflater->last_value);
    deflater->size = size + count;
    deflater->last_value = value;
    deflater->starts[at] = size;
    deflater->values[at] = (uint8_t)value;
}

lp_status lp_deflate_row_done(lp_deflater *deflater, bool is_last, lp_error *err);
