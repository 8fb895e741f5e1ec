/* The tips that `support_at` asks for. Each goes to the nearest surface, unless a tip is there. */
#include "ops/repair/places.h"
#include "engine/print/places.h"
#include "ops/repair/supports/scaffold.h"

enum { REACH_CELLS = 5, MOST_TRIES = 12 };

/* In mm: how far from the place a tip that serves it can be; the least height of a whole support,
 * under which a second repair could not tell it from the part. */
static const double serving_distance = 1.6, least_height = 1.2;

/* Whether a region is thinner than a pillar, and widens downward. */
static bool is_cone(const lp_scaffold *scaffold, const lp_region_node *node) {
    const lp_draft *draft = scaffold->proposal->draft;
    const lp_region_graph *graph = draft->graph;
    const double area = node->pixels * draft->stack->pixel_mm[0] * draft->stack->pixel_mm[1];
    const uint32_t last = lp_levels_lower(&draft->levels, node->level, 0.3);
    const lp_region_node *lower = node;
    while (lower->level > last && lower->first_edge[LP_DOWNWARD] != LP_NO_NODE)
        lower =
            &graph->nodes.items[graph->edges.items[lower->first_edge[LP_DOWNWARD]].to[LP_DOWNWARD]];
    return node->pixels && area < 0.8 * M_PI * scaffold->pillar_radius * scaffold->pillar_radius &&
           lower->pixels >= 1.15 * node->pixels && lower->pixels <= 3 * node->pixels;
}

static bool has_tip(const lp_scaffold *scaffold, lp_xyz at) {
    const lp_draft *draft = scaffold->proposal->draft;
    const lp_region_graph *graph = draft->graph;
    const double *pitch = draft->stack->pixel_mm;
    const uint32_t end = graph->starts.items[lp_levels_at(&draft->levels, at.z + 1) + 1];
    for (uint32_t i = graph->starts.items[lp_levels_at(&draft->levels, at.z - 2)]; i < end; i++) {
        const lp_region_node *node = &graph->nodes.items[i];
        lp_xyz middle = {(node->left + node->right) * pitch[0] / 2,
                         (node->top + node->bottom) * pitch[1] / 2, 0};
        if (lp_xy_distance(at, middle) <= serving_distance && is_cone(scaffold, node))
            return true;
    }
    return lp_points_near(&scaffold->tips, at, REACH_CELLS * LP_CELL_MM);
}

/* The nearest voxel on an underside or a wall that has not been tried. */
static bool find_surface(const lp_scaffold *scaffold, lp_xyz at, lp_xyz *best) {
    enum { SIDE = 2 * REACH_CELLS + 1 };
    static const lp_cell ways[] = {{0, 0, -1}, {-1, 0, 0}, {1, 0, 0}, {0, -1, 0}, {0, 1, 0}};
    const lp_space *space = scaffold->space;
    const lp_cell centre = lp_cell_at(at);
    const double reach = REACH_CELLS * LP_CELL_MM;
    double least = reach;
    for (int i = 0; i < SIDE * SIDE * SIDE; i++) {
        lp_cell cell = {centre.x + i % SIDE - REACH_CELLS, centre.y + i / SIDE % SIDE - REACH_CELLS,
                        centre.z + i / SIDE / SIDE - REACH_CELLS};
        bool is_open = false;
        for (const lp_cell *way = ways; way < ways + LP_COUNT(ways); way++)
            is_open |=
                !lp_space_core(space, (lp_cell){cell.x + way->x, cell.y + way->y, cell.z + way->z});
        if (!is_open || !lp_space_core(space, cell))
            continue;
        lp_xyz middle = lp_space_middle(space, cell);
        double distance = lp_xyz_distance(at, middle);
        if (distance < least && !lp_points_near(&scaffold->tried, middle, 2 * LP_CELL_MM)) {
            least = distance;
            *best = middle;
        }
    }
    return least < reach;
}

static lp_status support_place(lp_scaffold *scaffold, size_t cause, lp_xyz at) {
    lp_tip tip = {.radius = lp_tip_radius(scaffold, 1), .least_height = least_height};
    bool added = false, has_surface = false;
    for (int resort = 0; resort < 2 && !added; resort++) {
        tip.may_land_on_part = resort;
        lp_points_clear(&scaffold->tried);
        for (int i = 0; i < MOST_TRIES && !added && find_surface(scaffold, at, &tip.at); i++) {
            has_surface = true;
            LP_TRY(lp_add_support(scaffold, cause, &tip, &added));
            LP_TRY(lp_points_add(&scaffold->tried, tip.at, scaffold->err));
        }
    }
    lp_points_clear(&scaffold->tried);
    if (!has_surface)
        scaffold->proposal->changes.items[cause].met |= 1U << LP_NO_SURFACE;
    return LP_OK;
}

static bool was_served(const lp_changes *made, const lp_change *asked) {
    for (const lp_change *old = made->items; old < made->items + LP_ARRAY_COUNT(made); old++)
        if (old->action == asked->action && old->kind == LP_ASKED_FOR &&
            old->place[0] == asked->place[0] && old->place[1] == asked->place[1] &&
            old->place[2] == asked->place[2])
            return true;
    return false;
}

lp_status lp_support_places(lp_scaffold *scaffold) {
    lp_proposal *proposal = scaffold->proposal;
    const lp_draft *draft = proposal->draft;
    const double *pitch = draft->stack->pixel_mm;
    const lp_model_frame frame = lp_model_frame_of(draft->stack, &draft->levels);
    const bool is_unclear = lp_places_are_unclear(proposal->settings);
    double mm[3];
    for (const char *rest = proposal->settings->support_at; lp_next_place(&rest, mm);) {
        lp_change asked = {&lp_support_action, .kind = LP_ASKED_FOR,
                           .place = {(float)mm[0], (float)mm[1], (float)mm[2]}};
        mm[2] += proposal->settings->raised.mm;
        uint32_t voxel[3] = {0};
        bool is_inside = !is_unclear && lp_model_voxel(&frame, mm, voxel);
        lp_xyz at = {(voxel[0] + 0.5) * pitch[0], (voxel[1] + 0.5) * pitch[1],
                     lp_levels_middle_mm(&draft->levels, draft->levels.of_layer[voxel[2]])};
        if (is_inside && was_served(proposal->made, &asked))
            continue;
        uint32_t layer = lp_draft_origin(draft, is_inside ? voxel[2] : 0);
        asked.cause = (lp_bounds){layer, layer, voxel[0], voxel[1], voxel[0] + 1, voxel[1] + 1};
        asked.met = is_inside ? 0 : 1U << (is_unclear ? LP_NOT_RAISED : LP_OUTSIDE);
        if (is_inside && has_tip(scaffold, at))
            asked.met = 1U << LP_HAS_TIP;
        LP_TRY(LP_ARRAY_PUSH(&proposal->changes, &asked, scaffold->err));
        if (!asked.met)
            LP_TRY(support_place(scaffold, LP_ARRAY_COUNT(&proposal->changes) - 1, at));
    }
    return LP_OK;
}
