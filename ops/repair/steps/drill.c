/* Finds where a round hole can pass from a cavity through its wall.
 *
 * The plain way would be to cut the cylinder out at every place and direction, and look at each
 * result. There are thousands of those, so the search has a cheap stage and a dear one, and both
 * only ask whether single points are solid (probe.h):
 *
 * 1. A line is walked from a point of the floor or the roof, in each of 37 directions: to the wall,
 *    and through the wall until there is void again. Its length in the wall is the path's cost.
 *    For a hole at a place, lines in about 200 directions are walked through that place instead.
 * 2. The best path is bored. A bundle of parallel rays stands for the hole's cross-section, and one
 *    more ring for the margin around it. The bundle backs into the cavity to find the mouth, and
 *    then marches outward until it is in the open. A ray that leaves the solid and meets solid
 *    again has hit a support or another part, and the path is given up. So is one whose margin
 *    misses the part, since that hole would be wider than the part.
 *
 * Invariants:
 * - Boring never lowers a cost, since the hole holds the line's length of wall at least. So when
 *   the best path has been bored already, no other can beat it, and most paths are never bored.
 * - A path's `way` is a unit vector. From a floor it never points up, so the hole opens the floor
 *   itself and leaves no shallow cup below its mouth. From a roof it never points down.
 * - No path in the list has more than `vent_length` of wall, or comes out in a closed void.
 * - All beyond the window counts as open. lp_drill_reach_of() makes it large enough for any path.
 */
#include "ops/repair/steps/drill.h"

#include <assert.h>
#include <math.h>

#include "engine/base/maths.h"
#include "engine/context.h"
#include "ops/simd.h"

/* Millimetres. */
static const double longest_approach = 2; /* from a starting point to the wall */
static const double deepest_place = 15;   /* likewise, from a place within a closed void */
static const double least_gap = 0.15;     /* less void than this is roughness within one wall */
static const double overrun = 0.1;        /* of the hole at each end, through the grey skin */
static const double margin = 0.2;         /* around the hole, where nothing but its wall may be */
static const double clearance = 0.5;      /* of free space in front of it */

/* The share of the mouth that may end in solid, where the cavity is smaller than the hole. */
static const double most_blocked = 0.75;

/* How far the wall may fall back towards a hole's margin, as a share of the margin's radius. More
 * than this, and the hole would take a corner off the part. */
static const double steepest_frame = 0.6;

/* The cross-section is tried along rays: the axis, and rings of 6, 12... The last is the margin. */
enum { RINGS = 4, INNER_RAYS = 1 + 3 * RINGS * (RINGS + 1), RAYS = INNER_RAYS + 6 * (RINGS + 1) };
enum { CORE_RAYS = 19 /* up to half the radius */ };
enum { SIDEWAYS = 24, SLANTED = 12, DIPS = 6 /* from level to upright, through a place */ };
static_assert(SIDEWAYS + SLANTED + 1 == LP_DRILL_WAYS, "the last way is upright");
static_assert(RAYS - LP_DRILL_RAYS == 0, "a drill has room for each ray");

lp_drill_reach lp_drill_reach_of(const lp_repair_settings *settings, lp_hole_start start) {
    double far = (start == LP_FROM_PLACE ? deepest_place : longest_approach) +
                 settings->vent_length + 2 * settings->vent_diameter + margin + clearance;
    double near = 1.25 * settings->vent_diameter + margin + overrun;
    return (lp_drill_reach){far, start == LP_FROM_ROOF ? near : far,
                            start == LP_FROM_FLOOR ? near : far};
}

static inline bool is_solid(const lp_drill *drill, const double point[3]) {
    return lp_probe_is_solid(&drill->probe, point);
}

static double distance(const double a[3], const double b[3]) {
    return lp_hypot(lp_hypot(a[0] - b[0], a[1] - b[1]), a[2] - b[2]);
}

static void advance(const double from[3], const double way[3], double by, double to[3]) {
    for (int axis = 0; axis < 3; axis++)
        to[axis] = from[axis] + by * way[axis];
}

static double step_of(const lp_drill *drill) {
    const double *pitch = drill->probe.band->pixel_mm;
    return LP_CLAMP(LP_MIN(pitch[0], pitch[1]), 0.01, 0.04);
}

/* ---- The list of paths ---- */

/* Of two holes that are about as long, the level one leaves the underside whole. */
static double rank_of(const lp_hole_path *path) {
    return path->cost + path->penalty + overrun * fabs(path->way[2]);
}

/* The list is also a tree, in which paths 2i + 1 and 2i + 2 lie below path i. This finds the `best`
 * of one path, and of all above it. Of two with the same rank, the earlier is the better. */
static void rank_from(lp_drill *drill, size_t index) {
    lp_hole_path *all = drill->paths.items;
    const size_t count = LP_ARRAY_COUNT(&drill->paths);
    for (size_t i = index;; i = (i - 1) / 2) {
        uint32_t best = (uint32_t)i;
        for (size_t below = 2 * i + 1; below < LP_MIN(2 * i + 3, count); below++) {
            const uint32_t other = all[below].best;
            const double its = rank_of(&all[other]), ours = rank_of(&all[best]);
            best = its < ours || (its == ours && other < best) ? other : best;
        }
        all[i].best = best;
        if (!i)
            return;
    }
}

static lp_status add_path(lp_drill *drill, const lp_hole_path *path) {
    LP_TRY(LP_ARRAY_PUSH(&drill->paths, path, drill->work->err));
    rank_from(drill, LP_ARRAY_COUNT(&drill->paths) - 1);
    return LP_OK;
}

/* The last path takes its place. */
static void forget(lp_drill *drill, size_t index) {
    const size_t last = LP_ARRAY_COUNT(&drill->paths) - 1;
    drill->paths.items[index] = drill->paths.items[last];
    drill->paths.buffer.size -= sizeof *drill->paths.items;
    if (index < last)
        rank_from(drill, index);
    if (last)
        rank_from(drill, (last - 1) / 2);
}

/* ---- One line through the wall ---- */

static bool reach_wall(const lp_drill *drill, lp_hole_path *path, double farthest) {
    double step = step_of(drill), next[3];
    for (int i = 0; i * step < farthest; i++) {
        advance(path->start, path->way, step, next);
        if (is_solid(drill, next))
            return true;
        advance(next, path->way, 0, path->start);
    }
    return false;
}

/* The wall ends where `least_gap` of void follows it, so each such stretch is searched from its far
 * end for the last solid. */
static bool pierce_wall(const lp_drill *drill, lp_hole_path *path) {
    double step = step_of(drill), point[3];
    for (int far = 0; path->wall <= drill->settings->vent_length;) {
        const int seen = far;
        while (far * step - path->wall < least_gap)
            far++;
        advance(path->start, path->way, far * step, point);
        if (point[2] < 0)
            return false;
        int solid = far;
        while (solid > seen && !is_solid(drill, point))
            advance(path->start, path->way, --solid * step, point);
        if (solid == seen)
            break;
        path->wall = solid * step;
    }
    advance(path->start, path->way, path->wall + step, path->exit);
    path->cost = path->wall;
    return path->wall <= drill->settings->vent_length;
}

/* `dip` is the angle below the level. */
static lp_hole_path line_from(const double point[3], double turn, double dip) {
    return (lp_hole_path){
        .start = {point[0], point[1], point[2]},
        .way = {lp_cos(turn) * lp_cos(dip), lp_sin(turn) * lp_cos(dip), -lp_sin(dip)}};
}

/* Adds a path that starts at its wall, if it goes through to the open. */
static lp_status offer(lp_drill *drill, lp_hole_path *path) {
    assert(fabs(lp_hypot(lp_hypot(path->way[0], path->way[1]), path->way[2]) - 1) < 1e-9);
    drill->obstacle = LP_MAX(drill->obstacle, LP_NO_THIN_WALL);
    if (!pierce_wall(drill, path))
        return LP_OK;
    if (lp_probe_grey(&drill->probe, path->exit) != LP_BAND_CLOSED)
        return add_path(drill, path);
    drill->leads_inward = true;
    return LP_OK;
}

static lp_status try_way(lp_drill *drill, const double point[3], double turn, double dip) {
    const uint32_t number = drill->line_count++;
    if (number % drill->share_count != drill->share)
        return LP_OK;
    lp_hole_path path = line_from(point, turn, drill->start == LP_FROM_ROOF ? -dip : dip);
    path.number = number;
    if (!reach_wall(drill, &path, longest_approach))
        return LP_OK;
    if (drill->other) {
        const float *mouth = drill->other->from;
        double apart = distance(path.start, (const double[]){mouth[0], mouth[1], mouth[2]});
        path.penalty = drill->settings->vent_length / 2 * (1 - apart / drill->cavity_mm);
    }
    return offer(drill, &path);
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
    const lp_drill *drill;
    const double *way;
    double across[3], up[3]; /* unit vectors, square to the way */
    double starts[RAYS][3];
    double last_solid[RAYS]; /* how far along each ray it was; NAN: there has been none */
} ray_bundle;

void lp_drill_spread_rays(lp_drill *drill) {
    const double radius = drill->settings->vent_diameter / 2;
    for (int ring = 1, ray = 1; ring <= RINGS + 1; ring++) {
        double out = ring > RINGS ? radius + margin : 0.98 * radius * ring / RINGS;
        for (int i = 0; i < 6 * ring; i++, ray++) {
            double angle = 2 * M_PI * i / (6 * ring);
            drill->sides[ray][0] = out * lp_cos(angle);
            drill->sides[ray][1] = out * lp_sin(angle);
        }
    }
}

/* A level hole has the bottom of its rim on the floor, so that no shallow cup is left, or the top
 * of its rim at the roof. */
static void aim(ray_bundle *rays, const lp_hole_path *path, double radius) {
    const lp_levels *levels = rays->drill->probe.band->levels;
    const double *way = path->way;
    double flat = lp_hypot(way[0], way[1]), *axis = rays->starts[0];
    double *across = rays->across, *up = rays->up;
    memcpy(across, (double[]){-way[1] / flat, way[0] / flat, 0}, sizeof rays->across);
    memcpy(up, (double[]){-way[2] * across[1], way[2] * across[0], flat}, sizeof rays->up);
    advance(path->start, way, 0, axis);
    if (way[2] == 0 && rays->drill->start != LP_FROM_PLACE) {
        const lp_level *level = &levels->levels[lp_levels_at(levels, axis[2])];
        axis[2] = rays->drill->start == LP_FROM_ROOF
                      ? (double)level->top * levels->tick_mm - radius
                      : (double)(level->top - level->thickness) * levels->tick_mm + radius;
    }
    for (int ray = 1; ray < RAYS; ray++) {
        advance(axis, across, rays->drill->sides[ray][0], rays->starts[ray]);
        advance(rays->starts[ray], up, rays->drill->sides[ray][1], rays->starts[ray]);
    }
    for (int ray = 0; ray < RAYS; ray++)
        rays->last_solid[ray] = NAN;
}

static inline bool is_solid_along(const ray_bundle *rays, int ray, double along) {
    double point[3];
    advance(rays->starts[ray], rays->way, along, point);
    return is_solid(rays->drill, point);
}

/* A bit for each of `count` points of a line from `first` on, which is set where there is solid. */
static uint64_t solid_points(const lp_drill *drill, const lp_sampled_line *line, int first,
                             int count) {
    return drill->work->ctx->simd->ops->probe_line(&drill->probe, line, first, count);
}

static bool is_under_plate(const ray_bundle *rays, int ray, double along) {
    return rays->starts[ray][2] + along * rays->way[2] < 0;
}

/* How many of the first `count` rays are in solid, that far along. */
static int count_solid(ray_bundle *rays, int count, double along) {
    int solid = 0;
    for (int ray = 0; ray < count; ray++)
        solid += is_solid_along(rays, ray, along);
    return solid;
}

/* Counts side by side, one for each point: bit i of plane k is bit k of the count of point i. */
typedef struct {
    uint64_t planes[6];
} point_counts;

static_assert(INNER_RAYS < 1 << 6, "the counts have enough bits");

/* How many of the hole's own rays are in solid, at `count` points from `first` steps back on. */
static point_counts count_backward(const ray_bundle *rays, double step, int first, int count) {
    point_counts counts = {0};
    for (int ray = 0; ray < INNER_RAYS; ray++) {
        const lp_sampled_line line = {rays->starts[ray], rays->way, 0, -step};
        uint64_t carries = solid_points(rays->drill, &line, first, count);
        for (size_t k = 0; k < LP_COUNT(counts.planes); k++) {
            counts.planes[k] ^= carries;
            carries &= ~counts.planes[k];
        }
    }
    return counts;
}

static int count_at(const point_counts *counts, int point) {
    int count = 0;
    for (size_t k = 0; k < LP_COUNT(counts->planes); k++)
        count |= (int)(counts->planes[k] >> point & 1) << k;
    return count;
}

/* Backs into the cavity to where the mouth is most open, but not into its far wall. It tells how
 * many rays are `blocked` there. */
static double find_mouth(ray_bundle *rays, double diameter, double step, int *blocked) {
    enum { ROUGHNESS = 3 /* rays */, AT_ONCE = 32 /* points */ };
    double mouth = 0;
    point_counts counts = count_backward(rays, step, 0, AT_ONCE);
    int least = count_at(&counts, 0);
    for (int i = 1, solid = least; least && solid <= least + ROUGHNESS && i * step <= diameter;
         i++) {
        if (i % AT_ONCE == 0)
            counts = count_backward(rays, step, i, AT_ONCE);
        solid = count_at(&counts, i % AT_ONCE);
        mouth = solid < least ? -i * step : mouth;
        least = LP_MIN(least, solid);
    }
    const bool may_overrun = !count_solid(rays, INNER_RAYS, mouth - overrun);
    *blocked = may_overrun ? 0 : least;
    return may_overrun ? mouth - overrun : mouth;
}

/* The bundle's way from the mouth through the wall. Point i of a ray is at `mouth + i * step`. */
typedef struct {
    ray_bundle *rays;
    double mouth, step;
    int next[RAYS];           /* the first point of each that has not been looked at */
    double first_solid[RAYS]; /* as `last_solid` */
} march;

/* The first point that lies more than `along` along. */
static int point_beyond(const march *at, double along) {
    int i = LP_MAX((int)((along - at->mouth) / at->step) - 1, 0);
    while (at->mouth + i * at->step <= along)
        i++;
    return i;
}

/* Takes a ray on to the point before `end`. Returns false if it meets solid a second time: a
 * support, or another part. */
static bool follow(march *at, int ray, int end) {
    ray_bundle *rays = at->rays;
    const lp_sampled_line line = {rays->starts[ray], rays->way, at->mouth, at->step};
    for (int first = at->next[ray]; first < end; first += LP_LINE_POINTS) {
        uint64_t solid =
            solid_points(rays->drill, &line, first, LP_MIN(end - first, LP_LINE_POINTS));
        uint64_t entries = solid & ~(solid << 1), exits = solid & ~(solid >> 1);
        for (; entries; entries &= entries - 1, exits &= exits - 1) {
            const double entry = line.from + (first + __builtin_ctzll(entries)) * line.step;
            if (entry - rays->last_solid[ray] > least_gap)
                return false;
            if (isnan(at->first_solid[ray]))
                at->first_solid[ray] = entry;
            rays->last_solid[ray] = line.from + (first + __builtin_ctzll(exits)) * line.step;
        }
    }
    at->next[ray] = LP_MAX(at->next[ray], end);
    return true;
}

/* Follows all the rays until they are `clearance` beyond the wall, and gives where the hole's own
 * enter and leave that. `*last` begins as the end of the path's own line. Solid belongs to the wall
 * if it begins within `least_gap` of the wall's end so far. The margin goes first, since it is the
 * likeliest to meet something, and begins at the path's start. */
static bool march_through(ray_bundle *rays, double mouth, double *first, double *last) {
    march at = {rays, mouth, .step = step_of(rays->drill)};
    for (int ray = 0, start = point_beyond(&at, 0); ray < RAYS; ray++) {
        at.next[ray] = ray < INNER_RAYS ? 0 : start;
        at.first_solid[ray] = NAN;
    }
    for (double before = -INFINITY; before < *last;) {
        before = *last;
        const int end = point_beyond(&at, *last + clearance);
        for (int ray = RAYS; ray-- > 0;) {
            if (!follow(&at, ray, end))
                return false;
            if (ray >= INNER_RAYS)
                continue;
            if (is_under_plate(rays, ray, mouth) ||
                is_under_plate(rays, ray, mouth + (end - 1) * at.step))
                return false;
            if (at.first_solid[ray] - *last <= least_gap) {
                *first = fmin(*first, at.first_solid[ray] - at.step);
                *last = fmax(*last, rays->last_solid[ray]);
            }
        }
        if (*last - *first > rays->drill->settings->vent_length)
            return false;
    }
    for (int ray = 0; ray < INNER_RAYS; ray++)
        if (rays->last_solid[ray] > *last)
            return false;
    return true;
}

static bool is_in_frame(const ray_bundle *rays, int ray, double along) {
    return is_under_plate(rays, ray, along) || is_solid_along(rays, ray, along);
}

/* Moves the margin's rays on, and counts those that are in solid or under the plate. Returns
 * whether each has lately been so, which in a slanted hole they are not all at once. */
static bool is_ringed(ray_bundle *rays, double along, int *solid) {
    /* A hole that slants from a floor passes through the edge between the floor and the wall. */
    double lately = (rays->drill->start == LP_FROM_PLACE ? steepest_frame : 3) *
                    (rays->drill->settings->vent_diameter / 2 + margin);
    bool all = true;
    *solid = 0;
    for (int ray = INNER_RAYS; ray < RAYS; ray++) {
        if (is_in_frame(rays, ray, along)) {
            rays->last_solid[ray] = along;
            ++*solid;
        }
        all &= along - rays->last_solid[ray] <= lately;
    }
    return all;
}

/* Whether there is solid that far `aside` of a level hole's axis, at some height and depth. */
static bool has_wall(const ray_bundle *rays, double aside, double from, double to) {
    enum { HEIGHTS = 4 /* above the axis, and below it */ };
    double radius = rays->drill->settings->vent_diameter / 2, step = step_of(rays->drill);
    for (int height = -HEIGHTS; height <= HEIGHTS; height++)
        for (int i = 0; to - i * step >= from; i++) {
            double point[3];
            advance(rays->starts[0], rays->across, aside, point);
            advance(point, rays->up, 0.98 * radius * height / HEIGHTS, point);
            advance(point, rays->way, to - i * step, point);
            if (is_solid(rays->drill, point))
                return true;
        }
    return false;
}

/* Whether a level hole from a floor has solid above it, or one from a roof has solid below it. */
static bool has_far_rim(const ray_bundle *rays, double from, double to) {
    const lp_drill *drill = rays->drill;
    double outer = drill->settings->vent_diameter / 2 + margin, step = step_of(drill);
    for (int i = 0; to - i * step >= from; i++) {
        double point[3];
        advance(rays->starts[0], rays->up, drill->start == LP_FROM_ROOF ? -outer : outer, point);
        advance(point, rays->way, to - i * step, point);
        if (point[2] < 0 || is_solid(drill, point))
            return true;
    }
    return false;
}

/* Whether the part is wider than the hole, which comes out `last` along. A level hole from a floor
 * or a roof needs a wall that reaches past its two sides. It may be a notch in a low wall, unless
 * it is wider than its trap: that would cut a small part open. Any other hole needs solid all
 * around. */
static bool is_framed(ray_bundle *rays, double mouth, double last) {
    const lp_drill *drill = rays->drill;
    double outer = drill->settings->vent_diameter / 2 + margin, step = step_of(drill);
    double face = last - step - steepest_frame * outer;
    if (rays->way[2] == 0 && drill->start != LP_FROM_PLACE) {
        for (int count = (int)ceil(outer / margin), i = count; i > 0; i--)
            if (!has_wall(rays, outer * i / count, face, last + overrun) ||
                !has_wall(rays, -outer * i / count, face, last + overrun))
                return false;
        return !drill->is_small_trap || has_far_rim(rays, mouth - outer, last + overrun);
    }
    const double from = mouth - outer;
    int i = 0;
    while (from + i * step < face)
        i++;
    for (int ray = INNER_RAYS; ray < RAYS; ray++) {
        int latest = i - 1;
        while (latest >= 0 && !is_in_frame(rays, ray, from + latest * step))
            latest--;
        rays->last_solid[ray] = latest >= 0 ? from + latest * step : NAN;
    }
    for (int solid; from + i * step <= last + overrun; i++)
        if (is_ringed(rays, from + i * step, &solid))
            return true;
    return false;
}

/* Whether a bored path leaves less than the margin between itself and the cavity's other hole. */
static bool meets_other(const lp_drill *drill, const lp_hole_path *path) {
    enum { POINTS = 64 };
    const lp_hole *other = drill->other;
    double length = distance(path->from, path->to);
    for (int i = 0; other && i <= POINTS; i++) {
        double point[3], nearest[3], along = 0;
        for (int axis = 0; axis < 3; axis++) {
            point[axis] =
                other->from[axis] + (other->to[axis] - other->from[axis]) * (double)i / POINTS;
            along += (point[axis] - path->from[axis]) * path->way[axis];
        }
        advance(path->from, path->way, LP_CLAMP(along, 0, length), nearest);
        if (distance(point, nearest) < other->diameter + margin)
            return true;
    }
    return false;
}

static bool bore(const lp_drill *drill, lp_hole_path *path) {
    double radius = drill->settings->vent_diameter / 2, step = step_of(drill);
    ray_bundle rays = {.drill = drill, .way = path->way};
    aim(&rays, path, radius);
    int blocked_rays;
    double mouth = find_mouth(&rays, 2 * radius, step, &blocked_rays), first = NAN;
    double blocked = (double)blocked_rays / INNER_RAYS, last = path->wall;
    if (blocked > most_blocked || !march_through(&rays, mouth, &first, &last))
        return false;
    advance(rays.starts[0], path->way, mouth, path->from);
    advance(rays.starts[0], path->way, last + overrun, path->to);
    if (!is_framed(&rays, mouth, last) || meets_other(drill, path))
        return false;
    path->cost = fmax(last - first, path->wall) + blocked * drill->settings->vent_length;
    assert(path->cost >= path->wall);
    return path->bored = true;
}

/* As bore(), but where there are `borings`, a path is bored only the first time. */
static bool bore_once(const lp_drill *drill, lp_hole_path *path) {
    if (!drill->borings)
        return bore(drill, path);
    lp_boring *boring = &drill->borings[path->number];
    if (!boring->is_known) {
        *boring = (lp_boring){.is_known = true, .fits = bore(drill, path)};
        boring->cost = path->cost;
        memcpy(boring->from, path->from, sizeof path->from);
        memcpy(boring->to, path->to, sizeof path->to);
    }
    path->cost = boring->cost;
    memcpy(path->from, boring->from, sizeof path->from);
    memcpy(path->to, boring->to, sizeof path->to);
    return path->bored = boring->fits;
}

/* ---- Through a place ---- */

/* How far the line stays in void, or else in solid, from its start: forward if `step` is above 0.
 */
static double stretch_of(const lp_drill *drill, lp_hole_path line, double step, double farthest) {
    bool solid = is_solid(drill, line.start);
    for (int i = 1; fabs(i * step) <= farthest; i++) {
        double point[3];
        advance(line.start, line.way, i * step, point);
        if (point[2] < 0 || is_solid(drill, point) != solid)
            return i * step;
    }
    return copysign(farthest, step);
}

/* Adds the hole that a line through void leaves by, if it does: solid rings the line, and then
 * falls away. A hole that was drilled for a place is nearer than any other that could be, so a
 * second repair finds it first, and changes nothing. One under half as wide does not count. */
static lp_status offer_existing(lp_drill *drill, lp_hole_path line) {
    const lp_repair_settings *settings = drill->settings;
    double step = step_of(drill), through = settings->vent_length + settings->vent_diameter;
    double from = stretch_of(drill, line, -step, longest_approach + through);
    double to = stretch_of(drill, line, step, deepest_place + through + clearance);
    double nearest = INFINITY;
    bool is_wide = false; /* the core has been clear within the wall, and ever since */
    ray_bundle rays = {.drill = drill, .way = line.way};
    aim(&rays, &line, settings->vent_diameter / 2);
    for (int i = 1, solid; from + i * step < to - 2 * least_gap; i++) {
        double along = from + i * step;
        bool ringed = is_ringed(&rays, along, &solid);
        is_wide =
            !count_solid(&rays, CORE_RAYS, along) && (is_wide || 2 * solid > RAYS - INNER_RAYS);
        if (!ringed || !is_wide)
            continue;
        nearest = fmin(nearest, fabs(along));
        advance(line.start, line.way, along, line.exit);
        line.exists |= 2 * solid <= RAYS - INNER_RAYS &&
                       lp_probe_grey(&drill->probe, line.exit) == LP_BAND_OPEN;
    }
    line.cost = nearest - longest_approach;
    line.bored = true;
    return line.exists ? add_path(drill, &line) : LP_OK;
}

/* A path that opens a closed void comes before one that only goes through a wall. */
static lp_status offer_placed(lp_drill *drill, lp_hole_path *path) {
    if (lp_probe_grey(&drill->probe, path->start) != LP_BAND_CLOSED)
        path->penalty += drill->settings->vent_length;
    return offer(drill, path);
}

static lp_status try_line(lp_drill *drill, lp_hole_path line) {
    uint32_t grey = lp_probe_grey(&drill->probe, line.start);
    if (grey == LP_BAND_SOLID) {
        drill->obstacle = LP_MAX(drill->obstacle, LP_NO_THIN_WALL);
        double back = stretch_of(drill, line, -step_of(drill), drill->settings->vent_length);
        advance(line.start, line.way, back, line.start);
        bool is_void = line.start[2] >= 0 && !is_solid(drill, line.start);
        return is_void ? offer_placed(drill, &line) : LP_OK;
    }
    LP_TRY(offer_existing(drill, line));
    lp_hole_path there = line;
    if (!reach_wall(drill, &there, grey == LP_BAND_CLOSED ? deepest_place : longest_approach))
        return LP_OK;
    there.penalty = line.penalty += distance(line.start, there.start);
    LP_TRY(offer_placed(drill, &there));
    if (!(there.cost > 0) || there.wall > drill->settings->vent_length)
        return LP_OK;
    /* The place may be on the outside, and a hole is bored from within. */
    for (int axis = 0; axis < 3; axis++) {
        line.start[axis] = there.exit[axis];
        line.way[axis] = -there.way[axis];
    }
    return offer_placed(drill, &line);
}

/* Whether a place lies in void, less than `reach` above a floor, or below a roof if that is
 * negative. */
static bool is_near_floor(const lp_drill *drill, const double place[3], double reach) {
    lp_hole_path down = line_from(place, 0, copysign(M_PI / 2, reach));
    return !is_solid(drill, place) &&
           stretch_of(drill, down, step_of(drill), fabs(reach)) < fabs(reach);
}

/* A place on a floor or at a roof leaves no room for a level hole around it, so those are also
 * tried with the place on their rim. */
lp_status lp_drill_through(lp_drill *drill, const double place[3]) {
    double radius = drill->settings->vent_diameter / 2;
    for (int row = -DIPS; row <= DIPS; row++) {
        LP_TRY(lp_work_go_on(drill->work));
        double dip = M_PI / 2 * row / DIPS;
        int turns = 4 * (int)lround(SIDEWAYS / 4.0 * lp_cos(dip));
        for (int i = 0; i < LP_MAX(turns, 1); i++)
            for (int rim = row ? 0 : -1; rim <= (row ? 0 : 1); rim++) {
                const double point[] = {place[0], place[1], place[2] + rim * radius};
                lp_hole_path line = line_from(point, i ? 2 * M_PI * i / turns : 0, dip);
                line.penalty = rim && !is_near_floor(drill, place, rim * radius) ? radius : 0;
                if (point[2] > 0)
                    LP_TRY(try_line(drill, line));
            }
    }
    return LP_OK;
}

/* ---- Choosing ---- */

bool lp_drill_next(lp_drill *drill, lp_hole_path *path) {
    while (drill->paths.buffer.size && lp_work_go_on(drill->work) == LP_OK) {
        const size_t index = drill->paths.items->best;
        lp_hole_path *best = &drill->paths.items[index];
        drill->obstacle = LP_MAX(drill->obstacle, LP_NO_ROOM);
        *path = *best;
        assert(path->wall <= drill->settings->vent_length);
        if (path->bored || !bore_once(drill, best))
            forget(drill, index);
        else
            rank_from(drill, index);
        if (path->bored)
            return true;
    }
    return false;
}

void lp_drill_avoid(lp_drill *drill, const lp_hole_path *path) {
    lp_hole_path *all = drill->paths.items;
    for (size_t i = LP_ARRAY_COUNT(&drill->paths); i-- > 0;)
        if (distance(all[i].exit, path->exit) < drill->settings->vent_diameter / 2)
            forget(drill, i);
}
