#include "ops/repair/supports/scaffold.h"

#include "engine/context.h"

/* In mm: between two pillars; the upright rim of a foot; between tests for a cavity. */
static const double pillar_gap = 0.7, foot_rim = 0.3, cavity_step = 2.5;

static double area_of(double radius) {
    return M_PI * radius * radius;
}

/* A support's tip is its first strut. */
static lp_status note_strut(lp_scaffold *scaffold, const lp_strut *strut, uint32_t change) {
    uint32_t host;
    if (strut->role == LP_STRUT_TIP) {
        scaffold->tip_area = area_of(strut->bottom_radius);
        return lp_points_add(&scaffold->tips, strut->bottom, scaffold->err);
    }
    if (strut->role == LP_STRUT_JOIN &&
        lp_points_around(&scaffold->axes, strut->bottom, scaffold->pillar_radius, &host, 1))
        scaffold->pillars.items[host].tip_area += scaffold->tip_area;
    if (strut->role != LP_STRUT_PILLAR && strut->role != LP_STRUT_LEG)
        return LP_OK;
    bool is_leg = strut->role == LP_STRUT_LEG;
    lp_pillar pillar = {strut->top, strut->bottom.z, is_leg ? 0 : scaffold->tip_area, change,
                        .is_leg = is_leg};
    LP_TRY(LP_ARRAY_PUSH(&scaffold->pillars, &pillar, scaffold->err));
    return lp_points_add(&scaffold->axes, strut->top, scaffold->err);
}

lp_status lp_scaffold_init(lp_scaffold *scaffold, lp_proposal *proposal, const lp_space *space) {
    const lp_draft *draft = proposal->draft;
    const lp_stack *stack = draft->stack;
    const lp_repair_settings *settings = proposal->settings;
    const lp_levels *levels = &draft->levels;
    lp_pool *pool = proposal->work->ctx->pool;
    double pitch = fmax(stack->pixel_mm[0], stack->pixel_mm[1]);
    double layer = (double)levels->levels[levels->count - 1].top * levels->tick_mm / levels->count;
    lp_length margin = settings->check.margin;
    *scaffold = (lp_scaffold){proposal,
                              space,
                              proposal->work->err,
                              .clearance = settings->clearance,
                              .margin = margin.value * (margin.in_mm ? 1 : pitch) + pitch,
                              .least_radius = fmax(pitch, layer),
                              .pillars.buffer.pool = pool};
    scaffold->pillar_radius =
        fmax(fmax(settings->pillar, settings->tip) / 2, scaffold->least_radius);
    LP_TRY(lp_points_init(&scaffold->tips, stack, pool, scaffold->err));
    LP_TRY(lp_points_init(&scaffold->axes, stack, pool, scaffold->err));
    LP_TRY(lp_points_init(&scaffold->tried, stack, pool, scaffold->err));
    for (size_t i = space->struts; i < LP_ARRAY_COUNT(&draft->struts); i++)
        LP_TRY(note_strut(scaffold, &draft->struts.items[i], LP_NO_CHANGE));
    scaffold->old_tips = LP_ARRAY_COUNT(&scaffold->tips.all);
    return LP_OK;
}

void lp_scaffold_release(lp_scaffold *scaffold) {
    lp_points_release(&scaffold->tips);
    lp_points_release(&scaffold->axes);
    lp_points_release(&scaffold->tried);
    lp_buffer_release(&scaffold->pillars.buffer);
}

double lp_tip_radius(const lp_scaffold *scaffold, double scale) {
    return LP_CLAMP(scale * scaffold->proposal->settings->tip / 2, scaffold->least_radius,
                    scaffold->pillar_radius);
}

lp_status lp_scaffold_add(lp_scaffold *scaffold, lp_strut strut) {
    LP_TRY(LP_ARRAY_PUSH(&scaffold->proposal->struts, &strut, scaffold->err));
    return note_strut(scaffold, &strut, strut.change);
}

static bool is_within_margin(const lp_scaffold *scaffold, lp_xyz at, double radius) {
    const lp_stack *stack = scaffold->proposal->draft->stack;
    return fmin(fmin(at.x, stack->width * stack->pixel_mm[0] - at.x),
                fmin(at.y, stack->height * stack->pixel_mm[1] - at.y)) < radius + scaffold->margin;
}

bool lp_scaffold_clears(const lp_scaffold *scaffold, lp_strut strut) {
    if (is_within_margin(scaffold, strut.top, strut.top_radius) ||
        is_within_margin(scaffold, strut.bottom, strut.bottom_radius))
        return false;
    strut.top_radius += scaffold->clearance;
    strut.bottom_radius += scaffold->clearance;
    return lp_space_clears(scaffold->space, &strut);
}

bool lp_scaffold_fits_pillar(const lp_scaffold *scaffold, lp_xyz top, lp_strut *pillar) {
    const double radius = scaffold->pillar_radius, raft = lp_space_raft(scaffold->space, top);
    *pillar = (lp_strut){top,
                         {top.x, top.y, raft > 0 ? fmin(LP_RAFT_MM, top.z) : 0},
                         radius,
                         radius,
                         LP_STRUT_PILLAR,
                         .needs = LP_NO_CHANGE};
    if (top.z <= raft || !lp_scaffold_clears(scaffold, *pillar))
        return false;
    pillar->bottom.z = fmax(raft - LP_CELL_MM, 0);
    pillar->is_on_raft = raft > 0;
    return true;
}

lp_status lp_scaffold_add_pillar(lp_scaffold *scaffold, lp_strut pillar) {
    LP_TRY(lp_scaffold_add(scaffold, pillar));
    const double base = pillar.bottom.z, widest = scaffold->proposal->settings->foot / 2;
    lp_strut rim = pillar, slope = pillar;
    rim.role = slope.role = LP_STRUT_FOOT;
    slope.top.z = fmin(base + LP_FOOT_MM, pillar.top.z);
    rim.top.z = slope.bottom.z = fmin(base + foot_rim, slope.top.z);
    for (int thirds = 3; thirds > 0 && widest > pillar.top_radius; thirds--) {
        rim.top_radius = rim.bottom_radius = slope.bottom_radius =
            pillar.top_radius + (widest - pillar.top_radius) * thirds / 3;
        /* A wide foot near the rim of a raft would jut out over nothing. */
        if (pillar.is_on_raft
                ? thirds > 1
                : !lp_scaffold_clears(scaffold, rim) || !lp_scaffold_clears(scaffold, slope))
            continue;
        LP_TRY(lp_scaffold_add(scaffold, rim));
        return lp_scaffold_add(scaffold, slope);
    }
    return LP_OK;
}

bool lp_scaffold_has_gap(const lp_scaffold *scaffold, lp_xyz at) {
    uint32_t nearest;
    return !lp_points_around(&scaffold->axes, at, 2 * scaffold->pillar_radius + pillar_gap,
                             &nearest, 1);
}

bool lp_scaffold_is_shut_in(const lp_scaffold *scaffold, const lp_strut *strut) {
    const double height = strut->top.z - strut->bottom.z;
    const int tests = (int)(height / cavity_step) + 1;
    for (int i = 0; i < tests; i++) {
        lp_xyz at = lp_xyz_at(strut->top, strut->bottom, strut->top.z - height * (i + 0.5) / tests);
        if (!(strut->is_on_raft && at.z < LP_RAFT_MM) &&
            !lp_space_any(scaffold->space, lp_cell_at(at)) &&
            lp_space_is_cavity(scaffold->space, at))
            return true;
    }
    return false;
}
