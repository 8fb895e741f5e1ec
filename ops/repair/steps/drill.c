/* Finds where a round hole can pass from a cavity's floor through its wall.
 *
 * The plain way would be to cut the cylinder out at every place and direction, and look at each
 * result. There are thousands of those, so the search has a cheap stage and a dear one, and both
 * only ask whether single points are solid:
 *
 * 1. A line is walked from a point of the floor, in each of 37 directions: along the floor to the
 *    wall, and through the wall until there is void again. Its length in the wall is the path's
 * cost.
 * 2. The cheapest path is bored. A bundle of parallel rays stands for the hole's cross-section, and
 *    one more ring for the margin around it. The bundle backs into the cavity to find the mouth,
 * and then marches outward until it is in the open. A ray that leaves the solid and meets solid
 * again has hit a support or another part, and the path is given up.
 *
 * Invariants:
 * - Boring never lowers a cost, since the hole holds the line's length of wall at least. So when
 * the cheapest path has been bored already, no other can beat it, and most paths are never bored.
 * - A path's `way` is a unit vector, and never points up. The hole so opens the floor itself, and
 *   leaves no shallow cup below its mouth.
 * - No path in the list has more than `vent_length` of wall.
 * - All beyond the window of the surroundings counts as void. lp_drill_reach() and
 *   lp_drill_headroom() make that window large enough for any path. */
#include "ops/repair/steps/drill.h"

#include <assert.h>
#include <math.h>

/* Millimetres. */
static const double longest_approach = 2; /* along the floor, from a starting point to the wall */
static const double least_gap = 0.15;     /* less void than this is roughness within one wall */
static const double overrun = 0.1;        /* of the hole at each end, through the grey skin */
static const double margin = 0.2;         /* around the hole, where nothing but its wall may be */
static const double clearance = 0.5;      /* of free space in front of it */

/* The share of the mouth that may end in solid, where the cavity is smaller than the hole. */
static const double most_blocked = 0.75;

/* The cross-section is tried along rays: the axis, and rings of 6, 12... The last is the margin. */
enum { RINGS = 4, INNER_RAYS = 1 + 3 * RINGS * (RINGS + 1), RAYS = INNER_RAYS + 6 * (RINGS + 1) };
enum { SIDEWAYS = 24, SLANTED = 12 };

double lp_drill_reach(const lp_repair_settings *settings) {
    return longest_approach + settings->vent_length + 2 * settings->vent_diameter + margin +
           clearance;
}

double lp_drill_headroom(const lp_repair_settings *settings) {
    return 1.25 * settings->vent_diameter + margin + overrun;
}

/* Walks from `level` to the one that holds height `z`, but not beyond `first` or `last`. */
static inline uint32_t level_near(const lp_levels *levels, uint32_t level, uint32_t first,
                                  uint32_t last, double z) {
    double ticks = z / levels->tick_mm;
    while (level < last && (double)levels->levels[level].top <= ticks)
        level++;
    while (level > first && (double)levels->levels[level - 1].top > ticks)
        level--;
    return level;
}

/* Levels are nearly always of one thickness, so the first guess is right or next to it. */
uint32_t lp_level_at(const lp_levels *levels, double z) {
    uint32_t last = levels->count - 1;
    double guess = z / levels->tick_mm / (double)levels->levels[last].top * levels->count;
    return level_near(levels, (uint32_t)LP_CLAMP(guess, 0, last), 0, last, z);
}

double lp_level_middle(const lp_levels *levels, uint32_t level) {
    const lp_level *at = &levels->levels[level];
    return ((double)at->top - at->thickness / 2.0) * levels->tick_mm;
}

/* `*level` follows a line from point to point, which saves searching for each one's level. */
static inline bool is_solid(const lp_surroundings *around, const double point[3], uint32_t *level) {
    const lp_bounds *window = &around->window;
    const lp_levels *levels = around->levels;
    double x = point[0] / around->pixel_mm[0], y = point[1] / around->pixel_mm[1];
    if (x < window->left || x >= window->right || y < window->top || y >= window->bottom ||
        point[2] < 0 || point[2] >= (double)levels->levels[window->last].top * levels->tick_mm)
        return false;
    assert(*level >= window->first && *level <= window->last);
    *level = level_near(levels, *level, window->first, window->last, point[2]);
    return lp_run_grey(
        *lp_layer_find(lp_surroundings_mask(around, *level), (uint32_t)x, (uint32_t)y));
}

static void advance(const double from[3], const double way[3], double by, double to[3]) {
    for (int axis = 0; axis < 3; axis++)
        to[axis] = from[axis] + by * way[axis];
}

static double step_of(const lp_drill *drill) {
    const double *pitch = drill->around->pixel_mm;
    return LP_CLAMP(LP_MIN(pitch[0], pitch[1]), 0.01, 0.04);
}

/* ---- One line through the wall ---- */

static bool reach_wall(const lp_drill *drill, lp_hole_path *path) {
    double step = step_of(drill), next[3];
    for (int i = 0; i * step < longest_approach; i++) {
        advance(path->floor, path->way, step, next);
        if (is_solid(drill->around, next, &path->level))
            return true;
        advance(next, path->way, 0, path->floor);
    }
    return false;
}

static bool pierce_wall(const lp_drill *drill, lp_hole_path *path) {
    double step = step_of(drill), point[3];
    for (int i = 1; path->wall <= drill->settings->vent_length; i++) {
        advance(path->floor, path->way, i * step, point);
        if (point[2] < 0)
            return false;
        if (is_solid(drill->around, point, &path->level))
            path->wall = i * step;
        else if (i * step - path->wall >= least_gap)
            break;
    }
    advance(path->floor, path->way, path->wall + step, path->exit);
    path->cost = path->wall;
    return path->wall <= drill->settings->vent_length;
}

static lp_status try_way(lp_drill *drill, const double point[3], double turn, double dip) {
    lp_hole_path path = {.level = lp_level_at(drill->around->levels, point[2]),
                         .floor = {point[0], point[1], point[2]},
                         .way = {cos(turn) * cos(dip), sin(turn) * cos(dip), -sin(dip)}};
    assert(path.way[2] <= 0 &&
           fabs(hypot(hypot(path.way[0], path.way[1]), path.way[2]) - 1) < 1e-9);
    if (!reach_wall(drill, &path) || !pierce_wall(drill, &path))
        return LP_OK;
    return LP_ARRAY_PUSH(&drill->paths, &path, drill->work->err);
}

lp_status lp_drill_from(lp_drill *drill, const double point[3]) {
    LP_TRY(lp_work_go_on(drill->work));
    for (int i = 0; i < SIDEWAYS; i++)
        LP_TRY(try_way(drill, point, 2 * M_PI * i / SIDEWAYS, 0));
    for (int i = 0; i < SLANTED; i++)
        LP_TRY(try_way(drill, point, 2 * M_PI * i / SLANTED, M_PI / 4));
    return try_way(drill, point, 0, M_PI / 2);
}

/* ---- The whole hole ---- */

typedef struct {
    const lp_surroundings *around;
    const double *way;
    double starts[RAYS][3];
    double last_solid[RAYS]; /* how far along each ray it was; NAN: there has been none */
    uint32_t levels[RAYS];   /* where each was last */
} ray_bundle;

/* A level hole has the bottom of its rim on the floor, so that no shallow cup is left. */
static void aim(ray_bundle *rays, const lp_hole_path *path, double radius) {
    const lp_levels *levels = rays->around->levels;
    const double *way = path->way;
    double flat = hypot(way[0], way[1]), across[3] = {-way[1] / flat, way[0] / flat, 0};
    double up[3] = {-way[2] * across[1], way[2] * across[0], flat}, *axis = rays->starts[0];
    advance(path->floor, way, 0, axis);
    if (way[2] == 0) {
        const lp_level *floor = &levels->levels[lp_level_at(levels, axis[2])];
        axis[2] = (double)(floor->top - floor->thickness) * levels->tick_mm + radius;
    }
    for (int ring = 1, ray = 1; ring <= RINGS + 1; ring++) {
        double out = ring > RINGS ? radius + margin : 0.98 * radius * ring / RINGS;
        for (int i = 0; i < 6 * ring; i++, ray++) {
            double angle = 2 * M_PI * i / (6 * ring);
            advance(axis, across, out * cos(angle), rays->starts[ray]);
            advance(rays->starts[ray], up, out * sin(angle), rays->starts[ray]);
        }
    }
    for (int ray = 0; ray < RAYS; ray++) {
        rays->last_solid[ray] = NAN;
        rays->levels[ray] = path->level;
    }
}

/* How many of the hole's own rays are in solid, that far along. */
static int count_solid(ray_bundle *rays, double along) {
    int solid = 0;
    for (int ray = 0; ray < INNER_RAYS; ray++) {
        double point[3];
        advance(rays->starts[ray], rays->way, along, point);
        solid += is_solid(rays->around, point, &rays->levels[ray]);
    }
    return solid;
}

/* Backs into the cavity to where the mouth is most open, but not into its far wall. */
static double find_mouth(ray_bundle *rays, double diameter, double step) {
    enum { ROUGHNESS = 3 /* rays */ };
    double mouth = 0;
    int least = count_solid(rays, mouth);
    for (int i = 1, solid = least; least && solid <= least + ROUGHNESS && i * step <= diameter;
         i++) {
        solid = count_solid(rays, -i * step);
        mouth = solid < least ? -i * step : mouth;
        least = LP_MIN(least, solid);
    }
    return count_solid(rays, mouth - overrun) ? mouth : mouth - overrun;
}

/* Moves every ray on. Returns how many of the hole's own are in solid, or -1 if one meets the
 * plate, or any meets solid a second time: a support, or another part. */
static int march(ray_bundle *rays, double along) {
    int solid = 0;
    for (int ray = 0; ray < (along > 0 ? RAYS : INNER_RAYS); ray++) {
        double point[3];
        advance(rays->starts[ray], rays->way, along, point);
        if (point[2] < 0 && ray < INNER_RAYS)
            return -1;
        if (!is_solid(rays->around, point, &rays->levels[ray]))
            continue;
        if (along - rays->last_solid[ray] > least_gap)
            return -1;
        rays->last_solid[ray] = along;
        solid += ray < INNER_RAYS;
    }
    return solid;
}

static bool bore(const lp_drill *drill, lp_hole_path *path) {
    double radius = drill->settings->vent_diameter / 2, step = step_of(drill);
    ray_bundle rays = {.around = drill->around, .way = path->way};
    aim(&rays, path, radius);
    double mouth = find_mouth(&rays, 2 * radius, step), first = NAN, last = path->wall;
    double blocked = (double)count_solid(&rays, mouth) / INNER_RAYS;
    if (blocked > most_blocked)
        return false;
    for (int i = 0; mouth + i * step <= last + clearance; i++) {
        double along = mouth + i * step;
        int solid = march(&rays, along);
        if (solid < 0 || (solid && along - last > least_gap))
            return false;
        first = solid && isnan(first) ? along - step : first;
        last = solid ? fmax(last, along) : last;
        if (last - first > drill->settings->vent_length)
            return false;
    }
    advance(rays.starts[0], path->way, mouth, path->from);
    advance(rays.starts[0], path->way, last + overrun, path->to);
    path->cost = fmax(last - first, path->wall) + blocked * drill->settings->vent_length;
    assert(path->cost >= path->wall);
    return path->bored = true;
}

static void forget(lp_drill *drill, lp_hole_path *path) {
    drill->paths.buffer.size -= sizeof *path;
    *path = drill->paths.items[LP_ARRAY_COUNT(&drill->paths)];
}

/* Of two holes that are about as long, the level one leaves the underside whole. */
static double rank_of(const lp_hole_path *path) {
    return path->cost - overrun * path->way[2];
}

bool lp_drill_next(lp_drill *drill, lp_hole_path *path) {
    while (drill->paths.buffer.size && lp_work_go_on(drill->work) == LP_OK) {
        lp_hole_path *all = drill->paths.items, *best = all;
        for (size_t i = 1; i < LP_ARRAY_COUNT(&drill->paths); i++)
            best = rank_of(&all[i]) < rank_of(best) ? &all[i] : best;
        drill->obstacle = LP_MAX(drill->obstacle, LP_NO_ROOM);
        *path = *best;
        assert(path->wall <= drill->settings->vent_length);
        if (path->bored || !bore(drill, best))
            forget(drill, best);
        if (path->bored)
            return true;
    }
    return false;
}

static double distance(const double a[3], const double b[3]) {
    return hypot(hypot(a[0] - b[0], a[1] - b[1]), a[2] - b[2]);
}

void lp_drill_avoid(lp_drill *drill, const lp_hole_path *path) {
    lp_hole_path *all = drill->paths.items;
    for (size_t i = LP_ARRAY_COUNT(&drill->paths); i-- > 0;)
        if (distance(all[i].exit, path->exit) < drill->settings->vent_diameter / 2)
            forget(drill, &all[i]);
}

bool lp_hole_path_holds(const lp_hole_path *path, double radius, const double point[3]) {
    double along = 0, left = 0, square = 0;
    for (int axis = 0; axis < 3; axis++) {
        double offset = point[axis] - path->from[axis];
        along += offset * path->way[axis];
        left += (path->to[axis] - point[axis]) * path->way[axis];
        square += offset * offset;
    }
    return along >= 0 && left >= 0 && square - along * along <= radius * radius;
}
