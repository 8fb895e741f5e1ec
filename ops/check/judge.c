/* The survey's ordered kernel, and what a second pass reads from its state. */
#include "engine/context.h"
#include "ops/check/state.h"

static lp_survey *resume(const lp_work *work) {
    lp_survey *survey = work->state;
    survey->work = survey->findings.work = work;
    return survey;
}

static lp_status start(const lp_work *work) {
    lp_survey *survey = resume(work);
    lp_pool *pool = work->ctx->pool;
    survey->plan = *(const lp_survey_plan *const *)work->args;
    lp_findings_init(&survey->findings, survey->plan, pool);
    for (int set = 0; set < LP_SET_COUNT; set++)
        lp_trail_init(&survey->trails[set], pool);
    lp_linker_init(&survey->parts, lp_survey_trail(survey, LP_SET_PARTS), pool);
    lp_linker_init(&survey->wide, lp_survey_trail(survey, LP_SET_WIDE), pool);
    lp_linker_init(&survey->overhangs, lp_survey_trail(survey, LP_SET_OVERHANG), pool);
    survey->wide.grow[0] = survey->plan->half_box[0];
    survey->wide.grow[1] = survey->plan->half_box[1];
    survey->roles = survey->leaders = survey->footings[0] = survey->footings[1] = survey->gaps =
        survey->areas = (lp_buffer){.pool = pool};
    return LP_OK;
}

/* All the exposures of a level have the same regions, so the first stands for them. */
static lp_status judge_layer(const lp_work *work) {
    lp_survey *survey = resume(work);
    uint32_t index = survey->plan->levels.of_layer[work->layer];
    const lp_level *level = &survey->plan->levels.levels[index];
    if (work->layer == level->first) {
        LP_TRY(lp_judge_parts(survey, index));
        LP_TRY(lp_judge_surfaces(survey, index));
        survey->lit = false;
    }
    if (!lp_survey_seeks(survey->plan, LP_KIND_EMPTY))
        return LP_OK;
    survey->lit |= *(const bool *)lp_survey_input_of(survey, LP_IN_LIT).data;
    return work->layer == level->last ? lp_judge_empty(survey, index) : LP_OK;
}

/* What only the first pass needs. */
static void release_links(lp_survey *survey) {
    lp_linker_release(&survey->parts);
    lp_linker_release(&survey->wide);
    lp_linker_release(&survey->overhangs);
    lp_buffer_release(&survey->roles);
    lp_buffer_release(&survey->leaders);
    lp_buffer_release(&survey->footings[0]);
    lp_buffer_release(&survey->footings[1]);
    lp_buffer_release(&survey->gaps);
}

static lp_status finish(const lp_work *work) {
    lp_survey *survey = resume(work);
    LP_TRY(lp_finish_parts(survey));
    LP_TRY(lp_finish_surfaces(survey));
    release_links(survey);
    const lp_survey_plan *plan = survey->plan;
    for (uint32_t i = 0; i < plan->detector_count; i++)
        LP_TRY(
            plan->detectors[i].hooks->collect(plan->detectors[i].state, work, &survey->findings));
    for (int set = 0; set < LP_SET_COUNT; set++)
        lp_trail_settle(&survey->trails[set]);
    return lp_findings_rank(&survey->findings, survey->plan->settings.notes, work->err);
}

static void destroy(void *state) {
    lp_survey *survey = state;
    release_links(survey);
    lp_findings_release(&survey->findings);
    lp_buffer_release(&survey->areas);
    for (int set = 0; set < LP_SET_COUNT; set++)
        lp_trail_release(&survey->trails[set]);
}

const lp_kernel lp_survey_kernel = {.name = "link",
                                    .cpu = judge_layer,
                                    .ordered = true,
                                    .state_size = sizeof(lp_survey),
                                    .start = start,
                                    .finish = finish,
                                    .report = lp_survey_report,
                                    .destroy = destroy};

bool lp_survey_marks(const void *prior, lp_region_set set, uint32_t layer, uint32_t *marks,
                     uint32_t count) {
    const lp_survey *survey = prior;
    return lp_trail_read(&survey->trails[set], survey->plan->levels.of_layer[layer], marks, count);
}

const lp_found *lp_survey_chosen(const void *prior, size_t *count) {
    const lp_buffer *chosen = &((const lp_survey *)prior)->findings.chosen;
    *count = chosen->size / sizeof(lp_found);
    return (const lp_found *)chosen->data;
}
