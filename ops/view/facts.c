/* What a file says of itself, and what can be done with it. */
#include "engine/base/json.h"
#include "engine/print/places.h"
#include "engine/print/plan.h"
#include "ops/check/rules.h"
#include "ops/view/view.h"

/* Takes `text`, which a call of the library gave with this `status`. */
static lp_status parse_given(lp_status status, char *const *text, json_t **value, lp_error *err) {
    *value = NULL;
    LP_TRY(status);
    status = lp_json_parse(*text, value, err);
    lp_free(*text);
    return status;
}

/* ---- facts ---- */

static lp_status add_layers(const lp_stack *stack, json_t *facts, lp_error *err) {
    json_t *heights = json_array(), *exposures = json_array();
    LP_TRY(lp_json_set(facts, "layers",
                       json_pack("{so so}", "z_mm", heights, "exposure_s", exposures), err));
    bool has_heights = stack->layers[stack->layer_count - 1].of[LP_Z] > 0;
    for (uint32_t i = 0; i < stack->layer_count; i++) {
        lp_settings layer = lp_print_layer(stack, i);
        LP_TRY(lp_json_append(heights,
                              has_heights ? lp_json_number(layer.of[LP_Z], 4) : json_null(), err));
        LP_TRY(lp_json_append(exposures, lp_json_number(layer.of[LP_EXPOSURE], 4), err));
    }
    return LP_OK;
}

static lp_status list_settings(uint32_t set, json_t *list, lp_error *err) {
    for (int setting = LP_EXPOSURE; setting < LP_SETTING_COUNT; setting++)
        if (set & LP_SETTING(setting))
            LP_TRY(lp_json_append(list, json_string(lp_setting_names[setting]), err));
    return LP_OK;
}

/* A vat that tilts makes its own moves, and those in its file are placeholders. */
static lp_status add_changeable(const lp_asking *asking, json_t *facts, lp_error *err) {
    const lp_capacity *holds = &asking->view->capacity;
    uint32_t obeyed = lp_print_tilts(&asking->stack->stack) ? ~(uint32_t)LP_MOTION : UINT32_MAX;
    json_t *bottom = json_array(), *normal = json_array();
    json_t *counts = holds->ramp == LP_RAMP_NONE ? json_pack("[s]", "bottom_layers")
                     : holds->ramp == LP_RAMP_FADE
                         ? json_pack("[s]", "transition_layers")
                         : json_pack("[ss]", "bottom_layers", "transition_layers");
    LP_TRY(lp_json_set(
        facts, "changeable",
        json_pack("{so so so}", "bottom", bottom, "normal", normal, "counts", counts), err));
    LP_TRY(list_settings((holds->bottom | holds->layer) & obeyed, bottom, err));
    return list_settings((holds->header | holds->layer) & obeyed, normal, err);
}

static lp_status add_facts(const lp_asking *asking, json_t *facts, lp_error *err) {
    const lp_view *view = asking->view;
    LP_TRY(lp_json_set(facts, "input", json_string(view->name), err));
    LP_TRY(lp_json_set(facts, "bytes", json_integer((json_int_t)asking->stack->file.size), err));
    LP_TRY(lp_json_set(facts, "extension", json_string(view->extension.text), err));
    /* The page undoes the mirroring as the check does, which may know more than the flags say. */
    lp_model_frame frame = lp_model_frame_of(&asking->stack->stack, NULL);
    LP_TRY(lp_json_set(facts, "mirror", json_pack("s?", lp_model_mirror_name(&frame)), err));
    LP_TRY(add_layers(&asking->stack->stack, facts, err));
    return add_changeable(asking, facts, err);
}

lp_status lp_view_facts(const void *user, const lp_run_params *run, lp_result *result,
                        lp_error *err) {
    (void)run;
    const lp_asking *asking = user;
    char *text;
    json_t *facts;
    LP_TRY(parse_given(lp_reader_info(asking->view->ctx, asking->stack, NULL, &text, err), &text,
                       &facts, err));
    lp_status status = add_facts(asking, facts, err);
    if (status == LP_OK)
        status = lp_result_take_json(result, json_incref(facts), err);
    json_decref(facts);
    return status;
}

/* ---- choices ---- */

static lp_status offer_operation(json_t *about, json_t *list, lp_error *err) {
    json_t *params = json_object_get(about, "params");
    for (size_t i = json_array_size(params); i--;)
        if (strcmp(json_string_value(json_object_get(json_array_get(params, i), "type")), "path") ==
            0)
            json_array_remove(params, i);
    return lp_json_append(list, json_incref(about), err);
}

/* `all` describes lp_ops, in their order. */
static lp_status offer_operations(const json_t *all, json_t *choices, lp_error *err) {
    for (size_t i = 0; lp_ops[i]; i++) {
        json_t *about = json_array_get(all, i);
        if (lp_ops[i] == &lp_op_check)
            LP_TRY(
                lp_json_set(choices, "check", json_incref(json_object_get(about, "params")), err));
        if (lp_view_offers(lp_ops[i]))
            LP_TRY(offer_operation(about, json_object_get(choices, "operations"), err));
    }
    return LP_OK;
}

static lp_status offer_formats(json_t *list, lp_error *err) {
    for (const lp_codec *const *codec = lp_codecs; *codec; codec++)
        for (const char *const *known = (*codec)->extensions; (*codec)->begin && *known; known++)
            if (**known) /* a folder cannot be handed over */
                LP_TRY(lp_json_append(
                    list, json_pack("{ss ss}", "extension", *known, "format", (*codec)->name),
                    err));
    return LP_OK;
}

static lp_status fill_choices(const lp_view *view, json_t *choices, lp_error *err) {
    char *text;
    json_t *list;
    LP_TRY(parse_given(lp_printers_describe(&text, err), &text, &list, err));
    LP_TRY(lp_json_set(choices, "printers", list, err));
    LP_TRY(offer_formats(json_object_get(choices, "formats"), err));
    LP_TRY(lp_view_list_recipes(view, json_object_get(choices, "recipes"), err));
    LP_TRY(parse_given(lp_ops_describe(&text, err), &text, &list, err));
    lp_status status = offer_operations(list, choices, err);
    json_decref(list);
    return status;
}

lp_status lp_view_choices(const void *user, const lp_run_params *run, lp_result *result,
                          lp_error *err) {
    (void)run;
    json_t *choices = json_pack("{s[] s[] s[]}", "operations", "recipes", "formats");
    lp_status status =
        choices ? fill_choices(((const lp_asking *)user)->view, choices, err) : lp_fail_memory(err);
    if (status == LP_OK)
        status = lp_result_take_json(result, json_incref(choices), err);
    json_decref(choices);
    return status;
}
