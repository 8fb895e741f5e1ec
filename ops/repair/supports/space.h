/* The room that supports have: the draft as a grid of small cubic cells, with two bits to a cell.
 * A route is tried against it in microseconds, where the layers themselves would have to be
 * decoded. `any` errs on the side of solid, so what clears it clears the print. `core` is exact for
 * one voxel of the cell, so a tip that ends there is bonded. */
#pragma once

#include "ops/repair/step.h"

#define LP_CELL_MM 0.2
/* A raft ends below this height, in mm. */
#define LP_RAFT_MM 2.5

typedef struct {
    int32_t x, y, z; /* from the screen's corner and the plate */
} lp_cell;

typedef struct {
    const lp_draft *draft;          /* the latest, for its levels and its graph */
    lp_cell first, end;             /* the cells that are kept; all others are empty */
    uint32_t row_words;             /* of each of the two grids */
    LP_ARRAY(uint64_t) any, core;   /* some voxel of the cell is solid; its middle one is */
    LP_ARRAY(lp_region_node) rafts; /* their first layers */
    size_t struts; /* how many of the draft's it holds, as if they were part of the print */
} lp_space;

/* Release it even if this fails. It starts zeroed. */
lp_status lp_space_read(lp_space *space, const lp_proposal *proposal);
void lp_space_release(lp_space *space);

static inline lp_cell lp_cell_at(lp_xyz point) {
    return (lp_cell){(int32_t)floor(point.x / LP_CELL_MM), (int32_t)floor(point.y / LP_CELL_MM),
                     (int32_t)floor(point.z / LP_CELL_MM)};
}

static inline uint64_t lp_space_row(const lp_space *space, int32_t y, int32_t z) {
    return ((uint64_t)z * (size_t)(space->end.y - space->first.y) + (size_t)(y - space->first.y)) *
           space->row_words;
}

static inline bool lp_space_holds(const lp_space *space, lp_cell cell) {
    return cell.x >= space->first.x && cell.x < space->end.x && cell.y >= space->first.y &&
           cell.y < space->end.y && cell.z >= 0 && cell.z < space->end.z;
}

static inline bool lp_space_bit(const lp_space *space, const uint64_t *grid, lp_cell cell) {
    uint32_t x = (uint32_t)(cell.x - space->first.x);
    return lp_space_holds(space, cell) &&
           grid[lp_space_row(space, cell.y, cell.z) + x / 64] >> x % 64 & 1;
}

static inline bool lp_space_any(const lp_space *space, lp_cell cell) {
    return lp_space_bit(space, space->any.items, cell);
}

static inline bool lp_space_core(const lp_space *space, lp_cell cell) {
    return lp_space_bit(space, space->core.items, cell);
}

/* The level of the middle voxels of the cells at height `z`. */
uint32_t lp_space_level(const lp_space *space, int32_t z);

/* The place of a cell's middle voxel. */
lp_xyz lp_space_middle(const lp_space *space, lp_cell cell);

/* The region at a solid place, as lp_region_node_at() finds it. */
uint32_t lp_space_node(const lp_space *space, lp_xyz point);

/* Whether a strut of that shape would meet no solid, and stay on the screen. */
bool lp_space_clears(const lp_space *space, const lp_strut *shape);

/* The direction in which the surface near a point faces. It has any length, or none. */
lp_xyz lp_space_normal(const lp_space *space, lp_xyz point);

/* Whether an empty place is so walled in that no tool could reach it, once the print is off the
 * plate. */
bool lp_space_is_cavity(const lp_space *space, lp_xyz point);

/* The height of the raft at a point's X and Y, or 0 if there is none. */
double lp_space_raft(const lp_space *space, lp_xyz point);
