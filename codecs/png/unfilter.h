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
} lp_unfilter;

lp_status lp_unfilter_start(lp_unfilter *rows, const lp_simd *simd, const lp_png_layout *layout,
                            lp_buffer *scratch, lp_buffer *layer, lp_error *err);

/* Adds the next row. LP_CUT_PADDING bytes after its end must be readable. */
lp_status lp_unfilter_row(lp_unfilter *rows, uint32_t filter, const uint8_t *samples,
                          lp_error *err);

/* Puts in `row` the next row of a grey image, whose filtered runs are in `filtered[0]`. */
void lp_unfilter_runs(const lp_unfilter *rows, lp_png_filter filter, lp_row *row);
