/* The print as a closed surface of triangles, for a 3D picture.
 *
 * A print has up to 10^11 voxels and a picture has room for 10^6 triangles. So the voxels are
 * gathered into cells, whose size follows from the area of the parts and not from the screen:
 *
 * - grid.c chooses the cells, from a few layers.
 * - coverage.c finds how much of each cell is solid, and keeps that as runs.
 * - thin.c strengthens what is thinner than a cell, so that supports do not vanish.
 * - cavities.c finds the air that lies within the parts.
 * - vertices.c puts a vertex wherever solid and empty cells meet, and mesh.c joins them.
 *
 * The result is the same at any thread count. */
#pragma once

#include "engine/codec.h"

typedef struct {
    uint32_t triangles;      /* met within a factor of about 2, unless the pixels give fewer */
    const double *box_mm;    /* low X, Y, Z and high X, Y, Z on the model; NULL: all of it */
    const lp_reader *before; /* the print before an edit, or NULL; ignored if its screen differs */
    double raised_mm;        /* how far that edit lifted the print */
} lp_surface_params;

/* Stands in for the size of a pixel or the height of a layer, where a file gives none. */
#define LP_SURFACE_ASSUMED_MM 0.05

/* The result is this header, the vertices, and three uint32_t indices for each triangle,
 * anticlockwise as seen from the air. Places are those of engine/print/places.h. */
typedef struct {
    char magic[4]; /* "LPS1" */
    uint32_t vertex_count;
    uint32_t outer_triangles, cavity_triangles; /* in this order */
    float low_mm[3], high_mm[3];                /* the box around all vertices */
    float cell_mm[3];
    uint32_t is_finest; /* a cell is one pixel of one layer */
} lp_surface_header;

typedef struct {
    uint16_t place[3]; /* 0 is `low_mm`, and 65535 is `high_mm` */
    int16_t change;    /* up to 32767 as the solid here was added, down to -32767 as the air was */
    int8_t normal[4];  /* 127 is 1; the last is 0 */
} lp_surface_vertex;

static inline const lp_surface_vertex *lp_surface_vertices(const lp_surface_header *surface) {
    return (const lp_surface_vertex *)(surface + 1);
}

static inline const uint32_t *lp_surface_indices(const lp_surface_header *surface) {
    return (const uint32_t *)(lp_surface_vertices(surface) + surface->vertex_count);
}

static inline void lp_surface_vertex_mm(const lp_surface_header *surface, uint32_t vertex,
                                        float mm[3]) {
    const uint16_t *place = lp_surface_vertices(surface)[vertex].place;
    for (int axis = 0; axis < 3; axis++)
        mm[axis] = surface->low_mm[axis] + (surface->high_mm[axis] - surface->low_mm[axis]) *
                                               (float)place[axis] * (1.0F / UINT16_MAX);
}

/* Replaces the contents of `out`. `params` may be NULL. So may `run`, of which only `on_progress`
 * is used. */
lp_status lp_surface_build(lp_context *ctx, const lp_reader *input, const lp_surface_params *params,
                           const lp_run_params *run, lp_buffer *out, lp_error *err);
