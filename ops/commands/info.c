/* The reports of `info` and `diff`. */
#include <math.h>
#include <string.h>

#include "engine/base/json.h"
#include "engine/codec.h"
#include "engine/context.h"
#include "engine/nested.h"
#include "engine/print/plan.h"
#include "engine/run/run.h"
#include "ops/commands/job.h"
#include "ops/inspect/inspect.h"

/* The user wrote no job, and the other file's errors name their own place. */
static void forget_node(const char *op, lp_error *err) {
    char place[64];
    size_t length = (size_t)snprintf(place, sizeof place, "node '%s': ", op);
    const char *found = strstr(err->message, place);
    if (found)
        memmove(err->message, found + length, strlen(found + length) + 1);
}

/* Runs `op` alone on the input, with `path` as its parameter of that name if that is given. */
static lp_status inspect(lp_context *ctx, lp_reader *input, const lp_op *op, const char *path,
                         const lp_run_params *params, json_t **results, lp_error *err) {
    lp_job *job;
    json_t *report = NULL;
    lp_status status = lp_node_job(op, &(lp_check_setting){"path", path}, path != NULL, &job, err);
    if (status == LP_OK)
        status = lp_run_job_json(ctx, job, input, params, &report, err);
    if (status != LP_OK && err)
        forget_node(op->name, err);
    *results = json_incref(lp_node_results(report, op));
    json_decref(report);
    lp_job_destroy(job);
    return status;
}

/* Takes `first` and `second`, and gives the head of every report followed by their members. */
static lp_status give_report(const lp_reader *input, json_t *first, json_t *second, char **json,
                             lp_error *err) {
    json_t *report = json_pack("{si so}", "schema", 1, "input", lp_json_text(input->file.path));
    if (json_object_update(report, first) != 0 ||
        (second && json_object_update(report, second) != 0)) {
        json_decref(report);
        report = NULL;
    }
    json_decref(first);
    json_decref(second);
    return lp_json_give(report, json, err);
}

static lp_status add_layer_settings(const lp_stack *stack, json_t *results, lp_error *err) {
    for (uint32_t i = 0; i < stack->layer_count; i++)
        LP_TRY(lp_settings_to_json(&stack->layers[i], LP_Z,
                                   json_array_get(json_object_get(results, "layers"), i), err));
    return LP_OK;
}

extern const lp_op lp_op_measure;

static lp_status add_resin(lp_context *ctx, lp_reader *reader, const lp_info_params *params,
                           const lp_run_params *run, json_t *about, lp_error *err) {
    if (!(params->price >= 0 && isfinite(params->price)))
        return lp_fail(err, LP_ERR_USAGE, "`price` is that of a litre, and cannot be %g",
                       params->price);
    bool measures = params->resin || params->price > 0;
    double ml = reader->stack.resin_ml > 0 ? reader->stack.resin_ml : NAN;
    if (measures) {
        json_t *results;
        LP_TRY(inspect(ctx, reader, &lp_op_measure, NULL, run, &results, err));
        const json_t *volume = json_object_get(results, "volume_ml");
        ml = json_is_number(volume) ? json_number_value(volume) : NAN;
        json_decref(results);
    }
    LP_TRY(lp_json_set(about, "resin_ml", lp_json_number(ml, 4), err));
    LP_TRY(lp_json_set(about, "resin_measured", json_boolean(measures), err));
    return params->price > 0
               ? lp_json_set(about, "cost", lp_json_number(ml * params->price / 1000, 4), err)
               : LP_OK;
}

lp_status lp_reader_info(lp_context *ctx, lp_reader *reader, const lp_info_params *params,
                         char **json, lp_error *err) {
    lp_info_params own;
    lp_params_copy(&own, sizeof own, params);
    lp_run_params run = {LP_INIT(lp_run_params), .on_progress = own.on_progress, .user = own.user};
    json_t *about = lp_stack_json(&reader->stack), *results = NULL;
    double seconds = lp_print_seconds(&reader->stack);
    *json = NULL;
    lp_status status = lp_json_set(about, "estimated_time_s",
                                   seconds > 0 ? lp_json_number(seconds, 0) : json_null(), err);
    if (status == LP_OK)
        status = add_resin(ctx, reader, &own, &run, about, err);
    if (status == LP_OK)
        status = own.layers ? inspect(ctx, reader, &lp_op_checksum, NULL, &run, &results, err)
                            : lp_run_nothing(ctx, reader, err);
    if (status == LP_OK && own.layers)
        status = add_layer_settings(&reader->stack, results, err);
    if (status == LP_OK)
        return give_report(reader, about, results, json, err);
    json_decref(about);
    json_decref(results);
    return status;
}

lp_status lp_diff(lp_context *ctx, lp_reader *input, const char *path, const lp_diff_params *params,
                  char **json, lp_error *err) {
    lp_diff_params own;
    lp_params_copy(&own, sizeof own, params);
    lp_run_params run = {LP_INIT(lp_run_params), .on_progress = own.on_progress, .user = own.user};
    json_t *results;
    *json = NULL;
    LP_TRY(inspect(ctx, input, &lp_op_compare, path, &run, &results, err));
    return give_report(input, results, NULL, json, err);
}
