/* lp_check(): the job of one `check` node, and its page. */
#include "engine/base/json.h"
#include "engine/context.h"
#include "engine/run/run.h"
#include "ops/check/rules.h"
#include "ops/check/wording.h"
#include "ops/commands/job.h"
#include "ops/report/page.h"

lp_status lp_check_validate(const lp_check_params *params, lp_error *err) {
    lp_check_params ours;
    lp_params_copy(&ours, sizeof ours, params);
    lp_job *job;
    lp_status status = lp_node_job(&lp_op_check, ours.settings, ours.setting_count, &job, err);
    lp_job_destroy(job);
    return status;
}

/* Gives the results as a tree in `*line`, and as text if that is asked for. */
static lp_status run_check(lp_context *ctx, const lp_job *job, const lp_reader *input,
                           const lp_check_params *params, json_t **line, char **json,
                           lp_error *err) {
    lp_run_params run_params = {LP_INIT(lp_run_params), .on_progress = params->on_progress,
                                .on_finding = params->on_finding, .user = params->user};
    /* A page needs every finding. Without a page or text, the shortest list will do. */
    if (!params->html)
        run_params.most_listed = json ? params->most_listed : 1;
    lp_runner run;
    lp_status status = lp_runner_plan(&run, ctx, job, input, &run_params, err);
    run.form = params->html ? LP_REPORT_TREE : LP_REPORT_SUMMARY;
    if (status == LP_OK)
        status = lp_runner_execute(&run, err);
    if (status == LP_OK &&
        !(*line = lp_findings_report(run.report, &lp_op_check, &input->stack, params->totals)))
        status = lp_fail_memory(err);
    if (status == LP_OK && json)
        status = params->html ? lp_json_give(json_incref(*line), json, err)
                              : lp_runner_print(&run, *line, true, json, err);
    lp_runner_release(&run);
    return status;
}

lp_status lp_check(lp_context *ctx, lp_reader *input, const lp_check_params *params, char **json,
                   lp_error *err) {
    lp_check_params ours;
    lp_params_copy(&ours, sizeof ours, params);
    lp_error unread;
    err = err ? err : &unread;
    char *text = NULL;
    if (ours.html)
        *ours.html = NULL;
    lp_job *job;
    json_t *line = NULL;
    lp_status status = lp_node_job(&lp_op_check, ours.settings, ours.setting_count, &job, err);
    if (status == LP_OK)
        status = run_check(ctx, job, input, &ours, &line, json ? &text : NULL, err);
    lp_run_params for_page = {LP_INIT(lp_run_params), .on_progress = ours.on_progress,
                              .user = ours.user};
    if (status == LP_OK && ours.html)
        status = lp_page_of_check(ctx, input, &for_page, line, ours.html, err);
    if (status != LP_OK)
        lp_free(text);
    if (json)
        *json = status == LP_OK ? text : NULL;
    json_decref(line);
    lp_job_destroy(job);
    return status;
}

lp_status lp_report_html(lp_context *ctx, lp_reader *input, const char *json, char **html,
                         lp_error *err) {
    *html = NULL;
    json_t *data;
    if (lp_json_parse(json, &data, err) == LP_ERR_MEMORY)
        return LP_ERR_MEMORY;
    /* The service keeps reports, and those of earlier versions have no headline. */
    const char *verdict = json_string_value(json_object_get(data, "verdict"));
    lp_status status =
        verdict ? lp_json_set(data, "headline", json_string(lp_verdict_words(verdict)), err)
                : LP_OK;
    if (status == LP_OK)
        status = lp_page_of_check(ctx, input, NULL, data, html, err);
    json_decref(data);
    return status;
}
