/* The way down from one tip. In the order in which they are preferred:
 *
 *      cone and pillar      cone, shaft and pillar      cone and join      a cone at each end
 *        ~~~~~~~~~             ~~~~~~~~~                 ~~~~~~~~~            ~~~~~~~~~
 *            ^                     ^                      ^    ^                  ^
 *            |                      \                     |   /                   |
 *            |                  ~~~~ |                    |  /                    v
 *           /_\                 ~~~~/_\                   |/                  ~~~~~~~~~
 *
 * The first three compete by the resin that they take. The last, which lands on the part, is tried
 * only if none of them fits. Nothing leans by more than 45°. */
#include <stdlib.h>

#include "engine/base/maths.h"
#include "engine/base/sort.h"
#include "ops/repair/supports/scaffold.h"

enum {
    TURNS = 8,            /* of a leaning cone */
    WAYS = 1 + 2 * TURNS, /* upright, and at two slopes */
    CONES_TRIED = 4,      /* of those that fit */
    SHAFT_TURNS = 12,
    SHAFT_STEPS = 5,
    HOSTS_TRIED = 12
};

/* All in mm. */
static const double cone_height = 2;
static const double bare_height = 0.6; /* of a cone's end, which cannot keep clear of the part */
static const double shaft_step = 1.3;  /* sideways */
static const double longest_join = 8;
static const double least_on_part = 1.2, tallest_on_part = 25, widest_on_part = 6;
/* A route's cost is its length, and these. */
static const double foot_cost = 2, crowding_cost = 30;

/* A pillar carries tips of up to this share of its own area. */
static const double pillar_share = 0.8;

typedef struct {
    lp_strut struts[4];
    int count;
    double cost;
    lp_landing landing;
} route;

typedef struct {
    const lp_scaffold *scaffold;
    const lp_tip *tip;
    route best;
    bool met_cavity;
    /* A shorter support on the part could not be cut, and would close a gap that may be meant. It
     * is made only under an island, which cannot print without it. */
    bool may_weld;
} search;

/* How far it goes in X and Y for each millimetre down. */
typedef struct {
    double x, y, merit;
} way;

static lp_xyz along(lp_xyz from, way down, double drop) {
    return (lp_xyz){from.x + down.x * drop, from.y + down.y * drop, from.z - drop};
}

static int better_first(const void *one, const void *other) {
    const way *a = one, *b = other;
    if (a->merit != b->merit)
        return a->merit > b->merit ? -1 : 1;
    return a->x != b->x ? (a->x > b->x) - (a->x < b->x) : (a->y > b->y) - (a->y < b->y);
}

/* A tip that stands square on the surface leaves the least mark, and an upright one is stiffest. */
static void list_ways(const search *at, way ways[WAYS]) {
    lp_xyz normal = lp_space_normal(at->scaffold->space, at->tip->at);
    double length = fmax(lp_xyz_distance(normal, (lp_xyz){0}), 1);
    double facing = lp_atan2(normal.y, normal.x);
    for (int i = 0; i < WAYS; i++) {
        double slope = !i ? 0 : i <= TURNS ? 0.5 : 1, turn = facing + 2 * M_PI * i / TURNS;
        way *one = &ways[i];
        *one = (way){slope * lp_cos(turn), slope * lp_sin(turn), 0};
        one->merit =
            (one->x * normal.x + one->y * normal.y - normal.z) / length / lp_hypot(1, slope) -
            0.25 * slope;
    }
    lp_sort(ways, WAYS, sizeof *ways, better_first);
}

static lp_strut shaft(const search *at, lp_xyz top, lp_xyz bottom, lp_strut_role role) {
    double radius = at->scaffold->pillar_radius;
    return (lp_strut){top, bottom, radius, radius, role, .needs = LP_NO_CHANGE};
}

/* A cone from its point to its wide end, either way up. One that is cut short stays as slim. */
static lp_strut cone(const search *at, lp_xyz point, lp_xyz wide) {
    double small = at->tip->radius, share = fabs(point.z - wide.z) / cone_height;
    double large = small + (at->scaffold->pillar_radius - small) * share;
    return point.z >= wide.z
               ? (lp_strut){point, wide, small, large, LP_STRUT_CONE, .needs = LP_NO_CHANGE}
               : (lp_strut){wide, point, large, small, LP_STRUT_CONE, .needs = LP_NO_CHANGE};
}

/* Its clearance grows from none near the point to all of it at the full height. */
static bool cone_clears(const search *at, lp_xyz point, lp_xyz wide) {
    double height = fabs(point.z - wide.z);
    if (height <= bare_height)
        return true;
    lp_strut shape = cone(at, point, wide);
    double gap = at->scaffold->clearance * (height - bare_height) / (cone_height - bare_height);
    bool points_up = point.z > wide.z;
    double z = point.z + (points_up ? -bare_height : bare_height);
    double radius = lp_strut_radius(&shape, z);
    *(points_up ? &shape.top : &shape.bottom) = lp_xyz_at(point, wide, z);
    *(points_up ? &shape.top_radius : &shape.bottom_radius) = radius;
    *(points_up ? &shape.bottom_radius : &shape.top_radius) += gap;
    return lp_space_clears(at->scaffold->space, &shape);
}

/* Takes a route that is cheaper than the best so far, unless it stands in a cavity. */
static void offer(search *at, const route *other) {
    if (at->tip->at.z - other->struts[other->count - 1].bottom.z < at->tip->least_height)
        return;
    for (int i = 0; i < other->count; i++)
        if (lp_scaffold_is_shut_in(at->scaffold, &other->struts[i])) {
            at->met_cavity = true;
            return;
        }
    at->best = *other;
}

/* ---- To the plate ---- */

static void try_pillar(search *at, lp_strut upper, lp_xyz top) {
    const lp_scaffold *scaffold = at->scaffold;
    const double lean = lp_xyz_distance(upper.bottom, top);
    route one = {{upper}, 1, .cost = 2 * lean + top.z + foot_cost};
    if (one.cost >= at->best.cost || (lean > 0 && top.z < LP_FOOT_MM))
        return;
    if (!lp_scaffold_has_gap(scaffold, top))
        one.cost += crowding_cost;
    if (lean > 0)
        one.struts[one.count++] = shaft(at, upper.bottom, top, LP_STRUT_SHAFT);
    if (one.cost >= at->best.cost || (lean > 0 && !lp_scaffold_clears(scaffold, one.struts[1])) ||
        !lp_scaffold_fits_pillar(scaffold, top, &one.struts[one.count]))
        return;
    one.landing = one.struts[one.count++].is_on_raft ? LP_ON_RAFT : LP_ON_PLATE;
    offer(at, &one);
}

static void try_pillars(search *at, lp_strut upper) {
    try_pillar(at, upper, upper.bottom);
    for (int step = 1; step <= SHAFT_STEPS; step++)
        for (int i = 0; i < SHAFT_TURNS; i++) {
            double turn = 2 * M_PI * (i + step / 2.0) / SHAFT_TURNS;
            try_pillar(
                at, upper,
                along(upper.bottom, (way){lp_cos(turn), lp_sin(turn), 0}, step * shaft_step));
        }
}

static void try_joins(search *at, lp_strut upper) {
    const lp_scaffold *scaffold = at->scaffold;
    const double radius = scaffold->pillar_radius, tip = at->tip->radius;
    uint32_t near[HOSTS_TRIED];
    size_t count =
        lp_points_around(&scaffold->axes, upper.bottom, longest_join / sqrt(2), near, HOSTS_TRIED);
    for (size_t i = 0; i < count; i++) {
        const lp_pillar *host = &scaffold->pillars.items[near[i]];
        lp_xyz joint = host->top;
        joint.z = fmin(joint.z, upper.bottom.z - lp_xy_distance(upper.bottom, joint));
        double length = lp_xyz_distance(upper.bottom, joint);
        route one = {{upper, shaft(at, upper.bottom, joint, LP_STRUT_JOIN)},
                     2,
                     2 * length + foot_cost,
                     LP_ON_SUPPORT};
        one.struts[1].needs = host->change;
        if (one.cost < at->best.cost && length <= longest_join &&
            joint.z >= host->bottom + LP_FOOT_MM &&
            host->tip_area + M_PI * tip * tip <= pillar_share * M_PI * radius * radius &&
            lp_scaffold_clears(scaffold, one.struts[1]))
            offer(at, &one);
    }
}

/* A tip that is too low for a whole cone gets as much of one as fits above the plate. */
static void try_cones(search *at, const way ways[WAYS]) {
    const lp_xyz point = at->tip->at;
    const double height = fmin(cone_height, point.z);
    for (int i = 0, tried = 0; i < WAYS && tried < CONES_TRIED; i++) {
        lp_xyz wide = along(point, ways[i], height);
        if (!cone_clears(at, point, wide))
            continue;
        tried++;
        lp_strut upper = cone(at, point, wide);
        if (lp_scaffold_is_shut_in(at->scaffold, &upper)) {
            at->met_cavity = true;
        } else if (point.z <= cone_height) {
            offer(at, &(route){{upper}, 1, 0, LP_ON_PLATE});
        } else {
            try_joins(at, upper);
            try_pillars(at, upper);
        }
        if (at->best.cost < crowding_cost + point.z)
            return;
    }
}

/* ---- To the part ---- */

/* The first solid voxel along a way, beyond the tip's own body. */
static bool find_ground(const search *at, way down, lp_xyz *ground) {
    const lp_space *space = at->scaffold->space;
    const lp_xyz point = at->tip->at;
    const double slope = lp_hypot(down.x, down.y), step = LP_CELL_MM / 2;
    bool has_left = at->tip->is_lowest;
    for (int i = 1;
         i * step <= fmin(tallest_on_part, point.z) && i * step * slope <= widest_on_part; i++) {
        lp_cell cell = lp_cell_at(along(point, down, i * step));
        bool is_solid = lp_space_core(space, cell);
        has_left |= !is_solid;
        if (!is_solid || !has_left)
            continue;
        *ground = lp_space_middle(space, cell);
        double drop = point.z - ground->z;
        if (drop > 0 && lp_xy_distance(point, *ground) <= drop)
            return true;
    }
    return false;
}

static void try_part(search *at, way down) {
    const lp_space *space = at->scaffold->space;
    const lp_xyz point = at->tip->at;
    lp_xyz ground;
    if (!find_ground(at, down, &ground) || (!at->may_weld && point.z - ground.z < least_on_part))
        return;
    const double drop = point.z - ground.z, height = fmin(cone_height, drop / 2);
    const lp_xyz high = lp_xyz_at(point, ground, point.z - height);
    const lp_xyz low = lp_xyz_at(point, ground, ground.z + height);
    route one = {
        {cone(at, point, high), shaft(at, high, low, LP_STRUT_SHAFT), cone(at, ground, low)},
        3,
        drop + 4 * lp_xy_distance(point, ground),
        LP_ON_PART};
    if (height < cone_height)
        one.struts[--one.count - 1] = one.struts[2];
    if (one.cost >= at->best.cost || !cone_clears(at, point, high) ||
        !cone_clears(at, ground, low) ||
        (one.count == 3 && !lp_scaffold_clears(at->scaffold, one.struts[1])))
        return;
    uint32_t node = lp_space_node(space, ground);
    if (node != LP_NO_NODE && space->draft->graph->nodes.items[node].is_bonded &&
        !(at->tip->not_on && lp_node_set_has(at->tip->not_on, node)))
        offer(at, &one);
}

/* In a gap too narrow for the grid, the nearest empty cell stands for the place. */
static bool opens_into_cavity(const search *at) {
    const lp_space *space = at->scaffold->space;
    const lp_xyz point = at->tip->at;
    for (int reach = 1; reach <= 12; reach++)
        for (int i = 0; i < 27; i++) {
            int x = i % 3 - 1, y = i / 3 % 3 - 1, z = i / 9 - 1;
            double step = reach * LP_CELL_MM;
            lp_xyz near = {point.x + x * step, point.y + y * step, point.z + z * step};
            if (!lp_space_any(space, lp_cell_at(near)))
                return lp_space_is_cavity(space, near);
        }
    return true;
}

/* ---- The change ---- */

/* The tip goes on upward into the part, so that all of it bears even where the part begins as one
 * pixel. */
static lp_status add_route(lp_scaffold *scaffold, size_t cause, const lp_tip *tip,
                           const route *best) {
    lp_proposal *proposal = scaffold->proposal;
    const lp_draft *draft = proposal->draft;
    const double *pitch = draft->stack->pixel_mm;
    const uint32_t index = (uint32_t)LP_ARRAY_COUNT(&proposal->changes);
    const uint32_t layer = draft->levels.levels[lp_levels_at(&draft->levels, tip->at.z)].first;
    lp_change change = proposal->changes.items[cause];
    change.met = 0;
    change.support = (lp_support){.landing = best->landing, .tip_mm = (float)(2 * tip->radius)};
    change.inside[0] = (uint32_t)(tip->at.x / pitch[0]);
    change.inside[1] = (uint32_t)(tip->at.y / pitch[1]);
    change.inside[2] = lp_draft_origin(draft, layer);
    LP_TRY(LP_ARRAY_PUSH(&proposal->changes, &change, scaffold->err));
    proposal->changes.items[cause].support.is_served = true;
    lp_xyz buried = {tip->at.x, tip->at.y, tip->at.z + (tip->is_lowest ? 0.21 : 0.11)};
    LP_TRY(lp_scaffold_add(scaffold, (lp_strut){buried, tip->at, tip->radius, tip->radius,
                                                LP_STRUT_TIP, false, index, LP_NO_CHANGE}));
    for (int i = 0; i < best->count; i++) {
        lp_strut strut = best->struts[i];
        strut.change = index;
        LP_TRY(strut.role == LP_STRUT_PILLAR ? lp_scaffold_add_pillar(scaffold, strut)
                                             : lp_scaffold_add(scaffold, strut));
    }
    return LP_OK;
}

lp_status lp_add_support(lp_scaffold *scaffold, size_t cause, const lp_tip *tip, bool *added) {
    LP_TRY(lp_work_go_on(scaffold->proposal->work));
    search at = {scaffold, tip, .best.cost = INFINITY,
                 .may_weld = scaffold->proposal->changes.items[cause].kind == LP_KIND_ISLAND};
    way ways[WAYS];
    list_ways(&at, ways);
    try_cones(&at, ways);
    if (!at.best.count && !at.met_cavity)
        at.met_cavity = opens_into_cavity(&at);
    if (!at.best.count && !at.met_cavity && tip->may_land_on_part)
        for (int i = 0; i < WAYS; i++)
            try_part(&at, ways[i]);
    *added = at.best.count > 0;
    if (*added)
        return add_route(scaffold, cause, tip, &at.best);
    scaffold->proposal->changes.items[cause].met |= 1U
                                                    << (at.met_cavity ? LP_IN_CAVITY : LP_NO_WAY);
    return LP_OK;
}
