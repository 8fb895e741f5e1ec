/* Shapes that light the pixels whose centres they hold. */
#include <math.h>

#include "engine/raster/raster.h"
#include "engine/raster/scan.h"

/* ---- Loose segments ---- */

/* Far above any real layer; a few long segments could otherwise ask for hours of work. */
enum { MOST_CROSSINGS = 1 << 23 };

typedef struct {
    const lp_raster_segment *segments;
    uint32_t width;
} segment_fill;

/* The first whole number from `at` on, brought within 0 to `size`. */
static uint32_t first_centre(double at, uint32_t size) {
    if (!(at > 0) || at >= size)
        return at >= size ? size : 0;
    return (uint32_t)at + ((uint32_t)at < at);
}

static lp_status draw_segments(void *user, lp_scan *scan, lp_row *row, lp_error *err) {
    const segment_fill *fill = user;
    if (scan->count % 2)
        return lp_fail(err, LP_ERR_CORRUPT, "the outline is open at row %u", scan->y);
    for (lp_scan_entry *entry = scan->active; entry < scan->active + scan->count; entry++) {
        const lp_raster_segment *edge = &fill->segments[entry->shape];
        double run = edge->last_x - edge->x, rise = edge->last_y - edge->y;
        entry->left = first_centre(edge->x + (scan->y - edge->y) * run / rise, fill->width);
    }
    lp_scan_sort(scan);
    for (uint32_t i = 0, x = 0; i <= scan->count; i++) {
        uint32_t end = i < scan->count ? scan->active[i].left : fill->width;
        if (end > x)
            lp_row_put(row, end, i % 2 ? 255 : 0);
        x = end;
    }
    return LP_OK;
}

lp_status lp_raster_segments(const lp_raster_segment *segments, size_t count, uint32_t width,
                             uint32_t height, lp_buffer *scratch, lp_buffer *out, lp_error *err) {
    lp_scan scan;
    LP_TRY(lp_scan_start(&scan, count, height, scratch, err));
    size_t crossings = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t a = first_centre(segments[i].y, height);
        uint32_t b = first_centre(segments[i].last_y, height);
        lp_scan_add(&scan, i, LP_MIN(a, b), LP_MAX(a, b));
        crossings += LP_MAX(a, b) - LP_MIN(a, b);
        if (crossings > MOST_CROSSINGS)
            return lp_fail(err, LP_ERR_LIMIT, "the outline crosses rows more than %d times",
                           MOST_CROSSINGS);
    }
    return lp_scan_draw(&scan, width, crossings, draw_segments, &(segment_fill){segments, width},
                        out, err);
}

/* ---- Discs ---- */

static uint32_t whole_within(double at, uint32_t size) {
    return (uint32_t)LP_CLAMP(at, 0, size);
}

lp_status lp_raster_discs(const lp_raster_disc *discs, size_t count, const uint32_t size[2],
                          const double pixel_mm[2], lp_buffer *scratch, lp_strokes *out,
                          lp_error *err) {
    lp_scan scan;
    struct {
        double centre; /* in columns */
        uint32_t end;  /* in the current row */
    } * columns;
    LP_TRY(LP_ARRAY_IN(&scratch[0], count, &columns, err));
    LP_TRY(lp_scan_start(&scan, count, size[1], &scratch[1], err));
    for (uint32_t i = 0; i < count; i++) {
        const lp_raster_disc *disc = &discs[i];
        columns[i].centre = disc->x / pixel_mm[0] + 0.5;
        lp_scan_add(&scan, i, whole_within((disc->y - disc->radius) / pixel_mm[1] + 0.5, size[1]),
                    whole_within((disc->y + disc->radius) / pixel_mm[1] + 0.5, size[1]));
    }
    const double per_mm = 1 / pixel_mm[0];
    while (lp_scan_next(&scan)) {
        lp_scan_entry *const stop = scan.active + scan.count;
        for (lp_scan_entry *entry = scan.active; entry < stop; entry++) {
            const lp_raster_disc *disc = &discs[entry->shape];
            double off = (scan.y + 0.5) * pixel_mm[1] - disc->y;
            double half = sqrt(LP_MAX(disc->radius * disc->radius - off * off, 0)) * per_mm;
            entry->left = whole_within(columns[entry->shape].centre - half, size[0]);
            columns[entry->shape].end = whole_within(columns[entry->shape].centre + half, size[0]);
        }
        lp_scan_sort(&scan);
        LP_TRY(lp_buffer_reserve(&out->buffer, sizeof(lp_stroke) * scan.count, err));
        lp_stroke *stroke = out->items + LP_ARRAY_COUNT(out);
        uint32_t taken = 0;
        for (const lp_scan_entry *entry = scan.active; entry < stop; entry++) {
            uint32_t start = LP_MAX(entry->left, taken), end = columns[entry->shape].end;
            *stroke = (lp_stroke){scan.y, start, end, discs[entry->shape].owner, 255};
            stroke += start < end;
            taken = LP_MAX(taken, end);
        }
        out->buffer.size = (size_t)(stroke - out->items) * sizeof *stroke;
    }
    return LP_OK;
}
