/* Counts every finding, and keeps those that the report will list. */
#include <stdlib.h>

#include "ops/check/state.h"

void lp_findings_init(lp_findings *findings, const lp_survey_plan *plan, lp_pool *pool) {
    findings->plan = plan;
    findings->chosen_voxels.buffer.pool = pool;
    findings->serious = findings->chosen = (lp_buffer){.pool = pool};
    for (int kind = 0; kind < LP_KIND_COUNT; kind++)
        findings->notes[kind] = (lp_buffer){.pool = pool};
}

void lp_findings_release(lp_findings *findings) {
    lp_buffer_release(&findings->serious);
    lp_buffer_release(&findings->chosen);
    lp_buffer_release(&findings->chosen_voxels.buffer);
    for (int kind = 0; kind < LP_KIND_COUNT; kind++)
        lp_buffer_release(&findings->notes[kind]);
}

lp_found lp_found_from(const lp_survey_plan *plan, lp_kind kind, const lp_part *part) {
    const lp_level *levels = plan->levels.levels;
    const lp_level *first = &levels[part->first_level], *last = &levels[part->last_level];
    return (lp_found){
        .finding = {.kind = kind,
                    .first_layer = first->first,
                    .last_layer = last->last,
                    .voxels = part->voxels,
                    .box = {part->left, part->top, part->right - part->left,
                            part->bottom - part->top},
                    .show_layer = levels[part->peak_level].first,
                    .exposures = levels[part->peak_level].last - levels[part->peak_level].first + 1,
                    .point = {part->peak_point[0], part->peak_point[1]},
                    .pixels = part->peak_area,
                    .volume_mm3 = (double)part->volume * plan->pixel_mm2 * plan->levels.tick_mm,
                    .area_mm2 = part->peak_area * plan->pixel_mm2,
                    .depth_mm = lp_levels_depth_mm(&plan->levels, first, last)},
        .carries = part->carries,
        .has_black = part->has_black};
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

static void sort_and_cut(lp_buffer *list, size_t most) {
    size_t count = list->size / sizeof(lp_finding);
    if (count)
        qsort(list->data, count, sizeof(lp_finding), worse_first);
    list->size = LP_MIN(count, most) * sizeof(lp_finding);
}

static lp_status keep(lp_findings *findings, const lp_finding *finding, size_t most,
                      lp_error *err) {
    if (finding->severity != LP_SEVERITY_NOTE)
        return lp_buffer_append(&findings->serious, finding, sizeof *finding, err);
    if (!most || finding->voxels < findings->least_note[finding->kind])
        return LP_OK;
    lp_buffer *notes = &findings->notes[finding->kind];
    LP_TRY(lp_buffer_append(notes, finding, sizeof *finding, err));
    if (notes->size == 2 * most * sizeof *finding) {
        sort_and_cut(notes, most);
        findings->least_note[finding->kind] = ((lp_finding *)notes->data)[most - 1].voxels + 1;
    }
    return LP_OK;
}

static lp_status offer(lp_survey *survey, const lp_found *found, lp_region_set set,
                       uint32_t token) {
    const lp_survey_request *request = &survey->plan->request;
    lp_buffer *chosen = &survey->findings.chosen;
    if (!request->choose(request->rule, found)) {
        if (request->flag && request->flag(request->rule, found))
            lp_trail_mark(&survey->trails[set], token, LP_FLAGGED);
        return LP_OK;
    }
    if (request->lists)
        LP_TRY(lp_buffer_append(chosen, found, sizeof *found, survey->work->err));
    lp_trail_mark(&survey->trails[set], token, request->lists ? chosen->size / sizeof *found : 1);
    return LP_OK;
}

static lp_status record(lp_findings *findings, lp_finding *finding) {
    const lp_survey_plan *plan = findings->plan;
    const lp_run_params *params = findings->work->params;
    const lp_kind_def *kind = lp_kinds[finding->kind];
    finding->id = ++findings->last_id;
    lp_model_place(&plan->frame, finding->point[0], finding->point[1], finding->show_layer,
                   finding->model_mm);
    if (!finding->box[2]) /* it concerns whole layers */
        finding->model_mm[0] = finding->model_mm[1] = 0;
    if (kind->grade)
        finding->severity = kind->grade(&plan->settings, finding);
    if (plan->request.see)
        LP_TRY(plan->request.see(plan->request.seer, finding, findings->work->err));
    if (!plan->request.reports)
        return LP_OK;
    findings->counts[finding->kind][finding->severity]++;
    findings->tiny += lp_is_tiny(finding);
    if (finding->kind != LP_KIND_ISLAND || finding->body == finding->id)
        findings->voxels[finding->kind] += finding->voxels;
    if (params->on_finding)
        params->on_finding(params->user, finding);
    return keep(findings, finding, plan->settings.notes, findings->work->err);
}

lp_status lp_findings_add(lp_findings *findings, const lp_finding *finding) {
    const lp_survey_plan *plan = findings->plan;
    const lp_survey_request *request = &plan->request;
    lp_found found = {.finding = *finding};
    if (!lp_survey_seeks(plan, finding->kind))
        return LP_OK;
    LP_TRY(record(findings, &found.finding));
    if (!request->choose || !finding->voxels ||
        !request->choose(request->rule ? request->rule : &plan->settings, &found))
        return LP_OK;
    lp_contact shown = {.layer = finding->show_layer,
                        .point = {finding->point[0], finding->point[1]}};
    for (uint32_t i = 0; i < LP_MAX(finding->contact_count, 1U); i++) {
        const lp_contact *at = finding->contact_count ? &finding->contacts[i] : &shown;
        lp_voxel voxel = {plan->levels.of_layer[at->layer], at->point[0], at->point[1]};
        LP_TRY(LP_ARRAY_PUSH(&findings->chosen_voxels, &voxel, findings->work->err));
    }
    return LP_OK;
}

lp_status lp_survey_emit(lp_survey *survey, lp_found *found, lp_region_set set, uint32_t token) {
    LP_TRY(record(&survey->findings, &found->finding));
    bool has_regions = survey->plan->request.choose && set != LP_SET_COUNT;
    return has_regions ? offer(survey, found, set, token) : LP_OK;
}

static int lower_first(const void *one, const void *other) {
    const lp_voxel *a = one, *b = other;
    return (a->level > b->level) - (a->level < b->level);
}

lp_status lp_findings_rank(lp_findings *findings, size_t notes, lp_error *err) {
    if (findings->chosen_voxels.items)
        qsort(findings->chosen_voxels.items, LP_ARRAY_COUNT(&findings->chosen_voxels),
              sizeof(lp_voxel), lower_first);
    for (int kind = 0; kind < LP_KIND_COUNT; kind++) {
        lp_buffer *list = &findings->notes[kind];
        sort_and_cut(list, notes);
        LP_TRY(lp_buffer_append(&findings->serious, list->data, list->size, err));
        lp_buffer_release(list);
    }
    sort_and_cut(&findings->serious, SIZE_MAX);
    return LP_OK;
}
