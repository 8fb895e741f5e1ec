/* The rules for what is connected in 3D: islands and their bodies, traps, cups, choked cavities. */
#include "ops/check/state.h"

/* ---- Islands ---- */

/* Each island rides on its body, the lowest first, and that one carries the grade. */
static lp_status end_body(lp_survey *survey, lp_part *body, lp_fate how) {
    const lp_survey_plan *plan = survey->plan;
    lp_found whole = lp_found_from(plan, LP_KIND_ISLAND, body);
    uint64_t graded = survey->findings.last_id + 1;
    lp_part island;
    for (bool first = true; lp_linker_detach(&survey->parts, body, &island); first = false) {
        island.last_level = body->last_level;
        island.voxels = body->voxels;
        island.volume = body->volume;
        island.carries = body->carries;
        lp_found found = lp_found_from(plan, LP_KIND_ISLAND, &island);
        lp_finding *finding = &found.finding;
        finding->body = graded;
        finding->joins_layer = how == LP_PART_ANCHORS ? finding->last_layer + 1 : 0;
        for (int i = 0; i < 4; i++)
            finding->body_box[i] = whole.finding.box[i];
        LP_TRY(lp_survey_emit(survey, &found, first ? LP_SET_PARTS : LP_SET_COUNT, body->token));
    }
    return LP_OK;
}

/* ---- Choked cavities ---- */

/* Wide void is where the box's middle fits. The cavity is all that the box then covers: the linker
 * has grown each level's area, and this adds the levels below and above. */
static lp_found found_choked(const lp_survey *survey, lp_part wide) {
    const lp_survey_plan *plan = survey->plan;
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
    wide.right = LP_MIN(wide.right + (uint32_t)plan->half_box[0], survey->work->stack->width);
    wide.bottom = LP_MIN(wide.bottom + (uint32_t)plan->half_box[1], survey->work->stack->height);
    return lp_found_from(plan, LP_KIND_CHOKED, &wide);
}

static lp_status emit_choked(lp_survey *survey, const lp_part *wide, bool closed) {
    lp_found found = found_choked(survey, *wide);
    found.finding.is_closed = closed;
    return lp_survey_emit(survey, &found, LP_SET_WIDE, wide->token);
}

/* Whether a wide cup stayed sealed for long after the plain cup had vented, or after its own floor
 * if there was none. Even a good hole takes some layers to grow as wide as the box. */
static bool outlasts_cup(const lp_survey_plan *plan, const lp_part *wide) {
    const lp_level *levels = plan->levels.levels;
    uint32_t low[2];
    lp_levels_around(&plan->levels, wide->first_level, plan->half_box_mm, low);
    uint32_t vented = wide->sealed_levels ? wide->sealed_levels : low[0];
    uint64_t ticks = levels[wide->last_level].top - (vented ? levels[vented - 1].top : 0);
    return !lp_reaches(2 * plan->settings.vent, (double)ticks * plan->levels.tick_mm);
}

/* The plain parts still stand as they were in the wide part's last level. */
static lp_status end_wide(lp_survey *survey, const lp_part *wide, lp_fate how) {
    const lp_survey_plan *plan = survey->plan;
    double volume = found_choked(survey, *wide).finding.volume_mm3,
           side = plan->settings.lattice_gap * plan->settings.vent;
    /* The gaps in a lattice are little wider than the ways between them, and no layer shuts them
     * in. */
    bool is_lattice_gap = !wide->is_walled && !lp_reaches(volume, side * side * side);
    if (is_lattice_gap || !lp_reaches(volume, plan->settings.choked_volume))
        return LP_OK;
    if (how != LP_PART_CLOSES || wide->first_level == 0)
        return outlasts_cup(plan, wide) ? emit_choked(survey, wide, how == LP_PART_CLOSES) : LP_OK;
    if (wide->host == LP_ANCHORED)
        return emit_choked(survey, wide, true);
    /* The void around it may yet turn out to be a trap, which would say it all. */
    return lp_linker_attach(&survey->parts, &survey->parts.parts[wide->host], wide,
                            survey->work->err);
}

/* ---- Traps and cups ---- */

static lp_status end_void(lp_survey *survey, lp_part *part, lp_fate how) {
    const lp_survey_plan *plan = survey->plan;
    bool is_trap = how == LP_PART_CLOSES && part->first_level > 0;
    lp_found found = lp_found_from(plan, LP_KIND_TRAP, part);
    if (is_trap && lp_survey_seeks(plan, LP_KIND_TRAP))
        LP_TRY(lp_survey_emit(survey, &found, LP_SET_PARTS, part->token));
    if (lp_survey_seeks(plan, LP_KIND_CUP)) {
        lp_finding *cup = &found.finding;
        cup->kind = LP_KIND_CUP;
        cup->trap = cup->id;
        cup->is_closed = how == LP_PART_CLOSES;
        LP_TRY(lp_survey_emit(survey, &found, LP_SET_PARTS, part->token));
    }
    for (lp_part wide; lp_linker_detach(&survey->parts, part, &wide);)
        if (!is_trap)
            LP_TRY(emit_choked(survey, &wide, true));
    return LP_OK;
}

/* ---- Each level ---- */

/* A part that is still going on ends with the print. */
static lp_status end_part(lp_survey *survey, const lp_linker *linker, lp_part *part, lp_fate how) {
    if (linker == &survey->wide)
        return end_wide(survey, part, how);
    return part->solid ? end_body(survey, part, how) : end_void(survey, part, how);
}

static lp_status step(lp_survey *survey, lp_linker *linker, lp_survey_input input, bool solids,
                      uint32_t level) {
    const lp_regions *regions = lp_survey_input_of(survey, input).data;
    const lp_stack *stack = survey->work->stack;
    uint8_t *roles, solid_role = !solids ? LP_ROLE_IGNORED : level ? LP_ROLE_LOOSE : LP_ROLE_ANCHOR;
    LP_TRY(lp_survey_roles(survey, regions->count, &roles));
    for (uint32_t i = 0; i < regions->count; i++) {
        const lp_region *region = &regions->regions[i];
        bool outside = lp_region_at_side(region, stack->width, stack->height);
        roles[i] = region->solid ? solid_role : outside ? LP_ROLE_ANCHOR : LP_ROLE_LOOSE;
    }
    LP_TRY(lp_linker_meet(linker, regions, roles, NULL, survey->work->err));
    for (uint32_t i = 1; i < linker->count; i++) {
        lp_fate fate = lp_linker_fate(linker, i);
        if (fate != LP_PART_GOES_ON)
            LP_TRY(end_part(survey, linker, &linker->parts[i], fate));
    }
    return lp_linker_advance(linker, lp_survey_regions(survey, input),
                             survey->plan->levels.levels[level].thickness, survey->work->err);
}

/* Whether a level shuts in a region of wide void closely: the plain void around it reaches no side
 * of the screen, and at most one box beyond what the box covers. */
static bool is_walled(const lp_survey *survey, const lp_region *wide, const lp_region *plain) {
    const lp_stack *stack = survey->work->stack;
    int across = 3 * survey->plan->half_box[0], down = 3 * survey->plan->half_box[1];
    return !lp_region_at_side(plain, stack->width, stack->height) &&
           wide->left - plain->left <= across && plain->right - wide->right <= across &&
           wide->top - plain->top <= down && plain->bottom - wide->bottom <= down;
}

static void find_hosts(lp_survey *survey, uint32_t level) {
    lp_bytes hosts = lp_survey_input_of(survey, LP_IN_WIDE_HOSTS);
    const lp_regions *plain = lp_survey_input_of(survey, LP_IN_SOLID).data;
    const lp_regions *wides = lp_survey_input_of(survey, LP_IN_WIDE).data;
    for (size_t i = 0; i < hosts.size / sizeof(uint32_t); i++) {
        uint32_t index = survey->wide.part_of[i];
        if (index == LP_ANCHORED || index == LP_NO_PART)
            continue;
        lp_part *wide = &survey->wide.parts[index];
        uint32_t around = ((const uint32_t *)hosts.data)[i];
        wide->is_walled |= is_walled(survey, &wides->regions[i], &plain->regions[around]);
        wide->host = survey->parts.part_of[around];
        if (wide->host != LP_ANCHORED)
            wide->sealed_levels = level + 1;
    }
}

static void find_black(lp_survey *survey) {
    lp_bytes hosts = lp_survey_input_of(survey, LP_IN_BLACK_HOSTS);
    for (size_t i = 0; i < hosts.size / sizeof(uint32_t); i++)
        survey->parts.parts[survey->parts.part_of[((const uint32_t *)hosts.data)[i]]].has_black =
            true;
}

lp_status lp_judge_parts(lp_survey *survey, uint32_t level) {
    const lp_survey_plan *plan = survey->plan;
    lp_linker *linker = &survey->parts;
    bool islands = lp_survey_seeks(plan, LP_KIND_ISLAND);
    if (lp_survey_seeks(plan, LP_KIND_CHOKED))
        LP_TRY(step(survey, &survey->wide, LP_IN_WIDE, false, level));
    LP_TRY(step(survey, linker, LP_IN_SOLID, islands || lp_survey_seeks(plan, LP_KIND_OVERHANG),
                level));
    for (lp_part *part = linker->parts + 1; islands && part < linker->parts + linker->count; part++)
        if (part->solid && part->first_level == level)
            LP_TRY(lp_linker_attach(linker, part, part, survey->work->err));
    if (plan->input[LP_IN_WIDE_HOSTS])
        find_hosts(survey, level);
    if (plan->input[LP_IN_BLACK_HOSTS])
        find_black(survey);
    return LP_OK;
}

lp_status lp_finish_parts(lp_survey *survey) {
    lp_linker *linkers[] = {&survey->wide, &survey->parts};
    for (size_t which = 0; which < LP_COUNT(linkers); which++)
        for (uint32_t i = 1; i < linkers[which]->count; i++)
            LP_TRY(end_part(survey, linkers[which], &linkers[which]->parts[i], LP_PART_GOES_ON));
    return LP_OK;
}
