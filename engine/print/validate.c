#include "engine/print/validate.h"

#include <math.h>
#include <string.h>

#include "engine/base/text.h"
#include "engine/print/cycle.h"

/* No film lets go of a layer within a shorter lift, in mm. */
static const float least_lift = 1;

/* No resin cures through a thicker layer, in mm. */
static const float deepest_cure = 1;

/* Layers that share one Z. Exposure tests light several in turn, and only one of them need lift. */
typedef struct {
    bool is_exposed, peels;
    float step;   /* from the layer below, in mm */
    bool is_kept; /* the print goes on upwards from it */
} level;

/* One layer under one rule. */
typedef struct {
    const lp_settings *cycle;
    level level;
    bool is_lit, tilts;
    double layer_height; /* that the header states, or 0 */
    char *text;          /* sizeof(lp_print_fault.text) bytes, for the words of a broken rule */
} layer_case;

static bool LP_PRINTF(2, 3) say(char *text, const char *format, ...) {
    va_list args;
    va_start(args, format);
    if (text)
        lp_text_vprint(text, sizeof((lp_print_fault *)0)->text, format, args);
    va_end(args);
    return true;
}

/* ---- Rules for each layer ---- */

static bool has_bad_value(const layer_case *layer) {
    for (int i = LP_EXPOSURE; i < LP_SETTING_COUNT; i++) {
        float value = layer->cycle->of[i];
        if (isinf(value))
            return say(layer->text, "%s is not a finite number, so no printer can follow it",
                       lp_setting_names[i]);
        if (value < -0.001F)
            return say(layer->text, "%s is %g, which no printer can follow", lp_setting_names[i],
                       value);
    }
    return false;
}

static bool is_dark(const lp_settings *cycle) {
    return cycle->of[LP_EXPOSURE] < 0.05F || cycle->of[LP_PWM] < 1;
}

static bool has_no_light(const layer_case *layer) {
    lp_setting cause = layer->cycle->of[LP_PWM] < 1 ? LP_PWM : LP_EXPOSURE;
    return layer->is_lit && !layer->level.is_exposed &&
           say(layer->text, "%s is %g, so nothing would cure", lp_setting_names[cause],
               layer->cycle->of[cause]);
}

static bool has_short_lift(const layer_case *layer) {
    return layer->is_lit && !layer->tilts && !layer->level.peels &&
           say(layer->text,
               "the plate lifts %g mm, which is too little to peel a layer from the film; "
               "lift_mm must be at least %g, and is usually 5 to 8",
               lp_cycle_lift_mm(layer->cycle), least_lift);
}

static bool has_no_speed(const layer_case *layer) {
    const float *of = layer->cycle->of;
    const struct {
        lp_setting speed;
        float mm;
    } moves[] = {{LP_LIFT_SPEED, of[LP_LIFT]},
                 {LP_LIFT2_SPEED, of[LP_LIFT2]},
                 {LP_RETRACT_SPEED, lp_cycle_lift_mm(layer->cycle) - fmaxf(of[LP_RETRACT2], 0)},
                 {LP_RETRACT2_SPEED, of[LP_RETRACT2]}};
    /* A placeholder's crawl ends within minutes, and its real fault is that it does not peel. */
    bool is_placeholder = lp_cycle_lift_mm(layer->cycle) < LP_PLACEHOLDER_LIFT;
    float least = is_placeholder ? 0.01F : LP_LEAST_SPEED;
    for (size_t i = 0; i < LP_COUNT(moves) && !layer->tilts; i++)
        if (moves[i].mm > 0.001F && of[moves[i].speed] < least)
            return say(layer->text, "%s is %g for a move of %g mm, so the printer may stall",
                       lp_setting_names[moves[i].speed], of[moves[i].speed], moves[i].mm);
    return false;
}

static bool has_wrong_retract(const layer_case *layer) {
    float lift = lp_cycle_lift_mm(layer->cycle), retract = lift + layer->cycle->retract_excess;
    if (layer->cycle->of[LP_RETRACT2] > retract)
        retract = layer->cycle->of[LP_RETRACT2];
    return fabsf(retract - lift) > (layer->tilts ? LP_PLACEHOLDER_LIFT : 0.01F) &&
           say(layer->text, "the plate lifts %g mm but retracts %g mm, %s", lift, retract,
               retract > lift ? "which can drive it into the screen"
                              : "so it may not come back to the film");
}

/* An empty layer may be parked high up, as long as the plate comes back down. */
static bool has_z_jump(const layer_case *layer) {
    float step = layer->level.step;
    return (layer->is_lit || layer->level.is_kept) && layer->layer_height > 0 &&
           step > deepest_cure && step > 4 * layer->layer_height &&
           say(layer->text,
               "the plate stands %g mm higher than for the layer before, though layers are %g mm "
               "thick, so this one would cure onto nothing; the file's Z moves are wrong",
               step, layer->layer_height);
}

static const struct {
    const char *name;
    bool (*is_broken)(const layer_case *layer);
    uint32_t settings; /* behind it */
} layer_rules[] = {
    {"bad_value", has_bad_value, LP_ALL_BUT_Z},
    {"z_jump", has_z_jump, 0},
    {"no_light", has_no_light, LP_LIGHT},
    {"short_lift", has_short_lift, LP_SETTING(LP_LIFT) | LP_SETTING(LP_LIFT2)},
    {"no_speed", has_no_speed, LP_MOTION},
    {"wrong_retract", has_wrong_retract, LP_MOTION},
};

/* The level that `index` is in. The top one need not peel, nor one from which the plate rises far
 * enough anyway: that covers the single exposure of a circuit board. */
static level level_of(const lp_stack *stack, uint32_t index, lp_layer_range *range) {
    const lp_settings *layers = stack->layers;
    float z = layers[index].of[LP_Z];
    *range = (lp_layer_range){index, index + 1};
    while (z > 0 && range->first && layers[range->first - 1].of[LP_Z] == z)
        range->first--;
    while (range->end < stack->layer_count && z > 0 && layers[range->end].of[LP_Z] == z)
        range->end++;
    float rise = range->end < stack->layer_count ? layers[range->end].of[LP_Z] - z : 0;
    bool is_top = layers[stack->layer_count - 1].of[LP_Z] <= z;
    level found = {.peels = is_top || rise >= least_lift || rise < 0,
                   .step = range->first ? z - layers[range->first - 1].of[LP_Z] : 0,
                   .is_kept = rise > 0};
    for (uint32_t i = range->first; i < range->end; i++) {
        found.is_exposed |= !is_dark(&layers[i]);
        found.peels |= !(lp_cycle_lift_mm(&layers[i]) < least_lift - 0.001F);
    }
    return found;
}

/* Going up the stack, this finds each level once. */
typedef struct {
    const lp_print_plan *plan;
    lp_layer_range range;
    level level;
} level_cursor;

static layer_case case_of(level_cursor *cursor, uint32_t index, bool is_lit, bool tilts) {
    const lp_stack *stack = &cursor->plan->stack;
    if (index < cursor->range.first || index >= cursor->range.end)
        cursor->level = level_of(stack, index, &cursor->range);
    return (layer_case){&stack->layers[index],
                        cursor->level,
                        is_lit && !(index == 0 && stack->has_dummy_layer),
                        tilts,
                        stack->layer_height_mm,
                        NULL};
}

static bool judge_layers(const lp_print_subject *subject, size_t rule, lp_print_fault *fault) {
    bool tilts = subject->printer ? subject->printer->tilts : subject->plan->tilts, found = false;
    level_cursor now = {.plan = subject->plan}, before = {.plan = subject->before};
    for (uint32_t i = 0; i < subject->plan->stack.layer_count; i++) {
        bool is_lit = subject->is_empty && !subject->is_empty[i];
        layer_case layer = case_of(&now, i, is_lit, tilts);
        if (!layer_rules[rule].is_broken(&layer))
            continue;
        if (subject->before && subject->origin[i] < subject->before->stack.layer_count) {
            layer_case old = case_of(&before, subject->origin[i], is_lit, tilts);
            if (layer_rules[rule].is_broken(&old) &&
                !(lp_settings_differing(layer.cycle, old.cycle) & layer_rules[rule].settings))
                continue;
        }
        if (!found) {
            *fault = (lp_print_fault){LP_SEVERITY_ERROR, layer_rules[rule].name, .first_layer = i};
            layer.text = fault->text;
            found = layer_rules[rule].is_broken(&layer);
        }
        fault->last_layer = i;
    }
    return found;
}

/* ---- Rules for the whole print ---- */

static bool is_too_tall(const lp_print_subject *subject, lp_print_fault *fault) {
    const lp_stack *stack = &subject->plan->stack;
    const lp_printer *printer = subject->printer;
    float top = stack->layers[stack->layer_count - 1].of[LP_Z];
    if (!printer || top <= printer->z_mm + 0.001)
        return false;
    while (stack->layers[fault->first_layer].of[LP_Z] <= printer->z_mm)
        fault->first_layer++;
    return say(fault->text, "the print is %.1f mm tall, and the %s reaches %g mm", top,
               printer->model, printer->z_mm);
}

/* Exposures that vary above the first layers are a test's, which needs no firm hold. */
static bool has_short_bottom(const lp_print_subject *subject, lp_print_fault *fault) {
    const lp_stack *stack = &subject->plan->stack;
    lp_layer_range bottom = lp_print_bottom_layers(stack);
    const lp_settings *first = &stack->layers[bottom.first];
    const lp_settings *last = &stack->layers[stack->layer_count - 1];
    if (subject->plan->resumes || bottom.end == stack->layer_count ||
        last->of[LP_Z] <= first->of[LP_Z] || is_dark(first) ||
        !(first->of[LP_EXPOSURE] <= last->of[LP_EXPOSURE]) || isinf(last->of[LP_EXPOSURE]))
        return false;
    for (uint32_t i = lp_print_transition_layers(stack).end; i < stack->layer_count; i++)
        if (lp_settings_differing(&stack->layers[i], last) & LP_LIGHT)
            return false;
    fault->first_layer = bottom.first;
    fault->last_layer = LP_MAX(bottom.end, bottom.first + 1) - 1;
    return say(fault->text,
               "the first layer gets %g s and normal layers %g s, so the print may not stick to "
               "the plate; bottom layers usually get five to ten times as long",
               first->of[LP_EXPOSURE], last->of[LP_EXPOSURE]);
}

static bool has_other_screen(const lp_print_subject *subject, lp_print_fault *fault) {
    const lp_stack *stack = &subject->plan->stack;
    const lp_printer *printer = subject->printer ? subject->printer : lp_stack_printer(stack);
    if (!printer || lp_printer_has_screen(printer, stack))
        return false;
    char pitch[64] = "";
    if (stack->pixel_mm[0] > 0)
        lp_text_print(pitch, sizeof pitch, " of %.3g x %.3g um", 1000 * stack->pixel_mm[0],
                      1000 * stack->pixel_mm[1]);
    return say(fault->text,
               "the file has %u x %u pixels%s, but the %s has %u x %u of %.3g x %.3g um, so it may "
               "refuse the file or print it at the wrong size",
               stack->width, stack->height, pitch, printer->model, printer->pixels[0],
               printer->pixels[1], 1000 * printer->display_mm[0] / printer->pixels[0],
               1000 * printer->display_mm[1] / printer->pixels[1]);
}

static bool has_other_format(const lp_print_subject *subject, lp_print_fault *fault) {
    const lp_printer *printer = subject->printer;
    const char *format = subject->plan->stack.format, *extension = subject->extension;
    if (!printer || !extension)
        return false;
    if (!lp_printer_reads(printer, extension))
        return say(fault->text, "the %s is known to read .%s files, not .%s", printer->model,
                   printer->extension, extension);
    const char *variant = lp_printer_variant(printer, extension);
    bool is_wrapped = strncmp(format, "ctbaes", 6) == 0;
    bool suits = strcmp(variant, "encrypted") == 0 ? is_wrapped
                 : strstr(variant, "GKtwo")        ? is_wrapped || strncmp(format, "gktwo", 5) == 0
                 : strcmp(extension, "goo") == 0
                     ? (*variant == '5') == (strstr(format, "goo5") != 0)
                     : true;
    return !suits &&
           say(fault->text, "the file is %s, which is not the variant of .%s that the %s reads",
               format, extension, printer->model);
}

static const struct {
    const char *name;
    bool (*is_broken)(const lp_print_subject *subject, lp_print_fault *fault);
    lp_severity severity;
} print_rules[] = {
    {"too_tall", is_too_tall, LP_SEVERITY_ERROR},
    {"short_bottom", has_short_bottom, LP_SEVERITY_WARNING},
    {"other_screen", has_other_screen, LP_SEVERITY_WARNING},
    {"other_format", has_other_format, LP_SEVERITY_WARNING},
};

_Static_assert(LP_COUNT(layer_rules) + LP_COUNT(print_rules) == LP_MOST_PRINT_FAULTS, "");

size_t lp_print_validate(const lp_print_subject *subject,
                         lp_print_fault faults[LP_MOST_PRINT_FAULTS]) {
    size_t count = 0;
    for (size_t rule = 0; rule < LP_COUNT(layer_rules); rule++)
        count += judge_layers(subject, rule, &faults[count]);
    for (size_t rule = 0; rule < LP_COUNT(print_rules); rule++) {
        faults[count] = (lp_print_fault){print_rules[rule].severity, print_rules[rule].name,
                                         .last_layer = subject->plan->stack.layer_count - 1};
        count += print_rules[rule].is_broken(subject, &faults[count]);
    }
    return count;
}
