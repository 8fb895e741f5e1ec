/* The answers that take a check: the findings with their fixes, and the load on each contact. */
#include "engine/base/json.h"
#include "engine/run/run.h"
#include "ops/check/rules.h"
#include "ops/commands/job.h"
#include "ops/view/fixes.h"
#include "ops/view/view.h"

static lp_status apply_settings(json_t *settings, lp_job *job, lp_error *err) {
    const char *name;
    json_t *value;
    json_object_foreach(settings, name, value) {
        lp_buffer text = {0};
        lp_status status = lp_view_value_text(name, value, &text, err);
        if (status == LP_OK)
            status = lp_buffer_append(&text, "", 1, err);
        lp_check_setting setting = {name, (const char *)text.data};
        if (status == LP_OK)
            status =
                lp_check_validate(&(lp_check_params){LP_INIT(lp_check_params), &setting, 1}, err);
        if (status == LP_OK)
            status = lp_node_job_set(job, &lp_op_check, name, setting.value, err);
        lp_buffer_release(&text);
        LP_TRY(status);
    }
    return LP_OK;
}

/* The view's settings count, then the request's, then those that are `forced`, which it takes. */
static lp_status check_stack(const lp_asking *asking, json_t *forced, const lp_run_params *run,
                             json_t **report, lp_error *err) {
    json_t *asked = json_object_get(asking->request, "settings"), *results = NULL;
    json_t *all[] = {asking->view->settings, asked, forced};
    lp_job *job;
    lp_status status = lp_node_job(&lp_op_check, NULL, 0, &job, err);
    if (status == LP_OK && !forced)
        status = lp_fail_memory(err);
    if (status == LP_OK && asked && !json_is_object(asked))
        status = lp_fail(err, LP_ERR_USAGE, "'settings' must be an object");
    for (size_t i = 0; status == LP_OK && i < LP_COUNT(all); i++)
        status = apply_settings(all[i], job, err);
    if (status == LP_OK)
        status = lp_run_job_json(asking->view->ctx, job, asking->stack, run, &results, err);
    *report = status == LP_OK
                  ? lp_findings_report(results, &lp_op_check, &asking->stack->stack, NULL)
                  : NULL;
    json_decref(results);
    json_decref(forced);
    lp_job_destroy(job);
    return status == LP_OK && !*report ? lp_fail_memory(err) : status;
}

lp_status lp_view_check(const void *user, const lp_run_params *run, lp_result *result,
                        lp_error *err) {
    const lp_asking *asking = user;
    json_t *report;
    LP_TRY(check_stack(asking, json_pack("{sb}", "areas", true), run, &report, err));
    lp_status status = lp_json_set(report, "input", json_string(asking->view->name), err);
    if (status == LP_OK)
        status = lp_add_fixes(json_object_get(report, "findings"),
                              json_object_get(asking->request, "settings"), err);
    if (status == LP_OK)
        status = lp_result_take_json(result, json_incref(report), err);
    json_decref(report);
    return status;
}

static lp_status list_contacts(const json_t *findings, json_t *list, lp_error *err) {
    size_t i, j;
    json_t *overload, *contact;
    json_array_foreach(findings, i, overload) {
        json_array_foreach(json_object_get(overload, "contacts"), j, contact) {
            LP_TRY(lp_json_append(list, json_incref(contact), err));
            LP_TRY(lp_json_set(contact, "ratio",
                               json_incref(json_object_get(overload, "graded_ratio")), err));
            LP_TRY(lp_json_set(contact, "force_n",
                               json_incref(json_object_get(overload, "force_n")), err));
        }
    }
    return LP_OK;
}

/* Sound contacts are overloads too, to a check that notes the slightest. */
lp_status lp_view_loads(const void *user, const lp_run_params *run, lp_result *result,
                        lp_error *err) {
    json_t *report;
    json_t *forced =
        json_pack("{ss sf si}", "only", "overload", "overload_note", 0.02, "notes", 20000);
    LP_TRY(check_stack(user, forced, run, &report, err));
    const json_t *limits = json_object_get(report, "settings");
    json_t *loads =
        json_pack("{s[] sO sO}", "contacts", "warning", json_object_get(limits, "overload_warning"),
                  "error", json_object_get(limits, "overload_error"));
    lp_status status = loads ? list_contacts(json_object_get(report, "findings"),
                                             json_object_get(loads, "contacts"), err)
                             : lp_fail_memory(err);
    if (status == LP_OK)
        status = lp_result_take_json(result, json_incref(loads), err);
    json_decref(loads);
    json_decref(report);
    return status;
}
