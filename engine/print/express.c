#include "engine/print/express.h"

#include <math.h>
#include <stdlib.h>

#include "engine/print/cycle.h"
#include "engine/print/edit.h"

typedef struct {
    lp_print_plan *plan;
    lp_stack *stack;
    lp_capacity can;
    const lp_print_plan *before;
    uint32_t changed; /* all settings, in a new container */
    lp_error *err;
} translation;

bool lp_print_loses_dummy(const lp_print_plan *plan, const lp_capacity *capacity) {
    return plan->stack.has_dummy_layer && (capacity->layer & LP_LIGHT) != LP_LIGHT;
}

void lp_print_drop_dummy(lp_print_plan *plan) {
    lp_stack *stack = &plan->stack;
    float z = stack->layers[0].of[LP_Z], gap = stack->layers[1].of[LP_Z] > z ? z : 0;
    for (uint32_t i = 1; i < stack->layer_count; i++) {
        stack->layers[i - 1] = stack->layers[i];
        stack->layers[i - 1].of[LP_Z] =
            (float)(round((stack->layers[i].of[LP_Z] - gap) * 1e5) / 1e5);
    }
    stack->layer_count--;
    stack->bottom_layers -= stack->bottom_layers > 0;
    stack->has_dummy_layer = false;
}

/* ---- One value for each role ---- */

/* The layers that take a setting from the header's bottom value, or from its normal one. */
static lp_layer_range layers_of(const lp_stack *stack, bool is_bottom, lp_setting setting) {
    lp_layer_range ramp = lp_print_transition_layers(stack);
    if (is_bottom)
        return lp_print_bottom_layers(stack);
    return (lp_layer_range){setting == LP_EXPOSURE ? ramp.end : ramp.first, stack->layer_count};
}

static lp_settings *header_of(lp_stack *stack, bool is_bottom) {
    return is_bottom ? &stack->bottom : &stack->normal;
}

/* A value on which all the layers of a role agree outranks the header's. A role with no layers
 * takes the other's moves and delays, so that it asks nothing more of the container. */
static void sum_up(lp_stack *stack, uint32_t settings) {
    for (lp_setting setting = LP_EXPOSURE; setting < LP_SETTING_COUNT; setting++) {
        for (int is_bottom = 0; is_bottom < 2 && settings & LP_SETTING(setting); is_bottom++) {
            lp_layer_range range = layers_of(stack, is_bottom, setting);
            if (range.first == range.end && setting != LP_EXPOSURE)
                range = layers_of(stack, !is_bottom, setting);
            uint32_t i = range.first;
            while (i < range.end && lp_setting_near(stack->layers[i].of[setting],
                                                    stack->layers[range.first].of[setting]))
                i++;
            float *header = &header_of(stack, is_bottom)->of[setting];
            if (i == range.end && i > range.first &&
                !lp_setting_near(*header, stack->layers[i - 1].of[setting]))
                *header = stack->layers[i - 1].of[setting];
        }
    }
}

static void set_role(lp_stack *stack, bool is_bottom, lp_setting setting, float value) {
    lp_layer_range range = layers_of(stack, is_bottom, setting);
    header_of(stack, is_bottom)->of[setting] = value;
    for (uint32_t i = is_bottom ? 0 : range.first; i < range.end; i++)
        stack->layers[i].of[setting] = value;
}

/* The lowest speed, or the longest lift or rest. */
static float more_cautious(lp_setting setting, float a, float b) {
    bool is_speed = setting == LP_LIFT_SPEED || setting == LP_RETRACT_SPEED ||
                    setting == LP_LIFT2_SPEED || setting == LP_RETRACT2_SPEED;
    return is_speed && a > 0 && b > 0 ? fminf(a, b) : fmaxf(a, b);
}

static void take_cautious(const translation *self, lp_setting setting) {
    float values[2];
    for (int is_bottom = 0; is_bottom < 2; is_bottom++) {
        lp_layer_range range = layers_of(self->stack, is_bottom, setting);
        float value = NAN;
        for (uint32_t i = range.first; i < range.end; i++)
            value = more_cautious(setting, value, self->stack->layers[i].of[setting]);
        values[is_bottom] = isnan(value) ? header_of(self->stack, is_bottom)->of[setting] : value;
    }
    if (!(self->can.bottom & LP_SETTING(setting)))
        values[0] = values[1] = more_cautious(setting, values[0], values[1]);
    for (int is_bottom = 0; is_bottom < 2; is_bottom++)
        set_role(self->stack, is_bottom, setting, values[is_bottom]);
}

static lp_layer_range real_layers(const lp_stack *stack) {
    return (lp_layer_range){stack->has_dummy_layer, stack->layer_count};
}

/* The settings that the header alone cannot give as the plan has them. */
static uint32_t beyond_header(const translation *self) {
    lp_layer_range bottom = lp_print_bottom_layers(self->stack);
    uint32_t beyond = lp_print_unlike_header(self->stack, real_layers(self->stack));
    uint32_t own = lp_settings_differing(&self->stack->bottom, &self->stack->normal);
    if (self->before) /* the slicer's own bottom values are no reason to switch the printer over */
        own &= lp_settings_differing(&self->stack->bottom, &self->before->stack.bottom) |
               lp_settings_differing(&self->stack->normal, &self->before->stack.normal);
    if (bottom.first < bottom.end)
        beyond |= own & lp_cycle_active(&self->stack->bottom) & ~self->can.bottom;
    return beyond & self->can.header;
}

/* In a patched file whose header has one value for both roles, an edit of the normal layers takes
 * the bottom layers along, as it will on the printer. */
static void share_with_bottom(const translation *self) {
    const lp_stack *was = &self->before->stack;
    uint32_t shared = self->can.header & ~self->can.bottom & ~LP_LIGHT;
    if (self->stack->per_layer_flag != LP_NO)
        shared &= ~self->can.layer;
    /* A delay that has only followed the moves can be said as waits, which keeps both rests. */
    if (self->can.bottom & LP_ALL_WAITS && !(self->plan->edited & LP_SETTING(LP_LIGHT_OFF)))
        shared &= ~LP_SETTING(LP_LIGHT_OFF);
    shared &= lp_settings_differing(&self->stack->normal, &was->normal) &
              ~lp_settings_differing(&self->stack->bottom, &was->bottom);
    for (lp_setting setting = LP_EXPOSURE; setting < LP_SETTING_COUNT; setting++)
        if (shared & LP_SETTING(setting))
            set_role(self->stack, true, setting, self->stack->normal.of[setting]);
}

/* ---- Moves and rests ---- */

static void translate_moves(const translation *self) {
    lp_settings *cycle;
    sum_up(self->stack, LP_MOTION);
    bool merges = !(self->can.header & LP_SETTING(LP_LIFT2)) ||
                  lp_print_unlike_header(self->stack, real_layers(self->stack)) & LP_SECOND_STAGES &
                      ~self->can.layer;
    for (uint32_t place = 0; (cycle = lp_print_settings_at(self->stack, place)); place++) {
        if (merges || cycle->of[LP_LIFT] == 0)
            lp_cycle_merge_stages(cycle);
        /* A layer's move with no speed is left for validation, unless the speed is dropped. */
        if (!self->plan->tilts && (place < 2 || !(self->can.header & LP_SETTING(LP_LIFT_SPEED))))
            lp_cycle_mend(cycle);
        cycle->retract_excess = 0;
    }
    sum_up(self->stack, LP_MOTION);
    uint32_t uneven = beyond_header(self) & ~self->can.layer;
    for (lp_setting setting = LP_LIFT; setting <= LP_RETRACT2_SPEED; setting++)
        if (uneven & LP_SETTING(setting))
            take_cautious(self, setting);
}

/* A plan keeps its light-off delays where the header has room for them. */
static bool wants_light_off(const translation *self) {
    const lp_stack *stack = self->stack;
    uint32_t light_off = LP_SETTING(LP_LIGHT_OFF);
    if (!(self->can.header & light_off))
        return false;
    if (!(self->can.header & LP_ALL_WAITS))
        return true;
    bool fits = self->can.bottom & light_off ||
                (self->before &&
                 lp_setting_near(stack->bottom.of[LP_LIGHT_OFF], stack->normal.of[LP_LIGHT_OFF]));
    return fits && (lp_stack_used_settings(stack) & LP_DELAYS) == light_off;
}

static void say_rest(lp_settings *cycle, double rest, bool as_light_off, uint32_t held) {
    float *of = cycle->of;
    bool is_right = fabs(lp_cycle_rest_s(cycle) - rest) < 0.002;
    for (lp_setting delay = LP_LIGHT_OFF; delay <= LP_WAIT_AFTER_LIFT; delay++) {
        bool is_used = held & LP_SETTING(delay) && (delay == LP_LIGHT_OFF) == as_light_off;
        is_right &= is_used || !(of[delay] > 0);
        if (!is_used && of[delay] > 0)
            of[delay] = 0;
    }
    if (is_right)
        return;
    if (as_light_off)
        of[LP_LIGHT_OFF] = rest > 0 ? lp_in_milliseconds(lp_cycle_travel_s(cycle) + rest) : 0;
    else
        of[LP_WAIT_BEFORE_CURE] = lp_in_milliseconds(rest - fmaxf(of[LP_WAIT_AFTER_CURE], 0) -
                                                     fmaxf(of[LP_WAIT_AFTER_LIFT], 0));
}

/* One rest for all layers is safe, but a bottom layer's long one could add a day to a print. */
static lp_status even_rests(const translation *self) {
    const double most_added_s = 1800, most_share = 0.25;
    sum_up(self->stack, LP_DELAYS);
    uint32_t uneven = beyond_header(self) & ~self->can.layer;
    double before = lp_print_seconds(self->stack);
    for (lp_setting setting = LP_LIGHT_OFF; setting <= LP_WAIT_AFTER_LIFT; setting++)
        if (uneven & LP_SETTING(setting))
            take_cautious(self, setting);
    double added = lp_print_seconds(self->stack) - before;
    if (added <= most_added_s || added <= most_share * before)
        return LP_OK;
    return lp_fail(self->err, LP_ERR_REFUSED,
                   "this format cannot give some layers a longer rest than others, and the longest "
                   "on all of them would add %.1f hours; choose one wait_before_cure_s with a "
                   "settings node",
                   added / 3600);
}

/* The rests are measured first, because a light-off delay includes the moves. */
static lp_status translate_cycles(const translation *self) {
    lp_settings *cycle;
    double *rests = malloc(sizeof *rests * (self->stack->layer_count + 2));
    if (!rests)
        return lp_fail_memory(self->err);
    for (uint32_t place = 0; (cycle = lp_print_settings_at(self->stack, place)); place++)
        rests[place] = lp_cycle_rest_s(cycle);
    if (self->before)
        share_with_bottom(self);
    bool as_light_off = wants_light_off(self);
    if (!self->before)
        translate_moves(self);
    for (uint32_t place = 0; self->changed & LP_DELAYS && place < self->stack->layer_count + 2;
         place++) {
        cycle = lp_print_settings_at(self->stack, place);
        if (self->can.header & LP_DELAYS)
            say_rest(cycle, self->before ? lp_cycle_rest_s(cycle) : rests[place], as_light_off,
                     self->can.header);
    }
    free(rests);
    if (!self->before)
        return even_rests(self);
    share_with_bottom(self);
    return LP_OK;
}

/* G-code has no rest before its first exposure and may not lift after its last, to no effect. */
static void level_ends(lp_stack *stack) {
    lp_settings *first = stack->layers, *top = first + stack->layer_count - 1;
    if (stack->per_layer_flag != LP_UNKNOWN || stack->bottom_layers < 2 || top - first < 2)
        return;
    if (first->of[LP_WAIT_BEFORE_CURE] == 0 && !stack->has_dummy_layer)
        first->of[LP_WAIT_BEFORE_CURE] = first[1].of[LP_WAIT_BEFORE_CURE];
    for (lp_setting setting = LP_RETRACT2_SPEED; top->of[LP_LIFT] == 0 && setting >= LP_LIFT;
         setting--)
        top->of[setting] = top[-1].of[setting];
}

/* ---- Light ---- */

static lp_status translate_light(const translation *self) {
    enum { LONGEST_FADE = 198 };
    lp_stack *stack = self->stack;
    uint32_t bottom = stack->bottom_layers, ramp = stack->transition_layers;
    sum_up(stack, LP_LIGHT);
    if (!(self->can.header & LP_SETTING(LP_PWM)))
        for (uint32_t i = 0; i < stack->layer_count; i++)
            if (stack->layers[i].of[LP_PWM] < 230)
                return lp_fail(self->err, LP_ERR_REFUSED,
                               "layer %u has a pwm of %g, but this format always lights at full "
                               "power; set pwm = 255, and exposures to suit, with a settings node",
                               i, stack->layers[i].of[LP_PWM]);
    if (self->can.layer & LP_SETTING(LP_EXPOSURE))
        return LP_OK;
    lp_layer_range groups[] = {layers_of(stack, true, LP_EXPOSURE),
                               layers_of(stack, false, LP_EXPOSURE)};
    for (size_t i = 0; i < LP_COUNT(groups); i++)
        if (lp_print_unlike_header(stack, groups[i]) & LP_SETTING(LP_EXPOSURE))
            return LP_OK; /* and so it is refused, with the other settings that vary */
    if (self->can.ramp == LP_RAMP_NONE) { /* their moves and rests are evened out afterwards */
        stack->bottom_layers = LP_MAX(lp_print_transition_layers(stack).end, bottom);
        stack->transition_layers = 0;
        set_role(stack, true, LP_EXPOSURE, stack->bottom.of[LP_EXPOSURE]);
        if (!(self->can.layer & LP_SETTING(LP_PWM)))
            for (uint32_t i = bottom; i < LP_MIN(stack->bottom_layers, stack->layer_count); i++)
                stack->layers[i].of[LP_PWM] = stack->bottom.of[LP_PWM];
    } else if (self->can.ramp == LP_RAMP_COUNTED) {
        lp_print_set_counts(stack, bottom, ramp);
    } else {
        stack->bottom.of[LP_EXPOSURE] = stack->layers[0].of[LP_EXPOSURE];
        lp_print_set_counts(stack, 1, LP_MIN(LP_MAX(bottom + ramp, 1) - 1, LONGEST_FADE));
    }
    return LP_OK;
}

static lp_status round_values(const translation *self) {
    lp_stack *stack = self->stack;
    lp_settings *cycle;
    for (uint32_t place = 0; (cycle = lp_print_settings_at(stack, place)); place++) {
        bool is_bottom = place == 0 || (place >= 2 && place - 2 < stack->bottom_layers);
        lp_settings rounded = *cycle;
        self->can.round(&rounded, is_bottom);
        float wanted = cycle->of[LP_EXPOSURE], held = rounded.of[LP_EXPOSURE];
        if (place >= 2 && (held < 0.9F * wanted || (held > 1.1F * wanted && !is_bottom)) &&
            self->changed & LP_SETTING(LP_EXPOSURE))
            return lp_fail(self->err, LP_ERR_REFUSED,
                           "this format cannot hold an exposure of %g s; the nearest is %g s",
                           wanted, held);
        for (int i = LP_EXPOSURE; i < LP_SETTING_COUNT; i++)
            if (self->changed & LP_SETTING(i))
                cycle->of[i] = rounded.of[i];
    }
    return LP_OK;
}

/* ---- What is refused ---- */

static lp_status check_edits(const translation *self) {
    const uint32_t rests = LP_SETTING(LP_LIGHT_OFF) | LP_SETTING(LP_WAIT_BEFORE_CURE);
    const lp_stack *now = self->stack, *was = &self->before->stack;
    uint32_t held = self->can.header | self->can.layer | (self->can.header & rests ? rests : 0);
    uint32_t lacking = self->plan->edited & ~held;
    if (lacking)
        return lp_fail(self->err, LP_ERR_USAGE,
                       "a file in the format %s has no '%s'; `layerpipe info` shows the settings "
                       "that it has",
                       now->format, lp_setting_names[__builtin_ctz(lacking)]);
    if (!was->has_dummy_layer && lp_print_loses_dummy(self->plan, &self->can))
        return lp_fail(
            self->err, LP_ERR_REFUSED,
            "a file in the format %s cannot keep a dummy layer dark; set the wait with a "
            "settings node",
            now->format);
    if (self->can.ramp == LP_RAMP_FADE && now->bottom_layers != 1)
        return lp_fail(self->err, LP_ERR_USAGE,
                       "this printer has one bottom layer and then fades; set 'transition_layers' "
                       "to make the fade longer");
    if (self->can.ramp == LP_RAMP_NONE && now->transition_layers > was->transition_layers &&
        !(self->can.layer & LP_SETTING(LP_EXPOSURE)))
        return lp_fail(self->err, LP_ERR_USAGE, "a file in the format %s has no transition layers",
                       now->format);
    return LP_OK;
}

static bool has_even_heights(const lp_stack *stack) {
    for (uint32_t i = 0; i < stack->layer_count; i++)
        if (fabs(stack->layers[i].of[LP_Z] - stack->layer_height_mm * (i + 1)) > 0.01)
            return false;
    return true;
}

static lp_status settle_flag(const translation *self) {
    lp_stack *stack = self->stack;
    uint32_t beyond = beyond_header(self) & self->changed, lost = beyond & ~self->can.layer;
    if (lost)
        return lp_fail(self->err, self->before ? LP_ERR_USAGE : LP_ERR_REFUSED,
                       "this format has no '%s' for each layer, so its printer could not obey; "
                       "give one value for all %s, with a settings node",
                       lp_setting_names[__builtin_ctz(lost)],
                       self->can.bottom & (lost & -lost)
                           ? "the \"bottom\" layers and one for the \"normal\" ones"
                           : "layers");
    if (self->plan->flag_unasked && self->can.flag_is_risky)
        return lp_fail(self->err, LP_ERR_USAGE,
                       "several layers at one height need the per-layer flag; a Saturn 4 is "
                       "reported to have frozen on such a file, so give per_layer_flag = true if "
                       "your printer takes it");
    if (self->before) {
        if (beyond && stack->per_layer_flag == LP_NO)
            stack->per_layer_flag = LP_YES;
        return LP_OK;
    }
    bool needs = beyond || stack->has_dummy_layer || !has_even_heights(stack);
    if (beyond && self->can.flag_is_risky && self->plan->varies_unasked)
        return lp_fail(self->err, LP_ERR_USAGE,
                       "'%s' would change from layer to layer, which needs the per-layer flag; a "
                       "Saturn 4 is reported to have frozen on such a file, so give "
                       "per_layer_flag = true if your printer takes it",
                       lp_setting_names[__builtin_ctz(beyond)]);
    stack->per_layer_flag = needs ? LP_YES : LP_NO;
    return LP_OK;
}

lp_status lp_print_express(lp_print_plan *plan, const lp_print_container *container,
                           lp_error *err) {
    translation self = {plan,
                        &plan->stack,
                        container->capacity,
                        container->before,
                        container->before ? lp_print_changes(plan, container) : LP_ALL_BUT_Z,
                        err};
    if (!self.before)
        level_ends(self.stack);
    LP_TRY(self.before ? check_edits(&self) : translate_light(&self));
    LP_TRY(translate_cycles(&self));
    if (self.can.round)
        LP_TRY(round_values(&self));
    return settle_flag(&self);
}

/* ---- Patching ---- */

uint32_t lp_print_changes(const lp_print_plan *plan, const lp_print_container *container) {
    const lp_stack *now = &plan->stack, *was = &container->before->stack;
    uint32_t changed = plan->edited | lp_settings_differing(&now->bottom, &was->bottom) |
                       lp_settings_differing(&now->normal, &was->normal);
    for (uint32_t i = 0; i < now->layer_count; i++)
        changed |= container->origin[i] < was->layer_count
                       ? lp_settings_differing(&now->layers[i], &was->layers[container->origin[i]])
                       : LP_ALL_BUT_Z;
    return changed | (changed & LP_MOTION ? LP_MOTION : 0) | (changed & LP_DELAYS ? LP_DELAYS : 0);
}

static void keep(lp_settings *now, const lp_settings *stated, uint32_t kept) {
    for (int i = LP_EXPOSURE; i < LP_SETTING_COUNT; i++)
        if (kept & LP_SETTING(i))
            now->of[i] = stated->of[i];
    if (kept & LP_MOTION)
        now->retract_excess = stated->retract_excess;
}

void lp_print_keep_stated(lp_stack *now, uint32_t changed, const lp_print_container *container,
                          const lp_stack *stated) {
    const lp_stack *was = &container->before->stack;
    bool same_counts = now->bottom_layers == was->bottom_layers &&
                       now->transition_layers == was->transition_layers;
    /* Records that were ignored must be right before the flag makes the printer obey them. */
    uint32_t kept = LP_ALL_BUT_Z & ~changed;
    uint32_t kept_in_layers = now->per_layer_flag == was->per_layer_flag ? kept : 0;
    if (!same_counts) {
        kept &= ~LP_SETTING(LP_EXPOSURE);
        kept_in_layers = 0;
    }
    keep(&now->bottom, &stated->bottom, kept);
    keep(&now->normal, &stated->normal, kept);
    for (uint32_t i = 0; i < now->layer_count; i++)
        if (container->origin[i] < stated->layer_count)
            keep(&now->layers[i], &stated->layers[container->origin[i]], kept_in_layers);
    if (kept & LP_SETTING(LP_EXPOSURE)) {
        now->bottom_layers = stated->bottom_layers;
        now->transition_layers = stated->transition_layers;
    }
    now->ignored = stated->ignored & kept;
    now->header_only = stated->header_only & kept_in_layers;
}
