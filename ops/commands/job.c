#include "ops/commands/job.h"

#include <string.h>

#include "engine/base/json.h"
#include "engine/base/text.h"
#include "engine/print/printers.h"

lp_status lp_node_job_set(lp_job *job, const lp_op *op, const char *name, const char *text,
                          lp_error *err) {
    char key[64];
    lp_text_print(key, sizeof key, "node.%s.%s", op->name, name);
    return lp_job_set_literal(job, key, text, err);
}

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
            return lp_node_job_set(job, op, setting->name, setting->value, err);
    }
    if (guess.best)
        return lp_fail(err, LP_ERR_USAGE, "a %s has no setting '%s'; did you mean '%s'?", op->name,
                       setting->name, guess.best);
    return lp_fail(err, LP_ERR_USAGE, "a %s has no setting '%s'; `layerpipe ops %s` lists them",
                   op->name, setting->name, op->name);
}

lp_status lp_node_job(const lp_op *op, const lp_check_setting *settings, size_t count, lp_job **job,
                      lp_error *err) {
    LP_TRY(lp_job_create(job, err));
    LP_TRY(lp_node_job_set(*job, op, "op", op->name, err));
    LP_TRY(lp_node_job_set(*job, op, "from", "input", err));
    for (size_t i = 0; i < count; i++)
        LP_TRY(apply_setting(op, *job, &settings[i], err));
    return lp_job_validate(*job, err);
}

json_t *lp_node_results(const json_t *run, const lp_op *op) {
    json_t *results = json_object_get(json_object_get(run, "nodes"), op->name);
    json_object_del(results, "op");
    return results;
}

json_t *lp_findings_report(const json_t *run, const lp_op *op, const lp_stack *stack,
                           lp_check_totals *totals) {
    json_t *results = lp_node_results(run, op), *counts = json_object_get(results, "counts");
    if (totals)
        totals->complete = json_is_true(json_object_get(results, "complete"));
    for (int severity = 0; totals && severity <= LP_SEVERITY_ERROR; severity++)
        totals->counts[severity] =
            json_integer_value(json_object_get(counts, lp_severity_name(severity)));
    json_t *line =
        json_pack("{si sO so si si si s[oo]}", "schema", 1, "input", json_object_get(run, "input"),
                  "format", lp_json_text(stack->format), "width", stack->width, "height",
                  stack->height, "layer_count", stack->layer_count, "pixel_mm",
                  lp_json_number(stack->pixel_mm[0], 6), lp_json_number(stack->pixel_mm[1], 6));
    if (json_object_update(line, results) == 0)
        return line;
    json_decref(line);
    return NULL;
}
