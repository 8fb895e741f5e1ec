/* A scan down the screen, which keeps the shapes that reach into the current row in order from left
 * to right. That order changes little from row to row, so keeping it costs about one comparison for
 * each shape. Rows that no shape reaches are passed over. */
#pragma once

#include "engine/layer.h"

typedef struct {
    uint32_t left;       /* where the shape starts in this row; the scan's user sets it */
    uint32_t shape, end; /* its number, and the row after its last */
    uint32_t state;      /* for the scan's user; 0 at first */
} lp_scan_entry;

typedef struct {
    uint32_t next, end;
} lp_scan_link;

typedef struct {
    uint32_t y, height;
    lp_scan_entry *active;
    uint32_t count;       /* of those */
    uint32_t soonest_end; /* among them */
    uint32_t *starting;   /* for each row, a list through `links` of the shapes that start there */
    lp_scan_link *links;
} lp_scan;

/* For shapes with numbers below `count`. The scan lives in `memory`. */
lp_status lp_scan_start(lp_scan *scan, size_t count, uint32_t height, lp_buffer *memory,
                        lp_error *err);

/* Gives a shape the rows from `first` up to `end`, which may be none. */
void lp_scan_add(lp_scan *scan, uint32_t shape, uint32_t first, uint32_t end);

/* Moves to the next row that some shape reaches. False: there is none. */
bool lp_scan_next(lp_scan *scan);

/* Sorts the active shapes by `left`, and then by number. */
void lp_scan_sort(lp_scan *scan);

/* Makes a layer of the whole scan: `draw` puts each row that a shape reaches, and the others are
 * black. `runs` is a guess that saves regrowing. */
lp_status lp_scan_draw(lp_scan *scan, uint32_t width, size_t runs,
                       lp_status (*draw)(void *user, lp_scan *scan, lp_row *row, lp_error *err),
                       void *user, lp_buffer *out, lp_error *err);
