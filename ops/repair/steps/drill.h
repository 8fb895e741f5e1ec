/* Finding paths for a hole through a wall. Points are in millimetres, as in band.h. */
#pragma once

#include "ops/repair/steps/probe.h"

/* How far from its starting points the search may look: sideways, down and up. */
typedef struct {
    double sideways, down, up;
} lp_drill_reach;

lp_drill_reach lp_drill_reach_of(const lp_repair_settings *settings, lp_hole_start start);

typedef struct {
    double start[3], way[3]; /* the last point of void before the wall; a unit vector */
    double exit[3];          /* where the line from there comes out */
    double wall;             /* the length of that line within the wall */
    double from[3], to[3];   /* the axis, once it is `bored` */
    double cost;     /* its length in solid, and more for a narrow mouth; `wall` until bored */
    double penalty;  /* in millimetres of wall, for lying away from where it is wanted */
    uint32_t number; /* among the lines that were tried from a floor or a roof */
    uint32_t best;   /* in a drill's list: the index of the best among it and those below it */
    bool bored;
    bool exists; /* the hole is there already */
} lp_hole_path;

/* What boring a path gave. */
typedef struct {
    bool is_known, fits;
    double from[3], to[3], cost;
} lp_boring;

/* The lines that are tried from each point of a floor or a roof. */
enum { LP_DRILL_WAYS = 37 };

/* The rays that stand for a hole's cross-section. */
enum { LP_DRILL_RAYS = 91 };

typedef struct {
    const lp_work *work;
    const lp_repair_settings *settings;
    lp_probe probe;
    lp_hole_start start;
    bool is_small_trap;   /* it is narrower than the hole */
    const lp_hole *other; /* optional: the cavity's first hole, to keep far away from */
    double cavity_mm;     /* with `other`: the diagonal of the cavity's box */
    /* Optional, from a floor or a roof: one for each line. Drills of one site may share them. */
    lp_boring *borings;
    uint32_t share, share_count; /* it tries only the lines whose number leaves this remainder */
    uint32_t line_count;         /* so far, in all shares */
    LP_ARRAY(lp_hole_path) paths;
    lp_obstacle obstacle;           /* the nearest that a path has come to working */
    bool leads_inward;              /* a path was passed over for coming out in a closed void */
    double sides[LP_DRILL_RAYS][2]; /* how far each ray lies across from the axis, and above it */
} lp_drill;

/* Call it once the `settings` are set. */
void lp_drill_spread_rays(lp_drill *drill);

/* Adds the paths that start at a point of a cavity's floor or roof. */
lp_status lp_drill_from(lp_drill *drill, const double point[3]);

/* Adds the paths that go through a place, which may lie in a wall or on either side of one. */
lp_status lp_drill_through(lp_drill *drill, const double place[3]);

/* Takes out the best path that has room for the whole hole. A cancelled run has none. */
bool lp_drill_next(lp_drill *drill, lp_hole_path *path);

/* Forgets the paths that come out near where this one does. */
void lp_drill_avoid(lp_drill *drill, const lp_hole_path *path);
