#include "codecs/archive/outline.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "codecs/common/fields.h"
#include "engine/base/sort.h"

enum { LIST_MARK = 32, SEGMENT_COUNT = 40, SEGMENTS = 48, SEGMENT_BYTES = 17, END_BYTES = 8 };

/* Far above any real layer; a few long segments could otherwise ask for hours of work. */
enum { MOST_CROSSINGS = 1 << 23 };

/* In pixels. It crosses the rows from `top` up to `bottom`. */
typedef struct {
    double x, y, run, rise;
    uint32_t top, bottom;
} segment;

bool lp_outline_sniff(lp_bytes data) {
    return data.size >= 4 && memcmp(data.data, "{==", 4) == 0;
}

static uint32_t first_centre(double at, uint32_t size) {
    if (!(at > 0) || at >= size)
        return at >= size ? size : 0;
    return (uint32_t)at + ((uint32_t)at < at);
}

static lp_status read_segments(lp_bytes data, const uint32_t size[2], const double pixel_mm[2],
                               lp_buffer *out, lp_error *err) {
    const uint8_t *bytes = data.data;
    uint64_t count = data.size >= SEGMENTS ? lp_load(bytes + SEGMENT_COUNT, 4, LP_LITTLE) : 0;
    if (data.size != SEGMENTS + count * SEGMENT_BYTES + END_BYTES ||
        memcmp(bytes + LIST_MARK, "[--", 4) != 0 ||
        memcmp(bytes + data.size - END_BYTES, "--]\0==}", END_BYTES) != 0)
        return lp_fail(err, LP_ERR_CORRUPT, "the vector layer is cut short or damaged");
    LP_TRY(lp_buffer_resize(out, count * sizeof(segment), err));
    for (size_t i = 0; i < count; i++) {
        double ends[4];
        for (size_t j = 0; j < 4; j++) {
            double mm = lp_load_f32(bytes + SEGMENTS + i * SEGMENT_BYTES + 4 * j, LP_LITTLE);
            ends[j] = mm / pixel_mm[j % 2] + (size[j % 2] - 1) / 2.0;
            if (!isfinite(ends[j]))
                return lp_fail(err, LP_ERR_CORRUPT, "segment %zu has no finite place", i);
        }
        ((segment *)out->data)[i] = (segment){ends[0],
                                              ends[1],
                                              ends[2] - ends[0],
                                              ends[3] - ends[1],
                                              first_centre(LP_MIN(ends[1], ends[3]), size[1]),
                                              first_centre(LP_MAX(ends[1], ends[3]), size[1])};
    }
    return LP_OK;
}

/* Sets `starts[y]` to the number of crossings in the rows above y. */
static lp_status count_crossings(const segment *segments, size_t count, uint32_t height,
                                 uint32_t *starts, lp_error *err) {
    memset(starts, 0, (height + 1) * sizeof *starts);
    for (size_t i = 0; i < count; i++) {
        starts[segments[i].top]++;
        starts[segments[i].bottom]--;
    }
    uint32_t in_row = 0, total = 0;
    for (uint32_t y = 0; y <= height; y++) {
        in_row += starts[y];
        starts[y] = total;
        if (in_row % 2)
            return lp_fail(err, LP_ERR_CORRUPT, "the outline is open at row %u", y);
        if (in_row > MOST_CROSSINGS - total)
            return lp_fail(err, LP_ERR_LIMIT, "the outline crosses rows more than %d times",
                           MOST_CROSSINGS);
        total += in_row;
    }
    return LP_OK;
}

static int compare_columns(const void *a, const void *b) {
    return *(const uint16_t *)a - *(const uint16_t *)b;
}

static int compare_segments(const void *first, const void *second) {
    const segment *a = first, *b = second;
    return (a->x > b->x) - (a->x < b->x);
}

/* Segments were taken from left to right, so a row is usually all but sorted. */
static void sort_row(uint16_t *columns, uint32_t count) {
    size_t patience = 8 * (size_t)count;
    for (uint32_t i = 1; i < count; i++) {
        uint16_t column = columns[i];
        uint32_t at = i;
        for (; at > 0 && columns[at - 1] > column && patience; at--, patience--)
            columns[at] = columns[at - 1];
        columns[at] = column;
    }
    if (!patience)
        lp_sort(columns, count, sizeof *columns, compare_columns);
}

static void put_row(const uint16_t *columns, uint32_t count, uint32_t width, lp_row *row) {
    for (uint32_t i = 0, x = 0; i <= count; i++) {
        uint32_t end = i < count ? columns[i] : width;
        if (end > x)
            lp_row_put(row, end, i % 2 ? 255 : 0);
        x = end;
    }
}

lp_status lp_outline_fill(lp_bytes data, uint32_t width, uint32_t height, const double pixel_mm[2],
                          lp_buffer *scratch, lp_buffer *layer, lp_error *err) {
    if (!(pixel_mm[0] > 0 && pixel_mm[1] > 0))
        return lp_fail(err, LP_ERR_CORRUPT, "it is a vector layer, but the file has no pixel size");
    LP_TRY(read_segments(data, (uint32_t[]){width, height}, pixel_mm, &scratch[0], err));
    segment *segments = (segment *)scratch[0].data;
    size_t count = scratch[0].size / sizeof *segments;
    lp_sort(segments, count, sizeof *segments, compare_segments);
    uint32_t *places;
    LP_TRY(LP_ARRAY_IN(&scratch[1], height + 1, &places, err));
    LP_TRY(count_crossings(segments, count, height, places, err));
    uint16_t *columns;
    LP_TRY(LP_ARRAY_IN(&scratch[2], places[height], &columns, err));
    for (const segment *edge = segments; edge < segments + count; edge++)
        for (uint32_t y = edge->top; y < edge->bottom; y++)
            columns[places[y]++] =
                (uint16_t)first_centre(edge->x + (y - edge->y) * edge->run / edge->rise, width);
    LP_TRY(lp_layer_start(layer, width, height, places[height] + height, err));
    for (uint32_t y = 0, start = 0; y < height; start = places[y++]) {
        lp_row row;
        LP_TRY(lp_layer_open_row(layer, &row, err));
        sort_row(columns + start, places[y] - start);
        put_row(columns + start, places[y] - start, width, &row);
        lp_layer_close_row(layer, y, &row);
    }
    return LP_OK;
}
