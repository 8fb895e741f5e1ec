#include "engine/print/plan.h"

#include <math.h>

#include "engine/print/cycle.h"
#include "engine/print/machine.h"

static void clear_ignored(lp_settings *settings, uint32_t ignored) {
    for (int i = 0; i < LP_SETTING_COUNT; i++)
        if (ignored & LP_SETTING(i))
            settings->of[i] = 0;
}

lp_settings lp_print_layer(const lp_stack *stated, uint32_t index) {
    lp_settings layer = stated->layers[index], header = lp_stack_header_settings(stated, index);
    lp_settings_fill(&header, &stated->normal);
    bool follows_header = stated->per_layer_flag == LP_NO;
    for (int i = LP_EXPOSURE; i < LP_SETTING_COUNT; i++)
        if ((follows_header || stated->header_only & LP_SETTING(i)) && !isnan(header.of[i]))
            layer.of[i] = header.of[i];
    if (follows_header)
        layer.retract_excess = header.retract_excess;
    clear_ignored(&layer, stated->ignored);
    return layer;
}

bool lp_print_tilts(const lp_stack *stated) {
    const lp_printer *printer = lp_stack_printer(stated);
    if (printer)
        return printer->tilts;
    for (uint32_t i = 0; i < stated->layer_count; i++) {
        lp_settings layer = lp_print_layer(stated, i);
        if (!(lp_cycle_lift_mm(&layer) < LP_PLACEHOLDER_LIFT))
            return false;
    }
    return true;
}

bool lp_print_looks_like_dummy(const lp_stack *stated) {
    if (stated->layer_count < 2)
        return false;
    lp_settings first = lp_print_layer(stated, 0), next = lp_print_layer(stated, 1);
    bool is_brief = first.of[LP_EXPOSURE] <= LP_BRIEFEST_EXPOSURE && next.of[LP_EXPOSURE] >= 1;
    return is_brief || (first.of[LP_PWM] <= 1 && next.of[LP_PWM] >= 50);
}

bool lp_print_has_bottom_exposure(const lp_stack *stated) {
    float first = stated->layers[0].of[LP_EXPOSURE];
    if (isnan(first))
        return !isnan(stated->normal.of[LP_EXPOSURE]) && !isnan(stated->bottom.of[LP_EXPOSURE]);
    return first != stated->normal.of[LP_EXPOSURE] || !isnan(stated->bottom.of[LP_EXPOSURE]);
}

lp_layer_range lp_print_bottom_layers(const lp_stack *stack) {
    uint32_t first = stack->has_dummy_layer;
    return (lp_layer_range){first, LP_CLAMP(stack->bottom_layers, first, stack->layer_count)};
}

lp_layer_range lp_print_transition_layers(const lp_stack *stack) {
    uint32_t first = lp_print_bottom_layers(stack).end;
    return (lp_layer_range){first,
                            first + LP_MIN(stack->transition_layers, stack->layer_count - first)};
}

uint32_t lp_print_unlike_header(const lp_stack *stack, lp_layer_range range) {
    uint32_t unlike = 0;
    for (uint32_t i = range.first; i < range.end; i++) {
        lp_settings header = lp_stack_header_settings(stack, i);
        lp_settings_fill(&header, &stack->layers[i]);
        unlike |=
            lp_settings_differing(&stack->layers[i], &header) & lp_cycle_active(&stack->layers[i]);
    }
    return unlike;
}

double lp_print_seconds(const lp_stack *stack) {
    double seconds = 0;
    for (const lp_settings *cycle = stack->layers; cycle < stack->layers + stack->layer_count;
         cycle++)
        seconds += (isfinite(cycle->of[LP_EXPOSURE]) ? fmaxf(cycle->of[LP_EXPOSURE], 0) : 0) +
                   lp_cycle_travel_s(cycle) + lp_cycle_rest_s(cycle);
    return seconds;
}

lp_settings *lp_print_settings_at(lp_stack *stack, uint32_t place) {
    if (place < 2)
        return place ? &stack->normal : &stack->bottom;
    return place - 2 < stack->layer_count ? &stack->layers[place - 2] : NULL;
}

static float exposure_of(const lp_stack *stack, uint32_t layer) {
    return stack->layers[layer].of[LP_EXPOSURE];
}

/* Where the printer follows the layers, the header's counts may be stale, and G-code has no count
 * for its ramp at all. So if the exposures are a level start, a steady fall and a level end, those
 * give the roles. Any other exposures are a test print's, and leave the header as it is. */
static void find_roles(lp_stack *stack) {
    uint32_t count = stack->layer_count, first = stack->has_dummy_layer, bottom_end = first;
    lp_layer_range all = {first, count};
    if (!(lp_print_unlike_header(stack, all) & LP_SETTING(LP_EXPOSURE)))
        return;
    float bottom = exposure_of(stack, first), normal = exposure_of(stack, count - 1);
    while (bottom_end < count && lp_setting_near(exposure_of(stack, bottom_end), bottom))
        bottom_end++;
    uint32_t ramp_end = bottom_end;
    while (ramp_end < count && exposure_of(stack, ramp_end) < exposure_of(stack, ramp_end - 1) &&
           !lp_setting_near(exposure_of(stack, ramp_end), normal))
        ramp_end++;
    bool is_level = bottom > normal && ramp_end + 1 < count;
    for (uint32_t i = ramp_end; i < count; i++)
        is_level &= lp_setting_near(exposure_of(stack, i), normal);
    if (!is_level)
        return;
    stack->bottom_layers = bottom_end;
    stack->transition_layers = ramp_end - bottom_end;
    stack->bottom.of[LP_EXPOSURE] = bottom;
    stack->normal.of[LP_EXPOSURE] = normal;
}

lp_status lp_print_plan_read(const lp_stack *stated, lp_print_plan *plan, lp_error *err) {
    *plan = (lp_print_plan){.tilts = lp_print_tilts(stated)};
    lp_stack *stack = &plan->stack;
    LP_TRY(lp_stack_copy(stack, stated, err));
    for (uint32_t i = 0; i < stack->layer_count; i++)
        stack->layers[i] = lp_print_layer(stated, i);
    lp_settings_fill(&stack->bottom, &stack->normal);
    if (!lp_print_has_bottom_exposure(stated)) /* the normal one would not hold the print */
        stack->bottom.of[LP_EXPOSURE] = stated->bottom.of[LP_EXPOSURE];
    clear_ignored(&stack->bottom, stated->ignored);
    clear_ignored(&stack->normal, stated->ignored);
    stack->header_only = stack->ignored = 0;
    find_roles(stack);
    return LP_OK;
}

void lp_print_plan_release(lp_print_plan *plan) {
    lp_stack_release(&plan->stack);
}
