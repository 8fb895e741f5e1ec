/* Which parts of some edges bound the solid, where the edges may cross, touch or coincide. */
#pragma once

#include "engine/base/buffer.h"

/* The part of an edge that lies in one row. Its Y runs from 0 to 1 within the row. */
typedef struct {
    double top_x, bottom_x, top_y, bottom_y;
    int32_t winding;
} lp_row_edge;

typedef LP_ARRAY(lp_row_edge) lp_row_edges;

enum { LP_CROSSINGS_BUFFERS = 4 };

typedef struct {
    lp_buffer *scratch;   /* LP_CROSSINGS_BUFFERS of them */
    uint64_t comparisons; /* so far, for the whole layer */
} lp_crossings;

/* `winding` is the winding number to the left of all the edges, which must be the same all down the
 * row. Replaces the edges with the parts of them that have solid on one side only. The `winding` of
 * each is then 1 if the solid is on its right, and -1 if it is on its left. */
lp_status lp_crossings_resolve(lp_crossings *work, int32_t winding, lp_row_edges *edges,
                               lp_error *err);
