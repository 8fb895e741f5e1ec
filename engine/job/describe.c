/* The operations' descriptors as JSON, for `layerpipe ops` and the manual. */
#include "engine/base/json.h"
#include "engine/op.h"

/* json_pack()'s "s*" would also leave the member out for want of memory. */
static lp_status set_if_given(json_t *row, const char *key, const char *text, lp_error *err) {
    return text ? lp_json_set(row, key, json_string(text), err) : LP_OK;
}

static lp_status describe_param(const lp_param *param, json_t *list, lp_error *err) {
    static const char *const types[] = {
        [LP_PARAM_INT] = "integer",   [LP_PARAM_NUMBER] = "number", [LP_PARAM_BOOL] = "boolean",
        [LP_PARAM_CHOICE] = "choice", [LP_PARAM_SET] = "set",       [LP_PARAM_LENGTH] = "length",
        [LP_PARAM_TEXT] = "text",     [LP_PARAM_PATH] = "path",     [LP_PARAM_LIST] = "list"};
    const char *initial = param->initial && *param->initial ? param->initial : NULL;
    json_t *row =
        json_pack("{ss ss ss sb sb}", "name", param->name, "type", types[param->type], "help",
                  param->help, "required", !param->initial, "ramps", param->ramps);
    LP_TRY(lp_json_append(list, row, err));
    LP_TRY(set_if_given(row, "default", initial, err));
    LP_TRY(set_if_given(row, "unit", param->unit, err));
    if (param->min < param->max)
        LP_TRY(lp_json_set(row, "range", json_pack("[ff]", param->min, param->max), err));
    if (param->choices)
        LP_TRY(lp_json_set(row, "choices", json_array(), err));
    for (const char *const *choice = param->choices; choice && *choice; choice++)
        LP_TRY(lp_json_append(json_object_get(row, "choices"), json_string(*choice), err));
    return LP_OK;
}

static lp_status describe_op(const lp_op *op, json_t *list, lp_error *err) {
    json_t *row = json_pack("{ss ss s[II] ss sb s[]}", "name", op->name, "summary", op->summary,
                            "sources", (json_int_t)op->min_from, (json_int_t)op->max_from, "gives",
                            op->statistics ? "statistics" : "layers", "takes_layers",
                            !op->whole_stack, "params");
    LP_TRY(lp_json_append(list, row, err));
    LP_TRY(set_if_given(row, "details", op->details, err));
    for (size_t i = 0; i < op->param_count; i++)
        LP_TRY(describe_param(&op->params[i], json_object_get(row, "params"), err));
    return LP_OK;
}

lp_status lp_ops_describe(char **json, lp_error *err) {
    json_t *list = json_array();
    for (const lp_op *const *op = lp_ops; list && *op; op++)
        if (describe_op(*op, list, err) != LP_OK) {
            json_decref(list);
            list = NULL;
        }
    return lp_json_give(list, json, err);
}
