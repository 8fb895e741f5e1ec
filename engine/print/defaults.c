#include "engine/print/defaults.h"

#include <math.h>

#include "engine/print/cycle.h"
#include "engine/print/edit.h"

static const float usual_bottom_exposure = 30;
static const double usual_layer_height = 0.05;

static void complete_heights(lp_stack *stack, const lp_stack *like) {
    double usual = like && like->layer_height_mm > 0 ? like->layer_height_mm : usual_layer_height;
    float top = stack->layers[stack->layer_count - 1].of[LP_Z];
    if (stack->layer_height_mm <= 0)
        stack->layer_height_mm = top > 0 ? round(1e4 * top / stack->layer_count) / 1e4 : usual;
    /* Some slicers count Z from 0. Another printer would take that as no gap over the film. */
    float lift = stack->layers[0].of[LP_Z] == 0 ? (float)stack->layer_height_mm : 0;
    for (uint32_t i = 0; i < stack->layer_count; i++)
        stack->layers[i].of[LP_Z] = top > 0 ? stack->layers[i].of[LP_Z] + lift : NAN;
}

/* Settings that work together are never mixed from two files: a stack that gives its lift has no
 * other second stage, and one that gives a delay has no other. */
static void complete_sets(lp_settings *cycle) {
    uint32_t stated = 0;
    for (int i = LP_EXPOSURE; i < LP_SETTING_COUNT; i++)
        stated |= isnan(cycle->of[i]) ? 0 : LP_SETTING(i);
    uint32_t none = (stated & LP_SETTING(LP_LIFT) ? LP_SECOND_STAGES : 0) |
                    (stated & LP_DELAYS ? LP_DELAYS : 0);
    for (int i = LP_EXPOSURE; i < LP_SETTING_COUNT; i++)
        if (none & ~stated & LP_SETTING(i))
            cycle->of[i] = 0;
}

/* An input with no bottom exposure would not stick to the plate. A job
 * may have set an exposure for the bottom layers, or for the normal ones, and both are kept. If it
 * gave the first layer one by number, then it has seen to the bottom itself. */
static void add_bottom_layers(lp_stack *stack, const lp_stack *like) {
    float first = stack->layers[0].of[LP_EXPOSURE];
    if (!isnan(first) && first != stack->normal.of[LP_EXPOSURE])
        return;
    bool lends = like && !isnan(like->bottom.of[LP_EXPOSURE]);
    uint32_t count =
        lends ? like->bottom_layers : LP_MIN(LP_USUAL_BOTTOM_LAYERS, stack->layer_count);
    if (isnan(stack->bottom.of[LP_EXPOSURE]))
        stack->bottom.of[LP_EXPOSURE] =
            fmaxf(lends ? like->bottom.of[LP_EXPOSURE] : usual_bottom_exposure,
                  stack->normal.of[LP_EXPOSURE]);
    lp_print_set_counts(stack, stack->bottom_layers ? stack->bottom_layers : count,
                        stack->transition_layers);
}

uint32_t lp_stack_complete(lp_stack *stack, const lp_stack *input, const lp_stack *like) {
    complete_heights(stack, like);
    bool lacks_bottom = !lp_print_has_bottom_exposure(input);
    bool lacks_both = lacks_bottom && isnan(stack->bottom.of[LP_EXPOSURE]) &&
                      isnan(stack->normal.of[LP_EXPOSURE]);
    if (lacks_bottom)
        add_bottom_layers(stack, like);
    lp_settings_fill(&stack->normal, &stack->layers[stack->layer_count - 1]);
    lp_settings_fill(&stack->bottom, &stack->layers[stack->has_dummy_layer]);
    complete_sets(&stack->normal);
    complete_sets(&stack->bottom);
    uint32_t unstated = 0;
    for (int i = LP_Z + 1; i < LP_SETTING_COUNT; i++)
        unstated |= (uint32_t)(isnan(stack->normal.of[i]) != 0) << i;
    if (like) {
        lp_settings_fill(&stack->normal, &like->normal);
        for (int i = 0; i < LP_SETTING_COUNT; i++)
            if (unstated >> i & 1 && isnan(stack->bottom.of[i]))
                stack->bottom.of[i] = like->bottom.of[i];
    }
    lp_settings_fill(&stack->normal, &lp_usual_cycle);
    lp_settings_fill(&stack->bottom, &stack->normal);
    lp_stack_fill_layers(stack);
    return unstated | (lacks_both ? LP_SETTING(LP_EXPOSURE) : 0);
}
