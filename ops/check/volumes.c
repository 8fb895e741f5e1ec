/* The rules for what is connected in 3D: islands and their bodies, traps, cups, choked cavities. */
#include "ops/check/checker.h"

/* ---- Islands ---- */

/* The islands of a body were deferred to it. The lowest comes first, and carries the grade. */
static lp_status end_body(lp_checker *checker, lp_cluster *body, lp_fate how) {
    const lp_check_plan *plan = checker->plan;
    lp_found whole = lp_found_from(plan, LP_KIND_ISLAND, body);
    uint64_t graded = checker->findings.last_id + 1;
    lp_cluster island;
    for (bool first = true; lp_linker_take_deferred(&checker->plain, body, &island);
         first = false) {
        island.last_level = body->last_level;
        island.voxels = body->voxels;
        island.volume = body->volume;
        island.carries = body->carries;
        lp_found found = lp_found_from(plan, LP_KIND_ISLAND, &island);
        lp_finding *finding = &found.finding;
        finding->body = graded;
        finding->joins_layer = how == LP_CLUSTER_ANCHORS ? finding->last_layer + 1 : 0;
        for (int i = 0; i < 4; i++)
            finding->body_box[i] = whole.finding.box[i];
        LP_TRY(lp_checker_emit(checker, &found, first ? LP_SET_PLAIN : LP_SET_COUNT, body->group));
    }
    return LP_OK;
}

/* ---- Choked cavities ---- */

/* Wide void is where the box's middle fits. The cavity is all that the box then covers: the linker
 * has grown each level's area, and this adds the levels below and above. */
static lp_found found_choked(const lp_checker *checker, lp_cluster wide) {
    const lp_check_plan *plan = checker->plan;
    const lp_level *levels = plan->levels.levels;
    uint32_t low[2], high[2];
    lp_levels_around(&plan->levels, wide.first_level, plan->half_box_mm, low);
    lp_levels_around(&plan->levels, wide.last_level, plan->half_box_mm, high);
    uint64_t below = levels[wide.first_level].top - levels[wide.first_level].thickness -
                     (levels[low[0]].top - levels[low[0]].thickness);
    wide.volume += wide.peak_area * (below + levels[high[1]].top - levels[wide.last_level].top);
    wide.voxels +=
        (uint64_t)wide.peak_area * (wide.first_level - low[0] + high[1] - wide.last_level);
    wide.first_level = low[0];
    wide.last_level = high[1];
    wide.left -= LP_MIN(wide.left, plan->half_box[0]);
    wide.top -= LP_MIN(wide.top, plan->half_box[1]);
    wide.right = LP_MIN(wide.right + (uint32_t)plan->half_box[0], checker->work->stack->width);
    wide.bottom = LP_MIN(wide.bottom + (uint32_t)plan->half_box[1], checker->work->stack->height);
    return lp_found_from(plan, LP_KIND_CHOKED, &wide);
}

static lp_status emit_choked(lp_checker *checker, const lp_cluster *wide, bool closed) {
    lp_found found = found_choked(checker, *wide);
    found.finding.is_closed = closed;
    return lp_checker_emit(checker, &found, LP_SET_WIDE, wide->group);
}

/* Whether a wide cup stayed sealed for long after the plain cup had vented, or after its own floor
 * if there was none. Even a good hole takes some layers to grow as wide as the box. */
static bool outlasts_cup(const lp_check_plan *plan, const lp_cluster *wide) {
    const lp_level *levels = plan->levels.levels;
    uint32_t low[2];
    lp_levels_around(&plan->levels, wide->first_level, plan->half_box_mm, low);
    uint32_t vented = wide->sealed_levels ? wide->sealed_levels : low[0];
    uint64_t ticks = levels[wide->last_level].top - (vented ? levels[vented - 1].top : 0);
    return !lp_reaches(2 * plan->rules.vent, (double)ticks * plan->levels.tick_mm);
}

/* The plain clusters still stand as they were in the wide cluster's last level. */
static lp_status end_wide(lp_checker *checker, const lp_cluster *wide, lp_fate how) {
    const lp_check_plan *plan = checker->plan;
    double volume = found_choked(checker, *wide).finding.volume_mm3,
           side = plan->rules.lattice_gap * plan->rules.vent;
    /* The gaps in a lattice are little wider than the ways between them, and no layer shuts them
     * in. */
    bool is_lattice_gap = !wide->is_walled && !lp_reaches(volume, side * side * side);
    if (is_lattice_gap || !lp_reaches(volume, plan->rules.choked_volume))
        return LP_OK;
    if (how != LP_CLUSTER_CLOSES || wide->first_level == 0)
        return outlasts_cup(plan, wide) ? emit_choked(checker, wide, how == LP_CLUSTER_CLOSES)
                                        : LP_OK;
    if (wide->outer == LP_ANCHORED)
        return emit_choked(checker, wide, true);
    /* The void around it may yet turn out to be a trap, which would say it all. */
    return lp_linker_defer(&checker->plain, &checker->plain.clusters[wide->outer], wide,
                           checker->work->err);
}

/* ---- Traps and cups ---- */

static lp_status end_void(lp_checker *checker, lp_cluster *cluster, lp_fate how) {
    const lp_check_plan *plan = checker->plan;
    bool is_trap = how == LP_CLUSTER_CLOSES && cluster->first_level > 0;
    lp_found found = lp_found_from(plan, LP_KIND_TRAP, cluster);
    if (is_trap && lp_check_seeks(plan, LP_KIND_TRAP))
        LP_TRY(lp_checker_emit(checker, &found, LP_SET_PLAIN, cluster->group));
    if (lp_check_seeks(plan, LP_KIND_CUP)) {
        lp_finding *cup = &found.finding;
        cup->kind = LP_KIND_CUP;
        cup->trap = cup->id;
        cup->is_closed = how == LP_CLUSTER_CLOSES;
        LP_TRY(lp_checker_emit(checker, &found, LP_SET_PLAIN, cluster->group));
    }
    for (lp_cluster wide; lp_linker_take_deferred(&checker->plain, cluster, &wide);)
        if (!is_trap)
            LP_TRY(emit_choked(checker, &wide, true));
    return LP_OK;
}

/* ---- Each level ---- */

/* A cluster that is still going on ends with the print. */
static lp_status end_cluster(lp_checker *checker, const lp_linker *linker, lp_cluster *cluster,
                             lp_fate how) {
    if (linker == &checker->wide)
        return end_wide(checker, cluster, how);
    return cluster->solid ? end_body(checker, cluster, how) : end_void(checker, cluster, how);
}

static lp_status link_level(lp_checker *checker, lp_linker *linker, lp_region_set set, bool solids,
                            uint32_t level) {
    const lp_regions *regions = lp_checker_regions(checker, set).regions;
    const lp_stack *stack = checker->work->stack;
    uint8_t *roles, solid_role = !solids ? LP_ROLE_IGNORED : level ? LP_ROLE_LOOSE : LP_ROLE_ANCHOR;
    LP_TRY(LP_ARRAY_IN(&checker->roles, regions->count, &roles, checker->work->err));
    for (uint32_t i = 0; i < regions->count; i++) {
        const lp_region *region = &regions->regions[i];
        bool outside = lp_region_at_side(region, stack->width, stack->height);
        roles[i] = region->solid ? solid_role : outside ? LP_ROLE_ANCHOR : LP_ROLE_LOOSE;
    }
    LP_TRY(lp_linker_meet(linker, regions, roles, NULL, checker->work->err));
    for (uint32_t i = 1; i < linker->count; i++) {
        lp_fate fate = lp_linker_fate(linker, i);
        if (fate != LP_CLUSTER_GOES_ON)
            LP_TRY(end_cluster(checker, linker, &linker->clusters[i], fate));
    }
    return lp_linker_advance(linker, lp_checker_regions(checker, set),
                             checker->plan->levels.levels[level].thickness, checker->work->err);
}

/* Whether a level shuts in a region of wide void closely: the plain void around it reaches no side
 * of the screen, and at most one box beyond what the box covers. */
static bool is_walled(const lp_checker *checker, const lp_region *wide, const lp_region *plain) {
    const lp_stack *stack = checker->work->stack;
    int across = 3 * checker->plan->half_box[0], down = 3 * checker->plan->half_box[1];
    return !lp_region_at_side(plain, stack->width, stack->height) &&
           wide->left - plain->left <= across && plain->right - wide->right <= across &&
           wide->top - plain->top <= down && plain->bottom - wide->bottom <= down;
}

static void find_outer_voids(lp_checker *checker, uint32_t level) {
    const uint32_t *outer = lp_checker_outer(checker, LP_SET_WIDE);
    const lp_regions *plain = lp_checker_regions(checker, LP_SET_PLAIN).regions;
    const lp_regions *wides = lp_checker_regions(checker, LP_SET_WIDE).regions;
    for (uint32_t i = 0; i < wides->count; i++) {
        uint32_t index = checker->wide.cluster_of[i];
        if (index == LP_ANCHORED || index == LP_NO_CLUSTER)
            continue;
        lp_cluster *wide = &checker->wide.clusters[index];
        wide->is_walled |= is_walled(checker, &wides->regions[i], &plain->regions[outer[i]]);
        wide->outer = checker->plain.cluster_of[outer[i]];
        if (wide->outer != LP_ANCHORED)
            wide->sealed_levels = level + 1;
    }
}

static void find_black(lp_checker *checker) {
    lp_bytes input = checker->work->in[checker->plan->black_input];
    const uint32_t *outer = input.data;
    for (size_t i = 0; i < input.size / sizeof *outer; i++)
        checker->plain.clusters[checker->plain.cluster_of[outer[i]]].has_black = true;
}

lp_status lp_judge_volumes(lp_checker *checker, uint32_t level) {
    const lp_check_plan *plan = checker->plan;
    lp_linker *linker = &checker->plain;
    bool islands = lp_check_seeks(plan, LP_KIND_ISLAND);
    if (lp_check_seeks(plan, LP_KIND_CHOKED))
        LP_TRY(link_level(checker, &checker->wide, LP_SET_WIDE, false, level));
    LP_TRY(link_level(checker, linker, LP_SET_PLAIN,
                      islands || lp_check_seeks(plan, LP_KIND_OVERHANG), level));
    for (lp_cluster *cluster = linker->clusters + 1;
         islands && cluster < linker->clusters + linker->count; cluster++)
        if (cluster->solid && cluster->first_level == level)
            LP_TRY(lp_linker_defer(linker, cluster, cluster, checker->work->err));
    if (lp_check_seeks(plan, LP_KIND_CHOKED))
        find_outer_voids(checker, level);
    if (plan->black_input)
        find_black(checker);
    return LP_OK;
}

lp_status lp_finish_volumes(lp_checker *checker) {
    lp_linker *linkers[] = {&checker->wide, &checker->plain};
    for (size_t which = 0; which < LP_COUNT(linkers); which++)
        for (uint32_t i = 1; i < linkers[which]->count; i++)
            LP_TRY(end_cluster(checker, linkers[which], &linkers[which]->clusters[i],
                               LP_CLUSTER_GOES_ON));
    return LP_OK;
}
