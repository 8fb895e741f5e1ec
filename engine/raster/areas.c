/* Outlines to greys: the exact area of each pixel in which the winding number is not zero.
 *
 * The usual method adds up, along each row, the signed area to the right of every edge. That gives
 * the mean winding number of a pixel, which is its coverage only while the number is 0 or 1: where
 * two outlines overlap in an edge pixel it counts their common area twice. Here the same sum is
 * taken, but over only those edges, or parts of edges, that have solid on one side and none on the
 * other.
 *
 * To find those, the chains of a row are put in groups whose spans in X overlap. No edge crosses
 * the gap between two groups, so the winding number there is the same all down the row. A chain
 * that is alone in its group, as nearly all are, is thus a boundary either wholly or not at all.
 * Only the other groups go to crossings.c. */
#include "engine/raster/chains.h"
#include "engine/raster/crossings.h"
#include "engine/raster/scan.h"

/* In pixels. A real layer has a thousandth of this, which is some seconds of work. */
#define MOST_LENGTH 1e9

/* A chain's way down the rows. */
typedef struct {
    const lp_vertex *next, *last; /* the first vertex below the current row, if it has one */
    double slope;                 /* of the edge that leads there */
    double x;                     /* where it leaves the current row */
    double right;                 /* the end of its span there */
    const lp_row_edge *edges;     /* its edges there */
    uint32_t edge_count;
    int32_t winding;
    int32_t winding_at_top; /* 0 if it starts within the current row */
} cursor;

enum { CURSORS, ROW_EDGES, CELLS, SCAN, SCRATCH, BUFFER_COUNT = SCRATCH + LP_CROSSINGS_BUFFERS };

typedef struct {
    int32_t width;
    bool greys;
    lp_chains chains;
    cursor *cursors;
    lp_row_edge *row_edges;
    lp_row_edges group;
    double *cells; /* how much more each pixel is covered than the one before; zero between uses */
    lp_crossings crossings;
    lp_buffer buffers[BUFFER_COUNT];
} filler;

/* ---- Chains to the edges of a row ---- */

/* Appends the chain's edges in row `y`, moves it on, and returns where its span there starts. */
LP_INLINE double step_down(cursor *chain, double y, lp_row_edge **edges) {
    const lp_vertex *next = chain->next;
    const double bottom = y + 1;
    double x = chain->x, left = x, right = x, top = LP_MAX(next[-1].y - y, 0);
    lp_row_edge *edge = *edges;
    chain->edges = edge;
    chain->winding_at_top = top > 0 ? 0 : chain->winding;
    if (next->y <= bottom) {
        for (; next <= chain->last && next->y <= bottom; next++) {
            *edge++ = (lp_row_edge){x, next->x, top, next->y - y, chain->winding};
            x = next->x, top = next->y - y;
            left = LP_MIN(left, x), right = LP_MAX(right, x);
        }
        if (next > chain->last)
            goto ended;
        chain->next = next;
        chain->slope = (next->x - next[-1].x) / (next->y - next[-1].y);
    }
    chain->x = next[-1].x + (bottom - next[-1].y) * chain->slope;
    *edge++ = (lp_row_edge){x, chain->x, top, 1, chain->winding};
    left = LP_MIN(left, chain->x), right = LP_MAX(right, chain->x);
ended:
    chain->right = right;
    chain->edge_count = (uint32_t)(edge - *edges);
    *edges = edge;
    return left;
}

/* ---- Edges to greys ---- */

/* An edge on the screen's right side counts as in the last pixel. */
LP_INLINE int32_t column_of(double x, int32_t width) {
    return LP_MIN((int32_t)x, width - 1);
}

/* Adds `sign` times the area to the right of the edge. */
LP_INLINE void add_area(double *cells, int32_t width, const lp_row_edge *edge, double sign) {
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

LP_INLINE uint32_t grey_of(double covered, bool greys) {
    int32_t grey = (int32_t)(covered * 255 + 0.5);
    return greys ? (uint32_t)LP_CLAMP(grey, 0, 255) : grey >= 128 ? 255 : 0;
}

/* Puts the pixels from `first` up to `end`, to the left of which the row is `covered` or not. */
LP_INLINE void put_cells(double *cells, int32_t first, int32_t end, double covered, bool greys,
                         lp_row *row) {
    for (int32_t x = first; x < end; x++) {
        covered += cells[x];
        cells[x] = 0;
        lp_row_put(row, (uint32_t)x + 1, grey_of(covered, greys));
    }
    cells[end] = 0;
}

/* Adds the boundaries among a group of several chains, and moves `*winding` past them. */
static lp_status add_group(filler *self, const lp_scan_entry *first, const lp_scan_entry *end,
                           int32_t *winding, lp_error *err) {
    const int32_t before = *winding;
    self->group.buffer.size = 0;
    for (const lp_scan_entry *entry = first; entry < end; entry++) {
        const cursor *chain = &self->cursors[entry->shape];
        LP_TRY(lp_buffer_append(&self->group.buffer, chain->edges,
                                chain->edge_count * sizeof(lp_row_edge), err));
        *winding += chain->winding_at_top;
    }
    LP_TRY(lp_crossings_resolve(&self->crossings, before, &self->group, err));
    const lp_row_edge *edges = self->group.items;
    for (size_t i = 0; i < LP_ARRAY_COUNT(&self->group); i++)
        add_area(self->cells, self->width, &edges[i], edges[i].winding);
    return LP_OK;
}

static lp_status draw_row(void *user, lp_scan *scan, lp_row *out, lp_error *err) {
    filler *self = user;
    cursor *const cursors = self->cursors;
    double *const cells = self->cells;
    const int32_t width = self->width;
    const bool greys = self->greys;
    lp_scan_entry *const stop = scan->active + scan->count;
    lp_row_edge *edges = self->row_edges;
    for (lp_scan_entry *entry = scan->active; entry < stop; entry++)
        entry->left = step_down(&cursors[entry->shape], scan->y, &edges);
    lp_scan_sort(scan);

    /* The cells from `first` up to `end` are yet to be put, since the next group may share one. */
    int32_t first = 0, end = 0, winding = 0;
    bool solid_before = false;
    lp_row row = *out;
    for (const lp_scan_entry *entry = scan->active, *next; entry < stop; entry = next) {
        const cursor *chain = &cursors[entry->shape];
        const int32_t column = column_of(entry->left, width);
        if (column >= end) {
            put_cells(cells, first, end, solid_before, greys, &row);
            solid_before = winding != 0;
            if (column > end)
                lp_row_put(&row, (uint32_t)column, solid_before ? 255 : 0);
            first = column;
        }
        double right = chain->right;
        for (next = entry + 1; next < stop && next->left <= right; next++)
            right = LP_MAX(right, cursors[next->shape].right);
        end = column_of(right, width) + 1;
        if (next > entry + 1) {
            int32_t after = winding;
            LP_TRY(add_group(self, entry, next, &after, err));
            winding = after;
            continue;
        }
        const int32_t solid_side = (winding + chain->winding != 0) - (winding != 0);
        winding += chain->winding;
        for (uint32_t i = 0; i < chain->edge_count; i++)
            add_area(cells, width, &chain->edges[i], solid_side);
    }
    put_cells(cells, first, end, solid_before, greys, &row);
    if (end < width)
        lp_row_put(&row, (uint32_t)width, 0);
    *out = row;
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
    lp_scan_add(scan, number, top_row, bottom_row + (bottom_row < last->y));
}

static lp_status fill(filler *self, const lp_outlines *outlines, uint32_t height, lp_buffer *out,
                      lp_error *err) {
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
    LP_TRY(LP_ARRAY_IN(&buffers[ROW_EDGES], LP_ARRAY_COUNT(&self->chains.vertices),
                       &self->row_edges, err));
    LP_TRY(LP_ARRAY_IN(&buffers[CELLS], width + 1, &self->cells, err));
    LP_TRY(lp_scan_start(&scan, count, height, &buffers[SCAN], err));
    memset(self->cells, 0, buffers[CELLS].size);
    for (uint32_t i = 0; i < count; i++)
        start_chain(self, &scan, i);
    const double runs = LP_MIN(1.5 * self->chains.length, 1 << 20);
    return lp_scan_draw(&scan, width, (size_t)runs, draw_row, self, out, err);
}

lp_status lp_raster_outlines(const lp_outlines *outlines, bool greys, uint32_t width,
                             uint32_t height, lp_buffer *out, lp_error *err) {
    const lp_buffer empty = lp_buffer_like(out);
    filler self = {.width = (int32_t)width,
                   .greys = greys,
                   .chains = {.vertices.buffer = empty, .chains.buffer = empty},
                   .group.buffer = empty};
    for (int i = 0; i < BUFFER_COUNT; i++)
        self.buffers[i] = empty;
    self.crossings.scratch = &self.buffers[SCRATCH];
    lp_status status = fill(&self, outlines, height, out, err);
    lp_buffers_release(self.buffers, BUFFER_COUNT);
    lp_buffer_release(&self.group.buffer);
    lp_buffer_release(&self.chains.vertices.buffer);
    lp_buffer_release(&self.chains.chains.buffer);
    return status;
}
