#include "ops/repair/raise.h"

#include "engine/base/maths.h"
#include "engine/context.h"
#include "engine/layer/simd.h"
#include "ops/layers/raise.h"

/* ---- Whether it has been raised before ---- */

/* Supports are no thicker than this on average, and at most, in mm². */
static const double mean_support = 3, largest_support = 25;
/* A cone is measured over up to this height, in mm, and its radius grows at least at this slope. */
static const double taper_height = 0.6, least_taper = 0.05;
/* The area of what tips carry grows by this factor at least, somewhere within that height. */
static const double least_widening = 1.2;

enum { GREY = LP_SCRATCH_COUNT, MASK, HIGH, LOW, BUFFERS };

/* Puts the labels of the solid at height `z` in buffer `into`. */
static lp_status label_at(const lp_build *build, const lp_heights *heights, double z,
                          lp_buffer *buffers, int into) {
    const lp_repair_settings *settings = build->params;
    const lp_simd *simd = build->ctx->simd;
    uint8_t table[LP_JOIN_TABLE_BYTES] = {0};
    memset(table + settings->check.solid, 255, 256 - (size_t)settings->check.solid);
    LP_TRY(lp_reader_decode(build->input, lp_heights_find(heights, z), buffers, &buffers[GREY],
                            build->err));
    LP_TRY(lp_join_layer(simd, lp_layer_in(&buffers[GREY]), table, &buffers[MASK], build->err));
    return simd->label(lp_layer_in(&buffers[MASK]), (lp_label_rule){.diagonal = true},
                       &buffers[into], buffers, build->err);
}

static double radius_of(const lp_build *build, const lp_region *region) {
    return sqrt(region->pixels * build->stack->pixel_mm[0] * build->stack->pixel_mm[1] / M_PI);
}

/* The region `drop` lower that one leaning up to 45° may stand on, or NULL. Of several it is the
 * one whose middle is nearest. */
static const lp_region *find_under(const lp_build *build, const lp_region *region,
                                   const lp_labels *low, double drop) {
    const double *pitch = build->stack->pixel_mm;
    const double across = drop / pitch[0], down = drop / pitch[1];
    const lp_region *nearest = NULL;
    double least = INFINITY;
    for (uint32_t i = 0; i < low->region_count; i++) {
        const lp_region *under = &lp_labels_regions(low)[i];
        if (under->left >= region->right + across || region->left >= under->right + across ||
            under->top >= region->bottom + down || region->top >= under->bottom + down)
            continue;
        double apart = lp_hypot(
            ((double)under->left + under->right - region->left - region->right) * pitch[0],
            ((double)under->top + under->bottom - region->top - region->bottom) * pitch[1]);
        nearest = apart < least ? under : nearest;
        least = fmin(least, apart);
    }
    return nearest;
}

/* Whether a region is no wider than a tip, and stands on a wider one that is `drop` lower. */
static bool is_tip(const lp_build *build, const lp_region *region, const lp_labels *low,
                   double drop) {
    const lp_repair_settings *settings = build->params;
    const double *pitch = build->stack->pixel_mm, radius = radius_of(build, region);
    if (radius > settings->tip + fmax(pitch[0], pitch[1]))
        return false;
    const double taper = settings->pillar > 1.5 * settings->tip ? least_taper : -least_taper;
    const lp_region *under = find_under(build, region, low, drop);
    return under && radius_of(build, under) >= radius + taper * drop;
}

/* What the print is like at one height. */
typedef struct {
    bool is_thin, has_tip; /* all of it could be supports; some of it ends in a tip */
    double largest;        /* region, in mm² */
} cross_section;

static lp_status read_section(const lp_build *build, const lp_heights *heights, double z,
                              double drop, lp_buffer *buffers, cross_section *out) {
    LP_TRY(label_at(build, heights, z, buffers, HIGH));
    const lp_labels *high = (const lp_labels *)buffers[HIGH].data;
    double sum = 0;
    *out = (cross_section){0};
    for (uint32_t i = 0; i < high->region_count; i++) {
        double radius = radius_of(build, &lp_labels_regions(high)[i]);
        double area = M_PI * (radius * radius);
        sum += area;
        out->largest = fmax(out->largest, area);
    }
    out->is_thin = high->region_count && sum <= mean_support * high->region_count &&
                   out->largest <= largest_support;
    if (!out->is_thin)
        return LP_OK;
    LP_TRY(label_at(build, heights, z - drop, buffers, LOW));
    for (uint32_t i = 0; i < high->region_count && !out->has_tip; i++)
        out->has_tip =
            is_tip(build, &lp_labels_regions(high)[i], (const lp_labels *)buffers[LOW].data, drop);
    return LP_OK;
}

/* Whether all that is just under that height is thin, and some of it ends there in a tip. A part
 * that floated before it was raised has its tips higher up, so thin things are followed upward.
 * There a tip counts only if something wider comes after it, which the point of a spear has not. */
static lp_status stands_on_supports(const lp_build *build, const lp_heights *heights, double height,
                                    lp_buffer *buffers, bool *does) {
    const double z = height - heights->layer_mm / 2, total = lp_heights_total(heights);
    const double drop = fmin(taper_height, height - heights->layer_mm);
    if (!(drop > 0) || height >= total)
        return LP_OK;
    cross_section last, next;
    LP_TRY(read_section(build, heights, z, drop, buffers, &last));
    *does = last.has_tip;
    bool has_tip = false;
    for (int i = 1; !*does && last.is_thin && z + i * taper_height < total; i++) {
        LP_TRY(read_section(build, heights, z + i * taper_height, taper_height, buffers, &next));
        *does = has_tip && next.largest > least_widening * last.largest;
        has_tip |= next.has_tip;
        last = next;
    }
    return LP_OK;
}

/* ---- The lift ---- */

static lp_status list_layers(const lp_build *build, lp_layer_list *list) {
    const lp_repair_settings *settings = build->params;
    const char *path = build->input->file.path;
    if (!(build->stack->pixel_mm[0] > 0 && build->stack->pixel_mm[1] > 0))
        return lp_fail(build->err, LP_ERR_USAGE, "%s gives no pixel size; give `pixel-size`", path);
    lp_heights heights;
    bool is_supported = false;
    LP_TRY(lp_heights_read(build, build->input, &heights));
    LP_TRY(lp_heights_require_known(&heights, build->err));
    const uint64_t added = lp_whole_layers(settings->raise, heights.layer_mm);
    lp_buffer buffers[BUFFERS];
    lp_buffers_start(buffers, BUFFERS, build->ctx->pool);
    lp_status status = stands_on_supports(build, &heights, (double)added * heights.layer_mm,
                                          buffers, &is_supported);
    lp_buffers_release(buffers, BUFFERS);
    LP_TRY(status);
    if (is_supported)
        lp_warn(build->ctx,
                "%s stands on supports of %g mm or more already, so it is not raised again", path,
                settings->raise);
    return lp_list_raised(build, &heights, is_supported ? 0 : added, false, list);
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

/* ---- Its promise ---- */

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
