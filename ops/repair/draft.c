#include "ops/repair/draft.h"

#include <math.h>
#include <stdlib.h>

#include "engine/context.h"
#include "engine/print/edit.h"

/* ---- Dropped layers ---- */

static void lower_layers(lp_stack *stack, const lp_levels *levels, const bool *dropped) {
    uint64_t ticks = 0;
    for (uint32_t i = 0; i < stack->layer_count; i++) {
        const lp_level *level = &levels->levels[levels->of_layer[i]];
        float *z = &stack->layers[i].of[LP_Z];
        ticks += dropped[i] && i == level->first ? level->thickness : 0;
        if (ticks && !levels->never_rises)
            *z = (float)((round(*z / levels->tick_mm) - (double)ticks) * levels->tick_mm);
    }
}

lp_status lp_close_gaps(lp_stack *stack, const bool *dropped, lp_error *err) {
    lp_levels levels;
    lp_status status = lp_levels_init(&levels, stack, err);
    if (status == LP_OK)
        lower_layers(stack, &levels, dropped);
    lp_levels_release(&levels);
    return status;
}

static void mark_dropped(const lp_changes *changes, bool *dropped) {
    for (size_t i = 0; i < LP_ARRAY_COUNT(changes); i++) {
        const lp_change *change = &changes->items[i];
        for (uint32_t layer = change->cause.first;
             change->action->drops_layers && layer <= change->cause.last; layer++)
            dropped[layer] = true;
    }
}

/* ---- The draft's layers ---- */

enum { STROKES, SORTING, SORTING_TOO, PATCHED, PAINT_BUFFERS };

/* A dropped layer has no struts. */
static lp_status stroke_struts(const lp_draft *draft, uint32_t layer, lp_buffer *buffers,
                               lp_strokes *strokes, lp_error *err) {
    *strokes = (lp_strokes){buffers[STROKES]};
    if (draft->dropped[layer] || !draft->struts.buffer.size)
        return LP_OK;
    double z = lp_levels_middle_mm(&draft->levels, draft->levels_of[layer]);
    lp_status status =
        lp_struts_stroke(&draft->struts, draft->stack, z, &buffers[SORTING], strokes, err);
    buffers[STROKES] = strokes->buffer;
    return status;
}

/* Points `*pixels` at the patched layer, if that differs. */
static lp_status patch_layer(const lp_draft *draft, uint32_t layer, const lp_layer **pixels,
                             lp_buffer *out, lp_error *err) {
    lp_patch patch = lp_patch_of_layer(lp_patch_in(&draft->spans), layer);
    if (patch.first == patch.end)
        return LP_OK;
    LP_TRY(lp_patch_paint(*pixels, patch, out, err));
    *pixels = lp_layer_in(out);
    return LP_OK;
}

static lp_status paint_with(const lp_draft *draft, uint32_t layer, const lp_layer *pixels,
                            lp_buffer *buffers, lp_buffer *out, lp_error *err) {
    lp_strokes strokes;
    out->size = 0;
    LP_TRY(stroke_struts(draft, layer, buffers, &strokes, err));
    LP_TRY(patch_layer(draft, layer, &pixels, strokes.buffer.size ? &buffers[PATCHED] : out, err));
    return strokes.buffer.size
               ? lp_strokes_paint(pixels, &strokes, 255, &buffers[SORTING], out, err)
               : LP_OK;
}

static void start_buffers(lp_buffer buffers[PAINT_BUFFERS], const lp_buffer *like) {
    for (int i = 0; i < PAINT_BUFFERS; i++)
        buffers[i] = lp_buffer_like(like);
}

lp_status lp_draft_paint(const lp_draft *draft, uint32_t layer, const lp_layer *pixels,
                         lp_buffer *out, lp_error *err) {
    lp_buffer buffers[PAINT_BUFFERS];
    start_buffers(buffers, out);
    lp_status status = paint_with(draft, layer, pixels, buffers, out, err);
    lp_buffers_release(buffers, PAINT_BUFFERS);
    return status;
}

lp_status lp_draft_paint_task(const lp_draft *draft, const lp_work *work) {
    LP_TRY(lp_draft_paint(draft, work->layer, lp_work_layer(work, 0), work->out, work->err));
    if (!work->out->size)
        *work->forward = 0;
    return LP_OK;
}

static lp_status find_strut_spans(const lp_draft *draft, uint32_t layer, lp_buffer *scratch,
                                  lp_buffer *buffers, lp_buffer *spans, lp_error *err) {
    lp_strokes strokes;
    LP_TRY(stroke_struts(draft, layer, buffers, &strokes, err));
    if (!strokes.buffer.size)
        return LP_OK;
    LP_TRY(lp_reader_decode(draft->layers.source, layer, scratch, &buffers[SORTING], err));
    const lp_layer *pixels = lp_layer_in(&buffers[SORTING]);
    LP_TRY(patch_layer(draft, layer, &pixels, &buffers[PATCHED], err));
    for (size_t i = 0; i < LP_ARRAY_COUNT(&strokes); i++)
        LP_TRY(lp_patch_add(spans, pixels, layer, strokes.items[i], err));
    return LP_OK;
}

lp_status lp_draft_strut_spans(const lp_draft *draft, uint32_t layer, lp_buffer *scratch,
                               lp_buffer *spans, lp_error *err) {
    lp_buffer buffers[PAINT_BUFFERS];
    start_buffers(buffers, spans);
    lp_status status = find_strut_spans(draft, layer, scratch, buffers, spans, err);
    lp_buffers_release(buffers, PAINT_BUFFERS);
    return status;
}

lp_bounds lp_draft_strut_bounds(const lp_draft *draft, const lp_strut *strut) {
    const lp_stack *stack = draft->stack;
    const lp_level *levels = draft->levels.levels;
    const lp_xyz a = strut->top, b = strut->bottom;
    const double radius = fmax(strut->top_radius, strut->bottom_radius), *pitch = stack->pixel_mm;
    return (lp_bounds){lp_draft_origin(draft, levels[lp_levels_at(&draft->levels, b.z)].first),
                       lp_draft_origin(draft, levels[lp_levels_at(&draft->levels, a.z)].last),
                       (uint16_t)fmax((fmin(a.x, b.x) - radius) / pitch[0], 0),
                       (uint16_t)fmax((fmin(a.y, b.y) - radius) / pitch[1], 0),
                       (uint16_t)fmin((fmax(a.x, b.x) + radius) / pitch[0] + 1, stack->width),
                       (uint16_t)fmin((fmax(a.y, b.y) + radius) / pitch[1] + 1, stack->height)};
}

static lp_status decode(const lp_virtual *layers, uint32_t index, lp_buffer *scratch,
                        lp_buffer *layer, lp_error *err) {
    const lp_draft *draft = (const lp_draft *)layers;
    lp_origin origin = layers->origins[index];
    LP_TRY(lp_virtual_read(layers, origin, scratch, layer, err));
    lp_buffer painted = lp_buffer_like(layer);
    lp_status status = lp_draft_paint(draft, origin.layer, lp_layer_in(layer), &painted, err);
    if (status == LP_OK && painted.size) {
        layer->size = 0;
        status = lp_buffer_append(layer, painted.data, painted.size, err);
    }
    lp_buffer_release(&painted);
    return status;
}

lp_status lp_draft_open(const lp_reader *source, const lp_repair_settings *settings,
                        const lp_changes *changes, lp_draft **out, lp_error *err) {
    uint32_t count = source->stack.layer_count;
    lp_draft *draft = *out = calloc(1, sizeof *draft);
    if (!draft || !(draft->dropped = calloc(count, sizeof *draft->dropped)) ||
        !(draft->levels_of = calloc(count, sizeof *draft->levels_of)))
        return lp_fail_memory(err);
    draft->settings = settings;
    draft->stack = &draft->layers.reader.stack;
    draft->spans.pool = draft->struts.buffer.pool = draft->errors.buffer.pool =
        draft->empties.buffer.pool = source->ctx->pool;
    mark_dropped(changes, draft->dropped);
    LP_TRY(lp_virtual_open(&draft->layers, source, count, decode, err));
    lp_stack lowered;
    lp_status status = lp_stack_copy(&lowered, &source->stack, err);
    if (status == LP_OK)
        status = lp_close_gaps(&lowered, draft->dropped, err);
    if (status == LP_OK)
        lp_print_refill_bottom(&lowered, draft->dropped);
    for (uint32_t i = 0; status == LP_OK && i < count; i++)
        if (!draft->dropped[i])
            lp_virtual_add(&draft->layers, (lp_origin){source, i}, lowered.layers[i]);
    lp_stack_release(&lowered);
    LP_TRY(status);
    LP_TRY(lp_levels_init(&draft->levels, draft->stack, err));
    for (uint32_t i = 0; i < draft->stack->layer_count; i++)
        draft->levels_of[lp_draft_origin(draft, i)] = draft->levels.of_layer[i];
    return LP_OK;
}

void lp_draft_close(lp_draft *draft) {
    if (!draft)
        return;
    lp_nested_release(draft->run);
    lp_virtual_close(&draft->layers);
    lp_levels_release(&draft->levels);
    lp_buffer_release(&draft->spans);
    lp_buffer_release(&draft->errors.buffer);
    lp_buffer_release(&draft->empties.buffer);
    lp_buffer_release(&draft->struts.buffer);
    free(draft->levels_of);
    free(draft->dropped);
    free(draft);
}

/* ---- Checking it ---- */

lp_bounds lp_draft_bounds(const lp_draft *draft, const lp_finding *finding) {
    const uint32_t screen[4] = {0, 0, draft->stack->width, draft->stack->height};
    const uint32_t *box = finding->kind == LP_KIND_ISLAND ? finding->body_box
                          : finding->voxels               ? finding->box
                                                          : screen;
    uint32_t first = lp_draft_origin(draft, finding->first_layer),
             last = lp_draft_origin(draft, finding->last_layer);
    return (lp_bounds){first, last, box[0], box[1], box[0] + box[2], box[1] + box[3]};
}

static bool choose_and_count(const void *user, const lp_found *found) {
    lp_draft *draft = (lp_draft *)user;
    bool is_chosen = draft->choose(draft->settings, found);
    draft->chosen_count += is_chosen;
    return is_chosen;
}

/* A pattern of single pixels has findings by the million, and each that is chosen is kept. */
static lp_status limit_chosen(const lp_draft *draft, lp_error *err) {
    const lp_repair_settings *settings = draft->settings;
    if (draft->chosen_count <= (size_t)settings->max_findings)
        return LP_OK;
    const bool bonds = settings->bridge > 0 || settings->support;
    return lp_fail(
        err, LP_ERR_LIMIT,
        "not repaired, since it has more than %d findings to mend, as a pattern of "
        "single pixels has. To leave its sealed pockets, give `fill` 0%s. To leave its floating "
        "pieces, give `delete` 0%s. Or raise the setting 'max_findings'",
        settings->max_findings, lp_drills(settings) ? " and ask for no holes" : "",
        bonds ? " and ask for no bridges or supports" : "");
}

static lp_status note_finding(void *user, const lp_finding *finding, lp_error *err) {
    lp_draft *draft = user;
    LP_TRY(limit_chosen(draft, err));
    lp_draft_finding note = {finding->kind, lp_draft_bounds(draft, finding), finding->voxels,
                             finding->depth_mm};
    if (lp_stops_repair(finding))
        LP_TRY(LP_ARRAY_PUSH(&draft->errors, &note, err));
    return finding->kind == LP_KIND_EMPTY ? LP_ARRAY_PUSH(&draft->empties, &note, err) : LP_OK;
}

static bool is_dimming(const void *user, const lp_found *found) {
    (void)user;
    return found->finding.kind == LP_KIND_TRAP && !found->has_black;
}

typedef struct {
    lp_check_request request;
    bool links_bodies, links_regions;
    lp_check_ref check;
    lp_ref bodies, graph;
} check_tasks;

/* A plan runs only the tasks that report or are waited for, and a check's report is costly. */
static const lp_kernel wait_kernel = {.name = "wait", .ordered = true};

static lp_status build_check(const lp_build *build, void *user) {
    check_tasks *tasks = user;
    tasks->request.from = build->from[0];
    LP_TRY(lp_build_check(build, &tasks->request, &tasks->check));
    if (tasks->links_bodies)
        LP_TRY(lp_build_bodies(build, tasks->check.sets[LP_SET_PLAIN], tasks->check.levels,
                               &tasks->bodies));
    if (tasks->links_regions)
        LP_TRY(lp_build_region_graph(build, tasks->check.sets[LP_SET_PLAIN], tasks->check.levels,
                                     &tasks->graph));
    if (tasks->request.reports)
        return LP_OK;
    lp_ref waits;
    LP_TRY(lp_build_task(build, &(lp_task_def){&wait_kernel, .after = tasks->check.task}, &waits));
    return lp_build_report(build, waits);
}

static bool is_same_patch(lp_patch a, lp_patch b) {
    return a.end - a.first == b.end - b.first &&
           (a.first == a.end || !memcmp(a.first, b.first, sizeof *a.first * (a.end - a.first)));
}

/* Marks the draft's layers whose pixels may differ from those of `earlier`, which has the same. */
static void mark_changed(const lp_draft *draft, const lp_draft *earlier, bool *changed) {
    for (uint32_t i = 0; i < draft->stack->layer_count; i++) {
        uint32_t layer = lp_draft_origin(draft, i);
        changed[i] = !is_same_patch(lp_patch_of_layer(lp_patch_in(&draft->spans), layer),
                                    lp_patch_of_layer(lp_patch_in(&earlier->spans), layer));
    }
    const lp_levels *levels = &draft->levels;
    for (size_t i = LP_ARRAY_COUNT(&earlier->struts); i < LP_ARRAY_COUNT(&draft->struts); i++) {
        const lp_strut *strut = &draft->struts.items[i];
        uint32_t first = levels->levels[lp_levels_at(levels, strut->bottom.z)].first,
                 last = levels->levels[lp_levels_at(levels, strut->top.z)].last;
        memset(changed + first, true, last + 1 - first);
    }
}

/* The checks that choose findings are those of the rounds, which build on each other. Dropping a
 * layer moves all that lie above it, and so begins a new series. */
static lp_status run_check(lp_draft *draft, const lp_work *work, lp_draft_request request,
                           check_tasks *tasks) {
    const uint32_t count = draft->stack->layer_count;
    lp_rerun rerun = {0};
    bool *changed = NULL;
    if (request.earlier && request.earlier->stack->layer_count == count) {
        if (!(changed = malloc(count)))
            return lp_fail_memory(work->err);
        mark_changed(draft, request.earlier, changed);
        rerun = (lp_rerun){request.earlier->run, changed};
    }
    lp_status status = lp_nested_rerun(work, &draft->layers.reader, build_check, tasks,
                                       request.choose ? &rerun : NULL, &draft->run);
    free(changed);
    return status;
}

void lp_draft_forget_check(lp_draft *draft) {
    lp_nested_release(draft->run);
    draft->run = NULL;
    draft->check = NULL;
    draft->chosen = NULL;
    draft->chosen_count = 0;
    draft->bodies = NULL;
    draft->graph = NULL;
}

lp_status lp_draft_check(lp_draft *draft, const lp_work *work, lp_draft_request request) {
    lp_check_rules rules = draft->settings->check;
    rules.only = draft->kinds = request.kinds;
    draft->choose = request.choose;
    check_tasks tasks = {.request = {.rules = &rules,
                                     .reports = request.report,
                                     .black = request.choose,
                                     .choose = request.choose ? choose_and_count : NULL,
                                     .flag = is_dimming,
                                     .user = draft,
                                     .lists = true,
                                     .observe = note_finding,
                                     .observer = draft},
                         .links_bodies = request.choose && lp_fills(draft->settings),
                         .links_regions =
                             request.choose &&
                             (draft->settings->support || lp_has_support_places(draft->settings))};
    draft->errors.buffer.size = draft->empties.buffer.size = 0;
    lp_draft_forget_check(draft);
    LP_TRY(run_check(draft, work, request, &tasks));
    LP_TRY(limit_chosen(draft, work->err));
    draft->check = lp_nested_state(draft->run, tasks.check.task);
    draft->chosen = lp_check_chosen(draft->check, &draft->chosen_count);
    draft->bodies = tasks.links_bodies ? lp_nested_state(draft->run, tasks.bodies) : NULL;
    draft->graph = tasks.links_regions ? lp_nested_state(draft->run, tasks.graph) : NULL;
    if (request.report)
        *request.report = json_incref(lp_nested_results(draft->run));
    return LP_OK;
}
