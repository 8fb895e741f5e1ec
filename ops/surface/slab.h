/* What is known of each slab, and the stages that find it out. A stage works on one slab, on any
 * thread, and may read what earlier stages left in the slabs beside it. */
#pragma once

#include "ops/surface/grid.h"

/* A pixel or a cell is solid from this value on, of 255. */
enum { LP_SURFACE_SOLID = 128 };

/* The space between the centres of eight cells, of which some are solid and some not. It holds one
 * vertex. */
typedef struct {
    uint32_t key;    /* y << 16 | x of its lowest cell */
    float place[3];  /* of the vertex, in cells from the grid's corner */
    int16_t change;  /* as in lp_surface_vertex */
    uint8_t corners; /* bit x + 2y + 4z is set if that cell is solid */
} lp_surface_cube;

typedef struct {
    /* Layers with a pixel for each cell. */
    lp_buffer coverage;        /* its grey is the share of the cell that is solid */
    lp_buffer coverage_before; /* empty unless two prints are compared */
    lp_buffer thickened;       /* the coverage, with thin things made solid */
    lp_buffer mask;            /* the solid cells of `thickened` */

    lp_buffer labels, regions;       /* of the mask; the regions overlap those of the slab below */
    uint32_t first_region;           /* the number of regions in lower slabs */
    LP_ARRAY(lp_surface_cube) cubes; /* between this slab and the next, in order of their keys */
} lp_surface_slab;

/* A print that is sampled: the input, or the one that it is compared with. */
typedef struct {
    const lp_reader *reader;
    const lp_levels *levels;
    double raised_mm; /* how much higher the input is */
} lp_surface_source;

lp_status lp_surface_cover(const lp_surface_grid *grid, const lp_surface_source *source, uint32_t z,
                           const lp_work *work, lp_buffer *coverage);

/* Sets `thickened` and `mask`. */
lp_status lp_surface_thicken(const lp_surface_grid *grid, lp_surface_slab *slabs, uint32_t z,
                             const lp_work *work);

/* Sets `cubes`, for any slab but the last. */
lp_status lp_surface_find_cubes(lp_surface_slab *slabs, uint32_t z, const lp_work *work);

/* These set `labels`, and then `regions`. */
lp_status lp_surface_label(lp_surface_slab *slab, const lp_work *work);
lp_status lp_surface_overlap(lp_surface_slab *slabs, uint32_t z, const lp_work *work);

/* Sets each `first_region`, and puts a bool for each region in `out`: whether it is in a cavity. */
lp_status lp_surface_find_cavities(const lp_surface_grid *grid, lp_surface_slab *slabs,
                                   lp_buffer *out, lp_error *err);

/* Writes the result that surface.h describes. */
lp_status lp_surface_write(const lp_surface_grid *grid, const lp_surface_slab *slabs,
                           const bool *in_cavity, lp_buffer *out, lp_error *err);

/* Widens the columns from `span[0]` up to `span[1]` to hold all that is lit in a row. */
static inline void lp_surface_widen(const lp_layer *layer, uint32_t y, uint32_t span[2]) {
    const lp_run *first = lp_layer_row(layer, y), *end = lp_layer_row(layer, y + 1);
    if (end - first > 1) { /* the first cell and the last are empty */
        span[0] = LP_MIN(span[0], lp_run_end(*first));
        span[1] = LP_MAX(span[1], lp_run_end(end[-2]));
    }
}

/* Sets `cells[x]` for the columns from `first` up to `end` of a row. */
static inline void lp_surface_unpack(const lp_layer *layer, uint32_t y, uint32_t first,
                                     uint32_t end, uint8_t *cells) {
    const lp_run *run = lp_layer_find(layer, first, y);
    for (uint32_t x = first; x < end; x = lp_run_end(*run++))
        memset(cells + x, (int)lp_run_grey(*run), LP_MIN(lp_run_end(*run), end) - x);
}
