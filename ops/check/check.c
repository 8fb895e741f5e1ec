/* `check`: plans the per-layer tasks that the sought kinds need, and the checker that reads them.
 */
#include <math.h>
#include <stdlib.h>

#include "engine/context.h"
#include "ops/check/black.h"
#include "ops/check/checker.h"
#include "ops/check/hairs.h"
#include "ops/check/lit.h"
#include "ops/check/margin.h"
#include "ops/neighbourhood/build.h"
#include "ops/neighbourhood/gaps.h"
#include "ops/pixel/pixel.h"
#include "ops/regions/enclosed.h"

typedef struct {
    const lp_build *build;
    lp_check_plan *plan;
    lp_check_ref *out;
    lp_ref inputs[3 * LP_SET_COUNT];
    uint32_t input_count;
    lp_grown_masks grown; /* of the solid, if choked cavities are sought */
} planning;

/* Where to put the ref of the checker's next input. */
static lp_ref *new_input(planning *at) {
    return &at->inputs[at->input_count++];
}

/* Labels `mask` as a set, and gives the checker its inputs for that set. */
static lp_status plan_set(planning *at, lp_region_set set, lp_ref mask, bool voids) {
    lp_labelled_ref *sets = at->out->sets;
    at->plan->set_input[set] = at->input_count;
    LP_TRY(lp_build_labels(at->build, mask, (lp_label_rule){.diagonal = true, .voids = voids},
                           &sets[set]));
    LP_TRY((set == LP_SET_PLAIN || set == LP_SET_OVERHANG ? lp_build_overlaps : lp_build_regions)(
        at->build, sets[set], new_input(at)));
    return lp_build_middles(at->build, sets[set], new_input(at));
}

/* Adds a set's third input. */
static lp_status plan_outer(planning *at, lp_region_set set) {
    return lp_build_locate(at->build, at->out->sets[set], at->out->sets[LP_SET_PLAIN],
                           new_input(at));
}

static lp_level_build by_level(const planning *at) {
    return (lp_level_build){at->build, &at->plan->levels, &at->plan->cut};
}

/* The pixels whose grey reaches `grey` in any exposure of their level. */
static lp_status build_from_grey(const planning *at, int32_t grey, lp_ref *out) {
    LP_TRY(lp_pixel_threshold(at->build, at->plan->request.from, grey, out));
    LP_TRY(lp_build_exposures(by_level(at), *out, out));
    out->shared = true;
    return LP_OK;
}

/* The plain set comes first, so the sets that share its regions find them at input 0 too. */
static lp_status plan_solid(planning *at) {
    lp_labelled_ref *sets = at->out->sets;
    lp_ref mask;
    LP_TRY(build_from_grey(at, at->plan->rules.solid, &mask));
    LP_TRY(plan_set(at, LP_SET_PLAIN, mask, at->plan->sought & lp_kinds_with(LP_NEEDS_VOIDS)));
    if (lp_check_seeks(at->plan, LP_KIND_WEAK))
        sets[LP_SET_WEAK] = sets[LP_SET_PLAIN];
    if (lp_check_seeks(at->plan, LP_KIND_HEIGHT))
        sets[LP_SET_TALL] = sets[LP_SET_PLAIN];
    return LP_OK;
}

/* The box fits where the solid, grown by that box, is not. */
static lp_status plan_choked(planning *at) {
    lp_check_plan *plan = at->plan;
    plan->half_box_mm = plan->rules.vent / sqrt(2) / 2;
    for (int axis = 0; axis < 2; axis++)
        plan->half_box[axis] =
            (int32_t)LP_MIN(plan->half_box_mm / plan->pixel_mm[axis], LP_MAX_RADIUS);
    at->grown.radius[0] = (uint32_t)plan->half_box[0];
    at->grown.radius[1] = (uint32_t)plan->half_box[1];
    const uint32_t *radius = at->grown.radius;
    lp_labelled_ref *sets = at->out->sets;
    lp_ref gaps;
    /* X and Y first: that closes fine detail, so the layers held for Z are small. */
    LP_TRY(lp_build_box_gaps(at->build, sets[LP_SET_PLAIN].mask, radius, &at->grown.mask));
    LP_TRY(lp_build_around(by_level(at), at->grown.mask, plan->half_box_mm, lp_build_common_gaps,
                           &gaps));
    LP_TRY(lp_build_enclosed(at->build, gaps, &sets[LP_SET_WIDE]));
    plan->set_input[LP_SET_WIDE] = at->input_count;
    LP_TRY(
        lp_build_enclosed_overlaps(at->build, sets[LP_SET_WIDE], 2 * radius[0] + 1, new_input(at)));
    LP_TRY(lp_build_enclosed_middles(at->build, sets[LP_SET_WIDE], new_input(at)));
    return plan_outer(at, LP_SET_WIDE);
}

/* Only the CPU searches for overhangs in grown masks, and only if their box is well within the
 * reach. They are kept for all of the drop, which may at most double the layers that choked keeps.
 */
static bool grown_masks_help(const planning *at) {
    const lp_check_plan *plan = at->plan;
    return lp_check_seeks(plan, LP_KIND_CHOKED) &&
           at->build->ctx->params.backend != LP_BACKEND_CUDA &&
           4 * at->grown.radius[0] <= plan->reach[0] && 4 * at->grown.radius[1] <= plan->reach[1] &&
           plan->rules.overhang_drop <= 4 * plan->half_box_mm;
}

static lp_status plan_overhang(planning *at) {
    const lp_check_rules *rules = &at->plan->rules;
    lp_ref solid = at->out->sets[LP_SET_PLAIN].mask, lower, far;
    uint32_t *reach = at->plan->reach;
    LP_TRY(lp_build_radius(at->build, "reach", rules->reach, reach));
    LP_TRY(lp_build_lower(by_level(at), solid, rules->overhang_drop, &lower));
    lp_grown_masks *grown = grown_masks_help(at) ? &at->grown : NULL;
    if (grown)
        LP_TRY(lp_build_lower(by_level(at), grown->mask, rules->overhang_drop, &grown->cover));
    LP_TRY(lp_build_uncovered(at->build, solid, lower, reach, grown, &far));
    LP_TRY(plan_set(at, LP_SET_OVERHANG, far, false));
    return plan_outer(at, LP_SET_OVERHANG);
}

/* In most layers the regions' boxes show that the margin is empty. */
static lp_status margin_cpu(const lp_work *work) {
    const uint32_t *margin = work->args, width = work->stack->width, height = work->stack->height;
    const lp_labels *labels = work->in[1].data;
    for (uint32_t i = 0; i < labels->region_count; i++) {
        const lp_region *region = &lp_labels_regions(labels)[i];
        if (region->solid &&
            (region->left < margin[0] || region->top < margin[1] ||
             region->right + margin[0] > width || region->bottom + margin[1] > height))
            return lp_rows_cpu(work, lp_margin_row, (lp_rows_options){0});
    }
    return lp_work_give_black(work);
}

static const lp_kernel margin_kernel = {
    .name = "margin", .cpu = margin_cpu, .cuda = LP_IF_CUDA(lp_margin_cuda)};

static lp_status plan_edge(planning *at) {
    int32_t margin[2];
    lp_labelled_ref *sets = at->out->sets;
    lp_ref within;
    LP_TRY(lp_build_pixels(at->build, "margin", at->plan->rules.margin, margin));
    lp_task_def def = {&margin_kernel,
                       LP_MASK,
                       {margin, sizeof margin},
                       (lp_ref[]){sets[LP_SET_PLAIN].mask, sets[LP_SET_PLAIN].labels},
                       .input_count = 2};
    LP_TRY(lp_build_task(at->build, &def, &within));
    return plan_set(at, LP_SET_EDGE, within, false);
}

static lp_status plan_blocks(planning *at) {
    const lp_check_plan *plan = at->plan;
    lp_hair_rule rule = {.least_share = plan->rules.weak_share};
    for (int axis = 0; axis < 2; axis++)
        rule.half_box[axis] =
            (uint32_t)LP_MIN(plan->rules.hair / 2 / plan->pixel_mm[axis] + 0.501, LP_MAX_RADIUS);
    lp_ref layer = at->out->sets[LP_SET_PLAIN].mask, lower, blocks;
    LP_TRY(lp_build_lower(by_level(at), layer, 0, &lower));
    LP_TRY(lp_build_hanging_blocks(at->build, layer, lower, rule, &blocks));
    return plan_set(at, LP_SET_BLOCKS, blocks, false);
}

/* Where each level is one layer, that layer serves in place of both masks. */
static lp_status plan_black(planning *at) {
    lp_check_plan *plan = at->plan;
    const lp_ref from = plan->request.from, *plain = &at->inputs[plan->set_input[LP_SET_PLAIN]];
    lp_black_input input = {from, from, plan->rules.solid, plain[0], plain[1]};
    if (plan->levels.count < at->build->stack->layer_count) {
        input.solid = at->out->sets[LP_SET_PLAIN].mask;
        LP_TRY(build_from_grey(at, 1, &input.lit));
    }
    plan->black_input = at->input_count;
    return lp_build_black_voids(at->build, input, new_input(at));
}

/* Works out the scale, and drops the kinds that cannot be looked for without it. */
static void measure(lp_check_plan *plan, const lp_stack *stack) {
    bool has_pitch = stack->pixel_mm[0] > 0 && stack->pixel_mm[1] > 0;
    for (int axis = 0; axis < 2; axis++)
        plan->pixel_mm[axis] = has_pitch ? stack->pixel_mm[axis] : NAN;
    plan->pixel_mm2 = plan->pixel_mm[0] * plan->pixel_mm[1];
    if (isnan(plan->rules.machine_height) && plan->printer)
        plan->rules.machine_height = plan->printer->z_mm;
    if (isnan(plan->rules.machine_height) && stack->machine_z_mm > 0)
        plan->rules.machine_height = stack->machine_z_mm;

    plan->sought = plan->rules.only;
    if (!has_pitch)
        plan->sought &= ~(lp_kinds_with(LP_NEEDS_PIXEL_SIZE) | (uint32_t)plan->rules.margin.in_mm
                                                                   << LP_KIND_EDGE);
    if (isnan(plan->levels.tick_mm))
        plan->sought &= ~lp_kinds_with(LP_NEEDS_HEIGHTS);
    if (isnan(plan->rules.machine_height))
        plan->sought &= ~(1U << LP_KIND_HEIGHT);
}

static lp_status plan_inputs(planning *at) {
    const lp_check_plan *plan = at->plan;
    LP_TRY(plan_solid(at));
    if (lp_check_seeks(plan, LP_KIND_CHOKED))
        LP_TRY(plan_choked(at));
    if (lp_check_seeks(plan, LP_KIND_OVERHANG))
        LP_TRY(plan_overhang(at));
    if (lp_check_seeks(plan, LP_KIND_WEAK))
        LP_TRY(plan_blocks(at));
    if (lp_check_seeks(plan, LP_KIND_EDGE))
        LP_TRY(plan_edge(at));
    at->plan->lit_input = at->input_count;
    if (lp_check_seeks(plan, LP_KIND_EMPTY))
        LP_TRY(lp_build_any_lit(at->build, plan->request.from, new_input(at)));
    if (plan->request.black &&
        (lp_check_seeks(plan, LP_KIND_TRAP) || lp_check_seeks(plan, LP_KIND_CUP)))
        LP_TRY(plan_black(at));
    return LP_OK;
}

static lp_status plan_detectors(const planning *at) {
    lp_check_plan *plan = at->plan;
    lp_detector_input input = {.rules = &plan->rules,
                               .sought = plan->sought,
                               .levels = &plan->levels,
                               .printer = plan->printer,
                               .from = plan->request.from,
                               .solid = at->out->sets[LP_SET_PLAIN],
                               .overlaps = at->inputs[0]};
    for (int kind = 0; kind < LP_KIND_COUNT; kind++) {
        const lp_detector *detector = lp_kinds[kind]->detector;
        uint32_t i = 0;
        while (i < plan->detector_count && plan->detectors[i].hooks != detector)
            i++;
        if (!detector || !lp_check_seeks(plan, kind) || i < plan->detector_count)
            continue;
        plan->detectors[plan->detector_count++].hooks = detector;
        LP_TRY(detector->build(at->build, &input, &plan->detectors[i].state));
    }
    return LP_OK;
}

static void release_plan(void *object) {
    lp_check_plan *plan = object;
    lp_levels_release(&plan->levels);
    free(plan);
}

static void warn_of_odd_z(const lp_build *build, const lp_levels *levels) {
    uint32_t fall = levels->first_fall, leap = levels->first_leap;
    if (levels->never_rises)
        lp_build_warn(build, "Z never rises, so each layer is judged as a layer of its own");
    if (fall)
        lp_build_warn(build,
                      "Z falls from %g to %g mm at layer %u, and layers are judged in the order of "
                      "the file. If layer %u only lifts the plate, as in some exposure tests, the "
                      "empty layer and the islands found there may be harmless",
                      build->stack->layers[fall - 1].of[LP_Z], build->stack->layers[fall].of[LP_Z],
                      fall, fall - 1);
    else if (leap)
        lp_build_warn(build,
                      "Z leaps from %g to %g mm at layer %u. The layers are judged as if they "
                      "touched, but resin does not cure across such a gap",
                      build->stack->layers[leap - 1].of[LP_Z], build->stack->layers[leap].of[LP_Z],
                      leap);
}

lp_status lp_build_check(const lp_build *build, const lp_check_request *request,
                         lp_check_ref *out) {
    lp_check_plan *plan = malloc(sizeof *plan);
    if (!plan)
        return lp_fail_memory(build->err);
    *plan = (lp_check_plan){.request = *request, .rules = *request->rules};
    LP_TRY(lp_build_own(build, plan, release_plan));
    LP_TRY(lp_levels_init(&plan->levels, build->stack, build->err));
    plan->frame = lp_model_frame_of(build->stack, &plan->levels);
    if (plan->rules.printer)
        LP_TRY(lp_printer_find(plan->rules.printer, &plan->printer, build->err));
    measure(plan, build->stack);
    if (lp_build_follows_settings_edit(build)) /* only an output has the edited plan to judge */
        plan->sought &= ~(1U << LP_KIND_SETTINGS);
    if (request->reports)
        warn_of_odd_z(build, &plan->levels);

    *out = (lp_check_ref){.levels = &plan->levels, .plan = plan};
    planning at = {.build = build, .plan = plan, .out = out};
    plan->request.from.shared |= request->black || lp_check_seeks(plan, LP_KIND_EMPTY) ||
                                 lp_check_seeks(plan, LP_KIND_SETTINGS);
    LP_TRY(plan_inputs(&at));
    /* Ordered tasks finish in the order in which they were added, so the detectors come first. */
    LP_TRY(plan_detectors(&at));
    lp_task_def def = {&lp_checker_kernel,
                       LP_NOTHING,
                       {&plan, sizeof(lp_check_plan *)},
                       at.inputs,
                       .input_count = at.input_count};
    LP_TRY(lp_build_task(build, &def, &out->task));
    return request->reports ? lp_build_report(build, out->task) : LP_OK;
}

/* ---- The operation ---- */

static lp_status build_check(const lp_build *build, lp_ref *result) {
    lp_check_request request = {.rules = build->params, .from = build->from[0], .reports = true};
    lp_check_ref check;
    LP_TRY(lp_build_check(build, &request, &check));
    *result = check.task;
    return LP_OK;
}

static const lp_param check_params[] = {
#include "ops/check/rules.def"
};

const lp_op lp_op_check = {
    .name = "check",
    .summary = "Find what will spoil the print: islands, resin traps, suction cups and more.",
    .details = "This is `layerpipe check` as a node, so that a job can edit and then check in one "
               "pass. The results hold a `verdict`, `counts` and the `findings`, worst first. "
               "[Findings](findings.md) gives each rule.",
    LP_PARAMS(check_params, lp_check_rules),
    .min_from = 1,
    .max_from = 1,
    .statistics = true,
    .gives_verdict = true,
    .whole_stack = true,
    .build = build_check,
};
