/* Finding paths for a hole through a cavity's wall. Points are in millimetres: X and Y from the
 * screen's corner, and Z from the plate. */
#pragma once

#include "ops/repair/change.h"

/* The solid around a cavity's floor. */
typedef struct {
    const lp_levels *levels;
    const double *pixel_mm;
    lp_bounds window; /* `first` and `last` are levels */
    lp_buffer *masks; /* one for each of them, black outside the window */
} lp_surroundings;

static inline const lp_layer *lp_surroundings_mask(const lp_surroundings *around, uint32_t level) {
    return lp_layer_in(&around->masks[level - around->window.first]);
}

/* The level that holds height `z`, or the nearest. */
uint32_t lp_level_at(const lp_levels *levels, double z);

/* The height of a level's middle. */
double lp_level_middle(const lp_levels *levels, uint32_t level);

/* How far from the floor the search may look, sideways or down, and up. */
double lp_drill_reach(const lp_repair_settings *settings);
double lp_drill_headroom(const lp_repair_settings *settings);

typedef struct {
    double floor[3], way[3]; /* the last point of the floor before the wall; a unit vector */
    double exit[3];          /* where the line from there comes out */
    double wall;             /* the length of that line within the wall */
    double from[3], to[3];   /* the axis, once it is `bored` */
    double cost;    /* its length in solid, and more for a narrow mouth; `wall` until bored */
    uint32_t level; /* of the last point that was looked at */
    bool bored;
} lp_hole_path;

typedef struct {
    const lp_work *work;
    const lp_surroundings *around;
    const lp_repair_settings *settings;
    LP_ARRAY(lp_hole_path) paths;
    lp_obstacle obstacle; /* the nearest that a path has come to working */
} lp_drill;

/* Adds the paths that start at a point of the floor. */
lp_status lp_drill_from(lp_drill *drill, const double point[3]);

/* Takes out the shortest path that has room for the whole hole. A cancelled run has none. */
bool lp_drill_next(lp_drill *drill, lp_hole_path *path);

/* Forgets the paths that come out near where this one does. */
void lp_drill_avoid(lp_drill *drill, const lp_hole_path *path);

/* Whether a point lies within `radius` of the path's axis, and between its ends. */
bool lp_hole_path_holds(const lp_hole_path *path, double radius, const double point[3]);
