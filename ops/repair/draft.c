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

static lp_status decode(const lp_virtual *layers, uint32_t index, lp_buffer *scratch,
                        lp_buffer *layer, lp_error *err) {
    const lp_draft *draft = (const lp_draft *)layers;
    lp_origin origin = layers->origins[index];
    lp_patch patch = lp_patch_of_layer(lp_patch_in(&draft->spans), origin.layer);
    if (patch.first == patch.end)
        return lp_virtual_read(layers, origin, scratch, layer, err);
    lp_buffer was = lp_buffer_like(layer);
    lp_status status = lp_virtual_read(layers, origin, scratch, &was, err);
    if (status == LP_OK)
        status = lp_patch_paint(lp_layer_in(&was), patch, layer, err);
    lp_buffer_release(&was);
    return status;
}

lp_status lp_draft_open(const lp_reader *source, const lp_repair_settings *settings,
                        const lp_changes *changes, lp_draft **out, lp_error *err) {
    uint32_t count = source->stack.layer_count;
    lp_draft *draft = *out = calloc(1, sizeof *draft);
    if (!draft || !(draft->dropped = calloc(count, sizeof *draft->dropped)))
        return lp_fail_memory(err);
    draft->settings = settings;
    draft->stack = &draft->layers.reader.stack;
    draft->spans.pool = draft->errors.buffer.pool = draft->empties.buffer.pool = source->ctx->pool;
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
    return status == LP_OK ? lp_levels_init(&draft->levels, draft->stack, err) : status;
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

static lp_status note_finding(void *user, const lp_finding *finding, lp_error *err) {
    lp_draft *draft = user;
    lp_draft_finding note = {finding->kind, lp_draft_bounds(draft, finding), finding->voxels,
                             finding->depth_mm};
    /* Loads are estimates, and bonding an island adds to them, so they stop no repair. */
    if (finding->severity == LP_SEVERITY_ERROR && finding->kind != LP_KIND_OVERLOAD)
        LP_TRY(LP_ARRAY_PUSH(&draft->errors, &note, err));
    return finding->kind == LP_KIND_EMPTY ? LP_ARRAY_PUSH(&draft->empties, &note, err) : LP_OK;
}

static bool is_dimming(const void *settings, const lp_found *found) {
    (void)settings;
    return found->finding.kind == LP_KIND_TRAP && !found->has_black;
}

typedef struct {
    lp_check_request request;
    bool links_bodies;
    lp_check_ref check;
    lp_ref bodies;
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
    if (tasks->request.reports)
        return LP_OK;
    lp_ref waits;
    LP_TRY(lp_build_task(build, &(lp_task_def){&wait_kernel, .after = tasks->check.task}, &waits));
    return lp_build_report(build, waits);
}

lp_status lp_draft_check(lp_draft *draft, const lp_work *work, lp_draft_request request) {
    lp_check_rules rules = draft->settings->check;
    rules.only = draft->kinds = request.kinds;
    check_tasks tasks = {.request = {.rules = &rules,
                                     .reports = request.report,
                                     .black = request.choose,
                                     .choose = request.choose,
                                     .flag = is_dimming,
                                     .user = draft->settings,
                                     .lists = true,
                                     .observe = note_finding,
                                     .observer = draft},
                         .links_bodies = request.choose && draft->settings->fill_up_to > 0};
    draft->errors.buffer.size = draft->empties.buffer.size = 0;
    lp_nested_release(draft->run);
    LP_TRY(lp_nested_run(work, &draft->layers.reader, build_check, &tasks, &draft->run));
    draft->check = lp_nested_state(draft->run, tasks.check.task);
    draft->chosen = lp_check_chosen(draft->check, &draft->chosen_count);
    draft->bodies = tasks.links_bodies ? lp_nested_state(draft->run, tasks.bodies) : NULL;
    if (request.report)
        *request.report = json_incref(lp_nested_results(draft->run));
    return LP_OK;
}
