/* A disc without its four tips is a convex polygon with a centre of symmetry. Such a polygon is
 * what a point sweeps out when it moves along each side in turn, and a disc has far fewer sides
 * than rows. On a grid of pixels this may leave a few out, which are then taken singly, as the tips
 * are. */
#include "ops/neighbourhood/round.h"

#include <stdlib.h>
#include <string.h>

#include "engine/base/sort.h"

/* Columns from the disc's left tip. */
typedef struct {
    int32_t first, last;
} interval;

/* In each row from the disc's second on, an interval that the moves so far are known to cover. */
typedef struct {
    lp_disc *disc;
    bool full;
    int32_t row_count;
    interval rows[2 * LP_TILED_RADIUS];
} cover;

static void add_offset(cover *shape, int32_t x, int32_t y) {
    shape->full |= shape->disc->count == LP_MOST_OFFSETS;
    if (!shape->full)
        shape->disc->offsets[shape->disc->count++] = (lp_offset){(int16_t)x, (int16_t)y};
}

/* Of two with a gap between them, the longer. */
static interval unite(interval a, interval b) {
    if (a.first > b.last + 1 || b.first > a.last + 1)
        return a.last - a.first > b.last - b.first ? a : b;
    return (interval){LP_MIN(a.first, b.first), LP_MAX(a.last, b.last)};
}

/* `y` is at most the count of rows. */
static void add_move(cover *shape, int32_t x, int32_t y) {
    add_offset(shape, x, y);
    for (int32_t row = shape->row_count + y; row-- > y;) {
        interval moved = {shape->rows[row - y].first + x, shape->rows[row - y].last + x};
        shape->rows[row] = row < shape->row_count ? unite(shape->rows[row], moved) : moved;
    }
    shape->row_count += y;
}

/* A side of `steps` equal steps. Each move doubles what there is of it. */
static void add_side(cover *shape, int32_t x, int32_t y, int32_t steps) {
    for (int32_t done = 0, more; done < steps; done += more) {
        more = LP_MIN(done + 1, steps - done);
        add_move(shape, more * x, more * y);
    }
}

/* Follows the convex hull of rows 0 to `last`, and adds each side with its mirror image. False if a
 * side would skip rows, or if the hull takes in pixels that the element lacks, as of a cross. */
static bool add_hull(cover *shape, const uint16_t *half, int32_t last) {
    for (int32_t from = 0; from < last;) {
        int32_t x = half[from] - half[from + 1], y = 1, to = from + 1;
        for (int32_t row = from + 2; row <= last; row++) {
            int32_t across = half[from] - half[row], down = row - from;
            if (across * y < x * down)
                x = across, y = down;
            if (across * y == x * down)
                to = row;
        }
        for (int32_t row = from; row < to; row++)
            if (half[row] != half[from] - (x * (row - from) + y - 1) / y)
                return false;
        if (y > shape->row_count)
            return false;
        add_side(shape, x, y, (to - from) / y * (x ? 1 : 2));
        add_side(shape, -x, y, x ? (to - from) / y : 0);
        from = to;
    }
    return true;
}

static int tallest_first(const void *first, const void *second) {
    const lp_offset *a = first, *b = second;
    return a->y != b->y ? b->y - a->y : a->x - b->x;
}

static void add_the_rest(cover *shape, const uint16_t *half_widths, int32_t radius) {
    int32_t centre = half_widths[0];
    for (int32_t y = 0; y <= 2 * radius; y++) {
        int32_t half = half_widths[abs(y - radius)];
        bool swept = y > 0 && y < 2 * radius;
        interval known = swept ? shape->rows[y - 1] : (interval){centre, centre - 1};
        for (int32_t x = centre - half; x < known.first; x++)
            add_offset(shape, x, y);
        for (int32_t x = known.last + 1; x <= centre + half; x++)
            add_offset(shape, x, y);
    }
}

/* `disc` starts clear. False if the element is not like a disc, or has too many offsets. */
static bool plan_disc(const uint16_t *half_widths, int32_t radius, lp_disc *disc) {
    if (radius < 2 || half_widths[1] + 1 != half_widths[0])
        return false;
    uint16_t half[LP_TILED_RADIUS];
    memcpy(half, half_widths, sizeof *half * radius);
    half[0]--;
    int32_t top = half[radius - 1], indent = half_widths[0] - top;
    cover shape = {.disc = disc, .row_count = 1, .rows = {{indent, indent}}};
    add_side(&shape, 1, 0, 2 * top);
    if (!add_hull(&shape, half, radius - 1))
        return false;
    /* The order does not change the result, and each move down leaves fewer rows for the rest. */
    lp_sort(disc->offsets, disc->count, sizeof(lp_offset), tallest_first);
    if (disc->count % 2)
        add_offset(&shape, 0, 0);
    disc->indent = (uint32_t)indent;
    disc->moves = disc->count;
    add_the_rest(&shape, half_widths, radius);
    while (!shape.full && (disc->count - disc->moves) % 4)
        add_offset(&shape, half_widths[0], radius);
    return !shape.full;
}

uint32_t lp_stencil_make_round(lp_stencil *stencil, const uint16_t *half_widths) {
    uint32_t radius = stencil->halo[1];
    lp_disc disc = {0};
    if (plan_disc(half_widths, (int32_t)radius, &disc)) {
        uint32_t passes = disc.moves / 2 + (disc.count - disc.moves) / 4;
        if (passes < radius) {
            stencil->kind = LP_STENCIL_DISC_MINIMUM;
            stencil->disc = disc;
            return passes;
        }
    }
    stencil->kind = LP_STENCIL_ROUND_MINIMUM;
    memcpy(stencil->half_widths, half_widths, sizeof *half_widths * (radius + 1));
    return radius;
}
