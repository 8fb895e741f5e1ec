#include "ops/repair/measure.h"

#include "engine/context.h"
#include "engine/os/thread.h"

typedef struct {
    const lp_draft *draft;
    lp_change *changes;
    lp_mutex lock;
    /* In pixels times ticks, so that the order of the layers does not matter. */
    uint64_t added, removed;
    uint32_t layers;
} measuring;

/* Of several exposures at one Z, the first that the spans are in stands for the level. */
static void add_volumes(measuring *all, lp_patch spans, uint32_t thickness, bool are_struts) {
    const int32_t solid = all->draft->settings->check.solid;
    for (const lp_patch_span *span = spans.first; span != spans.end; span++) {
        uint64_t volume = (uint64_t)span->length * thickness;
        bool adds = span->was < solid && span->now >= solid;
        all->added += adds ? volume : 0;
        all->removed += span->was >= solid && span->now < solid ? volume : 0;
        if (!are_struts)
            continue;
        lp_change_add_span(&all->changes[span->change], span);
        all->changes[span->change].support.volume += adds ? volume : 0;
    }
}

/* `index` is the layer's in the draft. */
static void add_layer(measuring *all, uint32_t index, lp_patch struts) {
    const lp_draft *draft = all->draft;
    const lp_level *level = &draft->levels.levels[draft->levels.of_layer[index]];
    const uint32_t thickness = index == level->first ? level->thickness : 0;
    lp_patch patch = lp_patch_of_layer(lp_patch_in(&draft->spans), lp_draft_origin(draft, index));
    add_volumes(all, patch, thickness, false);
    add_volumes(all, struts, thickness, true);
    all->layers += patch.first != patch.end || struts.first != struts.end;
}

static lp_status measure_layer(void *user, size_t index, const lp_work *work) {
    measuring *all = user;
    const uint32_t layer = lp_draft_origin(all->draft, (uint32_t)index);
    lp_buffer spans = lp_buffer_like(work->out);
    lp_status status = lp_draft_strut_spans(all->draft, layer, work->scratch, &spans, work->err);
    if (status == LP_OK) {
        lp_mutex_lock(&all->lock);
        add_layer(all, (uint32_t)index, lp_patch_in(&spans));
        lp_mutex_unlock(&all->lock);
    }
    lp_buffer_release(&spans);
    return status;
}

lp_status lp_measure_repair(const lp_work *work, const lp_draft *draft, const lp_changes *made,
                            lp_repair_totals *totals) {
    lp_changes_measure(made, lp_patch_in(&draft->spans));
    lp_changes_locate(made, lp_patch_in(&draft->spans));
    measuring all = {draft, made->items, .added = 0};
    if (draft->struts.buffer.size)
        LP_TRY(lp_spread_run(work, &draft->layers.reader,
                             (lp_spread){measure_layer, &all, .count = draft->stack->layer_count}));
    else /* no layer has to be decoded, so threads would only take time */
        for (uint32_t i = 0; i < draft->stack->layer_count; i++)
            add_layer(&all, i, (lp_patch){0});
    const double *pitch = draft->stack->pixel_mm;
    const double mm3 = pitch[0] * pitch[1] * draft->levels.tick_mm;
    *totals = (lp_repair_totals){all.layers, (double)all.added * mm3, (double)all.removed * mm3};
    for (size_t i = 0; i < LP_ARRAY_COUNT(&draft->struts); i++) {
        lp_support *support = &made->items[draft->struts.items[i].change].support;
        support->resin_mm3 = (float)((double)support->volume * mm3);
        if (!support->struts)
            support->struts = &draft->struts.items[i];
    }
    return LP_OK;
}
