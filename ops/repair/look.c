/* Surveying a draft. */
#include "engine/context.h"
#include "ops/repair/cells.h"

typedef struct {
    lp_survey_request request;
    lp_survey_ref ref;
    bool links_bodies;
    lp_ref bodies;
} surveying;

lp_scope lp_scope_of(const lp_draft *draft, const lp_finding *finding) {
    const lp_stack *stack = &draft->reader.stack;
    const uint32_t screen[4] = {0, 0, stack->width, stack->height};
    const uint32_t *box = finding->kind == LP_KIND_ISLAND ? finding->body_box
                          : finding->voxels               ? finding->box
                                                          : screen;
    return (lp_scope){draft->origin[finding->first_layer],
                      draft->origin[finding->last_layer],
                      box[0],
                      box[1],
                      box[0] + box[2],
                      box[1] + box[3]};
}

static lp_status note_finding(void *seer, const lp_finding *finding, lp_error *err) {
    lp_look *look = seer;
    lp_brief note = {finding->kind, lp_scope_of(look->draft, finding), finding->voxels,
                     finding->depth_mm};
    if (finding->severity == LP_SEVERITY_ERROR)
        LP_TRY(lp_buffer_append(&look->errors, &note, sizeof note, err));
    if (finding->kind == LP_KIND_EMPTY)
        LP_TRY(lp_buffer_append(&look->empties, &note, sizeof note, err));
    return LP_OK;
}

/* Every trap is wanted: those too large to fill tell cells from bubbles, and no hole ends in one.
 */
static bool is_wanted(const void *settings, const lp_found *found) {
    return lp_wants_bridge(settings, found) || lp_wants_delete(settings, found) ||
           (found->finding.kind == LP_KIND_TRAP && found->has_black) ||
           lp_wants_vent(settings, found);
}

static bool is_dimming(const void *settings, const lp_found *found) {
    (void)settings;
    return found->finding.kind == LP_KIND_TRAP && !found->has_black;
}

/* A plan runs only the tasks that report, and a survey's report is costly. */
static const lp_kernel wait_kernel = {.name = "wait", .ordered = true};

static lp_status build_survey(const lp_build *build, void *user) {
    surveying *survey = user;
    survey->request.from = build->from[0];
    LP_TRY(lp_build_survey(build, &survey->request, &survey->ref));
    if (survey->links_bodies)
        LP_TRY(lp_build_bodies(build, survey->ref.sets[LP_SET_PARTS], survey->ref.levels,
                               &survey->bodies));
    if (survey->request.reports)
        return LP_OK;
    lp_ref waits;
    LP_TRY(lp_build_task(build, &(lp_task_def){&wait_kernel, .after = survey->ref.task}, &waits));
    return lp_build_report(build, waits);
}

lp_status lp_look_at(const lp_mender *mender, uint32_t kinds, lp_purpose purpose, lp_look *look) {
    lp_check_rules settings = mender->settings->check;
    settings.only = kinds;
    look->errors = look->empties = (lp_buffer){.pool = mender->work->ctx->pool};
    surveying survey = {.request = {.settings = &settings,
                                    .reports = purpose == LP_TO_REPORT,
                                    .black = purpose == LP_TO_MEND,
                                    .choose = purpose == LP_TO_MEND ? is_wanted : NULL,
                                    .flag = is_dimming,
                                    .rule = mender->settings,
                                    .lists = true,
                                    .see = note_finding,
                                    .seer = look},
                        .links_bodies = purpose == LP_TO_MEND && mender->settings->fill_up_to > 0};
    LP_TRY(lp_nested_run(mender->work, &look->draft->reader, build_survey, &survey, &look->run));
    look->survey = lp_nested_state(look->run, survey.ref.task);
    look->bodies = survey.links_bodies ? lp_nested_state(look->run, survey.bodies) : NULL;
    look->chosen = lp_survey_chosen(look->survey, &look->chosen_count);
    return LP_OK;
}

void lp_look_release(lp_look *look) {
    lp_nested_release(look->run);
    lp_draft_close(look->draft);
    lp_buffer_release(&look->errors);
    lp_buffer_release(&look->empties);
    *look = (lp_look){0};
}
