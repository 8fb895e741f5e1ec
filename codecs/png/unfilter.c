#include "codecs/png/unfilter.h"

#include "engine/layer/vector.h"

static inline int predict(lp_png_filter filter, int left, int up, int corner) {
    if (filter != LP_FILTER_PAETH)
        return filter == LP_FILTER_AVERAGE ? (left + up) / 2 : up;
    /* Paeth takes whichever of the three is nearest to left + up - corner. That is `low` if the
     * corner lies two thirds of the way to `high` or beyond, and `high` up to one third. */
    int low = LP_MIN(left, up), high = LP_MAX(left, up), place = 3 * corner - up - left;
    int other = place >= high ? low : corner;
    return place <= low ? high : other;
}

/* Whether the LP_RUN_LANES pixels from column x each end a run in both rows, as in a checkerboard.
 * What is read beyond a row's last run cannot change the answer. */
LP_INLINE bool are_single_pixels(const lp_run *filtered, const lp_run *above, uint32_t x) {
    lp_run_lanes ends = (lp_run_lanes){1, 2, 3, 4, 5, 6, 7, 8} + (int32_t)x;
    lp_run_lanes room =
        (ends - (LP_LANES_AT(filtered, 0) >> 8)) | (ends - (LP_LANES_AT(above, 0) >> 8));
    return lp_lanes_before_negative(&room) == LP_RUN_LANES;
}

/* While neither the filtered row nor the row above changes, a pixel depends only on the one to
 * its left. So once a pixel would give itself again, it lasts to the end of that span.
 *
 * Finding a span's end takes longer than its pixel, so every so often this looks for single pixels,
 * which need none of that. */
LP_INLINE uint32_t undo(lp_png_filter filter, const lp_run *filtered, const lp_run *above,
                        uint32_t width, lp_run *out) {
    enum { SPANS_BETWEEN_LOOKS = 16 };
    lp_row row = lp_row_start(out);
    int left = 0, corner = 0;
    for (uint32_t x = 0; x < width;) {
        while (x + LP_RUN_LANES <= width && are_single_pixels(filtered, above, x))
            for (int i = 0; i < LP_RUN_LANES; i++) {
                int step = (int)lp_run_grey(*filtered++), up = (int)lp_run_grey(*above++);
                left = (step + predict(filter, left, up, corner)) & 255;
                corner = up;
                lp_row_put(&row, ++x, (uint32_t)left);
            }
        for (int i = 0; i < SPANS_BETWEEN_LOOKS && x < width; i++) {
            uint32_t own_end = lp_run_end(*filtered), above_end = lp_run_end(*above);
            int step = (int)lp_run_grey(*filtered), up = (int)lp_run_grey(*above);
            left = (step + predict(filter, left, up, corner)) & 255;
            corner = up;
            bool settled = left == ((step + predict(filter, left, up, up)) & 255);
            x = settled ? LP_MIN(own_end, above_end) : x + 1;
            lp_row_put(&row, x, (uint32_t)left);
            filtered += x == own_end;
            above += x == above_end;
        }
    }
    return row.count;
}

/* Each pixel is the one to its left plus a step, so a run ends before every step that is not 0.
 * Four runs are written at a time, since few such steps repeat more often. */
static uint32_t undo_sub(const lp_run *filtered, uint32_t width, lp_run *out) {
    const lp_i32x4 lanes = {0, 1, 2, 3};
    lp_run *next = out;
    uint32_t left = lp_run_grey(*filtered);
    filtered += lp_run_end(*filtered) == 1;
    for (uint32_t x = 1, end; x < width; x = end, filtered++) {
        end = lp_run_end(*filtered);
        uint32_t step = lp_run_grey(*filtered), count = (end - x) & -(uint32_t)(step != 0), at = 0;
        do
            LP_WORDS_AT(next + at) =
                (lanes + (int32_t)(x + at)) << 8 |
                (((lanes + (int32_t)at) * (int32_t)step + (int32_t)left) & 255);
        while ((at += 4) < count);
        next += count;
        left = (left + count * step) & 255;
    }
    *next++ = lp_run_make(width, left);
    return (uint32_t)(next - out);
}

static uint32_t copy_row(const lp_run *runs, uint32_t width, lp_run *out) {
    uint32_t count = 0;
    do
        out[count] = runs[count];
    while (lp_run_end(runs[count++]) < width);
    return count;
}

/* `above` is NULL for the first row. Returns the number of runs. */
static uint32_t undo_filter(lp_png_filter filter, const lp_run *filtered, const lp_run *above,
                            uint32_t width, lp_run *out) {
    const lp_run black[LP_RUN_LANES] = {lp_run_make(width, 0)};
    if (!above)
        above = black;
    switch (filter) {
    case LP_FILTER_SUB:
        return undo_sub(filtered, width, out);
    case LP_FILTER_AVERAGE:
        return undo(LP_FILTER_AVERAGE, filtered, above, width, out);
    case LP_FILTER_PAETH:
        return undo(LP_FILTER_PAETH, filtered, above, width, out);
    default:
        return *filtered == *black ? copy_row(above, width, out)
                                   : undo(LP_FILTER_UP, filtered, above, width, out);
    }
}

/* Rec. 601 in 15 bits. The weights sum to one, so equal channels give their own value. */
static uint32_t luma(uint32_t red, uint32_t green, uint32_t blue) {
    return (9798 * red + 19235 * green + 3735 * blue + (1 << 14)) >> 15;
}

/* Writes up to two columns beyond the width of a packed layer. */
LP_INLINE lp_row join_colours(const lp_run *left, const lp_run *middle, const lp_run *right,
                              uint32_t width, bool packed, lp_row row) {
    for (uint32_t x = 0, end; x < width; x = end) {
        lp_run runs[3] = {*left, *middle, *right};
        uint32_t greys[3] = {lp_run_grey(runs[0]), lp_run_grey(runs[1]), lp_run_grey(runs[2])};
        end = lp_run_end(LP_MIN(runs[0], LP_MIN(runs[1], runs[2])));
        left += lp_run_end(runs[0]) == end;
        middle += lp_run_end(runs[1]) == end;
        right += lp_run_end(runs[2]) == end;
        if (!packed) {
            lp_row_put(&row, end, luma(greys[0], greys[1], greys[2]));
            continue;
        }
        /* Equal channels make one run, for which the last pixel stands. */
        uint32_t stripes = ((greys[0] ^ greys[1]) | (greys[1] ^ greys[2])) != 0;
        for (uint32_t pixel = end - 1 - stripes * (end - 1 - x); pixel < end; pixel++)
            for (uint32_t c = 0; c < 3; c++)
                lp_row_put(&row, 3 * pixel + c + 1, greys[c]);
    }
    return row;
}

static void trim(lp_row *row, uint32_t width) {
    while (row->count > 1 && lp_run_end(row->runs[row->count - 2]) >= width)
        row->count--;
    row->runs[row->count - 1] = lp_run_make(width, lp_run_grey(row->runs[row->count - 1]));
}

static void add_colour_row(lp_unfilter *rows, lp_png_filter filter, const uint8_t *samples,
                           lp_row *row) {
    uint32_t width = rows->stored_width;
    lp_run **planes = rows->planes[rows->y & 1], **above = rows->planes[~rows->y & 1];
    rows->simd->codecs->cut_runs(samples, width, rows->layout.channels,
                                 filter ? rows->filtered : planes);
    for (size_t c = 0; filter && c < 3; c++)
        undo_filter(filter, rows->filtered[c], rows->y ? above[c] : NULL, width, planes[c]);
    size_t left = rows->layout.packing == LP_PNG_PACKED_BGR ? 2 : 0;
    *row = rows->layout.packing
               ? join_colours(planes[left], planes[1], planes[2 - left], width, true, *row)
               : join_colours(planes[0], planes[1], planes[2], width, false, *row);
    trim(row, rows->layout.width);
}

void lp_unfilter_runs(const lp_unfilter *rows, lp_png_filter filter, lp_row *row) {
    const lp_run *above = rows->above;
    if (rows->y && !rows->waiting)
        above = lp_layer_row(lp_layer_in(rows->layer), rows->y - 1);
    row->count = undo_filter(filter, rows->filtered[0], above, rows->stored_width, row->runs);
}

static void add_grey_row(lp_unfilter *rows, lp_png_filter filter, const uint8_t *samples,
                         lp_row *row) {
    row->count = rows->simd->codecs->cut_runs(samples, rows->stored_width, rows->layout.channels,
                                              filter ? rows->filtered : &row->runs);
    if (filter)
        lp_unfilter_runs(rows, filter, row);
}

lp_status lp_unfilter_start(lp_unfilter *rows, const lp_simd *simd, const lp_png_layout *layout,
                            const uint8_t *alike, lp_buffer *scratch, lp_buffer *layer,
                            lp_error *err) {
    enum { LEAST_TO_JOIN = 4096, ROW_SLACK = 64 };
    uint32_t width = lp_png_stored_width(layout->width, layout->packing);
    *rows = (lp_unfilter){.simd = simd, .layout = *layout, .stored_width = width, .layer = layer};
    size_t room = width + LP_CUT_SLACK;
    rows->join_at = alike ? LP_MAX(layout->width + ROW_SLACK, LEAST_TO_JOIN) : 0;
    lp_run *lists;
    LP_TRY(LP_ARRAY_IN(scratch, 9 * room + 3 * (size_t)rows->join_at, &lists, err));
    if (alike) {
        rows->waiting = rows->next = lists + 9 * room;
        memcpy(rows->alike, alike, 256);
    }
    for (size_t c = 0; c < 3; c++) {
        rows->filtered[c] = lists + 3 * c * room;
        rows->planes[0][c] = rows->filtered[c] + room;
        rows->planes[1][c] = rows->filtered[c] + 2 * room;
    }
    return lp_layer_start(layer, layout->width, layout->height, 8 * (size_t)layout->height, err);
}

lp_status lp_unfilter_join(lp_unfilter *rows, lp_error *err) {
    lp_join_rows waiting = {rows->waiting, (size_t)(rows->next - rows->waiting),
                            rows->first_waiting, rows->alike};
    rows->next = rows->waiting;
    rows->first_waiting = rows->y;
    return lp_join(rows->simd, &waiting, rows->layer, err);
}

lp_status lp_unfilter_row(lp_unfilter *rows, uint32_t filter, const uint8_t *samples,
                          lp_error *err) {
    if (filter > LP_FILTER_PAETH)
        return lp_fail(err, LP_ERR_CORRUPT, "row %u has the unknown filter %u", rows->y, filter);
    lp_row row;
    LP_TRY(lp_unfilter_open_row(rows, &row, err));
    if (rows->layout.channels >= 3)
        add_colour_row(rows, (lp_png_filter)filter, samples, &row);
    else
        add_grey_row(rows, (lp_png_filter)filter, samples, &row);
    return lp_unfilter_close_row(rows, &row, err);
}
