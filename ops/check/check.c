/* `check`: the operation, and the built-in job around it. */
#include <string.h>

#include "engine/base/json.h"
#include "engine/base/text.h"
#include "engine/codec.h"
#include "engine/context.h"
#include "engine/run/builtin.h"
#include "ops/check/builtin.h"
#include "ops/check/survey.h"
#include "ops/report/page.h"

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

static lp_status apply_setting(const lp_op *op, lp_job *job, const lp_check_setting *setting,
                               lp_error *err) {
    if (!setting->name || !setting->value)
        return lp_fail(err, LP_ERR_USAGE, "a setting needs a name and a value");
    const lp_printer *printer;
    if (strcmp(setting->name, "printer") == 0) /* the job would look it up only for an input */
        LP_TRY(lp_printer_find(setting->value, &printer, err));
    lp_guess guess = {.typed = setting->name};
    for (size_t i = 0; i < op->param_count; i++) {
        lp_guess_offer(&guess, op->params[i].name);
        if (strcmp(op->params[i].name, setting->name) == 0)
            return lp_builtin_set(job, op->name, setting->name, setting->value, err);
    }
    if (guess.best)
        return lp_fail(err, LP_ERR_USAGE, "a %s has no setting '%s'; did you mean '%s'?", op->name,
                       setting->name, guess.best);
    return lp_fail(err, LP_ERR_USAGE, "a %s has no setting '%s'; `layerpipe ops %s` lists them",
                   op->name, setting->name, op->name);
}

lp_status lp_detect_job(const lp_op *op, const lp_check_setting *settings, size_t count,
                        lp_job **job, lp_error *err) {
    LP_TRY(lp_builtin_create(op->name, job, err));
    for (size_t i = 0; i < count; i++)
        LP_TRY(apply_setting(op, *job, &settings[i], err));
    return lp_job_validate(*job, err);
}

lp_status lp_check_validate(const lp_check_params *params, lp_error *err) {
    lp_check_params ours;
    lp_params_copy(&ours, sizeof ours, params);
    lp_job *job;
    lp_status status = lp_detect_job(&lp_op_check, ours.settings, ours.setting_count, &job, err);
    lp_job_destroy(job);
    return status;
}

lp_check_totals lp_detect_totals(const lp_op *op, const json_t *run) {
    const json_t *results = lp_builtin_results(run, op->name);
    lp_check_totals totals = {.complete = json_is_true(json_object_get(results, "complete"))};
    const json_t *counts = json_object_get(results, "counts");
    for (int severity = 0; severity < LP_SEVERITY_COUNT; severity++)
        totals.counts[severity] =
            json_integer_value(json_object_get(counts, lp_severity_name(severity)));
    return totals;
}

json_t *lp_detect_line(const lp_op *op, const lp_stack *stack, json_t *run) {
    json_t *node = lp_builtin_results(run, op->name);
    json_object_del(node, "op");
    json_t *line =
        json_pack("{si sO so si si si s[oo]}", "schema", 1, "input", json_object_get(run, "input"),
                  "format", lp_json_text(stack->format), "width", stack->width, "height",
                  stack->height, "layer_count", stack->layer_count, "pixel_mm",
                  lp_json_number(stack->pixel_mm[0], 6), lp_json_number(stack->pixel_mm[1], 6));
    if (json_object_update(line, node) == 0)
        return line;
    json_decref(line);
    return NULL;
}

lp_status lp_check(lp_context *ctx, lp_reader *input, const lp_check_params *params, char **json,
                   lp_error *err) {
    lp_check_params ours;
    lp_params_copy(&ours, sizeof ours, params);
    lp_run_params run_params = {LP_INIT(lp_run_params), .on_progress = ours.on_progress,
                                .on_finding = ours.on_finding, .user = ours.user};
    char *text = NULL;
    if (ours.html)
        *ours.html = NULL;
    lp_job *job;
    json_t *run = NULL, *line = NULL;
    lp_status status = lp_detect_job(&lp_op_check, ours.settings, ours.setting_count, &job, err);
    if (status == LP_OK)
        status = lp_run_job_json(ctx, job, input, &run_params, &run, err);
    if (status == LP_OK && ours.totals)
        *ours.totals = lp_detect_totals(&lp_op_check, run);
    if (status == LP_OK && !(line = lp_detect_line(&lp_op_check, &input->stack, run)))
        status = lp_fail_memory(err);
    if (status == LP_OK && json)
        status = lp_json_give(json_incref(line), &text, err);
    if (status == LP_OK && ours.html)
        status = lp_page_of_check(ctx, input, &run_params, line, ours.html, err);
    if (status != LP_OK)
        lp_free(text);
    if (json)
        *json = status == LP_OK ? text : NULL;
    json_decref(line);
    json_decref(run);
    lp_job_destroy(job);
    return status;
}
