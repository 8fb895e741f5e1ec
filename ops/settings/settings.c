/* Print settings for a range of layers, or by each layer's area. Pixels pass through. */
#include <math.h>
#include <stdlib.h>

#include "engine/op.h"
#include "engine/print/edit.h"
#include "ops/forces/forces.h"
#include "ops/pixel/curve.h"

#define FLAG_HELP                                                                                  \
    "Let the job set the file's per-layer flag, if the printer would otherwise ignore the change."

/* ---- settings ---- */

typedef struct {
    double of[LP_SETTING_COUNT], bottom_layers, transition_layers;
    bool per_layer_flag;
} settings_params;

/* In the order of lp_setting, from LP_EXPOSURE on. */
static const lp_param settings_table[] = {
    {.name = "exposure_s",
     .type = LP_PARAM_NUMBER,
     .offset = offsetof(settings_params, of[LP_EXPOSURE]),
     .initial = "",
     .unit = "s",
     .max = 600,
     .ramps = true,
     .help = "How long the layer is lit."},
    {.name = "light_off_s",
     .type = LP_PARAM_NUMBER,
     .offset = offsetof(settings_params, of[LP_LIGHT_OFF]),
     .initial = "",
     .unit = "s",
     .max = 600,
     .ramps = true,
     .help = "The light-off delay, on printers that count one."},
    {.name = "wait_before_cure_s",
     .type = LP_PARAM_NUMBER,
     .offset = offsetof(settings_params, of[LP_WAIT_BEFORE_CURE]),
     .initial = "",
     .unit = "s",
     .max = 600,
     .ramps = true,
     .help = "The rest after the retract, while resin settles."},
    {.name = "wait_after_cure_s",
     .type = LP_PARAM_NUMBER,
     .offset = offsetof(settings_params, of[LP_WAIT_AFTER_CURE]),
     .initial = "",
     .unit = "s",
     .max = 600,
     .ramps = true,
     .help = "The rest before the lift."},
    {.name = "wait_after_lift_s",
     .type = LP_PARAM_NUMBER,
     .offset = offsetof(settings_params, of[LP_WAIT_AFTER_LIFT]),
     .initial = "",
     .unit = "s",
     .max = 600,
     .ramps = true,
     .help = "The rest at the top of the lift."},
    {.name = "lift_mm",
     .type = LP_PARAM_NUMBER,
     .offset = offsetof(settings_params, of[LP_LIFT]),
     .initial = "",
     .unit = "mm",
     .max = 100,
     .ramps = true,
     .help = "The height of the first stage of the lift."},
    {.name = "lift_mm_min",
     .type = LP_PARAM_NUMBER,
     .offset = offsetof(settings_params, of[LP_LIFT_SPEED]),
     .initial = "",
     .unit = "mm/min",
     .min = 1,
     .max = 5000,
     .ramps = true,
     .help = "The speed of the first stage of the lift."},
    {.name = "lift2_mm",
     .type = LP_PARAM_NUMBER,
     .offset = offsetof(settings_params, of[LP_LIFT2]),
     .initial = "",
     .unit = "mm",
     .max = 100,
     .ramps = true,
     .help = "The height of the second stage of the lift."},
    {.name = "lift2_mm_min",
     .type = LP_PARAM_NUMBER,
     .offset = offsetof(settings_params, of[LP_LIFT2_SPEED]),
     .initial = "",
     .unit = "mm/min",
     .min = 1,
     .max = 5000,
     .ramps = true,
     .help = "The speed of the second stage of the lift."},
    {.name = "retract_mm_min",
     .type = LP_PARAM_NUMBER,
     .offset = offsetof(settings_params, of[LP_RETRACT_SPEED]),
     .initial = "",
     .unit = "mm/min",
     .min = 1,
     .max = 5000,
     .ramps = true,
     .help = "The speed of the first stage of the retract."},
    {.name = "retract2_mm",
     .type = LP_PARAM_NUMBER,
     .offset = offsetof(settings_params, of[LP_RETRACT2]),
     .initial = "",
     .unit = "mm",
     .max = 100,
     .ramps = true,
     .help = "The length of the last stage of the retract."},
    {.name = "retract2_mm_min",
     .type = LP_PARAM_NUMBER,
     .offset = offsetof(settings_params, of[LP_RETRACT2_SPEED]),
     .initial = "",
     .unit = "mm/min",
     .min = 1,
     .max = 5000,
     .ramps = true,
     .help = "The speed of the last stage of the retract."},
    {.name = "pwm",
     .type = LP_PARAM_NUMBER,
     .offset = offsetof(settings_params, of[LP_PWM]),
     .initial = "",
     .max = 255,
     .ramps = true,
     .help = "The power of the light."},
    {.name = "bottom_layers",
     .type = LP_PARAM_NUMBER,
     .offset = offsetof(settings_params, bottom_layers),
     .initial = "",
     .max = 1000,
     .help = "How many layers get the bottom settings, whatever the node's `layers`."},
    {.name = "transition_layers",
     .type = LP_PARAM_NUMBER,
     .offset = offsetof(settings_params, transition_layers),
     .initial = "",
     .max = 1000,
     .help = "Over how many layers the exposure then falls to the normal one."},
    {.name = "per_layer_flag",
     .type = LP_PARAM_BOOL,
     .offset = offsetof(settings_params, per_layer_flag),
     .initial = "false",
     .help = FLAG_HELP},
};

static float stored(lp_setting setting, double value) {
    return (float)(setting == LP_PWM ? round(value) : round(value * 1000) / 1000);
}

typedef struct {
    lp_settings values;
    float counts[2]; /* of bottom and transition layers; NAN: left as it is */
    lp_layer_range range;
    uint32_t scope, may_set_flag;
} settings_args;

static lp_status edit_settings(const lp_work *work, lp_edit *edit) {
    const settings_args *args = work->args;
    lp_stack *stack = &edit->plan->stack;
    const float *counts = args->counts;
    if (!isnan(counts[0]) || !isnan(counts[1]))
        lp_print_set_counts(stack,
                            isnan(counts[0]) ? stack->bottom_layers
                                             : (uint32_t)counts[0] + stack->has_dummy_layer,
                            isnan(counts[1]) ? stack->transition_layers : (uint32_t)counts[1]);
    lp_print_change change = {args->scope, args->range, args->values,
                              .may_set_flag = args->may_set_flag};
    return lp_print_edit(edit->plan, &change, work->err);
}

static const lp_kernel settings_kernel = {
    .name = "settings", .ordered = true, .edit = edit_settings};

static lp_status build_settings(const lp_build *build, lp_ref *result) {
    (void)result;
    const settings_params *params = build->params;
    static const lp_print_scope scopes[] = {[LP_LAYERS_ALL] = LP_FOR_ALL,
                                            [LP_LAYERS_SPAN] = LP_FOR_RANGE,
                                            [LP_LAYERS_BOTTOM] = LP_FOR_BOTTOM,
                                            [LP_LAYERS_NORMAL] = LP_FOR_NORMAL};
    settings_args args = {
        .counts = {(float)params->bottom_layers, (float)params->transition_layers},
        .range = {build->first_layer, build->last_layer + 1},
        .scope = scopes[build->layers_kind],
        .may_set_flag = params->per_layer_flag};
    bool any = !isnan(args.counts[0]) || !isnan(args.counts[1]);
    if (fmodf(args.counts[0], 1) > 0 || fmodf(args.counts[1], 1) > 0)
        return lp_fail(build->err, LP_ERR_USAGE, "a count of layers must be a whole number");
    for (lp_setting setting = LP_EXPOSURE; setting < LP_SETTING_COUNT; setting++) {
        args.values.of[setting] = stored(setting, params->of[setting]);
        any |= !isnan(args.values.of[setting]);
    }
    if (!any)
        return lp_fail(build->err, LP_ERR_USAGE,
                       "give a setting to change, such as exposure_s = 2.5");
    if (args.scope == LP_FOR_BOTTOM && isnan(args.counts[0]) && !build->stack->bottom_layers &&
        lp_print_has_bottom_exposure(build->stack))
        lp_build_warn(build, "the file has no bottom layers, so no layer takes these settings "
                             "unless the job sets 'bottom_layers'");
    lp_task_def task = {.kernel = &settings_kernel, .args = {&args, sizeof args}};
    lp_ref editor;
    LP_TRY(lp_build_task(build, &task, &editor));
    return lp_build_edit(build, editor);
}

const lp_op lp_op_settings = {
    .name = "settings",
    .summary = "Set exposure, waits and lifts for a range of layers.",
    .details =
        "Pixels pass through, and the settings reach every output that descends from this node "
        "through first sources. Settings that are left out stay as they are, unless the [print "
        "plan](plan.md#edits) needs them to follow: the transition keeps to its ends, and the "
        "retracts to the lifts. One value for `layers = \"bottom\"`, or for `\"normal\"`, changes "
        "the file's header too, which every printer obeys. Other ranges and ramps are obeyed by "
        "many printers only with the file's per-layer flag, which also stops the settings being "
        "changed at the printer. If it is needed and not asked for, the job is refused. So is a "
        "change that the format cannot hold, or that could not print.",
    .params = settings_table,
    .param_count = LP_COUNT(settings_table),
    .params_size = sizeof(settings_params),
    .min_from = 1,
    .max_from = 1,
    .edits_settings = true,
    .by_role = true,
    .build = build_settings,
};

/* ---- settings-by-area ---- */

typedef struct {
    int32_t setting, by, keep;
    const json_t *points;
    double above;
    bool per_layer_flag;
} area_params;

enum { BY_AREA, BY_FORCE };
enum { KEEP_NONE, KEEP_HIGHER, KEEP_LOWER };

static const lp_param area_table[] = {
    {.name = "setting",
     .type = LP_PARAM_CHOICE,
     .offset = offsetof(area_params, setting),
     .choices = (const char *const[]){"exposure_s", "light_off_s", "wait_before_cure_s",
                                      "wait_after_cure_s", "wait_after_lift_s", "lift_mm",
                                      "lift_mm_min", "lift2_mm", "lift2_mm_min", "retract_mm_min",
                                      "retract2_mm", "retract2_mm_min", "pwm", NULL},
     .help = "The setting to change."},
    {LP_PARAM("by", CHOICE, area_params, by), .initial = "area",
     .choices = (const char *const[]){"area", "force", NULL},
     .help = "What to go by: each layer's area in mm², or the force that peels it in N."},
    {.name = "points",
     .type = LP_PARAM_LIST,
     .offset = offsetof(area_params, points),
     .help =
         "Pairs of [area or force, value], joined by straight lines and level beyond the ends."},
    {LP_PARAM("above", NUMBER, area_params, above), .initial = "0", .max = 1e7,
     .help = "Leave the layers whose area or force is under this as they are."},
    {.name = "keep",
     .type = LP_PARAM_CHOICE,
     .offset = offsetof(area_params, keep),
     .initial = "none",
     .choices = (const char *const[]){"none", "higher", "lower", NULL},
     .help = "Keep a layer's own value where it is higher, or lower, than the curve's."},
    {.name = "per_layer_flag",
     .type = LP_PARAM_BOOL,
     .offset = offsetof(area_params, per_layer_flag),
     .initial = "false",
     .help = FLAG_HELP},
};

typedef struct {
    lp_curve curve;
    double above;
    uint32_t setting, keep, first, end, may_set_flag, by;
} area_args;

typedef struct {
    uint32_t *solid; /* pixels, for each layer of the range */
} area_state;

static lp_status count_solid(const lp_work *work) {
    const lp_layer *layer = lp_work_layer(work, 0);
    const lp_run *runs = lp_layer_row(layer, 0);
    uint32_t solid = runs[0] & 128 ? lp_run_end(runs[0]) : 0, width = layer->width;
    for (size_t i = 1, count = lp_layer_runs(layer); i < count; i++) {
        uint32_t start = lp_run_end(runs[i - 1]);
        uint32_t length = lp_run_end(runs[i]) - (start & -(uint32_t)(start != width));
        solid += length & -(runs[i] >> 7 & 1); /* without branches, so that it is vectorised */
    }
    return lp_buffer_append(work->out, &solid, sizeof solid, work->err);
}

static lp_status start_areas(const lp_work *work) {
    const area_args *args = work->args;
    area_state *state = work->state;
    state->solid = calloc(args->end - args->first, sizeof *state->solid);
    return state->solid ? LP_OK : lp_fail_memory(work->err);
}

static lp_status note_area(const lp_work *work) {
    const area_args *args = work->args;
    area_state *state = work->state;
    state->solid[work->layer - args->first] = *(const uint32_t *)work->in[0].data;
    return LP_OK;
}

static lp_status edit_by_area(const lp_work *work, lp_edit *edit) {
    const area_args *args = work->args;
    const area_state *state = work->state;
    float *values = malloc(sizeof *values * (args->end - args->first));
    if (!values)
        return lp_fail_memory(work->err);
    double pixel_mm2 = work->stack->pixel_mm[0] * work->stack->pixel_mm[1];
    for (uint32_t i = 0; i < args->end - args->first; i++) {
        double measure = args->by == BY_FORCE ? lp_force_on_layer(work->prior, args->first + i)
                                              : state->solid[i] * pixel_mm2;
        float value = stored(args->setting, lp_curve_at(&args->curve, measure));
        float own = edit->plan->stack.layers[args->first + i].of[args->setting];
        bool keep =
            args->keep == KEEP_HIGHER ? own > value : args->keep == KEEP_LOWER && own < value;
        values[i] = keep || measure < args->above ? own : value;
    }
    lp_print_change change = {LP_FOR_RANGE,          {args->first, args->end},
                              lp_settings_unknown(), values,
                              args->setting,         args->may_set_flag};
    lp_status status = lp_print_edit(edit->plan, &change, work->err);
    free(values);
    return status;
}

static void destroy_areas(void *state) {
    free(((area_state *)state)->solid);
}

static const lp_kernel solid_kernel = {.name = "solid-area", .cpu = count_solid};
static const lp_kernel area_kernel = {
    .name = "settings-by-area",
    .cpu = note_area,
    .ordered = true,
    .state_size = sizeof(area_state),
    .start = start_areas,
    .edit = edit_by_area,
    .destroy = destroy_areas,
};

static const lp_kernel force_kernel = {
    .name = "settings-by-force", .ordered = true, .edit = edit_by_area};

static lp_status read_points(const area_params *params, lp_curve *curve, lp_error *err) {
    const lp_param *limits = &settings_table[params->setting];
    LP_TRY(lp_curve_read(params->points, 1e7, limits->max, curve, err));
    for (size_t i = 0; i < curve->count; i++)
        if (curve->y[i] < limits->min)
            return lp_fail(err, LP_ERR_USAGE, "point %zu of 'points' gives %g; '%s' is at least %g",
                           i + 1, curve->y[i], limits->name, limits->min);
    return LP_OK;
}

static lp_status build_by_area(const lp_build *build, lp_ref *result) {
    (void)result;
    const area_params *params = build->params;
    if (!(build->stack->pixel_mm[0] > 0 && build->stack->pixel_mm[1] > 0))
        return lp_fail(
            build->err, LP_ERR_USAGE,
            "areas need the pixel size, which the file does not give; give `pixel-size`");
    area_args args = {.above = params->above,
                      .by = (uint32_t)params->by,
                      .setting = LP_EXPOSURE + (uint32_t)params->setting,
                      .keep = (uint32_t)params->keep,
                      .first = build->first_layer,
                      .end = build->last_layer + 1,
                      .may_set_flag = params->per_layer_flag};
    LP_TRY(read_points(params, &args.curve, build->err));
    lp_ref solid, editor;
    if (params->by == BY_FORCE) {
        lp_task_def def = {.kernel = &force_kernel, .args = {&args, sizeof args}};
        LP_TRY(lp_build_forces(build, build->from[0], 128, &lp_usual_load_rules, &def.after));
        LP_TRY(lp_build_task(build, &def, &editor));
        return lp_build_edit(build, editor);
    }
    lp_task_def task = {
        .kernel = &solid_kernel, .type = LP_DATA, .inputs = build->from, .input_count = 1};
    LP_TRY(lp_build_task(build, &task, &solid));
    task = (lp_task_def){
        .kernel = &area_kernel, .args = {&args, sizeof args}, .inputs = &solid, .input_count = 1};
    LP_TRY(lp_build_task(build, &task, &editor));
    return lp_build_edit(build, editor);
}

const lp_op lp_op_settings_by_area = {
    .name = "settings-by-area",
    .summary = "Set a wait, lift or exposure from each layer's area or peel force.",
    .details = "The area is that of the source's pixels of grey 128 or more. The force is the "
               "[estimate](loads.md#forces) that `check` makes with its default settings, at the "
               "file's own lift speed. In all else it works "
               "as `settings` does. The layers are read twice: to measure, then to write.",
    .params = area_table,
    .param_count = LP_COUNT(area_table),
    .params_size = sizeof(area_params),
    .min_from = 1,
    .max_from = 1,
    .edits_settings = true,
    .build = build_by_area,
};
