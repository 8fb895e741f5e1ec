/* Turns a PNG's rows of 8-bit samples into a layer. A row is cut into runs while it is still
 * filtered, one list for each channel, and the filter is undone on those. */
#pragma once

#include "codecs/common/simd.h"
#include "codecs/png/chunks.h"

/* Bytes that may be read after a row, and runs that may be written after a full list. */
enum { LP_CUT_PADDING = 128, LP_CUT_SLACK = 32 };

typedef struct lp_unfilter {
    const lp_simd *simd;
    lp_png_layout layout; /* with the channels of this image */
    uint32_t stored_width, y;
    lp_run *filtered[3], *planes[2][3]; /* planes: even and odd rows, by colour */
    lp_buffer *layer;
    /* If greys are merged, rows wait here, in the cache, until there are enough to join. */
    lp_run *waiting, *next;
    const lp_run *above; /* the last of them, even once it is joined */
    uint32_t first_waiting, join_at;
    uint8_t alike[LP_JOIN_TABLE_BYTES];
} lp_unfilter;

/* Unless `alike` is NULL, the layer gets `alike[grey]` for each grey. */
lp_status lp_unfilter_start(lp_unfilter *rows, const lp_simd *simd, const lp_png_layout *layout,
                            const uint8_t *alike, lp_buffer *scratch, lp_buffer *layer,
                            lp_error *err);

/* As lp_layer_open_row(). */
static inline lp_status lp_unfilter_open_row(lp_unfilter *rows, lp_row *row, lp_error *err) {
    *row = lp_row_start(rows->next);
    return rows->waiting ? LP_OK : lp_layer_open_row(rows->layer, row, err);
}

/* Adds to the layer the rows that wait. */
lp_status lp_unfilter_join(lp_unfilter *rows, lp_error *err);

/* Waiting rows are joined only once the next can go in their place and leave this one whole. */
static inline lp_status lp_unfilter_close_row(lp_unfilter *rows, const lp_row *row, lp_error *err) {
    if (!rows->waiting) {
        lp_layer_close_row(rows->layer, rows->y++, row);
        return LP_OK;
    }
    rows->above = row->runs;
    rows->next += row->count;
    bool is_due = ++rows->y == rows->layout.height || row->runs >= rows->waiting + rows->join_at;
    return is_due ? lp_unfilter_join(rows, err) : LP_OK;
}

/* Adds the next row. LP_CUT_PADDING bytes after its end must be readable. */
lp_status lp_unfilter_row(lp_unfilter *rows, uint32_t filter, const uint8_t *samples,
                          lp_error *err);

/* Puts in `row` the next row of a grey image, whose filtered runs are in `filtered[0]`. */
void lp_unfilter_runs(const lp_unfilter *rows, lp_png_filter filter, lp_row *row);
