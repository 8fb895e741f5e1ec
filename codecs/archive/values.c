#include "codecs/archive/values.h"

#include <math.h>

#include "engine/base/text.h"

static double or_one(double factor) {
    return factor != 0 ? factor : 1;
}

lp_values lp_values_unknown(void) {
    lp_values values;
    for (int i = 0; i < LP_QUANTITY_COUNT; i++)
        values.of[i] = NAN;
    return values;
}

lp_capacity lp_keys_capacity(const lp_key *keys) {
    lp_capacity can = {0};
    for (const lp_key *key = keys; key->key; key++) {
        if (key->quantity >= LP_BOTTOM && key->quantity < LP_NORMAL)
            can.bottom |= LP_SETTING(key->quantity - LP_BOTTOM);
        if (key->quantity >= LP_NORMAL && key->quantity < LP_OWN)
            can.header |= LP_SETTING(key->quantity - LP_NORMAL);
        if (key->quantity == LP_TRANSITION_LAYERS)
            can.ramp = LP_RAMP_COUNTED;
    }
    return can;
}

static bool is_mirror(uint32_t quantity) {
    return quantity >= LP_MIRRORED && quantity <= LP_MIRROR_IMAGE;
}

/* A print setting that is spelt "nan" or "inf" has been stated, and a printer would take it so. It
 * becomes infinite, as in a binary file, since NAN stands for a setting that is not stated. */
static double number_of(const lp_key *key, const lp_document *document) {
    double number = lp_document_number(document, key->key);
    if (!isnan(number) || key->quantity < LP_BOTTOM || key->quantity >= LP_OWN)
        return number;
    lp_bytes text = lp_document_text(document, key->key);
    char *rest;
    /* From an empty value, the reading would go on into the next line, which may begin "info". */
    return text.size && !isfinite(lp_text_strtod(text.data, &rest)) ? INFINITY : NAN;
}

void lp_values_read(const lp_key *keys, const lp_document *documents, lp_values *values) {
    for (const lp_key *key = keys; key->key; key++) {
        double *value = &values->of[key->quantity];
        bool is_size = key->quantity <= LP_LAYERS && !is_mirror(key->quantity);
        if (!isnan(*value) && !(is_size && *value == 0))
            continue;
        double found = number_of(key, &documents[key->document]);
        if (!isnan(found))
            *value = found / or_one(key->factor);
    }
}

lp_status lp_values_omit_mirror(const lp_key *keys, lp_document *documents, const lp_values *values,
                                lp_error *err) {
    for (const lp_key *key = keys; key->key; key++)
        if (is_mirror(key->quantity) && isnan(values->of[key->quantity]))
            LP_TRY(lp_document_remove(&documents[key->document], key->key, err));
    return LP_OK;
}

lp_status lp_values_write(const lp_key *keys, lp_document *documents, const lp_values *values,
                          const lp_values *was, lp_error *err) {
    for (const lp_key *key = keys; key->key; key++) {
        double value = values->of[key->quantity];
        if (isfinite(value) && value != was->of[key->quantity])
            LP_TRY(lp_document_set_number(&documents[key->document], key->key,
                                          value * or_one(key->factor), err));
    }
    return LP_OK;
}

void lp_values_transpose(lp_values *values) {
    for (int pair = LP_PIXELS; pair <= LP_PIXELS_PER_MM; pair += 2) {
        double x = values->of[pair];
        values->of[pair] = values->of[pair + 1];
        values->of[pair + 1] = x;
    }
}

static double positive(double value) {
    return isfinite(value) && value > 0 ? value : 0;
}

static uint32_t as_count(double value) {
    return (uint32_t)LP_MIN(positive(value), LP_MAX_LAYERS);
}

static lp_known as_known(double value) {
    return isnan(value) ? LP_UNKNOWN : value != 0 ? LP_YES : LP_NO;
}

static double of_known(lp_known known) {
    return known == LP_UNKNOWN ? NAN : (double)(known == LP_YES);
}

void lp_values_to_stack(const lp_values *values, lp_stack *stack) {
    const double *of = values->of;
    for (int axis = 0; axis < 2; axis++) {
        double pitches[] = {of[LP_PIXEL_MM + axis], 1 / of[LP_PIXELS_PER_MM + axis],
                            of[LP_PANEL_MM + axis] / of[LP_PIXELS + axis]};
        for (size_t i = 0; i < LP_COUNT(pitches) && stack->pixel_mm[axis] == 0; i++)
            stack->pixel_mm[axis] = positive(pitches[i]);
        stack->mirror[axis] = as_known(of[LP_MIRRORED + axis]);
    }
    if (!isnan(of[LP_MIRROR_IMAGE])) {
        stack->mirror[0] = as_known(of[LP_MIRROR_IMAGE]);
        stack->mirror[1] = LP_NO;
    }
    stack->resin_ml = positive(of[LP_VOLUME_ML]);
    stack->machine_z_mm = positive(of[LP_MACHINE_Z]);
    stack->layer_height_mm = positive(of[LP_LAYER_HEIGHT]);
    stack->bottom_layers = as_count(of[LP_BOTTOM_LAYERS]);
    stack->transition_layers = as_count(of[LP_TRANSITION_LAYERS]);
    stack->per_layer_flag = as_known(of[LP_OBEYS_LAYERS]);
    for (int i = 0; i < LP_SETTING_COUNT; i++) {
        stack->bottom.of[i] = (float)of[(isnan(of[LP_BOTTOM + i]) ? LP_NORMAL : LP_BOTTOM) + i];
        stack->normal.of[i] = (float)of[LP_NORMAL + i];
    }
}

static double or_unknown(double length) {
    return length > 0 ? length : NAN;
}

lp_values lp_values_of_stack(const lp_stack *stack) {
    lp_values values = lp_values_unknown();
    double *of = values.of;
    for (int axis = 0; axis < 2; axis++) {
        double pitch = or_unknown(stack->pixel_mm[axis]);
        of[LP_PIXELS + axis] = axis ? stack->height : stack->width;
        of[LP_HALF_PIXELS + axis] = floor(of[LP_PIXELS + axis] / 2);
        of[LP_PANEL_MM + axis] = lp_decimal_of((float)(pitch * of[LP_PIXELS + axis]));
        of[LP_PIXEL_MM + axis] = lp_decimal_of((float)pitch);
        of[LP_PIXELS_PER_MM + axis] = lp_decimal_of((float)(1 / pitch));
        of[LP_MIRRORED + axis] = of_known(stack->mirror[axis]);
    }
    of[LP_MIRROR_IMAGE] = fabs(of[LP_MIRRORED] - of[LP_MIRRORED + 1]);
    of[LP_MACHINE_Z] = lp_decimal_of((float)or_unknown(stack->machine_z_mm));
    of[LP_LAYER_HEIGHT] = lp_decimal_of((float)or_unknown(stack->layer_height_mm));
    of[LP_FIRST_HEIGHT] = lp_decimal_of(stack->layers[0].of[LP_Z]);
    of[LP_TOP_Z] = lp_decimal_of(stack->layers[stack->layer_count - 1].of[LP_Z]);
    of[LP_LAYERS] = stack->layer_count;
    of[LP_BOTTOM_LAYERS] = stack->bottom_layers;
    of[LP_TRANSITION_LAYERS] = stack->transition_layers;
    of[LP_OBEYS_LAYERS] = of_known(stack->per_layer_flag);
    for (int i = LP_Z + 1; i < LP_SETTING_COUNT; i++) {
        of[LP_BOTTOM + i] = lp_decimal_of(stack->bottom.of[i]);
        of[LP_NORMAL + i] = lp_decimal_of(stack->normal.of[i]);
    }
    return values;
}

void lp_settings_read(const lp_setting_key *keys, const json_t *object, lp_settings *settings) {
    for (const lp_setting_key *key = keys; key->key; key++) {
        double value = lp_json_number_at(object, key->key);
        if (!isnan(value))
            settings->of[key->setting] = (float)(value / or_one(key->factor));
    }
}

lp_status lp_settings_write(const lp_setting_key *keys, json_t *object, const lp_settings *settings,
                            lp_settings fallback, lp_error *err) {
    lp_settings_read(keys, object, &fallback);
    for (const lp_setting_key *key = keys; key->key; key++) {
        float value = settings->of[key->setting];
        if (!isnan(value) && value != fallback.of[key->setting])
            LP_TRY(lp_json_put_number(object, key->key,
                                      lp_decimal_of((float)(value * or_one(key->factor))), err));
    }
    return LP_OK;
}
