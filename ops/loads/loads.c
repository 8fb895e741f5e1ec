/* The detector: its ordered task, its findings and its part of the report. */
#include "ops/loads/loads.h"

#include <stdlib.h>

#include "engine/base/json.h"
#include "engine/base/sort.h"
#include "engine/base/text.h"
#include "engine/context.h"
#include "engine/print/places.h"
#include "engine/print/plan.h"
#include "ops/loads/structure.h"

typedef struct {
    uint32_t level;
    lp_bytes regions, sections, catchments;
} level_inputs;

typedef struct {
    const lp_check_rules *rules;
    lp_load_model model;
    lp_pulls pulls;
    lp_structure structure;
    lp_slice last;
    LP_ARRAY(level_inputs) waiting; /* levels that are yet to be added */
    lp_buffer batch;                /* copies of their bytes */

    LP_ARRAY(lp_contact) contacts;
} loads;

enum { IN_REGIONS, IN_SECTIONS, IN_LOWER_REGIONS, IN_LOWER_SECTIONS, IN_UNDERSIDES };

/* The work on one layer's runs pushes the structure out of the cache, and another core may take the
 * next layer. So small levels wait until they have this many bytes, and are added together. */
enum { BATCH_BYTES = 1 << 18 };

static lp_status add_level(loads *state, const level_inputs *below, const level_inputs *inputs,
                           lp_error *err) {
    lp_slice lower = state->last, *upper = &state->last;
    lower.regions = below->regions.data;
    lower.sections = below->sections.data;
    *upper = (lp_slice){
        .level = inputs->level, .regions = inputs->regions.data, .sections = inputs->sections.data};
    LP_TRY(lp_pulls_advance(&state->pulls, upper, err));
    if (upper->level < state->model.first_level)
        return LP_OK;
    return lp_structure_add(&state->structure, &lower, upper, inputs->catchments, err);
}

static lp_status add_to_batch(loads *state, const level_inputs *inputs, lp_error *err) {
    LP_TRY(LP_ARRAY_PUSH(&state->waiting, inputs, err));
    const lp_bytes parts[] = {inputs->regions, inputs->sections, inputs->catchments};
    for (size_t i = 0; i < LP_COUNT(parts); i++)
        LP_TRY(lp_buffer_append(&state->batch, parts[i].data, parts[i].size, err));
    return LP_OK;
}

/* The batch begins with a level that has been added already, as the one below the next. */
static lp_status add_batch(loads *state, lp_error *err) {
    const uint8_t *bytes = state->batch.data;
    for (size_t i = 0; i < LP_ARRAY_COUNT(&state->waiting); i++) {
        level_inputs *inputs = &state->waiting.items[i];
        lp_bytes *parts[] = {&inputs->regions, &inputs->sections, &inputs->catchments};
        for (size_t k = 0; k < LP_COUNT(parts); bytes += parts[k++]->size)
            parts[k]->data = bytes;
        if (i)
            LP_TRY(add_level(state, inputs - 1, inputs, err));
    }
    state->waiting.buffer.size = state->batch.size = 0;
    return LP_OK;
}

static lp_status take_level(loads *state, uint32_t level, const lp_work *work) {
    level_inputs below = {.regions = work->in[IN_LOWER_REGIONS],
                          .sections = work->in[IN_LOWER_SECTIONS]};
    level_inputs inputs = {level, work->in[IN_REGIONS], work->in[IN_SECTIONS],
                           work->in_count > IN_UNDERSIDES ? work->in[IN_UNDERSIDES]
                                                          : (lp_bytes){0}};
    if (state->batch.size + below.regions.size + inputs.regions.size + inputs.sections.size >
        BATCH_BYTES) {
        LP_TRY(add_batch(state, work->err));
        return add_level(state, &below, &inputs, work->err);
    }
    if (!state->batch.size)
        LP_TRY(add_to_batch(state, &below, work->err));
    return add_to_batch(state, &inputs, work->err);
}

/* All the exposures of a level have the same regions, so the first stands for them. */
static lp_status add_layer(const lp_work *work) {
    loads *state = *(loads *const *)work->args;
    uint32_t level = state->model.levels->of_layer[work->layer];
    if (work->layer == state->model.levels->levels[level].first)
        LP_TRY(take_level(state, level, work));
    if (work->layer + 1 < work->stack->layer_count)
        return LP_OK;
    LP_TRY(add_batch(state, work->err));
    state->last.regions = work->in[IN_REGIONS].data;
    state->last.sections = work->in[IN_SECTIONS].data;
    LP_TRY(lp_structure_finish(&state->structure, &state->last, work->err));
    lp_structure_release(&state->structure);
    return LP_OK;
}

static const lp_kernel loads_kernel = {.name = "loads", .cpu = add_layer, .ordered = true};

static void release(void *object) {
    loads *state = object;
    lp_pulls_release(&state->pulls);
    lp_structure_release(&state->structure);
    lp_spots_release(&state->structure.spots);

    lp_buffer_release(&state->waiting.buffer);
    lp_buffer_release(&state->batch);
    lp_buffer_release(&state->contacts.buffer);
    free(state);
}

static lp_status build(const lp_build *build, const lp_detector_input *input, void **out) {
    loads *state = *out = malloc(sizeof *state);
    if (!state)
        return lp_fail_memory(build->err);
    lp_pool *pool = build->ctx->pool;
    const lp_load_rules *rules = &input->rules->loads;
    *state = (loads){.rules = input->rules,
                     .model = lp_load_model_of(rules, build->stack, input->levels),

                     .waiting.buffer.pool = pool,
                     .batch.pool = pool,
                     .contacts.buffer.pool = pool};
    bool overloads = input->sought >> LP_KIND_OVERLOAD & 1;
    if (overloads)
        state->model.least_ratio =
            LP_MIN(rules->overload_note, LP_MIN(rules->overload_warning, rules->overload_error));
    if (input->sought >> LP_KIND_SWAY & 1)
        state->model.least_sway = rules->sway_warning;
    lp_pulls_init(&state->pulls, &state->model, pool);
    lp_structure_init(&state->structure, &state->model, pool);
    LP_TRY(lp_build_own(build, state, release));

    lp_ref inputs[IN_UNDERSIDES + 1] = {[IN_REGIONS] = input->overlaps}, task;
    LP_TRY(lp_build_sections(build, input->solid, &inputs[IN_SECTIONS]));
    inputs[IN_LOWER_REGIONS] = inputs[IN_REGIONS];
    inputs[IN_LOWER_SECTIONS] = inputs[IN_SECTIONS];
    inputs[IN_LOWER_REGIONS].offset--;
    inputs[IN_LOWER_SECTIONS].offset--;
    bool outlines = overloads && lp_model_has(&state->model, LP_TERM_OUTLINE);
    if (outlines)
        LP_TRY(lp_build_undersides(build, input->solid, input->overlaps, inputs[IN_SECTIONS],
                                   &inputs[IN_UNDERSIDES]));
    lp_task_def def = {&loads_kernel,
                       LP_NOTHING,
                       {&state, sizeof(loads *)},
                       inputs,
                       .input_count = IN_UNDERSIDES + outlines};
    LP_TRY(lp_build_task(build, &def, &task));
    return lp_build_report(build, task);
}

/* ---- Findings ---- */

static int lowest_first(const void *one, const void *other) {
    const lp_joint *a = one, *b = other;
    if (a->level != b->level)
        return a->level < b->level ? -1 : 1;
    return (a->link > b->link) - (a->link < b->link);
}

/* Its layers and box are those of the joints, and it is shown at the one nearest to their middle.
 */
static lp_finding finding_at(const lp_load_model *model, const lp_joint *joints, uint32_t count) {
    const lp_level *levels = model->levels->levels;
    lp_joint all = joints[0];
    uint64_t pixels = 0, volume = 0;
    for (const lp_joint *joint = joints; joint < joints + count; joint++) {
        all.left = LP_MIN(all.left, joint->left);
        all.top = LP_MIN(all.top, joint->top);
        all.right = LP_MAX(all.right, joint->right);
        all.bottom = LP_MAX(all.bottom, joint->bottom);
        pixels += joint->pixels;
        volume += (uint64_t)joint->pixels * levels[joint->level].thickness;
    }
    const lp_joint *shown = joints;
    int64_t least = INT64_MAX;
    for (const lp_joint *joint = joints; joint < joints + count; joint++) {
        int64_t dx = 2 * joint->middle[0] - all.left - all.right;
        int64_t dy = 2 * joint->middle[1] - all.top - all.bottom;
        shown = dx * dx + dy * dy < least ? joint : shown;
        least = LP_MIN(least, dx * dx + dy * dy);
    }
    const lp_level *first = &levels[joints[0].level], *last = &levels[joints[count - 1].level];
    double tick = model->levels->tick_mm;
    return (lp_finding){.first_layer = first->first,
                        .last_layer = last->last,
                        .voxels = pixels,
                        .box = {all.left, all.top, all.right - all.left, all.bottom - all.top},
                        .show_layer = levels[shown->level].first,
                        .exposures = levels[shown->level].last - levels[shown->level].first + 1,
                        .point = {shown->middle[0], shown->middle[1]},
                        .pixels = shown->pixels,
                        .volume_mm3 = (double)volume * model->pixel_mm2 * tick,
                        .area_mm2 = shown->pixels * model->pixel_mm2,
                        .depth_mm = (double)(last->top - first->top + first->thickness) * tick};
}

/* A layer that is only flashed, as in a test of the screen or the firmware, hardly grips the film.
 */
static bool cures(const lp_load_model *model, uint32_t level) {
    float exposure = 0;
    for (uint32_t i = model->levels->levels[level].first; i <= model->levels->levels[level].last;
         i++)
        exposure += lp_print_layer(model->stack, i).of[LP_EXPOSURE];
    return !(exposure > 0 && exposure <= LP_BRIEFEST_EXPOSURE);
}

static lp_severity grade(const lp_load_rules *rules, const lp_load_model *model,
                         const lp_spot *spot) {
    double ratio = spot->worst.severity, force = LP_MAX(spot->most_force, spot->worst.force);
    if (force < LP_SPECK_FORCE)
        return LP_SEVERITY_NOTE;
    bool is_grave = force >= 5 * LP_SPECK_FORCE && cures(model, spot->worst.level);
    return lp_grade(is_grave && lp_reaches(ratio, rules->overload_error),
                    lp_reaches(ratio, rules->overload_warning));
}

static void describe_overload(loads *state, const lp_spot *spot, const lp_model_frame *frame,
                              lp_finding *finding) {
    const lp_load_model *model = &state->model;
    const lp_spot_load *load = &spot->worst;
    lp_contact *contacts = &state->contacts.items[spot->first_joint];
    for (uint32_t i = 0; i < spot->joint_count; i++) {
        const lp_joint *joint = &state->structure.spots.joints.items[spot->first_joint + i];
        contacts[i] = (lp_contact){.layer = model->levels->levels[joint->level].first,
                                   .point = {joint->middle[0], joint->middle[1]},
                                   .area_mm2 = joint->pixels * model->pixel_mm2};
        lp_model_place(frame, joint->middle[0], joint->middle[1], contacts[i].layer,
                       contacts[i].model_mm);
    }
    finding->contacts = contacts;
    finding->contact_count = spot->joint_count;
    finding->ratio = load->ratio;
    finding->graded_ratio = load->severity;
    finding->straight_ratio = load->straight_ratio;
    finding->contact_mm2 = load->pixels * model->pixel_mm2;
    finding->needed_mm2 = (load->is_underside ? load->force : spot->most_force) /
                          (model->strength * state->rules->loads.overload_warning);
    finding->is_underside = load->is_underside;
    finding->severity = grade(&state->rules->loads, model, spot);
}

/* Its layers are those that move too far, up to the one that moves farthest. */
static void describe_sway(const lp_levels *levels, const lp_spot *spot, lp_finding *finding) {
    const lp_level *first = &levels->levels[spot->first_level];
    uint64_t top = levels->levels[spot->worst.level].top;
    finding->severity = LP_SEVERITY_WARNING;
    finding->sway_mm = spot->worst.severity;
    finding->first_layer = first->first;
    finding->depth_mm = (double)(top - first->top + first->thickness) * levels->tick_mm;
}

static lp_status collect(void *object, const lp_work *work, lp_findings *findings) {
    loads *state = object;
    const lp_level *levels = state->model.levels->levels;
    const lp_spots *spots = &state->structure.spots;
    const lp_model_frame frame = lp_model_frame_of(work->stack, state->model.levels);
    LP_TRY(LP_ARRAY_RESIZE(&state->contacts, LP_ARRAY_COUNT(&spots->joints), work->err));
    for (uint32_t i = 0; i < LP_ARRAY_COUNT(&spots->all); i++) {
        const lp_spot *spot = &spots->all.items[i];
        if (spot->parent != i || !spot->joint_count)
            continue;
        lp_joint *joints = &spots->joints.items[spot->first_joint];
        lp_sort(joints, spot->joint_count, sizeof *joints, lowest_first);
        lp_finding finding = finding_at(&state->model, joints, spot->joint_count);
        finding.kind = spot->worst.kind;
        finding.force_n = spot->worst.force;
        finding.load_layer = levels[spot->worst.level].last;
        if (finding.kind == LP_KIND_OVERLOAD)
            describe_overload(state, spot, &frame, &finding);
        else
            describe_sway(state->model.levels, spot, &finding);
        LP_TRY(lp_findings_add(findings, &finding));
    }
    return LP_OK;
}

static lp_status add_reasons(const void *object, json_t *reasons, lp_error *err) {
    const loads *state = object;
    const struct {
        uint32_t level;
        const char *consequence;
    } limits[] = {{state->structure.forgot_at,
                   "what lies below is not judged against the pull of later layers"},
                  {state->structure.unsolved_at, "some sway may be missed"}};
    for (size_t i = 0; i < LP_COUNT(limits); i++) {
        if (limits[i].level == LP_NONE)
            continue;
        char text[240];
        lp_text_print(text, sizeof text,
                      "At layer %u the print is too intricate to follow its loads, so %s.",
                      state->model.levels->levels[limits[i].level].first, limits[i].consequence);
        LP_TRY(lp_json_append(reasons, json_string(text), err));
    }
    return LP_OK;
}

static lp_status report(const void *object, const lp_work *work, json_t *results) {
    const loads *state = object;
    const lp_levels *levels = state->model.levels;
    const double *forces = state->pulls.forces.items;
    uint32_t peak = 0;
    for (uint32_t i = 0; i < LP_ARRAY_COUNT(&state->pulls.forces); i++)
        peak = forces[i] > forces[peak] ? i : peak;
    if (!LP_ARRAY_COUNT(&state->pulls.forces))
        return LP_OK;
    LP_TRY(lp_json_set(results, "peak_force_n", lp_json_number(forces[peak], 4), work->err));
    LP_TRY(lp_json_set(results, "peak_force_layer", json_integer(levels->levels[peak].last),
                       work->err));
    LP_TRY(lp_json_set(json_object_get(results, "settings"), "peel",
                       lp_json_number(1000 * state->model.peel, 6), work->err));
    json_t *areas = json_object_get(results, "areas");
    return areas ? lp_pulls_report(&state->pulls, areas, work->err) : LP_OK;
}

const lp_detector lp_loads_detector = {
    .build = build, .collect = collect, .add_reasons = add_reasons, .report = report};
