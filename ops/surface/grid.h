/* The cells of a surface: whole pixels across, and whole levels high. A slab is the cells at one
 * height. Empty cells surround the grid, so that the surface closes on every side. */
#pragma once

#include "engine/codec.h"
#include "engine/kernel.h"
#include "engine/layer/levels.h"

/* The voxels that are drawn. Axes 0 and 1 count the stored image's pixels, and axis 2 levels. */
typedef struct {
    const lp_reader *input;
    lp_levels levels;
    double step_mm[2]; /* how far a pixel moves on the model; it may be negative */
    uint32_t first[3], end[3];
} lp_surface_window;

/* The levels of `input`, with an assumed height if it gives none. Release them even if it fails. */
lp_status lp_surface_levels(lp_levels *levels, const lp_reader *input, lp_error *err);

/* Release `window->levels` even if this fails. The window may be empty. */
lp_status lp_surface_window_init(lp_surface_window *window, const lp_reader *input,
                                 const double *box_mm, lp_error *err);

enum { LP_SURFACE_PROBES = 24 };

/* What one of a few evenly spaced levels tells of the parts. */
typedef struct {
    double area_mm2;
    double sides_mm; /* the length of its outline, projected on Y */
} lp_surface_probe;

lp_status lp_surface_take_probe(const lp_surface_window *window, size_t index, const lp_work *work,
                                lp_surface_probe *probe);

/* The side of the cells that should give this many triangles. */
double lp_surface_guess_cell(const lp_surface_window *window, const lp_surface_probe *probes,
                             uint32_t triangles);

typedef struct {
    const lp_surface_window *window;
    uint32_t step[2]; /* pixels to a cell */
    uint32_t size[3]; /* in cells, with the empty ones around them */
    /* Slab z has the levels from item z up to item z + 1, so the first and last have none. */
    LP_ARRAY(uint32_t) first_levels;
    double cell_mm[3];
    bool is_finest;
} lp_surface_grid;

/* `grid->first_levels` has been started, and is the caller's to release. */
lp_status lp_surface_grid_set(lp_surface_grid *grid, const lp_surface_window *window,
                              double cell_mm, lp_error *err);

/* The place on the model of a point that is given in cells from the grid's corner. */
void lp_surface_place(const lp_surface_grid *grid, const float cells[3], float mm[3]);
