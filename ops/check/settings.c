#include "ops/check/settings.h"

#include <math.h>
#include <string.h>

#include "engine/base/json.h"
#include "engine/base/text.h"
#include "ops/check/kinds.h"

const char *const lp_severity_names[LP_SEVERITY_COUNT + 1] = {"note", "warning", "error"};

const char *lp_severity_name(lp_severity severity) {
    return (unsigned)severity < LP_SEVERITY_COUNT ? lp_severity_names[severity] : "unknown";
}

const lp_param lp_detect_params[] = {
#include "ops/check/settings.def"

    {MEMBER(severity), .type = LP_PARAM_CHOICE, .choices = lp_severity_names, .initial = "note",
     .help = "The mildest findings to draw."},
    {FIGURE(min_volume, "", "mm3", 1e9), .help = "The smallest findings to draw."},
    {FIGURE(max_volume, "", "mm3", 1e9), .help = "The largest findings to draw."},
};

static json_t *setting_json(const lp_param *param, const void *value) {
    const lp_length *length = value;
    char text[40];
    switch (param->type) {
    case LP_PARAM_SET:
        return lp_kinds_json(*(const uint32_t *)value);
    case LP_PARAM_INT:
        return json_integer(*(const int32_t *)value);
    case LP_PARAM_BOOL:
        return json_boolean(*(const bool *)value);
    case LP_PARAM_LENGTH:
        lp_text_print(text, sizeof text, "%g%s", length->value, length->in_mm ? "mm" : "px");
        return json_string(text);
    default:
        return lp_json_number(*(const double *)value, 6);
    }
}

json_t *lp_check_rules_json(const lp_check_rules *settings) {
    json_t *object = json_object();
    for (size_t i = 0; i < LP_CHECK_PARAM_COUNT; i++) {
        const lp_param *param = &lp_detect_params[i];
        json_t *value = setting_json(param, (const char *)settings + param->offset);
        if (json_object_set_new(object, param->name, value) != 0) {
            json_decref(object);
            return NULL;
        }
    }
    return object;
}
