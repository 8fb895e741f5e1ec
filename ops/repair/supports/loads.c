/* Tips on what is overloaded or sways.
 *
 * A tip on any region that is built on an overloaded cut adds to that cut. Those tips go as low as
 * they can, where they are short and help every later layer, and well apart, since most cuts fail
 * by bending. A swaying piece is held just under the height at which it starts to move too far. The
 * next round's check says whether that was enough. */
#include "engine/base/maths.h"
#include "engine/context.h"
#include "ops/repair/supports/scaffold.h"

enum {
    MANY_TIPS = 12,    /* beyond this, thicker ones are used */
    MOST_FAILURES = 60 /* for each kind of surface at each spacing */
};

static const double thick_scale = 1.5;
/* In mm. */
static const double spacings[] = {5, 3.2, 2, 1.3};
static const double sway_margin = 1, sway_window = 10, shortest_post = 1;

typedef struct {
    lp_scaffold *scaffold;
    lp_node_set piece; /* the regions that may get tips, in the order in which they are tried */
    lp_points held;    /* the cut's own contacts */
    LP_ARRAY(uint32_t) new_tips; /* the region of each tip of this round */

    /* For one finding. */
    size_t cause;
    lp_tip tip;
    int wanted, failures;
    double spacing;
    bool takes_walls;
} holding;

/* An underside slopes enough to leave a cone room. */
static bool is_surface(const holding *hold, lp_cell cell) {
    const lp_space *space = hold->scaffold->space;
    const int32_t x = cell.x, y = cell.y, z = cell.z;
    if (!z || !lp_space_core(space, cell))
        return false;
    if (!hold->takes_walls)
        return !lp_space_core(space, (lp_cell){x, y, z - 1}) &&
               !lp_space_any(space, (lp_cell){x, y, z - 3});
    return z * LP_CELL_MM > LP_FOOT_MM && !(lp_space_core(space, (lp_cell){x - 1, y, z}) &&
                                            lp_space_core(space, (lp_cell){x + 1, y, z}) &&
                                            lp_space_core(space, (lp_cell){x, y - 1, z}) &&
                                            lp_space_core(space, (lp_cell){x, y + 1, z}));
}

static lp_status try_cell(holding *hold, lp_cell cell) {
    lp_scaffold *scaffold = hold->scaffold;
    const lp_xyz at = hold->tip.at = lp_space_middle(scaffold->space, cell);
    if (lp_points_near(&scaffold->tips, at, hold->spacing) ||
        lp_points_near(&hold->held, at, hold->spacing) ||
        lp_points_near(&scaffold->tried, at, hold->spacing / 2) ||
        !lp_node_set_has(&hold->piece, lp_space_node(scaffold->space, at)))
        return LP_OK;
    bool added;
    LP_TRY(lp_add_support(scaffold, hold->cause, &hold->tip, &added));
    hold->wanted -= added;
    hold->failures += !added;
    return added ? LP_OK : lp_points_add(&scaffold->tried, at, scaffold->err);
}

static bool goes_on(const holding *hold) {
    return hold->wanted > 0 && hold->failures < MOST_FAILURES;
}

static lp_status try_region(holding *hold, const lp_region_node *node) {
    const lp_space *space = hold->scaffold->space;
    const double *pitch = space->draft->stack->pixel_mm;
    const double z = lp_levels_middle_mm(&space->draft->levels, node->level);
    const lp_cell first = lp_cell_at((lp_xyz){node->left * pitch[0], node->top * pitch[1], z});
    const lp_cell last = lp_cell_at((lp_xyz){node->right * pitch[0], node->bottom * pitch[1], z});
    if (lp_space_level(space, first.z) != node->level)
        return LP_OK;
    for (lp_cell cell = first; cell.y <= last.y; cell.y++)
        for (cell.x = first.x; cell.x <= last.x && goes_on(hold); cell.x++)
            if (is_surface(hold, cell))
                LP_TRY(try_cell(hold, cell));
    return LP_OK;
}

static lp_status try_spacings(holding *hold, size_t widest) {
    const lp_region_graph *graph = hold->scaffold->space->draft->graph;
    for (size_t i = widest; i < LP_COUNT(spacings) && hold->wanted > 0; i++) {
        lp_points_clear(&hold->scaffold->tried);
        hold->spacing = spacings[i] * fmax(2 * hold->scaffold->pillar_radius, 1);
        hold->failures = 0;
        for (size_t j = 0; j < LP_ARRAY_COUNT(&hold->piece.nodes) && goes_on(hold); j++)
            LP_TRY(try_region(hold, &graph->nodes.items[hold->piece.nodes.items[j]]));
    }
    return LP_OK;
}

/* Walls get tips only if no underside can, and only then may supports land on the part. */
static lp_status hold_piece(holding *hold) {
    const size_t widest = hold->wanted <= 3 ? 0 : hold->wanted <= 2 * MANY_TIPS ? 1 : 2;
    for (int resort = 0; resort < 4 && lp_unsupported(hold->scaffold, hold->cause); resort++) {
        hold->takes_walls = resort % 2;
        hold->tip.may_land_on_part = resort / 2;
        LP_TRY(try_spacings(hold, widest));
    }
    return LP_OK;
}

/* How many tips the piece has got in this round, for other findings. */
static lp_status count_new_tips(holding *hold, int *count) {
    const lp_scaffold *scaffold = hold->scaffold;
    for (size_t i = scaffold->old_tips + LP_ARRAY_COUNT(&hold->new_tips);
         i < LP_ARRAY_COUNT(&scaffold->tips.all); i++) {
        uint32_t node = lp_space_node(scaffold->space, scaffold->tips.all.items[i].at);
        LP_TRY(LP_ARRAY_PUSH(&hold->new_tips, &node, scaffold->err));
    }
    *count = 0;
    for (size_t i = 0; i < LP_ARRAY_COUNT(&hold->new_tips); i++)
        *count += lp_node_set_has(&hold->piece, hold->new_tips.items[i]);
    return LP_OK;
}

/* Leaves in the piece only the regions between two heights. */
static void keep_between(holding *hold, double low, double high) {
    const lp_draft *draft = hold->scaffold->proposal->draft;
    size_t kept = 0;
    for (size_t i = 0; i < LP_ARRAY_COUNT(&hold->piece.nodes); i++) {
        uint32_t node = hold->piece.nodes.items[i];
        double z = lp_levels_middle_mm(&draft->levels, draft->graph->nodes.items[node].level);
        hold->piece.holds.items[node] = z >= low && z <= high;
        if (hold->piece.holds.items[node])
            hold->piece.nodes.items[kept++] = node;
    }
    hold->piece.nodes.buffer.size = kept * sizeof *hold->piece.nodes.items;
}

lp_status lp_follow_contacts(const lp_scaffold *scaffold, const lp_finding *overload,
                             lp_node_set *above) {
    const lp_draft *draft = scaffold->proposal->draft;
    const uint32_t *level_of = draft->levels.of_layer;
    LP_TRY(lp_node_set_clear(above, draft->graph, scaffold->err));
    for (const lp_contact *at = overload->contacts;
         at < overload->contacts + overload->contact_count; at++)
        LP_TRY(lp_node_set_add(
            above, lp_region_node_at(draft->graph, level_of[at->layer], at->point[0], at->point[1]),
            scaffold->err));
    return lp_node_set_follow(above, draft->graph, LP_UPWARD, level_of[overload->load_layer],
                              scaffold->err);
}

static lp_status relieve(holding *hold, const lp_finding *overload) {
    lp_scaffold *scaffold = hold->scaffold;
    const lp_draft *draft = scaffold->proposal->draft;
    const double *pitch = draft->stack->pixel_mm;
    for (const lp_contact *at = overload->contacts;
         at < overload->contacts + overload->contact_count; at++) {
        lp_xyz place = {at->point[0] * pitch[0], at->point[1] * pitch[1],
                        lp_levels_middle_mm(&draft->levels, draft->levels.of_layer[at->layer])};
        LP_TRY(lp_points_add(&hold->held, place, scaffold->err));
    }
    LP_TRY(lp_follow_contacts(scaffold, overload, &hold->piece));
    /* A thin face does not share its load, so more tips help only on the posts under it. */
    if (overload->is_underside)
        keep_between(
            hold, 0,
            lp_levels_middle_mm(&draft->levels, draft->levels.of_layer[overload->load_layer]) -
                shortest_post);
    /* The ratio is of pull and bending, and more tips lessen both. One more, well away from the
     * others, does far more against bending than its area does. */
    const double excess = overload->graded_ratio / draft->settings->check.loads.overload_warning;
    const double lacking = fmax(1.15 * overload->needed_mm2 - overload->contact_mm2,
                                overload->contact_mm2 * fmin(excess - 1, 0.5) *
                                    (overload->contact_count >= MANY_TIPS));
    double radius = lp_tip_radius(scaffold, 1);
    if (lacking > MANY_TIPS * M_PI * radius * radius)
        radius = lp_tip_radius(scaffold, thick_scale);
    int placed;
    LP_TRY(count_new_tips(hold, &placed));
    double tips = fmax(lacking / (M_PI * radius * radius), LP_CLAMP(1 + lp_log2(excess), 1, 5));
    hold->wanted = (int)ceil(fmin(tips, 1e6)) - placed;
    hold->tip = (lp_tip){.radius = radius, .not_on = &hold->piece};
    return hold_piece(hold);
}

static lp_status steady(holding *hold, const lp_finding *sway) {
    lp_scaffold *scaffold = hold->scaffold;
    const lp_draft *draft = scaffold->proposal->draft;
    const lp_levels *levels = &draft->levels;
    const double top =
        lp_levels_middle_mm(levels, levels->of_layer[sway->first_layer]) - sway_margin;
    LP_TRY(lp_node_set_clear(&hold->piece, draft->graph, scaffold->err));
    LP_TRY(lp_node_set_add(&hold->piece,
                           lp_region_node_at(draft->graph, levels->of_layer[sway->show_layer],
                                             sway->point[0], sway->point[1]),
                           scaffold->err));
    LP_TRY(lp_node_set_follow(&hold->piece, draft->graph, LP_DOWNWARD, 0, scaffold->err));
    int placed;
    LP_TRY(count_new_tips(hold, &placed));
    keep_between(hold, top - sway_window, top);
    /* Other new tips may well have ended the sway. */
    hold->wanted = placed ? 0 : 2;
    hold->tip = (lp_tip){.radius = lp_tip_radius(scaffold, 1), .not_on = &hold->piece};
    return hold_piece(hold);
}

static lp_status hold_all(holding *hold, lp_kind kind) {
    lp_proposal *proposal = hold->scaffold->proposal;
    for (size_t i = 0; i < proposal->draft->chosen_count; i++) {
        const lp_finding *finding = lp_unsupported(hold->scaffold, i);
        if (!finding || finding->kind != kind)
            continue;
        hold->cause = i;
        lp_points_clear(&hold->held);
        LP_TRY(kind == LP_KIND_OVERLOAD ? relieve(hold, finding) : steady(hold, finding));
    }
    return LP_OK;
}

lp_status lp_support_loads(lp_scaffold *scaffold) {
    const lp_buffer empty = {.pool = scaffold->proposal->work->ctx->pool};
    holding hold = {scaffold, {{empty}, {empty}}, .new_tips = {empty}};
    lp_status status =
        lp_points_init(&hold.held, scaffold->proposal->draft->stack, empty.pool, scaffold->err);
    if (status == LP_OK)
        status = hold_all(&hold, LP_KIND_OVERLOAD);
    if (status == LP_OK)
        status = hold_all(&hold, LP_KIND_SWAY);
    lp_points_release(&hold.held);
    lp_node_set_release(&hold.piece);
    lp_buffer_release(&hold.new_tips.buffer);
    return status;
}
