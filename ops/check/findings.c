/* Counts every finding, and keeps those that the report will list. */
#include <stdlib.h>

#include "engine/base/sort.h"
#include "ops/check/checker.h"

void lp_findings_init(lp_findings *findings, const lp_check_plan *plan, lp_pool *pool) {
    findings->plan = plan;
    findings->listed.buffer.pool = findings->chosen.buffer.pool =
        findings->chosen_voxels.buffer.pool = pool;
    for (int kind = 0; kind < LP_KIND_COUNT; kind++)
        findings->notes[kind].buffer.pool = pool;
}

void lp_findings_release(lp_findings *findings) {
    lp_buffer_release(&findings->listed.buffer);
    lp_buffer_release(&findings->chosen.buffer);
    lp_buffer_release(&findings->chosen_voxels.buffer);
    for (int kind = 0; kind < LP_KIND_COUNT; kind++)
        lp_buffer_release(&findings->notes[kind].buffer);
}

lp_found lp_found_from(const lp_check_plan *plan, lp_kind kind, const lp_cluster *cluster) {
    const lp_level *levels = plan->levels.levels;
    const lp_level *first = &levels[cluster->first_level], *last = &levels[cluster->last_level];
    return (lp_found){
        .finding = {.kind = kind,
                    .first_layer = first->first,
                    .last_layer = last->last,
                    .voxels = cluster->voxels,
                    .box = {cluster->left, cluster->top, cluster->right - cluster->left,
                            cluster->bottom - cluster->top},
                    .show_layer = levels[cluster->peak_level].first,
                    .point = {cluster->peak_point[0], cluster->peak_point[1]},
                    .pixels = cluster->peak_area,
                    .volume_mm3 = (double)cluster->volume * plan->pixel_mm2 * plan->levels.tick_mm,
                    .area_mm2 = cluster->peak_area * plan->pixel_mm2,
                    .depth_mm = lp_levels_depth_mm(&plan->levels, first, last)},
        .carries = cluster->carries,
        .has_black = cluster->has_black};
}

static int worse_first(const void *one, const void *other) {
    const lp_finding *a = one, *b = other;
    if (a->severity != b->severity)
        return (int)b->severity - (int)a->severity;
    if (a->kind != b->kind)
        return lp_kind_ranks[a->kind] - lp_kind_ranks[b->kind];
    if (a->graded_ratio != b->graded_ratio || a->sway_mm != b->sway_mm)
        return a->graded_ratio > b->graded_ratio || a->sway_mm > b->sway_mm ? -1 : 1;
    if (a->voxels != b->voxels)
        return a->voxels > b->voxels ? -1 : 1;
    return (a->id > b->id) - (a->id < b->id);
}

static void sort_and_cut(lp_finding_list *list, size_t most) {
    size_t count = LP_ARRAY_COUNT(list);
    lp_sort(list->items, count, sizeof *list->items, worse_first);
    list->buffer.size = LP_MIN(count, most) * sizeof *list->items;
}

bool lp_shortlist_takes(lp_shortlist *list, const lp_finding *finding) {
    if (!list->most)
        return true;
    if (finding->kind != list->kind || finding->severity != list->severity)
        *list = (lp_shortlist){
            .most = list->most, .kind = finding->kind, .severity = finding->severity};
    const char *command = lp_finding_command(finding);
    bool is_new = command && list->command_count < LP_COUNT(list->commands);
    for (uint32_t i = 0; is_new && i < list->command_count; i++)
        is_new = strcmp(list->commands[i], command) != 0;
    if (is_new)
        list->commands[list->command_count++] = command;
    bool takes = is_new || list->taken < list->most;
    list->taken += takes;
    return takes;
}

/* Where only a shortlist will be reported, the others are dropped each time that enough have come.
 * One that is not among the worst so far never will be. */
static lp_status keep_serious(lp_findings *findings, const lp_finding *finding, lp_error *err) {
    enum { FEWEST_TO_DROP = 256 };
    lp_finding_list *listed = &findings->listed;
    LP_TRY(LP_ARRAY_PUSH(listed, finding, err));
    lp_shortlist worst = {.most = lp_work_most_listed(findings->work)};
    size_t count = LP_ARRAY_COUNT(listed), kept = 0;
    if (!worst.most || count < 2 * findings->shortlisted + FEWEST_TO_DROP)
        return LP_OK;
    sort_and_cut(listed, SIZE_MAX);
    for (size_t i = 0; i < count; i++)
        if (lp_shortlist_takes(&worst, &listed->items[i]))
            listed->items[kept++] = listed->items[i];
    findings->shortlisted = kept;
    return LP_ARRAY_RESIZE(listed, kept, err);
}

/* A list of notes grows to twice `most`, and is then cut to its worst half. */
static lp_status keep(lp_findings *findings, const lp_finding *finding, size_t most,
                      lp_error *err) {
    if (finding->severity != LP_SEVERITY_NOTE)
        return keep_serious(findings, finding, err);
    lp_finding_list *notes = &findings->notes[finding->kind];
    bool *was_cut = &findings->notes_cut[finding->kind];
    if (!most || (*was_cut && worse_first(finding, &notes->items[most - 1]) > 0))
        return LP_OK;
    LP_TRY(LP_ARRAY_PUSH(notes, finding, err));
    if (LP_ARRAY_COUNT(notes) == 2 * most) {
        sort_and_cut(notes, most);
        *was_cut = true;
    }
    return LP_OK;
}

static lp_status offer(lp_checker *checker, const lp_found *found, lp_region_set set,
                       uint32_t group) {
    const lp_check_request *request = &checker->plan->request;
    lp_findings *findings = &checker->findings;
    if (!request->choose(request->user, found)) {
        if (request->flag && request->flag(request->user, found))
            lp_membership_mark(&checker->memberships[set], group, LP_FLAGGED);
        return LP_OK;
    }
    if (request->lists)
        LP_TRY(LP_ARRAY_PUSH(&findings->chosen, found, checker->work->err));
    lp_membership_mark(&checker->memberships[set], group,
                       request->lists ? LP_ARRAY_COUNT(&findings->chosen) : 1);
    return LP_OK;
}

static lp_status record(lp_findings *findings, lp_finding *finding) {
    const lp_check_plan *plan = findings->plan;
    const lp_run_params *params = findings->work->params;
    const lp_kind_def *kind = lp_kinds[finding->kind];
    const lp_level *shown = &plan->levels.levels[plan->levels.of_layer[finding->show_layer]];
    finding->id = ++findings->last_id;
    finding->exposures = shown->last - finding->show_layer + 1;
    lp_model_place(&plan->frame, finding->point[0], finding->point[1], finding->show_layer,
                   finding->model_mm);
    if (!finding->box[2]) /* it concerns whole layers */
        finding->model_mm[0] = finding->model_mm[1] = 0;
    if (kind->grade)
        finding->severity = kind->grade(&plan->rules, finding);
    if (plan->request.observe)
        LP_TRY(plan->request.observe(plan->request.observer, finding, findings->work->err));
    if (!plan->request.reports)
        return LP_OK;
    findings->counts[finding->kind][finding->severity]++;
    findings->tiny += lp_is_tiny(finding);
    if (finding->kind != LP_KIND_ISLAND || finding->body == finding->id)
        findings->voxels[finding->kind] += finding->voxels;
    if (params->on_finding)
        params->on_finding(params->user, finding);
    return keep(findings, finding, plan->rules.notes, findings->work->err);
}

lp_status lp_findings_add(lp_findings *findings, const lp_finding *finding) {
    const lp_check_plan *plan = findings->plan;
    const lp_check_request *request = &plan->request;
    lp_found found = {.finding = *finding};
    if (!lp_check_seeks(plan, finding->kind))
        return LP_OK;
    LP_TRY(record(findings, &found.finding));
    if (!request->choose || !finding->voxels || !request->choose(request->user, &found))
        return LP_OK;
    if (request->lists)
        return LP_ARRAY_PUSH(&findings->chosen, &found, findings->work->err);
    lp_contact shown = {.layer = finding->show_layer,
                        .point = {finding->point[0], finding->point[1]}};
    for (uint32_t i = 0; i < LP_MAX(finding->contact_count, 1U); i++) {
        const lp_contact *at = finding->contact_count ? &finding->contacts[i] : &shown;
        lp_voxel voxel = {plan->levels.of_layer[at->layer], at->point[0], at->point[1]};
        LP_TRY(LP_ARRAY_PUSH(&findings->chosen_voxels, &voxel, findings->work->err));
    }
    return LP_OK;
}

lp_status lp_checker_emit(lp_checker *checker, lp_found *found, lp_region_set set, uint32_t group) {
    LP_TRY(record(&checker->findings, &found->finding));
    bool has_regions = checker->plan->request.choose && set != LP_SET_COUNT;
    return has_regions ? offer(checker, found, set, group) : LP_OK;
}

static int lower_first(const void *one, const void *other) {
    const lp_voxel *a = one, *b = other;
    return (a->level > b->level) - (a->level < b->level);
}

lp_status lp_findings_rank(lp_findings *findings, size_t notes, lp_error *err) {
    if (findings->chosen_voxels.items)
        lp_sort(findings->chosen_voxels.items, LP_ARRAY_COUNT(&findings->chosen_voxels),
                sizeof(lp_voxel), lower_first);
    for (int kind = 0; kind < LP_KIND_COUNT; kind++) {
        lp_finding_list *list = &findings->notes[kind];
        sort_and_cut(list, notes);
        LP_TRY(lp_buffer_append(&findings->listed.buffer, list->items, list->buffer.size, err));
        lp_buffer_release(&list->buffer);
    }
    sort_and_cut(&findings->listed, SIZE_MAX);
    return LP_OK;
}
