/* The checker's kernel, and what a second pass reads from its state. */
#include "ops/check/checker.h"
#include "engine/context.h"

static lp_checker *resume(const lp_work *work) {
    lp_checker *checker = work->state;
    checker->work = checker->findings.work = work;
    return checker;
}

static lp_status start(const lp_work *work) {
    lp_checker *checker = resume(work);
    lp_pool *pool = work->ctx->pool;
    checker->plan = *(const lp_check_plan *const *)work->args;
    lp_findings_init(&checker->findings, checker->plan, pool);
    for (int set = 0; set < LP_SET_COUNT; set++)
        lp_membership_init(&checker->memberships[set], pool);
    lp_linker_init(&checker->plain, lp_checker_membership(checker, LP_SET_PLAIN), pool);
    lp_linker_init(&checker->wide, lp_checker_membership(checker, LP_SET_WIDE), pool);
    lp_linker_init(&checker->overhangs, lp_checker_membership(checker, LP_SET_OVERHANG), pool);
    checker->wide.grow[0] = checker->plan->half_box[0];
    checker->wide.grow[1] = checker->plan->half_box[1];
    checker->roles = checker->leaders = checker->region_sizes[0] = checker->region_sizes[1] =
        checker->gaps.buffer = checker->areas.buffer = (lp_buffer){.pool = pool};
    return LP_OK;
}

/* All the exposures of a level have the same regions, so the first stands for them. */
static lp_status judge_layer(const lp_work *work) {
    lp_checker *checker = resume(work);
    uint32_t index = checker->plan->levels.of_layer[work->layer];
    const lp_level *level = &checker->plan->levels.levels[index];
    if (work->layer == level->first) {
        LP_TRY(lp_judge_volumes(checker, index));
        LP_TRY(lp_judge_surfaces(checker, index));
        checker->lit = false;
    }
    if (!lp_check_seeks(checker->plan, LP_KIND_EMPTY))
        return LP_OK;
    checker->lit |= *(const bool *)work->in[checker->plan->lit_input].data;
    return work->layer == level->last ? lp_judge_empty(checker, index) : LP_OK;
}

/* What only the first pass needs. */
static void release_links(lp_checker *checker) {
    lp_linker_release(&checker->plain);
    lp_linker_release(&checker->wide);
    lp_linker_release(&checker->overhangs);
    lp_buffer_release(&checker->roles);
    lp_buffer_release(&checker->leaders);
    lp_buffer_release(&checker->region_sizes[0]);
    lp_buffer_release(&checker->region_sizes[1]);
    lp_buffer_release(&checker->gaps.buffer);
}

static lp_status finish(const lp_work *work) {
    lp_checker *checker = resume(work);
    LP_TRY(lp_finish_volumes(checker));
    LP_TRY(lp_finish_surfaces(checker));
    release_links(checker);
    const lp_check_plan *plan = checker->plan;
    for (uint32_t i = 0; i < plan->detector_count; i++)
        LP_TRY(
            plan->detectors[i].hooks->collect(plan->detectors[i].state, work, &checker->findings));
    for (int set = 0; set < LP_SET_COUNT; set++)
        lp_membership_settle(&checker->memberships[set]);
    return lp_findings_rank(&checker->findings, checker->plan->rules.notes, work->err);
}

static void destroy(void *state) {
    lp_checker *checker = state;
    release_links(checker);
    lp_findings_release(&checker->findings);
    lp_buffer_release(&checker->areas.buffer);
    for (int set = 0; set < LP_SET_COUNT; set++)
        lp_membership_release(&checker->memberships[set]);
}

const lp_kernel lp_checker_kernel = {.name = "link",
                                     .cpu = judge_layer,
                                     .ordered = true,
                                     .state_size = sizeof(lp_checker),
                                     .start = start,
                                     .finish = finish,
                                     .report = lp_checker_report,
                                     .print_list = lp_checker_print_findings,
                                     .destroy = destroy};

bool lp_check_marks(const void *prior, lp_region_set set, uint32_t layer, uint32_t *marks,
                    uint32_t count) {
    const lp_checker *checker = prior;
    return lp_membership_read(&checker->memberships[set], checker->plan->levels.of_layer[layer],
                              marks, count);
}

const lp_found *lp_check_chosen(const void *prior, size_t *count) {
    const lp_checker *checker = prior;
    *count = LP_ARRAY_COUNT(&checker->findings.chosen);
    return checker->findings.chosen.items;
}
