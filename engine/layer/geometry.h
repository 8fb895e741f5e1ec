/* Mirroring, moving and scaling a layer, for the geometry operations and for conversion. */
#pragma once

#include "engine/rows.h"

LP_BEGIN_C

/* Columns and rows from `first` up to, but not including, `end`. All 0: nothing. */
typedef struct {
    uint32_t first[2], end[2];
} lp_extent;

/* Whether row y has a lit pixel. If so, they all lie from `*left` up to `*right`. */
LP_SHARED bool lp_layer_row_extent(const lp_layer *layer, uint32_t y, uint32_t *left,
                                   uint32_t *right) {
    const lp_run *first = lp_layer_row(layer, y), *last = lp_layer_row(layer, y + 1) - 1;
    if (first == last && !lp_run_grey(*first))
        return false;
    *left = lp_run_grey(*first) ? 0 : lp_run_end(*first);
    *right = lp_run_end(lp_run_grey(*last) ? *last : last[-1]);
    return true;
}

/* The smallest that holds every lit pixel. */
lp_extent lp_layer_extent(const lp_layer *layer);

/* ---- Mirroring ---- */

typedef struct {
    bool x, y;
} lp_mirror;

lp_status lp_layer_flip(const lp_layer *layer, lp_mirror mirror, lp_buffer *out, lp_error *err);

/* Its arguments are an lp_mirror. */
LP_SHARED void lp_flip_row(const lp_rows *rows, uint32_t y, lp_row *out) {
    const lp_mirror *mirror = (const lp_mirror *)rows->args;
    uint32_t from = mirror->y ? rows->height - 1 - y : y;
    const lp_run *runs = lp_layer_row(lp_rows_layer(rows, 0), from);
    uint32_t count = out->count = lp_layer_row_runs(lp_rows_layer(rows, 0), from);
    out->grey = lp_run_grey(runs[mirror->x ? 0 : count - 1]);
    if (!out->runs)
        return;
    if (!mirror->x) {
        memcpy(out->runs, runs, sizeof(lp_run) * count);
        return;
    }
    lp_run *last = out->runs + count - 1;
    uint32_t width = rows->width;
    *last = lp_run_make(width, lp_run_grey(runs[0]));
    for (size_t i = 1; i < count; i++)
        *(last - i) = lp_run_make(width - lp_run_end(runs[i - 1]), lp_run_grey(runs[i]));
}

/* Swaps X and Y within the `window` at the centre of the layer, and puts that at the centre of a
 * black layer of `size`, which must have room for it. Both are a width and a height. */
lp_status lp_layer_transpose(const lp_layer *layer, const uint32_t window[2],
                             const uint32_t size[2], lp_buffer *out, lp_error *err);

/* ---- Moving and scaling ---- */

enum {
    LP_PLACE_ONE = 1 << 16, /* a pixel of the result, in the units of lp_place_edge() */
    LP_MOST_SHRINK = 16,
};

/* On each axis, the edge before source pixel i lands at origin + i * scale, in pixels of the
 * result times 2^32. */
typedef struct {
    int64_t origin[2], scale[2];
} lp_placement;

lp_placement lp_placement_moved(int32_t x, int32_t y);

/* Scales a picture of the size `from` about its centre, onto the centre of a screen of the size
 * `to`. No scale is below 1 / LP_MOST_SHRINK, or above LP_MAX_SIDE. */
lp_placement lp_placement_scaled(const uint32_t from[2], const uint32_t to[2],
                                 const double scale[2]);

/* LP_ERR_REFUSED, naming the side and the distance, unless `lit` lands wholly on the screen. */
lp_status lp_placement_check(const lp_placement *placement, const lp_extent *lit, uint32_t width,
                             uint32_t height, lp_error *err);

/* Gives a layer of `width` by `height`. What falls off it is lost. */
lp_status lp_layer_place(const lp_layer *layer, const lp_placement *placement, uint32_t width,
                         uint32_t height, lp_buffer *out, lp_error *err);

/* Scales about the centre onto another screen, and refuses to lose a lit pixel or to scale
 * beyond the limits. */
lp_status lp_layer_resample(const lp_layer *layer, uint32_t width, uint32_t height,
                            const double scale[2], lp_buffer *out, lp_error *err);

LP_SHARED int64_t lp_place_edge(const lp_placement *placement, int axis, int64_t edge) {
    return (placement->origin[axis] + edge * placement->scale[axis]) >> 16;
}

/* The source rows that cover a row of the result, and how much of it each covers. */
typedef struct {
    const lp_run *at[LP_MOST_SHRINK + 2];
    uint32_t weight[LP_MOST_SHRINK + 2], count;
} lp_row_mix;

LP_SHARED void lp_row_mix_start(lp_row_mix *mix, const lp_layer *layer,
                                const lp_placement *placement, uint32_t y) {
    int64_t top = (int64_t)y * LP_PLACE_ONE, bottom = top + LP_PLACE_ONE;
    int64_t row = (top * LP_PLACE_ONE - placement->origin[1]) / placement->scale[1];
    mix->count = 0;
    for (row = LP_MAX(row, 0); row < layer->height && lp_place_edge(placement, 1, row) < bottom;
         row++) {
        int64_t from = lp_place_edge(placement, 1, row), to = lp_place_edge(placement, 1, row + 1);
        int64_t weight = LP_MIN(to, bottom) - LP_MAX(from, top);
        if (weight > 0) {
            mix->at[mix->count] = lp_layer_row(layer, (uint32_t)row);
            mix->weight[mix->count++] = (uint32_t)weight;
        }
    }
}

/* Returns the weighted sum of the rows' greys, and moves on to `*end`, where that changes. */
LP_SHARED uint32_t lp_row_mix_next(lp_row_mix *mix, uint32_t count, uint32_t *end) {
    uint32_t sum = 0;
    lp_run nearest = UINT32_MAX;
    for (uint32_t i = 0; i < count; i++) {
        sum += mix->weight[i] * lp_run_grey(*mix->at[i]);
        nearest = LP_MIN(nearest, *mix->at[i]);
    }
    for (uint32_t i = 0; i < count; i++)
        mix->at[i] += *mix->at[i] <= (nearest | 255);
    *end = lp_run_end(nearest);
    return sum;
}

/* A row of the result, filled up to `at`, with `sum` gathered for the pixel that `at` is in. */
typedef struct {
    lp_row row;
    uint32_t at;
    uint64_t sum;
} lp_row_cover;

/* Covers the row up to `place` with `level`: a grey times LP_PLACE_ONE. */
LP_SHARED void lp_row_cover_to(lp_row_cover *cover, int64_t place, uint32_t width, uint64_t level) {
    const uint64_t half = (uint64_t)1 << 31;
    uint32_t to = (uint32_t)LP_CLAMP(place, 0, (int64_t)width * LP_PLACE_ONE);
    uint32_t next = cover->at / LP_PLACE_ONE + 1, whole = to / LP_PLACE_ONE;
    if (whole >= next) {
        cover->sum += level * (next * LP_PLACE_ONE - cover->at);
        lp_row_put(&cover->row, next, (uint32_t)((cover->sum + half) >> 32));
        if (whole > next)
            lp_row_put(&cover->row, whole, (uint32_t)((level * LP_PLACE_ONE + half) >> 32));
        cover->at = whole * LP_PLACE_ONE;
        cover->sum = 0;
    }
    cover->sum += level * (to - cover->at);
    cover->at = to;
}

/* Puts a source row `by` whole pixels to the right. Its runs stay apart, so they are just copied.
 */
LP_SHARED void lp_row_put_moved(lp_row *out, const lp_layer *layer, uint32_t y, int32_t by,
                                uint32_t width) {
    int32_t left = LP_MAX(by, 0), right = LP_MIN(by + (int32_t)layer->width, (int32_t)width);
    if (left < right) {
        const lp_run *first =
            left == by ? lp_layer_row(layer, y) : lp_layer_find(layer, (uint32_t)-by, y);
        const lp_run *last = lp_layer_row(layer, y + 1) - 1;
        while (last > first && (int32_t)lp_run_end(last[-1]) + by >= right)
            last--;
        if (left > 0)
            lp_row_put(out, (uint32_t)left, 0);
        if (first < last) {
            lp_run step = (uint32_t)by << 8;
            lp_row_put(out, lp_run_end(*first + step), lp_run_grey(*first));
            size_t between = (size_t)(last - first - 1);
            lp_run *to = out->runs ? out->runs + out->count : NULL;
            for (size_t i = 0; to && i < between; i++)
                to[i] = first[1 + i] + step;
            out->count += (uint32_t)between;
            out->grey = lp_run_grey(last[-1]);
        }
        lp_row_put(out, (uint32_t)right, lp_run_grey(*last));
    }
    if (left >= right || right < (int32_t)width)
        lp_row_put(out, width, 0);
}

LP_SHARED bool lp_placement_only_moves(const lp_placement *placement) {
    const int64_t one = (int64_t)1 << 32;
    return placement->scale[0] == one && placement->scale[1] == one &&
           placement->origin[0] % one == 0 && placement->origin[1] % one == 0;
}

/* Each pixel is the mean of the source over its area. Its arguments are an lp_placement, and the
 * source may have any size. */
LP_SHARED void lp_place_row(const lp_rows *rows, uint32_t y, lp_row *out) {
    const lp_placement placement = *(const lp_placement *)rows->args;
    const lp_layer *layer = lp_rows_layer(rows, 0);
    uint32_t width = rows->width, source_width = layer->width;
    if (lp_placement_only_moves(&placement)) {
        int64_t from = y - (placement.origin[1] >> 32);
        if (from >= 0 && from < layer->height)
            lp_row_put_moved(out, layer, (uint32_t)from, (int32_t)(placement.origin[0] >> 32),
                             width);
        else
            lp_row_put(out, width, 0);
        return;
    }
    lp_row_mix mix;
    lp_row_mix_start(&mix, layer, &placement, y);
    lp_row_cover cover = {*out, 0, 0};
    lp_row_cover_to(&cover, lp_place_edge(&placement, 0, 0), width, 0);
    for (uint32_t x = 0; mix.count && x < source_width;) {
        /* Scales near 1 mix two rows, and the constant unrolls that case. */
        uint32_t level =
            mix.count == 2 ? lp_row_mix_next(&mix, 2, &x) : lp_row_mix_next(&mix, mix.count, &x);
        lp_row_cover_to(&cover, lp_place_edge(&placement, 0, x), width, level);
    }
    lp_row_cover_to(&cover, INT64_MAX, width, 0);
    *out = cover.row;
}

LP_END_C
