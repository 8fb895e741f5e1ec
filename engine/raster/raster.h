/* The rasteriser: shapes to runs, row by row and with no bitmap, so that the work follows the
 * shapes' edges. All kinds of shape share one scan (scan.h), and differ in what they do in a row.
 *
 *   centres.c    loose segments and discs, which light the pixels whose centres they hold
 *   areas.c      closed outlines, which light each pixel by the area that they cover
 *   chains.c     cuts outlines to the screen, and into chains that run one way in Y
 *   bands.c      follows one chain through many rows at once
 *   crossings.c  finds which parts of edges bound the solid, where edges are near each other
 *
 * Only the four basic operations and the square root are used, in a fixed order, so every system
 * gives the same bytes. */
#pragma once

#include "engine/layer/join.h"

/* In pixels from the corner of the screen, along a row and down the rows. */
typedef struct {
    double x, y;
} lp_vertex;

/* Closed polygons, one after another. Their coordinates are finite, and may be off the screen. */
typedef struct {
    const lp_vertex *vertices;
    const uint32_t *sizes; /* how many vertices each has */
    size_t count;
} lp_outlines;

/* Makes a layer by the non-zero rule. A pixel's grey is the share of it that is covered; without
 * `greys`, it is white from a half. */
lp_status lp_raster_outlines(const lp_simd *simd, const lp_outlines *outlines, bool greys,
                             uint32_t width, uint32_t height, lp_buffer *out, lp_error *err);

/* Here the centres of pixels lie at whole numbers. */
typedef struct {
    double x, y, last_x, last_y;
} lp_raster_segment;

/* Makes a mask by the even-odd rule, of segments that need have no order or direction. A row that
 * crosses an odd number of them is LP_ERR_CORRUPT. */
lp_status lp_raster_segments(const lp_raster_segment *segments, size_t count, uint32_t width,
                             uint32_t height, lp_buffer *scratch, lp_buffer *out, lp_error *err);

/* In millimetres from the corner of the screen. */
typedef struct {
    double x, y, radius;
    uint32_t owner;
} lp_raster_disc;

/* Columns `start` up to `end` of row `y`, which are to get one grey on behalf of one `change`. */
typedef struct {
    uint32_t y, start, end;
    uint32_t change;
    uint8_t grey;
} lp_stroke;

typedef LP_ARRAY(lp_stroke) lp_strokes;

/* Appends white strokes in raster order and with no overlaps. A pixel's `change` is the `owner` of
 * the disc that starts first in its row, or of the earliest of those. `scratch` is two buffers. */
lp_status lp_raster_discs(const lp_raster_disc *discs, size_t count, const uint32_t size[2],
                          const double pixel_mm[2], lp_buffer *scratch, lp_strokes *out,
                          lp_error *err);
