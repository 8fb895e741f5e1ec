#include "ops/check/rules.h"

#include <math.h>
#include <string.h>

#include "engine/base/json.h"
#include "engine/base/text.h"
#include "ops/check/kinds.h"

const char *const lp_severity_names[LP_SEVERITY_COUNT + 1] = {"note", "warning", "error"};

const char *lp_severity_name(lp_severity severity) {
    return (unsigned)severity < LP_SEVERITY_COUNT ? lp_severity_names[severity] : "unknown";
}

static json_t *setting_json(const lp_param *param, const void *value) {
    const lp_length *length = value;
    char text[40];
    switch (param->type) {
    case LP_PARAM_SET:
        return lp_json_names(param->choices, *(const uint32_t *)value);
    case LP_PARAM_CHOICE:
        return json_string(param->choices[*(const int32_t *)value]);
    case LP_PARAM_INT:
        return json_integer(*(const int32_t *)value);
    case LP_PARAM_BOOL:
        return json_boolean(*(const bool *)value);
    case LP_PARAM_LENGTH:
        lp_text_print(text, sizeof text, "%g%s", length->value, length->in_mm ? "mm" : "px");
        return json_string(text);
    case LP_PARAM_TEXT:
        return *(const char *const *)value ? lp_json_text(*(const char *const *)value)
                                           : json_null();
    default:
        return lp_json_number(*(const double *)value, 6);
    }
}

json_t *lp_check_rules_json(const lp_check_rules *rules) {
    json_t *object = json_object();
    for (size_t i = 0; i < lp_op_check.param_count; i++) {
        const lp_param *param = &lp_op_check.params[i];
        json_t *value = setting_json(param, (const char *)rules + param->offset);
        if (json_object_set_new(object, param->name, value) != 0) {
            json_decref(object);
            return NULL;
        }
    }
    return object;
}
