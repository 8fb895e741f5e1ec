/* A set of points that finds those near a place in constant time. */
#pragma once

#include "ops/repair/struts.h"

typedef struct {
    lp_xyz at;
    uint32_t next; /* in its bucket, plus 1 */
} lp_listed_point;

typedef struct {
    LP_ARRAY(lp_listed_point) all; /* in the order in which they were added */
    LP_ARRAY(uint32_t) buckets;    /* for each square of the screen: a point's index plus 1 */
    int32_t columns, rows;
} lp_points;

/* Release it even if this fails. */
lp_status lp_points_init(lp_points *points, const lp_stack *stack, lp_pool *pool, lp_error *err);
void lp_points_release(lp_points *points);
void lp_points_clear(lp_points *points);

lp_status lp_points_add(lp_points *points, lp_xyz at, lp_error *err);

/* Gives the indices of up to `most` points within `radius` in X and Y, the nearest first, and
 * returns how many. */
size_t lp_points_around(const lp_points *points, lp_xyz at, double radius, uint32_t *found,
                        size_t most);

/* Whether some point is nearer than `distance`. */
bool lp_points_near(const lp_points *points, lp_xyz at, double distance);
