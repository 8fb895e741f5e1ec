#include "ops/repair/supports/points.h"

static const double bucket_mm = 3;

lp_status lp_points_init(lp_points *points, const lp_stack *stack, lp_pool *pool, lp_error *err) {
    *points = (lp_points){.all.buffer.pool = pool,
                          .buckets.buffer.pool = pool,
                          .columns = (int32_t)(stack->width * stack->pixel_mm[0] / bucket_mm) + 1,
                          .rows = (int32_t)(stack->height * stack->pixel_mm[1] / bucket_mm) + 1};
    LP_TRY(
        LP_ARRAY_RESIZE(&points->buckets, (uint64_t)points->columns * (uint64_t)points->rows, err));
    memset(points->buckets.items, 0, points->buckets.buffer.size);
    return LP_OK;
}

void lp_points_release(lp_points *points) {
    lp_buffer_release(&points->all.buffer);
    lp_buffer_release(&points->buckets.buffer);
}

static int32_t bucket_along(double mm, int32_t count) {
    return (int32_t)LP_CLAMP(mm / bucket_mm, 0, count - 1);
}

static uint32_t *bucket_of(const lp_points *points, lp_xyz at) {
    return &points->buckets.items[bucket_along(at.y, points->rows) * points->columns +
                                  bucket_along(at.x, points->columns)];
}

void lp_points_clear(lp_points *points) {
    for (size_t i = 0; i < LP_ARRAY_COUNT(&points->all); i++)
        *bucket_of(points, points->all.items[i].at) = 0;
    points->all.buffer.size = 0;
}

lp_status lp_points_add(lp_points *points, lp_xyz at, lp_error *err) {
    uint32_t *bucket = bucket_of(points, at);
    LP_TRY(LP_ARRAY_PUSH(&points->all, &((lp_listed_point){at, *bucket}), err));
    *bucket = (uint32_t)LP_ARRAY_COUNT(&points->all);
    return LP_OK;
}

/* Steps through the points of the buckets that a square touches. */
typedef struct {
    const lp_points *points;
    int32_t left, right, bottom, column, row;
    uint32_t number; /* the point's index plus 1 */
} walk;

static walk walk_around(const lp_points *points, lp_xyz at, double reach) {
    int32_t left = bucket_along(at.x - reach, points->columns);
    return (walk){points,
                  left,
                  bucket_along(at.x + reach, points->columns),
                  bucket_along(at.y + reach, points->rows),
                  .column = left - 1,
                  .row = bucket_along(at.y - reach, points->rows)};
}

static bool walk_on(walk *at) {
    if (at->number)
        at->number = at->points->all.items[at->number - 1].next;
    while (!at->number) {
        if (++at->column > at->right) {
            at->column = at->left;
            if (++at->row > at->bottom)
                return false;
        }
        at->number = at->points->buckets.items[at->row * at->points->columns + at->column];
    }
    return true;
}

size_t lp_points_around(const lp_points *points, lp_xyz at, double radius, uint32_t *found,
                        size_t most) {
    const lp_listed_point *all = points->all.items;
    size_t count = 0;
    for (walk near = walk_around(points, at, radius); walk_on(&near);) {
        double distance = lp_xy_distance(at, all[near.number - 1].at);
        if (distance > radius)
            continue;
        size_t place = count;
        for (; place && lp_xy_distance(at, all[found[place - 1]].at) > distance; place--)
            if (place < most)
                found[place] = found[place - 1];
        if (place < most)
            found[place] = near.number - 1;
        count += count < most;
    }
    return count;
}

bool lp_points_near(const lp_points *points, lp_xyz at, double distance) {
    for (walk near = walk_around(points, at, distance); walk_on(&near);)
        if (lp_xyz_distance(at, points->all.items[near.number - 1].at) < distance)
            return true;
    return false;
}
