#include "engine/stack.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const lp_setting_names[LP_SETTING_COUNT] = {
    [LP_Z] = "z_mm",
    [LP_EXPOSURE] = "exposure_s",
    [LP_LIGHT_OFF] = "light_off_s",
    [LP_WAIT_BEFORE_CURE] = "wait_before_cure_s",
    [LP_WAIT_AFTER_CURE] = "wait_after_cure_s",
    [LP_WAIT_AFTER_LIFT] = "wait_after_lift_s",
    [LP_LIFT] = "lift_mm",
    [LP_LIFT_SPEED] = "lift_mm_min",
    [LP_LIFT2] = "lift2_mm",
    [LP_LIFT2_SPEED] = "lift2_mm_min",
    [LP_RETRACT_SPEED] = "retract_mm_min",
    [LP_RETRACT2] = "retract2_mm",
    [LP_RETRACT2_SPEED] = "retract2_mm_min",
    [LP_PWM] = "pwm",
};

const char *lp_stack_mirror_name(const lp_known mirror[2]) {
    static const char *const names[] = {"none", "x", "y", "xy"};
    if (mirror[0] == LP_UNKNOWN && mirror[1] == LP_UNKNOWN)
        return NULL;
    return names[(mirror[0] == LP_YES) + 2 * (mirror[1] == LP_YES)];
}

lp_settings lp_settings_unknown(void) {
    lp_settings settings = {0};
    for (int i = 0; i < LP_SETTING_COUNT; i++)
        settings.of[i] = NAN;
    return settings;
}

bool lp_settings_same(const lp_settings *a, const lp_settings *b) {
    for (int i = 0; i < LP_SETTING_COUNT; i++)
        if (!lp_setting_same(a->of[i], b->of[i]))
            return false;
    return true;
}

void lp_settings_fill(lp_settings *settings, const lp_settings *from) {
    for (int i = 0; i < LP_SETTING_COUNT; i++)
        if (isnan(settings->of[i]))
            settings->of[i] = from->of[i];
}

lp_settings lp_stack_header_settings(const lp_stack *stack, uint32_t index) {
    bool is_bottom = index < stack->bottom_layers;
    lp_settings settings = is_bottom ? stack->bottom : stack->normal;
    float fall = stack->bottom.of[LP_EXPOSURE] - stack->normal.of[LP_EXPOSURE];
    if (!is_bottom && index - stack->bottom_layers < stack->transition_layers && !isnan(fall)) {
        float step = fall / ((float)stack->transition_layers + 1);
        settings.of[LP_EXPOSURE] =
            stack->bottom.of[LP_EXPOSURE] - step * (float)(index - stack->bottom_layers + 1);
    }
    settings.of[LP_Z] = (float)(stack->layer_height_mm * (index + 1));
    return settings;
}

static uint32_t used_in(const lp_settings *settings) {
    uint32_t used = 0;
    for (int i = LP_EXPOSURE; i < LP_SETTING_COUNT; i++)
        used |= settings->of[i] > 0 ? LP_SETTING(i) : 0;
    return used;
}

uint32_t lp_stack_used_settings(const lp_stack *stack) {
    uint32_t used = used_in(&stack->bottom) | used_in(&stack->normal);
    for (uint32_t i = 0; i < stack->layer_count; i++)
        used |= used_in(&stack->layers[i]);
    return used;
}

void lp_stack_fill_layers(lp_stack *stack) {
    for (uint32_t i = 0; i < stack->layer_count; i++) {
        lp_settings header = lp_stack_header_settings(stack, i);
        lp_settings_fill(&stack->layers[i], &header);
    }
}

void lp_stack_init(lp_stack *stack) {
    *stack = (lp_stack){.bottom = lp_settings_unknown(), .normal = lp_settings_unknown()};
}

lp_status lp_stack_size(lp_stack *stack, uint64_t width, uint64_t height, uint64_t layer_count,
                        lp_error *err) {
    if (!width || !height)
        return lp_fail(err, LP_ERR_CORRUPT, "the resolution is %" PRIu64 " x %" PRIu64, width,
                       height);
    if (!layer_count)
        return lp_fail(err, LP_ERR_CORRUPT, "there are no layers");
    if (width > LP_MAX_SIDE || height > LP_MAX_SIDE)
        return lp_fail(err, LP_ERR_LIMIT,
                       "the resolution is %" PRIu64 " x %" PRIu64 "; the limit is %d pixels a side",
                       width, height, LP_MAX_SIDE);
    if (layer_count > LP_MAX_LAYERS)
        return lp_fail(err, LP_ERR_LIMIT, "there are %" PRIu64 " layers; the limit is %d",
                       layer_count, LP_MAX_LAYERS);
    lp_settings *layers = realloc(stack->layers, layer_count * sizeof *layers);
    if (!layers)
        return lp_fail_memory(err);
    for (uint64_t i = 0; i < layer_count; i++)
        layers[i] = lp_settings_unknown();
    stack->layers = layers;
    stack->width = (uint32_t)width;
    stack->height = (uint32_t)height;
    stack->layer_count = (uint32_t)layer_count;
    return LP_OK;
}

lp_status lp_stack_copy(lp_stack *to, const lp_stack *from, lp_error *err) {
    *to = *from;
    to->layers = malloc(from->layer_count * sizeof *to->layers);
    if (!to->layers)
        return lp_fail_memory(err);
    memcpy(to->layers, from->layers, from->layer_count * sizeof *to->layers);
    return LP_OK;
}

void lp_stack_release(lp_stack *stack) {
    free(stack->layers);
    stack->layers = NULL;
}
