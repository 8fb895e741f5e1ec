/* Outlines, cut to the screen and split wherever they turn from going down the rows to going up.
 * Each part is a chain, which meets a row in one stretch however many edges it has there. */
#pragma once

#include "engine/raster/raster.h"

typedef struct {
    uint32_t first, last; /* its vertices, from the top down. Level edges are among its edges */
    int32_t winding;      /* what crossing it adds to the winding number: 1 or -1 */
} lp_chain;

typedef struct {
    LP_ARRAY(lp_vertex) vertices;
    LP_ARRAY(lp_chain) chains;
    double length; /* of all edges, along X plus along Y */
} lp_chains;

/* Appends to `out`. Within the screen, the chains wind as the outlines do. `scratch` is two
 * buffers. */
lp_status lp_chains_from(const lp_outlines *outlines, uint32_t width, uint32_t height,
                         lp_buffer *scratch, lp_chains *out, lp_error *err);
