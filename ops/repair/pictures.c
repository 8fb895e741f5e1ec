/* Pictures of changes: before, after, and the difference. */
#include "engine/base/json.h"
#include "ops/repair/report.h"
#include "ops/report/page.h"

typedef struct {
    const lp_draft *draft;
    const lp_pictured_change *changes;
} drawing;

/* The first layer from the middle of the change on in which it has pixels. */
static uint32_t layer_to_show(lp_patch patch, const lp_change *change) {
    const lp_patch_span *span =
        lp_patch_of_layer(patch, (change->bounds.first + change->bounds.last) / 2).first;
    while (span->change != change->number)
        span++;
    return lp_span_layer(span);
}

/* `layers` get the layer before the repair and after it. */
static lp_status draw_change(const lp_draft *draft, lp_pictured_change shown, lp_buffer layers[2],
                             const lp_work *work) {
    lp_error *err = work->err;
    const lp_stack *stack = &draft->layers.source->stack;
    const lp_bounds *at = &shown.change->bounds;
    const uint32_t box[] = {at->left, at->top, at->right - at->left, at->bottom - at->top};
    lp_patch patch = lp_patch_in(&draft->spans);
    uint32_t layer = layer_to_show(patch, shown.change);
    LP_TRY(lp_reader_decode(draft->layers.source, layer, work->scratch, &layers[0], err));
    const lp_layer *before = lp_layer_in(&layers[0]);
    LP_TRY(lp_draft_paint(draft, layer, before, &layers[1], err));
    json_t *pictures =
        json_pack("{si s{} s{} s{}}", "layer", layer, "before", "after", "difference");
    LP_TRY(lp_json_set(shown.item, "pictures", pictures, err));
    const lp_layer *after = layers[1].size ? lp_layer_in(&layers[1]) : before;
    LP_TRY(lp_picture_zoom(stack, before, before, box, json_object_get(pictures, "before"), err));
    LP_TRY(lp_picture_zoom(stack, after, after, box, json_object_get(pictures, "after"), err));
    return lp_picture_zoom(stack, after, before, box, json_object_get(pictures, "difference"), err);
}

static lp_status draw_one(void *user, size_t index, const lp_work *work) {
    const drawing *all = user;
    lp_buffer layers[] = {lp_buffer_like(work->out), lp_buffer_like(work->out)};
    lp_status status = draw_change(all->draft, all->changes[index], layers, work);
    lp_buffers_release(layers, LP_COUNT(layers));
    return status;
}

lp_status lp_draw_changes(const lp_work *work, const lp_draft *draft,
                          const lp_pictured_changes *changes) {
    drawing all = {draft, changes->items};
    return lp_spread_run(work, draft->layers.source,
                         (lp_spread){draw_one, &all, .count = LP_ARRAY_COUNT(changes)});
}

/* ---- The whole model ---- */

typedef struct {
    const lp_draft *draft;
} painting;

static lp_status paint(const lp_work *work) {
    return lp_draft_paint_task(((const painting *)work->args)->draft, work);
}

static const lp_kernel paint_kernel = {.name = "paint-views", .cpu = paint};

typedef struct {
    painting painted;
    lp_ref before, after;
} comparison;

static lp_status build_comparison(const lp_build *build, void *user) {
    comparison *views = user;
    lp_ref painted;
    lp_task_def def = {&paint_kernel,
                       LP_GREY,
                       {&views->painted, sizeof views->painted},
                       build->from,
                       .input_count = 1};
    LP_TRY(lp_build_task(build, &def, &painted));
    LP_TRY(lp_build_view_maps(build, build->from[0], &views->before));
    return lp_build_view_maps(build, painted, &views->after);
}

/* Both show the source's layers, so that dropping some does not make all above them differ. */
lp_status lp_draw_model(const lp_work *work, const lp_draft *draft, json_t *node) {
    const lp_reader *source = draft->layers.source;
    comparison views = {.painted = {draft}};
    json_t *into = json_object();
    LP_TRY(lp_json_set(node, "views", into, work->err));
    lp_nested *run;
    lp_status status = lp_nested_run(work, source, build_comparison, &views, &run);
    if (status == LP_OK)
        status = lp_compare_views(work, &source->stack, lp_nested_state(run, views.before),
                                  lp_nested_state(run, views.after), into);
    lp_nested_release(run);
    return status;
}
