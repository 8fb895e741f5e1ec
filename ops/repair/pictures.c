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

enum { SIDE_PIXELS = 1000 };

/* The draft, with the layers that it drops still in place, so that those above do not all differ.
 */
typedef struct {
    lp_virtual layers;
    const lp_draft *draft;
} painted_source;

static lp_status decode_painted(const lp_virtual *self, uint32_t index, lp_buffer *scratch,
                                lp_buffer *layer, lp_error *err) {
    lp_buffer painted = lp_buffer_like(layer);
    lp_status status = lp_virtual_read(self, self->origins[index], scratch, layer, err);
    if (status == LP_OK)
        status = lp_draft_paint(((const painted_source *)self)->draft, index, lp_layer_in(layer),
                                &painted, err);
    if (status == LP_OK && painted.size) {
        layer->size = 0;
        status = lp_buffer_append(layer, painted.data, painted.size, err);
    }
    lp_buffer_release(&painted);
    return status;
}

lp_status lp_draw_model(const lp_work *work, const lp_draft *draft, json_t *node) {
    json_t *views = json_object();
    LP_TRY(lp_json_set(node, "views", views, work->err));
    lp_run_params run = lp_nested_uncounted(work);
    const lp_reader *before = draft->layers.source;
    painted_source after = {.draft = draft};
    lp_status status = lp_virtual_open_whole(&after.layers, before, decode_painted, work->err);
    if (status == LP_OK)
        status = lp_draw_sides(work->ctx, &after.layers.reader, before, SIDE_PIXELS, &run, views,
                               work->err);
    lp_virtual_close(&after.layers);
    return status;
}
