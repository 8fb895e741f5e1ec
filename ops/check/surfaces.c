/* The rules that judge a level by itself, or against those just below: overhang, weak, edge, empty
 * and height. */
#include "ops/check/state.h"

static lp_status emit_part(lp_survey *survey, lp_kind kind, lp_severity severity, lp_region_set set,
                           const lp_part *part) {
    lp_found found = lp_found_from(survey->plan, kind, part);
    found.finding.severity = severity;
    return lp_survey_emit(survey, &found, set, part->token);
}

static uint32_t thickness_of(const lp_survey *survey, uint32_t level) {
    return survey->plan->levels.levels[level].thickness;
}

/* ---- Overhang ---- */

static lp_status emit_overhang(lp_survey *survey, const lp_part *part) {
    return emit_part(survey, LP_KIND_OVERHANG, LP_SEVERITY_NOTE, LP_SET_OVERHANG, part);
}

/* Supports cut one underside into many patches. Patches of one region are one overhang if their
 * boxes lie within two supports' circles of each other, each of radius `reach`. */
static void group_patches(const lp_regions *patches, const uint32_t *hosts, const uint8_t *roles,
                          const uint32_t reach[2], uint32_t *leaders) {
    const uint32_t count = patches->count, across = 4 * reach[0], down = 4 * reach[1];
    for (uint32_t i = 0; i < count; i++)
        leaders[i] = i;
    for (uint32_t i = 0; i < count; i++) {
        const lp_region *a = &patches->regions[i], *b = a + 1;
        for (uint32_t j = i + 1;
             roles[i] == LP_ROLE_LOOSE && j < count && b->top <= a->bottom + down; j++, b++) {
            if (roles[j] != LP_ROLE_LOOSE || hosts[j] != hosts[i] || b->left > a->right + across ||
                a->left > b->right + across)
                continue;
            uint32_t one = lp_root_of(leaders, i), other = lp_root_of(leaders, j);
            leaders[LP_MAX(one, other)] = LP_MIN(one, other);
        }
    }
    for (uint32_t i = 0; i < count; i++)
        leaders[i] = leaders[leaders[i]];
}

static lp_status judge_overhangs(lp_survey *survey, uint32_t level) {
    const lp_survey_plan *plan = survey->plan;
    const lp_regions *patches = lp_survey_input_of(survey, LP_IN_OVERHANG).data;
    const uint32_t *hosts = lp_survey_input_of(survey, LP_IN_OVERHANG_HOSTS).data;
    lp_linker *linker = &survey->overhangs;
    uint8_t *roles;
    LP_TRY(lp_survey_roles(survey, patches->count, &roles));
    for (uint32_t i = 0; i < patches->count; i++) {
        bool large =
            lp_reaches(patches->regions[i].pixels * plan->pixel_mm2, plan->settings.overhang_area);
        bool floats = survey->parts.part_of[hosts[i]] != LP_ANCHORED;
        roles[i] = large && !floats ? LP_ROLE_LOOSE : LP_ROLE_IGNORED;
    }
    uint32_t *leaders;
    LP_TRY(LP_ARRAY_IN(&survey->leaders, patches->count, &leaders, survey->work->err));
    group_patches(patches, hosts, roles, plan->reach, leaders);
    LP_TRY(lp_linker_meet(linker, patches, roles, leaders, survey->work->err));
    for (uint32_t i = 1; i < linker->count; i++)
        if (lp_linker_fate(linker, i) != LP_PART_GOES_ON)
            LP_TRY(emit_overhang(survey, &linker->parts[i]));
    return lp_linker_advance(linker, lp_survey_regions(survey, LP_IN_OVERHANG),
                             thickness_of(survey, level), survey->work->err);
}

/* ---- Findings that gather regions without linking them ---- */

/* Adds region `index` of a level to `part`, which starts with it if it has no voxels. */
static lp_status gather(lp_survey *survey, lp_region_set set, lp_part *part, lp_level_regions from,
                        uint32_t index, uint32_t level) {
    lp_trail *trail = lp_survey_trail(survey, set);
    if (!part->voxels) {
        *part = lp_part_start(level);
        if (trail)
            LP_TRY(lp_trail_token(trail, &part->token, survey->work->err));
    }
    lp_part_add(part, from, index, level, thickness_of(survey, level));
    return trail ? lp_trail_note(trail, index, part->token, survey->work->err) : LP_OK;
}

static lp_status gather_solid(lp_survey *survey, lp_region_set set, lp_part *part,
                              lp_level_regions from, uint32_t level) {
    for (uint32_t i = 0; i < from.regions->count; i++)
        if (from.regions->regions[i].solid)
            LP_TRY(gather(survey, set, part, from, i, level));
    return LP_OK;
}

static lp_status end_edge(lp_survey *survey) {
    if (survey->edge.voxels)
        LP_TRY(emit_part(survey, LP_KIND_EDGE, LP_SEVERITY_WARNING, LP_SET_EDGE, &survey->edge));
    survey->edge.voxels = 0;
    return LP_OK;
}

static lp_status judge_edge(lp_survey *survey, uint32_t level) {
    lp_level_regions from = lp_survey_regions(survey, LP_IN_EDGE);
    return from.regions->count ? gather_solid(survey, LP_SET_EDGE, &survey->edge, from, level)
                               : end_edge(survey);
}

static bool is_too_high(const lp_survey *survey, uint32_t level) {
    const lp_survey_plan *plan = survey->plan;
    double z = survey->work->stack->layers[plan->levels.levels[level].first].of[LP_Z];
    return lp_survey_seeks(plan, LP_KIND_HEIGHT) && z > plan->settings.machine_height + 0.001;
}

/* The platform rises for empty layers too, so the finding spans every level that is too high. */
static lp_status end_height(lp_survey *survey) {
    lp_part *tall = &survey->tall;
    bool any = false;
    for (uint32_t level = 0; level < survey->plan->levels.count; level++) {
        if (!is_too_high(survey, level))
            continue;
        if (!any)
            tall->first_level = level;
        if (!tall->voxels)
            tall->peak_level = tall->first_level;
        tall->last_level = level;
        any = true;
    }
    return any ? emit_part(survey, LP_KIND_HEIGHT, LP_SEVERITY_ERROR,
                           tall->voxels ? LP_SET_TALL : LP_SET_COUNT, tall)
               : LP_OK;
}

/* ---- Weak ---- */

/* The area of a region, and of the largest that it rests on. */
typedef struct {
    uint32_t own, below;
} footing;

/* `how` says why region `index` of an input is weak. */
static lp_status emit_weak(lp_survey *survey, lp_survey_input input, uint32_t index, uint32_t level,
                           lp_finding how) {
    lp_region_set set = how.is_hair ? LP_SET_BLOCKS : LP_SET_WEAK;
    lp_part part = {0};
    LP_TRY(gather(survey, set, &part, lp_survey_regions(survey, input), index, level));
    lp_found found = lp_found_from(survey->plan, LP_KIND_WEAK, &part);
    found.finding.severity = LP_SEVERITY_WARNING;
    found.finding.contact_pixels = how.contact_pixels;
    found.finding.is_neck = how.is_neck;
    found.finding.is_hair = how.is_hair;
    return lp_survey_emit(survey, &found, set, part.token);
}

static lp_status judge_blocks(lp_survey *survey, uint32_t level) {
    const lp_survey_plan *plan = survey->plan;
    const lp_regions *blocks = lp_survey_input_of(survey, LP_IN_BLOCKS).data;
    for (uint32_t i = 0; i < blocks->count; i++)
        if (lp_reaches(blocks->regions[i].pixels * plan->pixel_mm2, plan->settings.weak_area))
            LP_TRY(emit_weak(survey, LP_IN_BLOCKS, i, level, (lp_finding){.is_hair = true}));
    return LP_OK;
}

static lp_status weigh_contact(lp_survey *survey, const lp_regions *regions, uint32_t index,
                               uint32_t level, uint32_t contact, uint32_t two_lower) {
    const lp_survey_plan *plan = survey->plan;
    const lp_check_rules *limits = &plan->settings;
    uint32_t pixels = regions->regions[index].pixels;
    bool by_share = lp_is_under_share(contact, pixels, limits->weak_share) &&
                    lp_reaches(pixels * plan->pixel_mm2, limits->weak_area);
    bool neck = lp_is_under_share(contact, LP_MIN(pixels, two_lower), limits->neck_share) &&
                !lp_reaches(contact * plan->pixel_mm2, limits->neck_area);
    if (!by_share && !neck)
        return LP_OK;
    return emit_weak(survey, LP_IN_SOLID, index, level,
                     (lp_finding){.contact_pixels = contact, .is_neck = !by_share});
}

static lp_status judge_weak(lp_survey *survey, const lp_regions *regions, uint32_t level) {
    lp_buffer *store = &survey->footings[level % 2];
    LP_TRY(lp_buffer_resize(store, sizeof(footing) * regions->count, survey->work->err));
    footing *footings = (footing *)store->data;
    const footing *lower = (const footing *)survey->footings[!(level % 2)].data;
    const lp_overlap *next = lp_regions_overlaps(regions);
    const lp_overlap *end = next + (level ? regions->overlap_count : 0);
    for (uint32_t i = 0; i < regions->count; i++) {
        uint32_t contact = 0, one_lower = 0, two_lower = 0;
        for (; next < end && next->upper == i; next++) {
            contact += next->pixels;
            one_lower = LP_MAX(one_lower, lower[next->lower].own);
            two_lower = LP_MAX(two_lower, lower[next->lower].below);
        }
        footings[i] = (footing){regions->regions[i].pixels, one_lower};
        if (contact && regions->regions[i].solid)
            LP_TRY(weigh_contact(survey, regions, i, level, contact, two_lower));
    }
    return judge_blocks(survey, level);
}

/* ---- Empty ---- */

typedef struct {
    uint32_t first, last;
} gap;

static lp_status end_gaps(lp_survey *survey, lp_severity severity) {
    const gap *gaps = (const gap *)survey->gaps.data;
    for (size_t i = 0; i < survey->gaps.size / sizeof(gap); i++) {
        lp_part part = {
            .first_level = gaps[i].first, .last_level = gaps[i].last, .peak_level = gaps[i].first};
        LP_TRY(emit_part(survey, LP_KIND_EMPTY, severity, LP_SET_COUNT, &part));
    }
    survey->gaps.size = 0;
    return LP_OK;
}

lp_status lp_judge_empty(lp_survey *survey, uint32_t level) {
    if (survey->lit)
        return LP_OK;
    gap *gaps = (gap *)survey->gaps.data;
    size_t count = survey->gaps.size / sizeof(gap);
    if (!count || gaps[count - 1].last + 1 != level)
        return lp_buffer_append(&survey->gaps, &(gap){level, level}, sizeof(gap),
                                survey->work->err);
    gaps[count - 1].last = level;
    return LP_OK;
}

/* ---- Each level ---- */

lp_status lp_judge_surfaces(lp_survey *survey, uint32_t level) {
    const lp_survey_plan *plan = survey->plan;
    const lp_regions *regions = lp_survey_input_of(survey, LP_IN_SOLID).data;
    uint32_t solid = 0;
    for (uint32_t i = 0; i < regions->count; i++)
        solid += regions->regions[i].solid * regions->regions[i].pixels;
    if (plan->settings.areas)
        LP_TRY(lp_buffer_append(&survey->areas, &solid, sizeof solid, survey->work->err));
    survey->any_solid |= solid > 0;
    if (solid)
        LP_TRY(end_gaps(survey, LP_SEVERITY_ERROR));
    if (lp_survey_seeks(plan, LP_KIND_OVERHANG))
        LP_TRY(judge_overhangs(survey, level));
    if (lp_survey_seeks(plan, LP_KIND_WEAK))
        LP_TRY(judge_weak(survey, regions, level));
    if (lp_survey_seeks(plan, LP_KIND_EDGE))
        LP_TRY(judge_edge(survey, level));
    if (is_too_high(survey, level))
        LP_TRY(gather_solid(survey, LP_SET_TALL, &survey->tall,
                            lp_survey_regions(survey, LP_IN_SOLID), level));

    static const lp_region_set gathered[] = {LP_SET_WEAK, LP_SET_BLOCKS, LP_SET_EDGE, LP_SET_TALL};
    for (size_t i = 0; i < LP_COUNT(gathered) && plan->request.choose; i++)
        LP_TRY(lp_trail_close_level(&survey->trails[gathered[i]], survey->work->err));
    return LP_OK;
}

lp_status lp_finish_surfaces(lp_survey *survey) {
    if (!survey->any_solid && survey->plan->request.reports)
        lp_work_warn(
            survey->work,
            "no pixel is solid, so there is nothing to judge, and perhaps nothing to print");
    for (uint32_t i = 1; i < survey->overhangs.count; i++)
        LP_TRY(emit_overhang(survey, &survey->overhangs.parts[i]));
    LP_TRY(end_edge(survey));
    LP_TRY(end_height(survey));
    return end_gaps(survey, LP_SEVERITY_NOTE);
}
