/* `check`: the operation. */
#include "ops/check/survey.h"

static lp_status build_check(const lp_build *build, lp_ref *result) {
    lp_survey_request request = {
        .settings = build->params, .from = build->from[0], .reports = true};
    lp_survey_ref survey;
    LP_TRY(lp_build_survey(build, &request, &survey));
    *result = survey.task;
    return LP_OK;
}

static const lp_param check_params[] = {
#include "ops/check/settings.def"
};

const lp_op lp_op_check = {
    .name = "check",
    .summary = "Find what will spoil the print: islands, resin traps, suction cups and more.",
    .details = "This is `layerpipe check` as a node, so that a job can edit and then check in one "
               "pass. The results hold a `verdict`, `counts` and the `findings`, worst first. "
               "[Findings](findings.md) gives each rule.",
    LP_PARAMS(check_params, lp_check_rules),
    .min_from = 1,
    .max_from = 1,
    .statistics = true,
    .gives_verdict = true,
    .whole_stack = true,
    .build = build_check,
};
