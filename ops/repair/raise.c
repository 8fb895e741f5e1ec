#include "ops/repair/raise.h"

#include "engine/context.h"
#include "engine/layer/simd.h"
#include "ops/layers/raise.h"

/* Supports are no thicker than this on average, and at most, in mm². At the plate they have feet or
 * a raft, of so many times their area. */
static const double mean_pillar = 3, largest_pillar = 25, least_spread = 1.25;
/* They are looked for up to this height, in mm, where any slicer's supports are still pillars. */
static const double pillar_height = 3;

typedef struct {
    double count, area, largest;
} solids;

/* `buffers` are the scratch, and then three more. */
static lp_status measure_layer(const lp_build *build, uint32_t layer, lp_buffer *buffers,
                               solids *out) {
    const lp_repair_settings *settings = build->params;
    const double pixel_mm2 = build->stack->pixel_mm[0] * build->stack->pixel_mm[1];
    lp_buffer *grey = &buffers[LP_SCRATCH_COUNT], *mask = grey + 1, *room = grey + 2;
    uint8_t table[LP_JOIN_TABLE_BYTES] = {0};
    memset(table + settings->check.solid, 255, 256 - (size_t)settings->check.solid);
    LP_TRY(lp_reader_decode(build->input, layer, buffers, grey, build->err));
    LP_TRY(lp_join_layer(build->ctx->simd, lp_layer_in(grey), table, mask, build->err));
    LP_TRY(build->ctx->simd->label(lp_layer_in(mask), (lp_label_rule){.diagonal = true}, room,
                                   buffers, build->err));
    const lp_labels *labels = (const lp_labels *)room->data;
    *out = (solids){.count = labels->region_count};
    for (uint32_t i = 0; i < labels->region_count; i++) {
        out->area += lp_labels_regions(labels)[i].pixels * pixel_mm2;
        out->largest = fmax(out->largest, lp_labels_regions(labels)[i].pixels * pixel_mm2);
    }
    return LP_OK;
}

/* Whether nothing but thin pillars on wider feet reaches up to about the height asked for. */
static lp_status stands_on_supports(const lp_build *build, const lp_heights *heights, bool *does) {
    const lp_repair_settings *settings = build->params;
    const double z = fmin(settings->raise - heights->layer_mm, pillar_height);
    const uint32_t layer = lp_heights_find(heights, z);
    lp_buffer buffers[LP_SCRATCH_COUNT + 3];
    lp_buffers_start(buffers, LP_COUNT(buffers), build->ctx->pool);
    solids low = {0}, high = {0};
    lp_status status = measure_layer(build, heights->first, buffers, &low);
    if (status == LP_OK && layer < heights->end)
        status = measure_layer(build, layer, buffers, &high);
    lp_buffers_release(buffers, LP_COUNT(buffers));
    *does = high.count > 0 && high.area <= mean_pillar * high.count &&
            high.largest <= largest_pillar && low.area >= least_spread * high.area;
    return status;
}

static lp_status list_layers(const lp_build *build, lp_layer_list *list) {
    const lp_repair_settings *settings = build->params;
    const char *path = build->input->file.path;
    if (!(build->stack->pixel_mm[0] > 0 && build->stack->pixel_mm[1] > 0))
        return lp_fail(build->err, LP_ERR_USAGE, "%s gives no pixel size; give `pixel-size`", path);
    lp_heights heights;
    bool is_supported;
    LP_TRY(lp_heights_read(build, build->input, &heights));
    LP_TRY(lp_heights_require_known(&heights, build->err));
    LP_TRY(stands_on_supports(build, &heights, &is_supported));
    if (is_supported)
        lp_warn(build->ctx, "%s stands on supports already, so it is not raised", path);
    return lp_list_raised(build, &heights,
                          is_supported ? 0 : lp_whole_layers(settings->raise, heights.layer_mm),
                          false, list);
}

static const lp_op prelude = {
    .name = "repair", .min_from = 1, .max_from = 1, .whole_stack = true, .list = list_layers};

const lp_op *lp_repair_prelude(const void *settings) {
    return ((const lp_repair_settings *)settings)->raise > 0 ? &prelude : NULL;
}

lp_raised lp_repair_raised(const lp_repair_settings *settings, const lp_reader *input) {
    const lp_stack *stack = &input->stack;
    lp_raised raised = {0};
    if (!lp_repair_prelude(settings))
        return raised;
    const lp_virtual *layers = (const lp_virtual *)input;
    for (uint32_t i = 0; i < stack->layer_count; i++)
        if (!layers->origins[i].reader)
            raised.first_layer = i + 1;
    if (raised.first_layer) {
        lp_origin first = layers->origins[raised.first_layer];
        raised.mm = stack->layers[raised.first_layer].of[LP_Z] -
                    first.reader->stack.layers[first.layer].of[LP_Z];
    }
    return raised;
}

static const char *harm_of(const lp_draft *draft, uint32_t first_layer) {
    if (lp_draft_has_odd_z(draft))
        return "its Z falls or never rises";
    for (size_t i = 0; i < LP_ARRAY_COUNT(&draft->errors); i++) {
        const lp_draft_finding *error = &draft->errors.items[i];
        if (error->kind == LP_KIND_HEIGHT)
            return "it would be too tall for the printer";
        if ((error->kind == LP_KIND_ISLAND || error->kind == LP_KIND_EMPTY) &&
            error->bounds.first <= first_layer)
            return "some of it would be left floating";
    }
    for (size_t i = 0; i < draft->chosen_count; i++)
        if (draft->chosen[i].finding.kind == LP_KIND_OVERLOAD &&
            draft->chosen[i].finding.severity == LP_SEVERITY_ERROR)
            return "there is no room for enough supports to hold it";
    return NULL;
}

lp_status lp_verify_raise(const lp_repair_loop *loop, lp_error *err) {
    const lp_raised raised = loop->settings->raised;
    const char *harm = raised.first_layer ? harm_of(loop->draft, raised.first_layer) : NULL;
    return harm ? lp_fail(err, LP_ERR_REFUSED, "%s: not raised by %g mm, since %s",
                          loop->source->file.path, loop->settings->raise, harm)
                : LP_OK;
}
