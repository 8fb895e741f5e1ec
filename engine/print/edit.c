#include "engine/print/edit.h"

#include <math.h>

#include "engine/print/cycle.h"

static void take_header_settings(lp_stack *stack, uint32_t index) {
    lp_settings *layer = &stack->layers[index], header = lp_stack_header_settings(stack, index);
    header.of[LP_Z] = NAN;
    lp_settings_fill(&header, layer);
    *layer = header;
}

static void even_ramp(lp_stack *stack) {
    lp_layer_range ramp = lp_print_transition_layers(stack);
    for (uint32_t i = ramp.first; i < ramp.end; i++)
        stack->layers[i].of[LP_EXPOSURE] = lp_stack_header_settings(stack, i).of[LP_EXPOSURE];
}

void lp_print_set_counts(lp_stack *stack, uint32_t bottom_layers, uint32_t transition_layers) {
    lp_layer_range was = lp_print_transition_layers(stack);
    stack->bottom_layers = bottom_layers;
    stack->transition_layers = transition_layers;
    lp_layer_range now = lp_print_transition_layers(stack);
    for (uint32_t i = LP_MIN(was.first, now.first); i < LP_MAX(was.first, now.first); i++)
        take_header_settings(stack, i);
    for (uint32_t i = now.end; i < was.end; i++)
        stack->layers[i].of[LP_EXPOSURE] = stack->normal.of[LP_EXPOSURE];
    even_ramp(stack);
}

void lp_print_refill_bottom(lp_stack *stack, const bool *dropped) {
    uint32_t place = stack->has_dummy_layer && dropped[0]; /* no layer takes the dummy layer's */
    for (uint32_t i = 0; i < stack->layer_count; i++)
        place += !dropped[i];
    /* Going down, a place still has its old settings when a higher layer takes them. */
    for (uint32_t i = stack->layer_count; i-- > 0;) {
        if (dropped[i])
            continue;
        lp_settings *own = &stack->layers[i], theirs = stack->layers[--place];
        theirs.of[LP_Z] = own->of[LP_Z];
        if (place < lp_print_transition_layers(stack).end &&
            theirs.of[LP_EXPOSURE] > own->of[LP_EXPOSURE])
            *own = theirs;
    }
}

void lp_print_drop_layers(lp_print_plan *plan, const bool *dropped, uint32_t *origin) {
    lp_stack *stack = &plan->stack;
    uint32_t kept = 0;
    lp_print_refill_bottom(stack, dropped);
    if (stack->has_dummy_layer && dropped[0]) {
        stack->bottom_layers -= stack->bottom_layers > 0;
        stack->has_dummy_layer = false;
    }
    for (uint32_t i = 0; i < stack->layer_count; i++) {
        if (dropped[i])
            continue;
        stack->layers[kept] = stack->layers[i];
        if (kept != i && stack->per_layer_flag == LP_NO) /* the printer goes by its new place */
            take_header_settings(stack, kept);
        origin[kept++] = i;
    }
    stack->layer_count = kept;
}

/* ---- Values ---- */

static uint32_t given_in(const lp_settings *values) {
    uint32_t given = 0;
    for (int i = LP_EXPOSURE; i < LP_SETTING_COUNT; i++)
        given |= isnan(values->of[i]) ? 0 : LP_SETTING(i);
    return given;
}

static void set_values(lp_settings *cycle, const lp_settings *values) {
    uint32_t given = given_in(values);
    double rest = cycle->of[LP_LIGHT_OFF] - lp_cycle_travel_s(cycle);
    for (int i = LP_EXPOSURE; i < LP_SETTING_COUNT; i++)
        if (given & LP_SETTING(i))
            cycle->of[i] = values->of[i];
    if (!(given & LP_MOTION))
        return;
    /* A last stage that the job itself makes too long is a fault for validation to refuse. */
    lp_cycle_mend(cycle);
    if (given & LP_SETTING(LP_RETRACT2))
        cycle->of[LP_RETRACT2] = values->of[LP_RETRACT2];
    if (rest > 0 && cycle->of[LP_LIGHT_OFF] > 0 && !(given & LP_SETTING(LP_LIGHT_OFF)))
        cycle->of[LP_LIGHT_OFF] = lp_in_milliseconds(lp_cycle_travel_s(cycle) + rest);
}

/* A file rests by a light-off delay or by waits, not both. The one that a job set last takes over.
 * A ramped value comes as one change for each layer, so the plan is gone through only once. */
static void choose_delays(lp_print_plan *plan, const lp_print_change *change, uint32_t given) {
    bool sets_waits = given & LP_ALL_WAITS;
    bool sets_light_off =
        change->values.of[LP_LIGHT_OFF] > 0 || (change->each && change->varying == LP_LIGHT_OFF);
    uint32_t chosen = sets_waits ? LP_ALL_WAITS : LP_SETTING(LP_LIGHT_OFF);
    if ((!sets_waits && !sets_light_off) || plan->chosen_delays == chosen)
        return;
    plan->chosen_delays = chosen;
    lp_settings *cycle;
    for (uint32_t place = 0; (cycle = lp_print_settings_at(&plan->stack, place)); place++)
        (sets_waits ? lp_cycle_use_waits : lp_cycle_use_light_off)(cycle);
}

static lp_layer_range range_of(const lp_stack *stack, const lp_print_change *change) {
    lp_layer_range bottom = lp_print_bottom_layers(stack), range = change->range;
    if (change->scope == LP_FOR_BOTTOM)
        return bottom;
    if (change->scope != LP_FOR_RANGE)
        return (lp_layer_range){change->scope == LP_FOR_ALL ? bottom.first : bottom.end,
                                stack->layer_count};
    /* Only a change that is for the dummy layer alone reaches it. */
    range.first = range.end > 1 ? LP_MAX(range.first, bottom.first) : range.first;
    /* Exposures that are worked out for each normal layer leave the transition, as one value does.
     */
    if (change->each && change->varying == LP_EXPOSURE && range.first == bottom.end)
        range.first = LP_MIN(lp_print_transition_layers(stack).end, range.end);
    return range;
}

static bool covers(lp_layer_range range, lp_layer_range part) {
    return part.first < part.end && range.first <= part.first && part.end <= range.end;
}

static lp_settings values_on(const lp_print_change *change, uint32_t layer) {
    lp_settings values = change->values;
    if (change->each)
        values.of[change->varying] = change->each[layer - change->range.first];
    return values;
}

/* The values that the change gives to all of `part` alike. */
static lp_settings common_values(const lp_print_change *change, lp_layer_range range,
                                 lp_layer_range part) {
    if (!covers(range, part))
        return lp_settings_unknown();
    lp_settings values = values_on(change, part.first);
    for (uint32_t i = part.first; change->each && i < part.end; i++)
        if (values_on(change, i).of[change->varying] != values.of[change->varying])
            values.of[change->varying] = NAN;
    return values;
}

/* Returns whether the ramp's ends have moved. */
static bool change_header(lp_stack *stack, const lp_print_change *change, lp_layer_range range) {
    lp_layer_range ramp = lp_print_transition_layers(stack);
    lp_settings bottom = common_values(change, range, lp_print_bottom_layers(stack));
    lp_settings normal =
        common_values(change, range, (lp_layer_range){ramp.end, stack->layer_count});
    /* A role can be given values even if the stack is too short to have a layer in it. */
    if (change->scope == LP_FOR_BOTTOM || change->scope == LP_FOR_ALL)
        bottom = change->values;
    if (change->scope == LP_FOR_NORMAL || change->scope == LP_FOR_ALL)
        normal = change->values;
    set_values(&stack->bottom, &bottom);
    set_values(&stack->normal, &normal);
    if (change->scope == LP_FOR_RANGE &&
        common_values(change, range, ramp).of[LP_EXPOSURE] == stack->normal.of[LP_EXPOSURE])
        stack->transition_layers = 0;
    return !isnan(bottom.of[LP_EXPOSURE]) || !isnan(normal.of[LP_EXPOSURE]);
}

static lp_status follow_flag(lp_print_plan *plan, const lp_print_change *change, uint32_t layer,
                             uint32_t changed, lp_error *err) {
    lp_stack *stack = &plan->stack;
    uint32_t unlike = changed & lp_print_unlike_header(stack, (lp_layer_range){layer, layer + 1});
    if (!unlike)
        return LP_OK;
    plan->varies_unasked |= !change->may_set_flag;
    if (stack->per_layer_flag != LP_NO)
        return LP_OK;
    if (!change->may_set_flag)
        return lp_fail(err, LP_ERR_USAGE,
                       "the printer would ignore '%s' on layer %u, because this file tells it to "
                       "use one value for the bottom layers and one for the rest; give "
                       "per_layer_flag = true to make it obey each layer's own settings",
                       lp_setting_names[__builtin_ctz(unlike)], layer);
    stack->per_layer_flag = LP_YES;
    return LP_OK;
}

lp_status lp_print_edit(lp_print_plan *plan, const lp_print_change *change, lp_error *err) {
    lp_stack *stack = &plan->stack;
    lp_layer_range range = range_of(stack, change), ramp = lp_print_transition_layers(stack);
    uint32_t given = given_in(&change->values) | (change->each ? LP_SETTING(change->varying) : 0);
    choose_delays(plan, change, given);
    plan->edited |= given;
    if (change_header(stack, change, range))
        even_ramp(stack);
    for (uint32_t i = range.first; i < range.end; i++) {
        lp_settings values = values_on(change, i), was = stack->layers[i];
        if (change->scope == LP_FOR_NORMAL && i < ramp.end)
            values.of[LP_EXPOSURE] = NAN;
        set_values(&stack->layers[i], &values);
        uint32_t changed = given & lp_settings_differing(&stack->layers[i], &was);
        LP_TRY(follow_flag(plan, change, i, change->each ? changed : given, err));
    }
    return LP_OK;
}
