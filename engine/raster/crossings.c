/* An edge bounds the solid wherever the winding number is zero on one side of it. The number on its
 * left is the sum of the windings of all edges that lie further left at that height. So for each
 * edge, each other one gives an interval of heights, which ends where they cross; and a walk down
 * the ends of those intervals gives the parts that are boundaries.
 *
 * Comparing all pairs would take quadratic time. Edges are therefore taken from left to right, and
 * those that lie wholly left of the current one are summed into one step function of the height.
 * That stays short, because the steps of edges that share a vertex cancel.
 *
 * In floating point, three edges that all but coincide could each find itself between the other
 * two, and the solid would lose a boundary. So the row is cut into LINES scan lines, and each edge
 * becomes an exact linear function from those to whole numbers. On every scan line the edges then
 * have one strict order, with ties going by their places in the array. The rounding moves an edge
 * by about 2^-23 of a pixel. */
#include "engine/raster/crossings.h"

#include "engine/base/sort.h"

enum { LINES = 1 << 23, FEW = 32 };
#define X_UNITS 0x1p46 /* to a pixel. LP_MAX_SIDE of those leave room for sums and differences */

/* Some seconds of work. */
#define MOST_COMPARISONS 500000000U

/* On the scan lines from `top` up to `bottom`. */
typedef struct {
    int64_t x, slope, left, right;
    int32_t top, bottom, winding;
    uint32_t number;
} line;

/* The winding number changes `by` so much from scan line `y` on. */
typedef struct {
    int32_t y, by;
} step;

/* A winding number as a function of the scan line. */
typedef struct {
    int32_t start;
    step *steps;
    size_t count;
} profile;

static int64_t x_at(const line *edge, int32_t y) {
    return edge->x + edge->slope * (y - edge->top);
}

static int compare_lines(const void *first, const void *second) {
    const line *a = first, *b = second;
    return a->left != b->left ? (a->left > b->left) - (a->left < b->left)
                              : (a->number > b->number) - (a->number < b->number);
}

static int compare_steps(const void *a, const void *b) {
    return ((const step *)a)->y - ((const step *)b)->y;
}

/* Returns how many edges are high enough to hold a scan line. They are sorted by `left`. */
static size_t make_lines(const lp_row_edge *edges, size_t count, line *lines) {
    size_t kept = 0;
    for (const lp_row_edge *edge = edges; edge < edges + count; edge++) {
        int32_t top = (int32_t)(edge->top_y * LINES + 0.5);
        int32_t bottom = (int32_t)(edge->bottom_y * LINES + 0.5);
        if (top == bottom)
            continue;
        int64_t x = (int64_t)(edge->top_x * X_UNITS), end = (int64_t)(edge->bottom_x * X_UNITS);
        line made = {x,
                     (end - x) / (bottom - top),
                     LP_MIN(x, end),
                     LP_MAX(x, end),
                     top,
                     bottom,
                     edge->winding,
                     (uint32_t)kept};
        size_t at = kept++;
        for (; count <= FEW && at > 0 && lines[at - 1].left > made.left; at--)
            lines[at] = lines[at - 1];
        lines[at] = made;
    }
    if (count > FEW)
        lp_sort(lines, kept, sizeof *lines, compare_lines);
    return kept;
}

/* Keeps one step to a scan line, and none that changes nothing. */
static void merge_step(profile *sum, int32_t y, int32_t by) {
    if (y == 0 || y == LINES) {
        sum->start += y ? 0 : by;
        return;
    }
    step *at = sum->steps, *end = at + sum->count;
    while (at < end && at->y != y)
        at++;
    if (at == end)
        sum->steps[sum->count++] = (step){y, by};
    else if (!(at->by += by))
        *at = sum->steps[--sum->count];
}

/* Notes a step in the winding number beside `edge`, if it comes before the edge ends. */
static void add_step(profile *beside, const line *edge, int32_t y, int32_t by) {
    beside->start += y <= edge->top ? by : 0;
    beside->steps[beside->count] = (step){y, by};
    beside->count += y > edge->top && y < edge->bottom;
}

/* Adds the scan lines on which `other` lies left of `edge`. */
static void add_other(profile *beside, const line *edge, const line *other) {
    int32_t top = LP_MAX(edge->top, other->top), bottom = LP_MIN(edge->bottom, other->bottom);
    if (top >= bottom)
        return;
    const int64_t gap = x_at(other, top) - x_at(edge, top) - (other < edge);
    const int64_t slope = other->slope - edge->slope, last_gap = gap + slope * (bottom - 1 - top);
    if (gap >= 0 && last_gap >= 0)
        return;
    if (gap >= 0)
        top += (int32_t)(gap / -slope) + 1;
    else if (last_gap >= 0)
        bottom = top + (int32_t)((-gap - 1) / slope) + 1;
    add_step(beside, edge, top, other->winding);
    add_step(beside, edge, bottom, -other->winding);
}

static void sort_steps(profile *beside) {
    step *steps = beside->steps;
    if (beside->count > FEW)
        lp_sort(steps, beside->count, sizeof *steps, compare_steps);
    for (size_t i = 1; i < beside->count; i++) {
        step moved = steps[i];
        size_t at = i;
        for (; at > 0 && steps[at - 1].y > moved.y; at--)
            steps[at] = steps[at - 1];
        steps[at] = moved;
    }
}

/* Appends the parts of `edge` that are boundaries. */
static lp_status add_boundaries(const line *edge, profile *beside, lp_row_edges *out,
                                lp_error *err) {
    LP_TRY(lp_buffer_reserve(&out->buffer, sizeof(lp_row_edge) * (beside->count + 1), err));
    lp_row_edge *part = out->items + LP_ARRAY_COUNT(out);
    sort_steps(beside);
    beside->steps[beside->count] = (step){edge->bottom, 0};
    int32_t winding = beside->start, top = edge->top;
    for (const step *next = beside->steps; next <= beside->steps + beside->count; next++) {
        int32_t solid_side = (winding + edge->winding != 0) - (winding != 0);
        if (solid_side && next->y > top)
            *part++ = (lp_row_edge){(double)x_at(edge, top) / X_UNITS,
                                    (double)x_at(edge, next->y) / X_UNITS, (double)top / LINES,
                                    (double)next->y / LINES, solid_side};
        winding += next->by;
        top = next->y;
    }
    out->buffer.size = (size_t)(part - out->items) * sizeof *part;
    return LP_OK;
}

lp_status lp_crossings_resolve(lp_crossings *work, int32_t winding, lp_row_edges *edges,
                               lp_error *err) {
    size_t count = LP_ARRAY_COUNT(edges), near_count = 0;
    line *lines;
    uint32_t *near; /* the earlier edges that are not yet in `passed` */
    profile passed = {winding, NULL, 0}, beside;
    LP_TRY(LP_ARRAY_IN(&work->scratch[0], count, &lines, err));
    LP_TRY(LP_ARRAY_IN(&work->scratch[1], count, &near, err));
    LP_TRY(LP_ARRAY_IN(&work->scratch[2], 2 * count, &passed.steps, err));
    LP_TRY(LP_ARRAY_IN(&work->scratch[3], 2 * count + 1, &beside.steps, err));
    count = make_lines(edges->items, count, lines);
    edges->buffer.size = 0;
    for (const line *edge = lines; edge < lines + count; edge++) {
        size_t kept = 0;
        beside.start = 0, beside.count = 0;
        for (size_t i = 0; i < near_count; i++) {
            const line *other = &lines[near[i]];
            if (other->right < edge->left) {
                merge_step(&passed, other->top, other->winding);
                merge_step(&passed, other->bottom, -other->winding);
            } else {
                add_other(&beside, edge, other);
                near[kept++] = near[i];
            }
        }
        near[kept] = (uint32_t)(edge - lines);
        near_count = kept + 1;
        const line *later = edge + 1;
        for (; later < lines + count && later->left <= edge->right; later++)
            add_other(&beside, edge, later);
        beside.start += passed.start;
        for (size_t i = 0; i < passed.count; i++)
            add_step(&beside, edge, passed.steps[i].y, passed.steps[i].by);
        /* A step counts for more, since it is sorted too. */
        work->comparisons += kept + (size_t)(later - edge) + passed.count + 8 * beside.count;
        if (work->comparisons > MOST_COMPARISONS)
            return lp_fail(err, LP_ERR_LIMIT, "its outlines cross or overlap too often");
        LP_TRY(add_boundaries(edge, &beside, edges, err));
    }
    return LP_OK;
}
