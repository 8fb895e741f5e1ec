/* A lone tall pillar is far too limp. Each is tied to two others, in different directions, by
 * zigzags of thinner braces. Where it has no such neighbours, it gets legs of its own. */
#include "engine/base/maths.h"
#include "ops/repair/supports/scaffold.h"

enum { NEIGHBOURS_TRIED = 16, LEG_TURNS = 16 };

/* All in mm. */
static const double widest_tie = 7, least_rise = 3;
static const double most_untied = 6; /* at a pillar's top */

static const double brace_share = 0.6; /* of a pillar's width */
/* The sine of the angle between a pillar's two ties is at least this. */
static const double least_sine = 0.6;

static bool is_new_direction(const lp_scaffold *scaffold, const lp_pillar *pillar, lp_xyz to) {
    if (!pillar->tie_count)
        return true;
    lp_xyz at = pillar->top, tied = scaffold->pillars.items[pillar->tied_to[0]].top;
    double cross = (to.x - at.x) * (tied.y - at.y) - (to.y - at.y) * (tied.x - at.x);
    return fabs(cross) >= least_sine * lp_xy_distance(at, to) * lp_xy_distance(at, tied);
}

/* Brace `index` of the zigzag between two pillars, counted from the top. False below the last. */
static bool find_brace(const lp_scaffold *scaffold, const lp_pillar *own, const lp_pillar *other,
                       int index, lp_strut *brace) {
    const double rise = fmax(lp_xy_distance(own->top, other->top), least_rise);
    const double radius = fmax(brace_share * scaffold->pillar_radius, scaffold->least_radius);
    *brace = (lp_strut){index % 2 ? other->top : own->top,
                        index % 2 ? own->top : other->top,
                        radius,
                        radius,
                        LP_STRUT_BRACE,
                        .change = own->change,
                        .needs = other->change};
    brace->top.z = fmin(own->top.z, other->top.z + rise) - index * rise;
    brace->bottom.z = brace->top.z - rise;
    return brace->bottom.z >= fmax(own->bottom, other->bottom) + LP_FOOT_MM / 2;
}

/* The top brace must have room, and so must most of the others. */
static bool can_tie(const lp_scaffold *scaffold, const lp_pillar *own, const lp_pillar *other) {
    int clear = 0, count = 0;
    for (lp_strut brace; find_brace(scaffold, own, other, count, &brace); count++) {
        clear += lp_scaffold_clears(scaffold, brace);
        if (!clear)
            return false;
    }
    return count && 4 * clear >= 3 * count;
}

static lp_status tie(lp_scaffold *scaffold, uint32_t one, uint32_t other) {
    lp_pillar *own = &scaffold->pillars.items[one], *neighbour = &scaffold->pillars.items[other];
    lp_strut brace;
    for (int i = 0; find_brace(scaffold, own, neighbour, i, &brace); i++)
        if (lp_scaffold_clears(scaffold, brace))
            LP_TRY(lp_scaffold_add(scaffold, brace));
    own->tied_to[own->tie_count++] = other;
    if (neighbour->tie_count < 2 && own->top.z >= neighbour->top.z - most_untied &&
        is_new_direction(scaffold, neighbour, own->top))
        neighbour->tied_to[neighbour->tie_count++] = one;
    return LP_OK;
}

static lp_status tie_to_neighbours(lp_scaffold *scaffold, uint32_t index) {
    const lp_pillar *own = &scaffold->pillars.items[index];
    uint32_t near[NEIGHBOURS_TRIED];
    size_t count = lp_points_around(&scaffold->axes, own->top, widest_tie, near, NEIGHBOURS_TRIED);
    for (size_t i = 0; i < count && own->tie_count < 2; i++) {
        const lp_pillar *other = &scaffold->pillars.items[near[i]];
        if (lp_xy_distance(own->top, other->top) >= 3 * scaffold->pillar_radius &&
            other->top.z >= own->top.z - most_untied - least_rise &&
            is_new_direction(scaffold, own, other->top) && can_tie(scaffold, own, other))
            LP_TRY(tie(scaffold, index, near[i]));
    }
    return LP_OK;
}

/* A leg ends where the top brace meets it. */
static lp_status add_leg(lp_scaffold *scaffold, uint32_t index) {
    const lp_pillar own = scaffold->pillars.items[index];
    const double usual =
        LP_CLAMP((own.top.z - own.bottom) / 10, 3, 5) + scaffold->pillar_radius - 0.5;
    for (int i = 0; i < 2 * LEG_TURNS; i++) {
        double apart = i < LEG_TURNS ? usual : 1.5 * usual, turn = 2 * M_PI * i / LEG_TURNS;
        lp_xyz top = {own.top.x + apart * lp_cos(turn), own.top.y + apart * lp_sin(turn),
                      own.top.z - fmax(apart, least_rise)};
        lp_strut leg;
        if (!is_new_direction(scaffold, &own, top) || !lp_scaffold_has_gap(scaffold, top) ||
            !lp_scaffold_fits_pillar(scaffold, top, &leg) ||
            !can_tie(scaffold, &own, &(lp_pillar){top, .bottom = leg.bottom.z}) ||
            lp_scaffold_is_shut_in(scaffold, &leg))
            continue;
        leg.role = LP_STRUT_LEG;
        leg.change = own.change;
        LP_TRY(lp_scaffold_add_pillar(scaffold, leg));
        return tie(scaffold, index, (uint32_t)LP_ARRAY_COUNT(&scaffold->pillars) - 1);
    }
    return LP_OK;
}

static bool lacks_ties(const lp_scaffold *scaffold, uint32_t index) {
    const lp_pillar *pillar = &scaffold->pillars.items[index];
    return pillar->change != LP_NO_CHANGE && !pillar->is_leg && pillar->tie_count < 2 &&
           pillar->top.z - pillar->bottom > scaffold->proposal->settings->brace;
}

lp_status lp_brace_pillars(lp_scaffold *scaffold) {
    for (uint32_t i = 0; i < LP_ARRAY_COUNT(&scaffold->pillars); i++) {
        if (lacks_ties(scaffold, i))
            LP_TRY(tie_to_neighbours(scaffold, i));
        for (int legs = 0; legs < 2 && lacks_ties(scaffold, i); legs++)
            LP_TRY(add_leg(scaffold, i));
    }
    return LP_OK;
}
