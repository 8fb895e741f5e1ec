#include "ops/inspect/inspect.h"

#include <math.h>

#include "engine/base/json.h"
#include "engine/context.h"

lp_status lp_gather_rows(const lp_work *work) {
    lp_buffer *rows = work->state;
    rows->pool = work->ctx->pool;
    return lp_buffer_append(rows, work->in[0].data, work->in[0].size, work->err);
}

void lp_release_rows(void *state) {
    lp_buffer_release(state);
}

lp_status lp_settings_to_json(const lp_settings *settings, lp_setting first, json_t *object,
                              lp_error *err) {
    for (int i = first; i < LP_SETTING_COUNT; i++)
        LP_TRY(lp_json_set(object, lp_setting_names[i],
                           lp_json_number(settings->of[i], i == LP_Z ? 5 : 4), err));
    return LP_OK;
}

static json_t *header_json(const lp_settings *settings) {
    json_t *object = json_object();
    if (lp_settings_to_json(settings, LP_Z + 1, object, NULL) == LP_OK)
        return object;
    json_decref(object);
    return NULL;
}

static json_t *text_or_null(const char *text) {
    return *text ? lp_json_text(text) : json_null();
}

static json_t *length_or_null(double mm) {
    return lp_json_number(mm > 0 ? mm : NAN, 5);
}

json_t *lp_stack_json(const lp_stack *stack) {
    lp_known flag = stack->per_layer_flag;
    return json_pack(
        "{ss si si si s[oo] so so so so so ss? si si so so so}", "format", stack->format, "width",
        stack->width, "height", stack->height, "layer_count", stack->layer_count, "pixel_mm",
        lp_json_number(stack->pixel_mm[0], 7), lp_json_number(stack->pixel_mm[1], 7),
        "layer_height_mm", length_or_null(stack->layer_height_mm), "height_mm",
        length_or_null(stack->layers[stack->layer_count - 1].of[LP_Z]), "machine",
        text_or_null(stack->machine), "machine_z_mm", length_or_null(stack->machine_z_mm),
        "software", text_or_null(stack->software), "mirror", lp_stack_mirror_name(stack->mirror),
        "bottom_layers", (int)LP_MIN(stack->bottom_layers, INT32_MAX), "transition_layers",
        (int)LP_MIN(stack->transition_layers, INT32_MAX), "per_layer_flag",
        flag == LP_UNKNOWN ? json_null() : json_boolean(flag == LP_YES), "bottom",
        header_json(&stack->bottom), "normal", header_json(&stack->normal));
}
