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
 * Most chains meet a row in one or two edges and a few pixels. bands.c has their greys ready, which
 * are put with no branch on their number. Equal neighbours are joined once the layer is whole. */
#include "engine/layer/simd.h"
#include "engine/raster/bands.h"
#include "engine/raster/chains.h"
#include "engine/raster/crossings.h"
#include "engine/raster/scan.h"

/* In pixels. It is some seconds of work, and a thousand times what a real layer has. */
#define MOST_LENGTH 1e9

/* A chain on its way down the rows. */
typedef struct {
    lp_chain_rest rest; /* below its band */
    const lp_vertex
        *bend; /* its first vertex below the top of the last row that listed its edges */
    int32_t winding;
} cursor;

enum { CURSORS, CELLS, SCAN, UNJOINED, SCRATCH, BUFFER_COUNT = SCRATCH + LP_CROSSINGS_BUFFERS };

typedef struct {
    const lp_simd *simd;
    int32_t width;
    bool greys;
    lp_chains chains;
    cursor *cursors;
    uint32_t band; /* the number of the current one */
    LP_ARRAY(lp_chain_band)
    bands; /* of its chains. The `state` of each is its place here, from 1 */
    lp_row_edges group;
    double *cells; /* how much more each pixel is covered than the one before; zero between uses */
    lp_crossings crossings;
    lp_buffer buffers[BUFFER_COUNT];
} filler;

LP_INLINE const lp_chain_band *band_of(const lp_chain_band *bands, const lp_scan_entry *entry) {
    return &bands[(size_t)entry->state - 1];
}

/* ---- One chain in a row ---- */

typedef uint8_t bytes __attribute__((vector_size(16)));
typedef uint16_t halves __attribute__((vector_size(16)));
typedef uint64_t pair __attribute__((vector_size(16)));
typedef int32_t words __attribute__((vector_size(16), aligned(4), may_alias));

/* Puts the chain's pixels, and may write a few runs more. `before` and `after` say which of its
 * sides are solid. False: its band lacks the greys, or a pixel is too near to half covered. */
LP_INLINE bool put_alone(const lp_chain_band *band, size_t row, bool before, bool after, bool greys,
                         lp_run *runs) {
    const int32_t columns = band->end[row] - band->first[row];
    if (columns > LP_BAND_COLUMNS || band->bends[row] > 1)
        return false;
    uint64_t all = band->greys[0][row] | (uint64_t)band->greys[1][row] << 32;
    all = (~all & -(uint64_t)before) | (all & -(uint64_t)after);
    if (!greys) {
        const uint64_t ones = UINT64_MAX / 255, white = (all >> 7 & ones) * 255;
        if (((all ^ white) + ones) & ones << 7) /* a grey is 127 or 128 */
            return false;
        all = white;
    }
    const halves wide = (halves)__builtin_shufflevector(
        (bytes)(pair){all}, (bytes){0}, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    const words ends = ((words){1, 2, 3, 4} + band->first[row]) << 8;
    *(words *)runs =
        ends | (words)__builtin_shufflevector(wide, (halves){0}, 0, 8, 1, 9, 2, 10, 3, 11);
    *(words *)(runs + 4) = (ends + (4 << 8)) | (words)__builtin_shufflevector(
                                                   wide, (halves){0}, 4, 12, 5, 13, 6, 14, 7, 15);
    return true;
}

/* ---- Any group of chains ---- */

/* Adds `sign` times the area to the right of the edge. */
static void add_area(double *cells, int32_t width, const lp_row_edge *edge, double sign) {
    const double left = LP_MIN(edge->top_x, edge->bottom_x);
    const double right = LP_MAX(edge->top_x, edge->bottom_x);
    const double height = (edge->bottom_y - edge->top_y) * sign;
    const int32_t first = lp_column_of(left, width), last = lp_column_of(right, width);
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

static lp_status list_edges(cursor *chain, const lp_chain_band *band, uint32_t y,
                            lp_row_edges *edges, lp_error *err) {
    const uint32_t row = y % LP_BAND_ROWS;
    const size_t most = (size_t)band->bends[row] + 1;
    LP_TRY(lp_buffer_reserve(&edges->buffer, most * sizeof(lp_row_edge), err));
    lp_row_edge *edge = edges->items + LP_ARRAY_COUNT(edges);
    const lp_vertex *bend = chain->bend, *const last = chain->rest.last;
    while (bend->y <= y)
        bend++;
    chain->bend = bend;
    double x = bend[-1].y >= y ? bend[-1].x : band->x[row], top = LP_MAX(bend[-1].y - y, 0);
    for (; bend <= last && bend->y <= y + 1; bend++) {
        *edge++ = (lp_row_edge){x, bend->x, top, bend->y - y, chain->winding};
        x = bend->x, top = bend->y - y;
    }
    if (bend <= last)
        *edge++ = (lp_row_edge){x, band->x[row + 1], top, 1, chain->winding};
    edges->buffer.size = (size_t)(edge - edges->items) * sizeof *edge;
    return LP_OK;
}

/* Adds the group's boundaries to the cells, and moves `*winding` past them. */
static lp_status add_group(filler *self, const lp_scan_entry *first, const lp_scan_entry *end,
                           uint32_t y, int32_t *winding, lp_error *err) {
    const int32_t before = *winding;
    self->group.buffer.size = 0;
    for (const lp_scan_entry *entry = first; entry < end; entry++) {
        cursor *chain = &self->cursors[entry->shape];
        LP_TRY(list_edges(chain, band_of(self->bands.items, entry), y, &self->group, err));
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

/* It is not inlined, so that the loop over lone chains keeps its registers. */
__attribute__((noinline)) static lp_status put_group(filler *self, const lp_scan_entry *first,
                                                     const lp_scan_entry *end, uint32_t y,
                                                     const int32_t columns[2], int32_t *winding,
                                                     lp_run *runs, lp_error *err) {
    const bool is_covered = *winding != 0;
    LP_TRY(add_group(self, first, end, y, winding, err));
    put_cells(self, columns[0], columns[1], is_covered, runs);
    return LP_OK;
}

/* ---- A row, whose runs are not yet joined ---- */

static void sort_chains(const filler *self, lp_scan *scan) {
    for (lp_scan_entry *entry = scan->active; entry < scan->active + scan->count; entry++)
        entry->left = (uint32_t)band_of(self->bands.items, entry)->first[scan->y % LP_BAND_ROWS];
    lp_scan_sort(scan);
}

/* Traces all chains in a band's first row, and in its others those that start, which come last. */
static lp_status trace_new_chains(filler *self, lp_scan *scan, lp_error *err) {
    uint32_t first = scan->count;
    if (self->band != scan->y / LP_BAND_ROWS)
        self->band = scan->y / LP_BAND_ROWS, self->bands.buffer.size = first = 0;
    while (first > 0 && !scan->active[first - 1].state)
        first--;
    if (first == scan->count)
        return LP_OK;
    LP_TRY(lp_buffer_reserve(&self->bands.buffer,
                             sizeof(lp_chain_band) * (uint64_t)(scan->count - first), err));
    for (lp_scan_entry *entry = scan->active + first; entry < scan->active + scan->count; entry++) {
        cursor *chain = &self->cursors[entry->shape];
        lp_chain_band *band = self->bands.items + LP_ARRAY_COUNT(&self->bands);
        self->simd->trace_band(&chain->rest, scan->y, (uint32_t)self->width, band);
        band->winding = chain->winding;
        self->bands.buffer.size += sizeof *band;
        entry->state = (uint32_t)LP_ARRAY_COUNT(&self->bands);
    }
    sort_chains(self, scan);
    return LP_OK;
}

/* Chains seldom pass each other. If some have, it leaves the row with no runs. */
static lp_status put_chains(filler *self, const lp_scan *scan, lp_row *out, lp_error *err) {
    const lp_chain_band *const bands = self->bands.items;
    const lp_scan_entry *const stop = scan->active + scan->count;
    const size_t row = scan->y % LP_BAND_ROWS;
    const bool greys = self->greys;
    lp_run *run = out->runs;
    int32_t end = 0, winding = 0;
    for (const lp_scan_entry *entry = scan->active, *next; entry < stop; entry = next) {
        const lp_chain_band *band = band_of(bands, entry);
        const int32_t first = band->first[row];
        *run = LP_RUN(first, winding ? 255 : 0);
        run += first > end;
        end = band->end[row];
        next = entry + 1;
        if ((next == stop || band_of(bands, next)->first[row] >= end) &&
            put_alone(band, row, winding != 0, winding + band->winding != 0, greys, run)) {
            winding += band->winding;
        } else {
            for (; next < stop && band_of(bands, next)->first[row] < end; next++) {
                if (band_of(bands, next)->first[row] < first)
                    return LP_OK;
                end = LP_MAX(end, band_of(bands, next)->end[row]);
            }
            int32_t after = winding;
            LP_TRY(
                put_group(self, entry, next, scan->y, (int32_t[]){first, end}, &after, run, err));
            winding = after;
        }
        run += end - first;
    }
    *run = LP_RUN(self->width, 0);
    out->count = (uint32_t)(run - out->runs) + (end < self->width);
    return LP_OK;
}

static lp_status draw_row(void *user, lp_scan *scan, lp_row *row, lp_error *err) {
    LP_TRY(trace_new_chains(user, scan, err));
    for (;; sort_chains(user, scan)) {
        LP_TRY(put_chains(user, scan, row, err));
        if (row->count)
            return LP_OK;
    }
}

/* ---- The layer ---- */

static void start_chain(filler *self, lp_scan *scan, uint32_t number) {
    const lp_chain *chain = &self->chains.chains.items[number];
    const lp_vertex *first = self->chains.vertices.items + chain->first;
    const lp_vertex *last = self->chains.vertices.items + chain->last;
    const uint32_t top_row = (uint32_t)first->y, bottom_row = (uint32_t)last->y;
    self->cursors[number] = (cursor){{first->x, first + 1, last}, first + 1, chain->winding};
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
    filler self = {.simd = simd,
                   .width = (int32_t)width,
                   .greys = greys,
                   .chains = {.vertices.buffer = empty, .chains.buffer = empty},
                   .bands.buffer = empty,
                   .group.buffer = empty};
    for (int i = 0; i < BUFFER_COUNT; i++)
        self.buffers[i] = empty;
    self.crossings.scratch = &self.buffers[SCRATCH];
    lp_status status = fill(&self, outlines, height, err);
    if (status == LP_OK)
        status = lp_join_layer(simd, lp_layer_in(&self.buffers[UNJOINED]), NULL, out, err);
    lp_buffers_release(self.buffers, BUFFER_COUNT);
    lp_buffer_release(&self.bands.buffer);
    lp_buffer_release(&self.group.buffer);
    lp_buffer_release(&self.chains.vertices.buffer);
    lp_buffer_release(&self.chains.chains.buffer);
    return status;
}
