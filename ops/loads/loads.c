/* The detector: its ordered tasks, its findings and its part of the report.
 *
 * An ordered task runs on one thread at a time, so beside a GPU, or on very many cores, it would
 * set the pace. There, overloads and sway each get a task and a structure of their own, which work
 * side by side. That takes a third more work in all, and gives the same findings in the same order.
 */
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

/* What one ordered task keeps. */
typedef struct {
    lp_load_model model;
    lp_pulls pulls;
    lp_structure structure;
    lp_slice last;
    LP_ARRAY(level_inputs) waiting; /* levels that are yet to be added */
    lp_buffer batch;                /* copies of their bytes */
} load_task;

typedef struct {
    const lp_check_rules *rules;
    load_task tasks[2]; /* the first seeks overloads, and the last sway */
    uint32_t task_count;
    LP_ARRAY(lp_contact) contacts;
    bool too_many_cuts[]; /* for lp_structure_init() */
} loads;

enum { IN_REGIONS, IN_SECTIONS, IN_LOWER_REGIONS, IN_LOWER_SECTIONS, IN_UNDERSIDES };

/* The work on one layer's runs pushes the structure out of the cache, and another core may take the
 * next layer. So small levels wait until they have this many bytes, and are added together. */
enum { BATCH_BYTES = 1 << 18 };

static lp_status add_level(load_task *task, const level_inputs *below, const level_inputs *inputs,
                           const lp_work *work) {
    lp_slice lower = task->last, *upper = &task->last;
    lower.regions = below->regions.data;
    lower.sections = below->sections.data;
    *upper = (lp_slice){
        .level = inputs->level, .regions = inputs->regions.data, .sections = inputs->sections.data};
    LP_TRY(lp_pulls_advance(&task->pulls, upper, work->err));
    if (upper->level < task->model.first_level)
        return LP_OK;
    return lp_structure_add(&task->structure, &lower, upper, inputs->catchments, work);
}

static lp_status add_to_batch(load_task *task, const level_inputs *inputs, lp_error *err) {
    LP_TRY(LP_ARRAY_PUSH(&task->waiting, inputs, err));
    const lp_bytes parts[] = {inputs->regions, inputs->sections, inputs->catchments};
    for (size_t i = 0; i < LP_COUNT(parts); i++)
        LP_TRY(lp_buffer_append(&task->batch, parts[i].data, parts[i].size, err));
    return LP_OK;
}

/* The batch begins with a level that has been added already, as the one below the next. */
static lp_status add_batch(load_task *task, const lp_work *work) {
    const uint8_t *bytes = task->batch.data;
    for (size_t i = 0; i < LP_ARRAY_COUNT(&task->waiting); i++) {
        level_inputs *inputs = &task->waiting.items[i];
        lp_bytes *parts[] = {&inputs->regions, &inputs->sections, &inputs->catchments};
        for (size_t k = 0; k < LP_COUNT(parts); bytes += parts[k++]->size)
            parts[k]->data = bytes;
        if (i)
            LP_TRY(add_level(task, inputs - 1, inputs, work));
    }
    task->waiting.buffer.size = task->batch.size = 0;
    return LP_OK;
}

static lp_status take_level(load_task *task, uint32_t level, const lp_work *work) {
    level_inputs below = {.regions = work->in[IN_LOWER_REGIONS],
                          .sections = work->in[IN_LOWER_SECTIONS]};
    level_inputs inputs = {level, work->in[IN_REGIONS], work->in[IN_SECTIONS],
                           work->in_count > IN_UNDERSIDES ? work->in[IN_UNDERSIDES]
                                                          : (lp_bytes){0}};
    if (task->batch.size + below.regions.size + inputs.regions.size + inputs.sections.size >
        BATCH_BYTES) {
        LP_TRY(add_batch(task, work));
        return add_level(task, &below, &inputs, work);
    }
    if (!task->batch.size)
        LP_TRY(add_to_batch(task, &below, work->err));
    return add_to_batch(task, &inputs, work->err);
}

/* All the exposures of a level have the same regions, so the first stands for them. */
static lp_status add_layer(const lp_work *work) {
    load_task *task = *(load_task *const *)work->args;
    uint32_t level = task->model.levels->of_layer[work->layer];
    if (work->layer == task->model.levels->levels[level].first)
        LP_TRY(take_level(task, level, work));
    if (work->layer + 1 < work->stack->layer_count)
        return LP_OK;
    LP_TRY(add_batch(task, work));
    task->last.regions = work->in[IN_REGIONS].data;
    task->last.sections = work->in[IN_SECTIONS].data;
    LP_TRY(lp_structure_finish(&task->structure, &task->last, work));
    lp_structure_release(&task->structure);
    return LP_OK;
}

static const lp_kernel loads_kernel = {.name = "loads", .cpu = add_layer, .ordered = true};

static void release(void *object) {
    loads *state = object;
    for (load_task *task = state->tasks; task < state->tasks + state->task_count; task++) {
        lp_pulls_release(&task->pulls);
        lp_structure_release(&task->structure);
        lp_spots_release(&task->structure.spots);
        lp_buffer_release(&task->waiting.buffer);
        lp_buffer_release(&task->batch);
    }
    lp_buffer_release(&state->contacts.buffer);
    free(state);
}

static load_task *add_task(loads *state, const lp_load_model *model, const lp_context *ctx) {
    lp_pool *pool = ctx->pool;
    load_task *task = &state->tasks[state->task_count++];
    *task = (load_task){.model = *model, .waiting.buffer.pool = pool, .batch.pool = pool};
    lp_pulls_init(&task->pulls, &task->model, pool);
    lp_structure_init(&task->structure, &task->model, state->too_many_cuts, ctx);
    return task;
}

static lp_load_model model_for(const lp_build *build, const lp_detector_input *input) {
    const lp_load_rules *rules = &input->rules->loads;
    lp_load_model model = lp_load_model_of(rules, build->stack, input->levels);
    if (input->sought >> LP_KIND_OVERLOAD & 1)
        model.least_ratio =
            LP_MIN(rules->overload_note, LP_MIN(rules->overload_warning, rules->overload_error));
    if (input->sought >> LP_KIND_SWAY & 1)
        model.least_sway = rules->sway_warning;
    return model;
}

/* Whether one task would set the pace, and the memory for a second is to spare. */
static bool two_tasks_pay(const lp_context *ctx) {
    uint32_t least_threads = lp_context_expects_device(ctx) ? 6 : 24;
    return ctx->params.threads >= least_threads && lp_pool_has_plenty(ctx->pool, 256 << 20);
}

static lp_status build(const lp_build *build, const lp_detector_input *input, void **out) {
    loads *state = *out = calloc(1, sizeof *state + sizeof(bool) * input->levels->count);
    if (!state)
        return lp_fail_memory(build->err);
    state->contacts.buffer.pool = build->ctx->pool;
    state->rules = input->rules;
    const lp_load_model model = model_for(build, input);
    load_task *first = add_task(state, &model, build->ctx);
    if (lp_model_seeks_overloads(&model) && lp_model_seeks_sway(&model) &&
        two_tasks_pay(build->ctx)) {
        first->model.least_sway = INFINITY;
        add_task(state, &model, build->ctx)->model.least_ratio = INFINITY;
    }
    LP_TRY(lp_build_own(build, state, release));

    lp_ref inputs[IN_UNDERSIDES + 1] = {[IN_REGIONS] = input->overlaps}, ref;
    LP_TRY(lp_build_sections(build, input->solid, &inputs[IN_SECTIONS]));
    inputs[IN_LOWER_REGIONS] = inputs[IN_REGIONS];
    inputs[IN_LOWER_SECTIONS] = inputs[IN_SECTIONS];
    inputs[IN_LOWER_REGIONS].offset--;
    inputs[IN_LOWER_SECTIONS].offset--;
    bool outlines = lp_model_seeks_overloads(&model) && lp_model_has(&model, LP_TERM_OUTLINE);
    if (outlines)
        LP_TRY(lp_build_undersides(build, input->solid, input->overlaps, inputs[IN_SECTIONS],
                                   &inputs[IN_UNDERSIDES]));
    /* A step goes through the tasks in this order. With equal inputs their batches end at the same
     * steps, so each level reaches the second structure after the first. */
    for (load_task *task = first; task < first + state->task_count; task++) {
        lp_task_def def = {&loads_kernel,
                           LP_NOTHING,
                           {&task, sizeof(load_task *)},
                           inputs,
                           .input_count = IN_UNDERSIDES + outlines};
        LP_TRY(lp_build_task(build, &def, &ref));
        LP_TRY(lp_build_report(build, ref));
    }
    return LP_OK;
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
    const lp_load_model *model = &state->tasks[0].model;
    const lp_spot_load *load = &spot->worst;
    lp_contact *contacts = &state->contacts.items[spot->first_joint];
    for (uint32_t i = 0; i < spot->joint_count; i++) {
        const lp_joint *joint =
            &state->tasks[0].structure.spots.joints.items[spot->first_joint + i];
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

static lp_status add_finding(loads *state, const lp_spots *spots, const lp_spot *spot,
                             const lp_model_frame *frame, lp_findings *findings) {
    const lp_load_model *model = &state->tasks[0].model;
    lp_joint *joints = &spots->joints.items[spot->first_joint];
    lp_sort(joints, spot->joint_count, sizeof *joints, lowest_first);
    lp_finding finding = finding_at(model, joints, spot->joint_count);
    finding.kind = spot->worst.kind;
    finding.force_n = spot->worst.force;
    finding.load_layer = model->levels->levels[spot->worst.level].last;
    if (finding.kind == LP_KIND_OVERLOAD)
        describe_overload(state, spot, frame, &finding);
    else
        describe_sway(model->levels, spot, &finding);
    return lp_findings_add(findings, &finding);
}

/* The first spot from `*index` on that is a finding, to which `*index` moves; or NULL. */
static const lp_spot *next_spot(const lp_spots *spots, uint32_t *index) {
    for (; *index < LP_ARRAY_COUNT(&spots->all); ++*index)
        if (spots->all.items[*index].parent == *index && spots->all.items[*index].joint_count)
            return &spots->all.items[*index];
    return NULL;
}

/* One structure finds its spots level by level, with overloads before sway. Those of two are merged
 * into that order. */
static lp_status collect(void *object, const lp_work *work, lp_findings *findings) {
    loads *state = object;
    const lp_spots *spots[] = {&state->tasks[0].structure.spots, &state->tasks[1].structure.spots};
    const lp_model_frame frame = lp_model_frame_of(work->stack, state->tasks[0].model.levels);
    LP_TRY(LP_ARRAY_RESIZE(&state->contacts, LP_ARRAY_COUNT(&spots[0]->joints), work->err));
    for (uint32_t indices[2] = {0};;) {
        const lp_spot *next[] = {next_spot(spots[0], &indices[0]),
                                 next_spot(spots[1], &indices[1])};
        int side = !next[0] || (next[1] && next[1]->first_level < next[0]->first_level);
        if (!next[side])
            return LP_OK;
        LP_TRY(add_finding(state, spots[side], next[side], &frame, findings));
        indices[side]++;
    }
}

static lp_status add_reasons(const void *object, json_t *reasons, lp_error *err) {
    const loads *state = object;
    const load_task *task = &state->tasks[state->task_count - 1];
    const struct {
        uint32_t level;
        const char *consequence;
    } limits[] = {{task->structure.forgot_at,
                   "what lies below is not judged against the pull of later layers"},
                  {task->structure.unsolved_at, "some sway may be missed"}};
    for (size_t i = 0; i < LP_COUNT(limits); i++) {
        if (limits[i].level == LP_NONE)
            continue;
        char text[240];
        lp_text_print(text, sizeof text,
                      "At layer %u the print is too intricate to follow its loads, so %s.",
                      task->model.levels->levels[limits[i].level].first, limits[i].consequence);
        LP_TRY(lp_json_append(reasons, json_string(text), err));
    }
    return LP_OK;
}

static lp_status report(const void *object, const lp_work *work, json_t *results) {
    const load_task *task = &((const loads *)object)->tasks[0];
    const lp_levels *levels = task->model.levels;
    const double *forces = task->pulls.forces.items;
    uint32_t peak = 0;
    for (uint32_t i = 0; i < LP_ARRAY_COUNT(&task->pulls.forces); i++)
        peak = forces[i] > forces[peak] ? i : peak;
    if (!LP_ARRAY_COUNT(&task->pulls.forces))
        return LP_OK;
    LP_TRY(lp_json_set(results, "peak_force_n", lp_json_number(forces[peak], 4), work->err));
    LP_TRY(lp_json_set(results, "peak_force_layer", json_integer(levels->levels[peak].last),
                       work->err));
    LP_TRY(lp_json_set(json_object_get(results, "settings"), "peel",
                       lp_json_number(1000 * task->model.peel, 6), work->err));
    json_t *areas = json_object_get(results, "areas");
    return areas ? lp_pulls_report(&task->pulls, areas, work->err) : LP_OK;
}

const lp_detector lp_loads_detector = {
    .build = build, .collect = collect, .add_reasons = add_reasons, .report = report};
