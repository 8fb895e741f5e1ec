/* Outlines to greys: the exact area of each pixel in which the winding number is not zero.
 *
 * The usual method adds up, along each row, the signed area to the right of every edge. That gives
 * the mean winding number of a pixel, which is its coverage only while the number is 0 or 1: where
 * two outlines overlap in an edge pixel it counts their common area twice. Here the same sum is
 * taken, but over only those edges, or parts of edges, that have solid on one side and none on the
 * other.
 *
 * To find those, the chains of a row are put in groups that share pixels. No edge crosses the gap
 * between two groups, so the winding number there is the same all down the row. A chain that is
 * alone in its group, as nearly all are, is thus a boundary either wholly or not at all. Only the
 * other groups go to crossings.c.
 *
 * Most chains meet a row in one edge and a few pixels. Their greys are worked out four at a time,
 * with no branch on their number, and equal neighbours are joined once the layer is whole. */
#include <math.h>

#include "engine/raster/chains.h"
#include "engine/raster/crossings.h"
#include "engine/raster/scan.h"

/* In pixels. It is some seconds of work, and a thousand times what a real layer has. */
#define MOST_LENGTH 1e9

/* Within these, a float is right to a few millionths of a pixel's area. */
enum { LANES = 4, MOST_COLUMNS = 16, MOST_BENDS = 8 };

#define FIRST_LINES ((floats){1, 2, 3, 4})
typedef float floats __attribute__((vector_size(LANES * sizeof(float))));
typedef int32_t words __attribute__((vector_size(LANES * sizeof(int32_t)), aligned(4), may_alias));

/* How far an edge of height 1 moves sideways, and half the inverse of that. */
typedef struct {
    float span, half_steepness;
} slant;

LP_INLINE slant slant_of(float run) {
    return (slant){fabsf(run), 0.5F / (fabsf(run) + 1e-20F)};
}

/* A chain on its way down the rows. In the current row it runs from `top_x`, through the vertices
 * from `bend` up to `next`, to `x`. */
typedef struct {
    floats area; /* to its right, up to the far side of each of its first columns */
    const lp_vertex *bend, *next, *last;
    double top_x, x;
    double slope;       /* of the edge that leads to `next` */
    slant slant;        /* likewise */
    int32_t first, end; /* the columns that it meets */
    int32_t winding;
} cursor;

enum { CURSORS, CELLS, SCAN, UNJOINED, SCRATCH, BUFFER_COUNT = SCRATCH + LP_CROSSINGS_BUFFERS };

typedef struct {
    int32_t width;
    bool greys;
    lp_chains chains;
    cursor *cursors;
    lp_row_edges group;
    double *cells; /* how much more each pixel is covered than the one before; zero between uses */
    lp_crossings crossings;
    lp_buffer buffers[BUFFER_COUNT];
} filler;

/* An edge on the screen's right side counts as in the last pixel. */
LP_INLINE int32_t column_of(double x, int32_t width) {
    return LP_MIN((int32_t)x, width - 1);
}

/* ---- One chain in a row ---- */

LP_INLINE floats positive_part(floats values) {
    return (floats)((words)values & (values > 0));
}

/* The area between an edge of height 1 and each upright line, at `reach` from its left end. */
LP_INLINE floats area_within(floats reach, slant edge) {
    const floats beyond = positive_part(reach - edge.span), beside = positive_part(reach) - beyond;
    return beside * beside * edge.half_steepness + beyond;
}

LP_INLINE floats area_up_to(floats lines, float top_x, float bottom_x) {
    return area_within(lines - LP_MIN(top_x, bottom_x), slant_of(top_x - bottom_x));
}

/* The same for all of the chain's edges in row `y`, with lines measured from its first column. */
LP_INLINE floats chain_area(const cursor *chain, double y, floats lines) {
    const double origin = chain->first;
    float x = (float)(chain->top_x - origin), top = 0;
    floats area = {0};
    for (const lp_vertex *bend = chain->bend; bend < chain->next; bend++) {
        const float next_x = (float)(bend->x - origin), bottom = (float)(bend->y - y);
        area += area_up_to(lines, x, next_x) * (bottom - top);
        x = next_x, top = bottom;
    }
    return area + area_up_to(lines, x, (float)(chain->x - origin)) * (1 - top);
}

/* Moves the chain on to row `y`. Its area is found here, while the branch on whether it bends is
 * already paid for. */
LP_INLINE void step_down(cursor *chain, double y, int32_t width) {
    const lp_vertex *next = chain->bend = chain->next;
    const double bottom = y + 1, top_x = chain->top_x = chain->x;
    if (next->y > bottom) {
        const double x = chain->x = next[-1].x + (bottom - next[-1].y) * chain->slope;
        chain->first = column_of(LP_MIN(top_x, x), width);
        chain->end = column_of(LP_MAX(top_x, x), width) + 1;
        chain->area =
            area_within(FIRST_LINES - (float)(LP_MIN(top_x, x) - chain->first), chain->slant);
        return;
    }
    double x, left = top_x, right = top_x;
    do {
        x = next++->x;
        left = LP_MIN(left, x), right = LP_MAX(right, x);
    } while (next <= chain->last && next->y <= bottom);
    chain->next = next;
    chain->slope = next > chain->last ? 0 : (next->x - x) / (next->y - next[-1].y);
    chain->slant = slant_of((float)chain->slope);
    chain->x = x += (bottom - next[-1].y) * chain->slope;
    chain->first = column_of(LP_MIN(left, x), width);
    chain->end = column_of(LP_MAX(right, x), width) + 1;
    chain->area = chain_area(chain, y, FIRST_LINES);
}

/* Puts the chain's pixels, and may write a few runs more. `before` and `after` are the greys on its
 * two sides. False: the chain is too long for floats, or a pixel too near to half covered. */
LP_INLINE bool put_alone(const cursor *chain, double y, float before, float after, bool greys,
                         lp_run *runs) {
    floats lines = FIRST_LINES, area = chain->area;
    floats shares = area - __builtin_shufflevector(area, (floats){0}, 4, 0, 1, 2);
    words ends = ((words){1, 2, 3, 4} + chain->first) << 8;
    int32_t left = chain->end - chain->first;
    if (left > MOST_COLUMNS || chain->next - chain->bend > MOST_BENDS)
        return false;
    for (;; ends += LANES << 8, runs += LANES) {
        const floats exact = shares * (after - before) + (before + 0.5F);
        words grey = __builtin_convertvector(exact, words);
        if (!greys) {
            const words unsure = (exact > 127.99F) & (exact < 128.01F);
            if (unsure[0] | unsure[1] | unsure[2] | unsure[3])
                return false;
            grey = (grey > 127) & 255;
        }
        *(words *)runs = ends | grey;
        if ((left -= LANES) <= 0)
            return true;
        const floats earlier = area;
        area = chain_area(chain, y, lines += LANES);
        shares = area - __builtin_shufflevector(earlier, area, 3, 4, 5, 6);
    }
}

/* ---- Any group of chains ---- */

/* Adds `sign` times the area to the right of the edge. */
static void add_area(double *cells, int32_t width, const lp_row_edge *edge, double sign) {
    const double left = LP_MIN(edge->top_x, edge->bottom_x);
    const double right = LP_MAX(edge->top_x, edge->bottom_x);
    const double height = (edge->bottom_y - edge->top_y) * sign;
    const int32_t first = column_of(left, width), last = column_of(right, width);
    if (first == last) {
        double beyond = height * ((left + right) / 2 - first);
        cells[first] += height - beyond;
        cells[first + 1] += beyond;
        return;
    }
    const double per_column = height / (right - left), head = first + 1 - left, tail = right - last;
    double covered = per_column * head * head / 2, next = per_column * (head + 0.5);
    cells[first] += covered;
    for (int32_t x = first + 1; x < last; x++) {
        cells[x] += next - covered;
        covered = next;
        next += per_column;
    }
    const double beyond = per_column * tail * tail / 2;
    cells[last] += height - beyond - covered;
    cells[last + 1] += beyond;
}

static lp_status list_edges(const cursor *chain, double y, lp_row_edges *edges, lp_error *err) {
    const size_t most = (size_t)(chain->next - chain->bend) + 1;
    LP_TRY(lp_buffer_reserve(&edges->buffer, most * sizeof(lp_row_edge), err));
    lp_row_edge *edge = edges->items + LP_ARRAY_COUNT(edges);
    double x = chain->top_x, top = LP_MAX(chain->bend[-1].y - y, 0);
    for (const lp_vertex *bend = chain->bend; bend < chain->next; bend++) {
        *edge++ = (lp_row_edge){x, bend->x, top, bend->y - y, chain->winding};
        x = bend->x, top = bend->y - y;
    }
    if (chain->next <= chain->last)
        *edge++ = (lp_row_edge){x, chain->x, top, 1, chain->winding};
    edges->buffer.size = (size_t)(edge - edges->items) * sizeof *edge;
    return LP_OK;
}

/* Adds the group's boundaries to the cells, and moves `*winding` past them. */
static lp_status add_group(filler *self, const lp_scan_entry *first, const lp_scan_entry *end,
                           double y, int32_t *winding, lp_error *err) {
    const int32_t before = *winding;
    self->group.buffer.size = 0;
    for (const lp_scan_entry *entry = first; entry < end; entry++) {
        const cursor *chain = &self->cursors[entry->shape];
        LP_TRY(list_edges(chain, y, &self->group, err));
        *winding += chain->bend[-1].y <= y ? chain->winding : 0; /* as at the row's top */
    }
    const bool is_alone = end == first + 1;
    if (!is_alone)
        LP_TRY(lp_crossings_resolve(&self->crossings, before, &self->group, err));
    const lp_row_edge *edges = self->group.items;
    for (size_t i = 0; i < LP_ARRAY_COUNT(&self->group); i++)
        add_area(self->cells, self->width, &edges[i],
                 is_alone ? (*winding != 0) - (before != 0) : edges[i].winding);
    return LP_OK;
}

/* Puts the pixels from `first` up to `end`, to the left of which the row is `covered` or not. */
static void put_cells(const filler *self, int32_t first, int32_t end, double covered,
                      lp_run *runs) {
    for (int32_t x = first; x < end; x++) {
        covered += self->cells[x];
        self->cells[x] = 0;
        int32_t grey = (int32_t)(covered * 255 + 0.5);
        *runs++ = LP_RUN(x + 1, self->greys ? LP_CLAMP(grey, 0, 255) : grey >= 128 ? 255 : 0);
    }
    self->cells[end] = 0;
}

/* ---- A row, whose runs are not yet joined ---- */

static lp_status draw_row(void *user, lp_scan *scan, lp_row *row, lp_error *err) {
    filler *self = user;
    cursor *const cursors = self->cursors;
    const int32_t width = self->width;
    const bool greys = self->greys;
    const double y = scan->y;
    lp_scan_entry *const stop = scan->active + scan->count;
    bool is_sorted = true;
    int32_t previous = -1;
    for (lp_scan_entry *entry = scan->active; entry < stop; entry++) {
        cursor *chain = &cursors[entry->shape];
        step_down(chain, y, width);
        is_sorted &= chain->first >= previous;
        entry->left = previous = chain->first;
    }
    if (!is_sorted)
        lp_scan_sort(scan);

    lp_run *run = row->runs;
    int32_t end = 0, winding = 0;
    for (const lp_scan_entry *entry = scan->active, *next; entry < stop; entry = next) {
        const cursor *chain = &cursors[entry->shape];
        const int32_t first = chain->first, before = winding ? 255 : 0;
        *run = LP_RUN(first, before);
        run += first > end;
        end = chain->end;
        for (next = entry + 1; next < stop && cursors[next->shape].first < end; next++)
            end = LP_MAX(end, cursors[next->shape].end);
        if (next == entry + 1 &&
            put_alone(chain, y, (float)before, winding + chain->winding ? 255 : 0, greys, run)) {
            winding += chain->winding;
        } else {
            int32_t after = winding;
            LP_TRY(add_group(self, entry, next, y, &after, err));
            put_cells(self, first, end, winding != 0, run);
            winding = after;
        }
        run += end - first;
    }
    *run = LP_RUN(width, 0);
    row->count = (uint32_t)(run - row->runs) + (end < width);
    return LP_OK;
}

/* ---- The layer ---- */

static void start_chain(filler *self, lp_scan *scan, uint32_t number) {
    const lp_chain *chain = &self->chains.chains.items[number];
    const lp_vertex *first = self->chains.vertices.items + chain->first, *second = first + 1;
    const lp_vertex *last = self->chains.vertices.items + chain->last;
    const uint32_t top_row = (uint32_t)first->y, bottom_row = (uint32_t)last->y;
    self->cursors[number] = (cursor){
        .next = second,
        .last = last,
        .slope = second->y > top_row + 1 ? (second->x - first->x) / (second->y - first->y) : 0,
        .x = first->x,
        .winding = chain->winding};
    self->cursors[number].slant = slant_of((float)self->cursors[number].slope);
    lp_scan_add(scan, number, top_row, bottom_row + (bottom_row < last->y));
}

static lp_status fill(filler *self, const lp_outlines *outlines, uint32_t height, lp_error *err) {
    lp_buffer *buffers = self->buffers;
    const uint32_t width = (uint32_t)self->width;
    LP_TRY(lp_chains_from(outlines, width, height, &buffers[SCRATCH], &self->chains, err));
    if (self->chains.length > MOST_LENGTH)
        return lp_fail(err, LP_ERR_LIMIT,
                       "its outlines are %.0f pixels long on the screen, and the limit is %.0f",
                       self->chains.length, MOST_LENGTH);
    const size_t count = LP_ARRAY_COUNT(&self->chains.chains);
    lp_scan scan;
    LP_TRY(LP_ARRAY_IN(&buffers[CURSORS], count, &self->cursors, err));
    LP_TRY(LP_ARRAY_IN(&buffers[CELLS], width + 1, &self->cells, err));
    LP_TRY(lp_scan_start(&scan, count, height, &buffers[SCAN], err));
    memset(self->cells, 0, buffers[CELLS].size);
    for (uint32_t i = 0; i < count; i++)
        start_chain(self, &scan, i);
    const double runs = LP_MIN(2 * self->chains.length, 1 << 20);
    return lp_scan_draw(&scan, width, (size_t)runs, draw_row, self, &buffers[UNJOINED], err);
}

lp_status lp_raster_outlines(const lp_simd *simd, const lp_outlines *outlines, bool greys,
                             uint32_t width, uint32_t height, lp_buffer *out, lp_error *err) {
    const lp_buffer empty = lp_buffer_like(out);
    filler self = {.width = (int32_t)width,
                   .greys = greys,
                   .chains = {.vertices.buffer = empty, .chains.buffer = empty},
                   .group.buffer = empty};
    for (int i = 0; i < BUFFER_COUNT; i++)
        self.buffers[i] = empty;
    self.crossings.scratch = &self.buffers[SCRATCH];
    lp_status status = fill(&self, outlines, height, err);
    if (status == LP_OK)
        status = lp_join_layer(simd, lp_layer_in(&self.buffers[UNJOINED]), NULL, out, err);
    lp_buffers_release(self.buffers, BUFFER_COUNT);
    lp_buffer_release(&self.group.buffer);
    lp_buffer_release(&self.chains.vertices.buffer);
    lp_buffer_release(&self.chains.chains.buffer);
    return status;
}
