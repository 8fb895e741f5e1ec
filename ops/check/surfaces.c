/* The rules that judge a level by itself, or against those just below: overhang, weak, edge, empty
 * and height. */
#include "ops/check/checker.h"

static lp_status emit_cluster(lp_checker *checker, lp_kind kind, lp_severity severity,
                              lp_region_set set, const lp_cluster *cluster) {
    lp_found found = lp_found_from(checker->plan, kind, cluster);
    found.finding.severity = severity;
    return lp_checker_emit(checker, &found, set, cluster->group);
}

static uint32_t thickness_of(const lp_checker *checker, uint32_t level) {
    return checker->plan->levels.levels[level].thickness;
}

/* ---- Overhang ---- */

static lp_status emit_overhang(lp_checker *checker, const lp_cluster *cluster) {
    return emit_cluster(checker, LP_KIND_OVERHANG, LP_SEVERITY_NOTE, LP_SET_OVERHANG, cluster);
}

/* Supports cut one underside into many patches. Patches of one region are one overhang if their
 * boxes lie within two supports' circles of each other, each of radius `reach`. */
static void group_patches(const lp_regions *patches, const uint32_t *outer, const uint8_t *roles,
                          const uint32_t reach[2], uint32_t *leaders) {
    const uint32_t count = patches->count, across = 4 * reach[0], down = 4 * reach[1];
    for (uint32_t i = 0; i < count; i++)
        leaders[i] = i;
    for (uint32_t i = 0; i < count; i++) {
        const lp_region *a = &patches->regions[i], *b = a + 1;
        for (uint32_t j = i + 1;
             roles[i] == LP_ROLE_LOOSE && j < count && b->top <= a->bottom + down; j++, b++) {
            if (roles[j] != LP_ROLE_LOOSE || outer[j] != outer[i] || b->left > a->right + across ||
                a->left > b->right + across)
                continue;
            uint32_t one = lp_root_of(leaders, i), other = lp_root_of(leaders, j);
            leaders[LP_MAX(one, other)] = LP_MIN(one, other);
        }
    }
    for (uint32_t i = 0; i < count; i++)
        leaders[i] = leaders[leaders[i]];
}

static lp_status judge_overhangs(lp_checker *checker, uint32_t level) {
    const lp_check_plan *plan = checker->plan;
    const lp_regions *patches = lp_checker_regions(checker, LP_SET_OVERHANG).regions;
    const uint32_t *outer = lp_checker_outer(checker, LP_SET_OVERHANG);
    lp_linker *linker = &checker->overhangs;
    uint8_t *roles;
    LP_TRY(LP_ARRAY_IN(&checker->roles, patches->count, &roles, checker->work->err));
    for (uint32_t i = 0; i < patches->count; i++) {
        bool large =
            lp_reaches(patches->regions[i].pixels * plan->pixel_mm2, plan->rules.overhang_area);
        bool floats = checker->plain.cluster_of[outer[i]] != LP_ANCHORED;
        roles[i] = large && !floats ? LP_ROLE_LOOSE : LP_ROLE_IGNORED;
    }
    uint32_t *leaders;
    LP_TRY(LP_ARRAY_IN(&checker->leaders, patches->count, &leaders, checker->work->err));
    group_patches(patches, outer, roles, plan->reach, leaders);
    LP_TRY(lp_linker_meet(linker, patches, roles, leaders, checker->work->err));
    for (uint32_t i = 1; i < linker->count; i++)
        if (lp_linker_fate(linker, i) != LP_CLUSTER_GOES_ON)
            LP_TRY(emit_overhang(checker, &linker->clusters[i]));
    return lp_linker_advance(linker, lp_checker_regions(checker, LP_SET_OVERHANG),
                             thickness_of(checker, level), checker->work->err);
}

/* ---- Findings that gather regions without linking them ---- */

/* Adds region `index` of a level to `cluster`, which starts with it if it has no voxels. */
static lp_status gather(lp_checker *checker, lp_region_set set, lp_cluster *cluster, uint32_t index,
                        uint32_t level) {
    lp_membership *membership = lp_checker_membership(checker, set);
    if (!cluster->voxels) {
        *cluster = lp_cluster_start(level);
        if (membership)
            LP_TRY(lp_membership_add_group(membership, &cluster->group, checker->work->err));
    }
    lp_cluster_add(cluster, lp_checker_regions(checker, set), index, level,
                   thickness_of(checker, level));
    return membership ? lp_membership_add(membership, index, cluster->group, checker->work->err)
                      : LP_OK;
}

static lp_status gather_solid(lp_checker *checker, lp_region_set set, lp_cluster *cluster,
                              uint32_t level) {
    const lp_regions *regions = lp_checker_regions(checker, set).regions;
    for (uint32_t i = 0; i < regions->count; i++)
        if (regions->regions[i].solid)
            LP_TRY(gather(checker, set, cluster, i, level));
    return LP_OK;
}

static lp_status end_edge(lp_checker *checker) {
    if (checker->edge.voxels)
        LP_TRY(
            emit_cluster(checker, LP_KIND_EDGE, LP_SEVERITY_WARNING, LP_SET_EDGE, &checker->edge));
    checker->edge.voxels = 0;
    return LP_OK;
}

static lp_status judge_edge(lp_checker *checker, uint32_t level) {
    bool any = lp_checker_regions(checker, LP_SET_EDGE).regions->count;
    return any ? gather_solid(checker, LP_SET_EDGE, &checker->edge, level) : end_edge(checker);
}

static bool is_too_high(const lp_checker *checker, uint32_t level) {
    const lp_check_plan *plan = checker->plan;
    double z = checker->work->stack->layers[plan->levels.levels[level].first].of[LP_Z];
    return lp_check_seeks(plan, LP_KIND_HEIGHT) && z > plan->rules.machine_height + 0.001;
}

/* The platform rises for empty layers too, so the finding spans every level that is too high. */
static lp_status end_height(lp_checker *checker) {
    lp_cluster *tall = &checker->tall;
    bool any = false;
    for (uint32_t level = 0; level < checker->plan->levels.count; level++) {
        if (!is_too_high(checker, level))
            continue;
        if (!any)
            tall->first_level = level;
        if (!tall->voxels)
            tall->peak_level = tall->first_level;
        tall->last_level = level;
        any = true;
    }
    return any ? emit_cluster(checker, LP_KIND_HEIGHT, LP_SEVERITY_ERROR,
                              tall->voxels ? LP_SET_TALL : LP_SET_COUNT, tall)
               : LP_OK;
}

/* ---- Weak ---- */

/* The area of a region, and of the largest that it rests on. */
typedef struct {
    uint32_t own, below;
} region_size;

/* `how` says why region `index` of its set is weak. */
static lp_status emit_weak(lp_checker *checker, uint32_t index, uint32_t level, lp_finding how) {
    lp_region_set set = how.is_hair ? LP_SET_BLOCKS : LP_SET_WEAK;
    lp_cluster cluster = {0};
    LP_TRY(gather(checker, set, &cluster, index, level));
    lp_found found = lp_found_from(checker->plan, LP_KIND_WEAK, &cluster);
    found.finding.severity = LP_SEVERITY_WARNING;
    found.finding.contact_pixels = how.contact_pixels;
    found.finding.is_neck = how.is_neck;
    found.finding.is_hair = how.is_hair;
    return lp_checker_emit(checker, &found, set, cluster.group);
}

static lp_status judge_blocks(lp_checker *checker, uint32_t level) {
    const lp_check_plan *plan = checker->plan;
    const lp_regions *blocks = lp_checker_regions(checker, LP_SET_BLOCKS).regions;
    for (uint32_t i = 0; i < blocks->count; i++)
        if (lp_reaches(blocks->regions[i].pixels * plan->pixel_mm2, plan->rules.weak_area))
            LP_TRY(emit_weak(checker, i, level, (lp_finding){.is_hair = true}));
    return LP_OK;
}

static lp_status weigh_contact(lp_checker *checker, const lp_regions *regions, uint32_t index,
                               uint32_t level, uint32_t contact, uint32_t two_lower) {
    const lp_check_plan *plan = checker->plan;
    const lp_check_rules *rules = &plan->rules;
    uint32_t pixels = regions->regions[index].pixels;
    bool by_share = lp_is_under_share(contact, pixels, rules->weak_share) &&
                    lp_reaches(pixels * plan->pixel_mm2, rules->weak_area);
    bool neck = lp_is_under_share(contact, LP_MIN(pixels, two_lower), rules->neck_share) &&
                !lp_reaches(contact * plan->pixel_mm2, rules->neck_area);
    if (!by_share && !neck)
        return LP_OK;
    return emit_weak(checker, index, level,
                     (lp_finding){.contact_pixels = contact, .is_neck = !by_share});
}

static lp_status judge_weak(lp_checker *checker, const lp_regions *regions, uint32_t level) {
    lp_buffer *store = &checker->region_sizes[level % 2];
    LP_TRY(lp_buffer_resize(store, sizeof(region_size) * regions->count, checker->work->err));
    region_size *region_sizes = (region_size *)store->data;
    const region_size *lower = (const region_size *)checker->region_sizes[!(level % 2)].data;
    const lp_overlap *next = lp_regions_overlaps(regions);
    const lp_overlap *end = next + (level ? regions->overlap_count : 0);
    for (uint32_t i = 0; i < regions->count; i++) {
        uint32_t contact = 0, one_lower = 0, two_lower = 0;
        for (; next < end && next->upper == i; next++) {
            contact += next->pixels;
            one_lower = LP_MAX(one_lower, lower[next->lower].own);
            two_lower = LP_MAX(two_lower, lower[next->lower].below);
        }
        region_sizes[i] = (region_size){regions->regions[i].pixels, one_lower};
        if (contact && regions->regions[i].solid)
            LP_TRY(weigh_contact(checker, regions, i, level, contact, two_lower));
    }
    return judge_blocks(checker, level);
}

/* ---- Empty ---- */

static lp_status end_gaps(lp_checker *checker, lp_severity severity) {
    for (size_t i = 0; i < LP_ARRAY_COUNT(&checker->gaps); i++)
        LP_TRY(
            emit_cluster(checker, LP_KIND_EMPTY, severity, LP_SET_COUNT, &checker->gaps.items[i]));
    checker->gaps.buffer.size = 0;
    return LP_OK;
}

lp_status lp_judge_empty(lp_checker *checker, uint32_t level) {
    if (checker->lit)
        return LP_OK;
    size_t count = LP_ARRAY_COUNT(&checker->gaps);
    lp_cluster gap = {.first_level = level, .last_level = level, .peak_level = level};
    if (!count || checker->gaps.items[count - 1].last_level + 1 != level)
        return LP_ARRAY_PUSH(&checker->gaps, &gap, checker->work->err);
    checker->gaps.items[count - 1].last_level = level;
    return LP_OK;
}

/* ---- Each level ---- */

lp_status lp_judge_surfaces(lp_checker *checker, uint32_t level) {
    const lp_check_plan *plan = checker->plan;
    const lp_regions *regions = lp_checker_regions(checker, LP_SET_PLAIN).regions;
    uint32_t solid = 0;
    for (uint32_t i = 0; i < regions->count; i++)
        solid += regions->regions[i].solid * regions->regions[i].pixels;
    LP_TRY(LP_ARRAY_PUSH(&checker->areas, &solid, checker->work->err));
    checker->volume += (uint64_t)solid * thickness_of(checker, level);
    if (solid)
        LP_TRY(end_gaps(checker, LP_SEVERITY_ERROR));
    if (lp_check_seeks(plan, LP_KIND_OVERHANG))
        LP_TRY(judge_overhangs(checker, level));
    if (lp_check_seeks(plan, LP_KIND_WEAK))
        LP_TRY(judge_weak(checker, regions, level));
    if (lp_check_seeks(plan, LP_KIND_EDGE))
        LP_TRY(judge_edge(checker, level));
    if (is_too_high(checker, level))
        LP_TRY(gather_solid(checker, LP_SET_TALL, &checker->tall, level));

    static const lp_region_set gathered[] = {LP_SET_WEAK, LP_SET_BLOCKS, LP_SET_EDGE, LP_SET_TALL};
    for (size_t i = 0; i < LP_COUNT(gathered) && plan->request.choose; i++)
        LP_TRY(lp_membership_close_level(&checker->memberships[gathered[i]], checker->work->err));
    return LP_OK;
}

lp_status lp_finish_surfaces(lp_checker *checker) {
    for (uint32_t i = 1; i < checker->overhangs.count; i++)
        LP_TRY(emit_overhang(checker, &checker->overhangs.clusters[i]));
    LP_TRY(end_edge(checker));
    LP_TRY(end_height(checker));
    return end_gaps(checker, LP_SEVERITY_NOTE);
}
