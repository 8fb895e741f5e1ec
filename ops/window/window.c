/* The minimum, maximum and mean over a window of layers. */
#include "ops/window/window.h"

#include "engine/plan/first_layer.h"
#include "ops/window/mean.h"

enum { MOST_REACH = 128 };

#define BEYOND_THE_STACK                                                                           \
    "Below the plate layer 0 repeats, and above the last layer it is black. A dummy layer is "     \
    "passed over, and stays as it is."

typedef struct {
    int32_t below, above;
} window_params;

static const lp_param window_table[] = {
    {LP_PARAM("below", INT, window_params, below), .initial = "1", .max = MOST_REACH, .ramps = true,
     .help = "How many layers below this one the window takes in."},
    {LP_PARAM("above", INT, window_params, above), .initial = "1", .max = MOST_REACH, .ramps = true,
     .help = "How many layers above this one the window takes in."},
};

/* Even a picture that never changes is black above the last layer. */
static lp_ref shifted(lp_ref ref, int32_t by) {
    ref.fixed &= by <= 0;
    ref.offset += ref.fixed ? 0 : by;
    return ref;
}

/* Takes `count` layers, from this one on in `direction`. Each step doubles the layers taken, so
 * that a tall window costs only a few merges. Looking one way only keeps the ends of the stack
 * right: the result too repeats below the plate, or is black above the top. */
static lp_status take_layers(const lp_build *build, lp_pixel_rule rule, int32_t direction,
                             int32_t count, lp_ref *layers) {
    for (int32_t taken = 1; taken < count; taken *= 2) {
        layers->shared = true;
        lp_ref farther = shifted(*layers, direction * LP_MIN(taken, count - taken));
        LP_TRY(lp_pixel_pair(build, rule, *layers, farther, layers));
    }
    return LP_OK;
}

lp_status lp_build_window(const lp_build *build, lp_pixel_rule rule, lp_ref from, int32_t below,
                          int32_t above, lp_ref *out) {
    lp_ref source = shifted(from, -from.offset);
    int32_t lowest = from.offset - below, highest = from.offset + above;
    lp_ref parts[2] = {source, source};
    int32_t down_from = LP_MIN(highest, 0), up_from = LP_MAX(lowest, 1);
    LP_TRY(take_layers(build, rule, -1, down_from - lowest + 1, &parts[0]));
    LP_TRY(take_layers(build, rule, +1, highest - up_from + 1, &parts[1]));
    parts[0] = shifted(parts[0], down_from);
    parts[1] = shifted(parts[1], up_from);
    parts[0].shared = parts[1].shared = true;
    uint32_t first = lowest > 0, last = highest > 0;
    return lp_pixel_fold(build, rule, parts + first, last - first + 1, out);
}

typedef lp_status window_builder(const lp_build *build, lp_ref from, lp_ref *result);

/* The part stands on the plate and not on its dummy layer, which would count as a gap under it. */
static lp_status pass_over_dummy(const lp_build *build, window_builder *window, lp_ref *result) {
    lp_ref from = build->from[0], standing;
    if (!build->stack->has_dummy_layer || from.fixed)
        return window(build, from, result);
    from.shared = true;
    lp_ref source = shifted(from, -from.offset);
    LP_TRY(lp_build_first_apart(build, shifted(source, 1), source, &standing));
    standing.shared = true;
    *result = standing = shifted(standing, from.offset);
    LP_TRY(window(build, standing, result));
    return lp_build_first_apart(build, from, *result, result);
}

static lp_status take_extreme(const lp_build *build, lp_ref from, lp_ref *result) {
    const window_params *params = build->params;
    return lp_build_window(build, build->op->variant, from, params->below, params->above, result);
}

static lp_status build_extreme(const lp_build *build, lp_ref *result) {
    return pass_over_dummy(build, take_extreme, result);
}

static const lp_kernel mean_kernel = {
    .name = "mean", .cpu = lp_mean_cpu, .cuda = LP_IF_CUDA(lp_mean_cuda)};

static lp_status take_mean(const lp_build *build, lp_ref from, lp_ref *result) {
    const window_params *params = build->params;
    lp_ref window[2 * MOST_REACH + 1];
    lp_task_def task = {.kernel = &mean_kernel, .type = LP_GREY, .inputs = window};
    for (int32_t offset = -params->below; offset <= params->above; offset++)
        window[task.input_count++] = shifted(from, offset);
    return task.input_count == 1 ? LP_OK : lp_build_task(build, &task, result);
}

static lp_status build_z_mean(const lp_build *build, lp_ref *result) {
    return pass_over_dummy(build, take_mean, result);
}

const lp_op lp_op_z_min = {
    .name = "z-min",
    .summary = "Keep what every layer of a window has.",
    .details =
        "Each pixel takes its lowest grey over this layer and those around it. " BEYOND_THE_STACK,
    LP_PARAMS(window_table, window_params),
    .min_from = 1,
    .max_from = 1,
    .variant = LP_PIXEL_MIN,
    .build = build_extreme,
};

const lp_op lp_op_z_max = {
    .name = "z-max",
    .summary = "Keep what any layer of a window has.",
    .details =
        "Each pixel takes its highest grey over this layer and those around it. " BEYOND_THE_STACK,
    LP_PARAMS(window_table, window_params),
    .min_from = 1,
    .max_from = 1,
    .variant = LP_PIXEL_MAX,
    .build = build_extreme,
};

const lp_op lp_op_z_mean = {
    .name = "z-mean",
    .summary = "Average a window of layers.",
    .details = "Each pixel becomes its mean over this layer and those around it, rounded half "
               "up. " BEYOND_THE_STACK,
    LP_PARAMS(window_table, window_params),
    .min_from = 1,
    .max_from = 1,
    .build = build_z_mean,
};
