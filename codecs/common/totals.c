#include "codecs/common/totals.h"

#include <math.h>
#include <string.h>

#include "engine/print/plan.h"

static const float grams_per_ml = 1.1F;

static float top(const lp_stack *stack) {
    return stack->layers[stack->layer_count - 1].of[LP_Z];
}

double lp_totals_seconds(const lp_writer *writer, double stated) {
    const lp_stack *now = &writer->stack;
    double seconds = lp_print_seconds(now);
    if (lp_writer_patches(writer) && stated > 0) {
        const lp_stack *was = &writer->base->stack;
        seconds += (stated - lp_print_seconds(was)) * now->layer_count / was->layer_count;
    }
    return fmin(fmax(round(seconds), 0), UINT32_MAX);
}

/* In the input's own container, a 0 was never filled in. */
static void patch_totals(lp_totals *totals, const lp_writer *writer, float ml) {
    if (totals->seconds)
        totals->seconds = (uint32_t)lp_totals_seconds(writer, totals->seconds);
    if (totals->height_mm != 0 && top(&writer->stack) != top(&writer->base->stack))
        totals->height_mm = top(&writer->stack);
    if (writer->keeps_part || !(totals->volume_ml > 0))
        return;
    totals->weight_g *= ml / totals->volume_ml;
    totals->cost *= ml / totals->volume_ml;
    totals->volume_ml = ml;
}

void lp_totals_follow(lp_totals *totals, const lp_writer *writer) {
    float ml = (float)(writer->mm3 / 1000);
    if (lp_writer_patches(writer))
        patch_totals(totals, writer, ml);
    else
        *totals =
            (lp_totals){.height_mm = top(&writer->stack),
                        .volume_ml = ml,
                        .weight_g = ml * grams_per_ml,
                        .cost = totals->volume_ml > 0 ? totals->cost * ml / totals->volume_ml : 0,
                        .seconds = (uint32_t)lp_totals_seconds(writer, 0)};
}

lp_status lp_writer_kept_layers(const lp_writer *writer, lp_buffer *is_kept, lp_error *err) {
    LP_TRY(lp_buffer_resize(is_kept, writer->base->stack.layer_count, err));
    memset(is_kept->data, 0, is_kept->size);
    for (uint32_t i = 0; i < writer->stack.layer_count; i++)
        if (lp_writer_origin(writer, i) != LP_NO_ORIGIN)
            is_kept->data[writer->origin[i]] = 1;
    return LP_OK;
}

static bool same_exposure(const lp_settings *now, const lp_settings *was) {
    return was && lp_setting_same(now->of[LP_EXPOSURE], was->of[LP_EXPOSURE]);
}

bool lp_writer_changes_exposure(const lp_writer *writer) {
    const lp_stack *now = &writer->stack;
    for (uint32_t i = 0; i < now->layer_count; i++)
        if (!same_exposure(&now->layers[i], lp_writer_old_settings(writer, i)))
            return true;
    return !same_exposure(&now->bottom, &writer->base->stack.bottom) ||
           !same_exposure(&now->normal, &writer->base->stack.normal);
}
