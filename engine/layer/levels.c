#include "engine/layer/levels.h"

#include <math.h>
#include <stdlib.h>

enum { TICKS_PER_MM = 10000, SAME_Z = 10, LEAP = 5000 /* ticks */ };

static int64_t ticks_of(double mm) {
    return isfinite(mm) ? llround(LP_CLAMP(mm, -1e4, 1e4) * TICKS_PER_MM) : 0;
}

/* A dummy layer cures nothing, so the layer after it cures down to the plate, whatever their Z. */
static int64_t z_of(const lp_stack *stack, uint32_t layer) {
    bool is_dummy = layer == 0 && stack->has_dummy_layer && stack->layer_count > 1;
    return ticks_of(stack->layers[layer + is_dummy].of[LP_Z]);
}

/* Stands in where Z gives no thickness: the header's layer height, or else the first rise. */
static int64_t usual_thickness(const lp_stack *stack, bool *rises) {
    int64_t rise = 0, low = stack->layer_count ? z_of(stack, 0) : 0;
    for (uint32_t i = 1; i < stack->layer_count && rise <= SAME_Z; i++) {
        rise = z_of(stack, i) - low;
        low = LP_MIN(low, z_of(stack, i));
    }
    *rises = rise > SAME_Z;
    if (ticks_of(stack->layer_height_mm) > 0)
        return ticks_of(stack->layer_height_mm);
    return *rises ? rise : LP_MAX(low, 0);
}

lp_status lp_levels_init(lp_levels *levels, const lp_stack *stack, lp_error *err) {
    bool rises;
    int64_t usual = usual_thickness(stack, &rises), z = 0;
    *levels = (lp_levels){.levels = calloc(stack->layer_count + 1, sizeof(lp_level)),
                          .of_layer = calloc(stack->layer_count + 1, sizeof(uint32_t)),
                          .tick_mm = usual ? 1.0 / TICKS_PER_MM : NAN,
                          .never_rises = !rises && stack->layer_count > 1};
    if (!levels->levels || !levels->of_layer)
        return lp_fail_memory(err);
    uint64_t top = 0;
    for (uint32_t i = 0; i < stack->layer_count; i++) {
        int64_t step = z_of(stack, i) - z;
        if (i == 0 || !rises || llabs(step) > SAME_Z) {
            uint32_t thickness = rises && step > SAME_Z ? step : LP_MAX(usual, 1);
            if (!levels->first_fall && step < -SAME_Z)
                levels->first_fall = i;
            if (!levels->first_leap && step > LP_MAX(LEAP, 4 * usual))
                levels->first_leap = i;
            levels->levels[levels->count++] = (lp_level){i, i, thickness, top += thickness};
            z += step;
        }
        levels->levels[levels->count - 1].last = i;
        levels->of_layer[i] = levels->count - 1;
    }
    return LP_OK;
}

void lp_levels_release(lp_levels *levels) {
    free(levels->levels);
    free(levels->of_layer);
}

static int64_t twice_middle(const lp_level *level) {
    return 2 * (int64_t)level->top - level->thickness;
}

void lp_levels_around(const lp_levels *levels, uint32_t level, double mm, uint32_t range[2]) {
    const lp_level *all = levels->levels;
    int64_t middle = twice_middle(&all[level]), reach = ticks_of(2 * mm);
    range[0] = range[1] = level;
    while (range[0] > 0 && middle - twice_middle(&all[range[0] - 1]) <= reach)
        range[0]--;
    while (range[1] + 1 < levels->count && twice_middle(&all[range[1] + 1]) - middle <= reach)
        range[1]++;
}

uint32_t lp_levels_lower(const lp_levels *levels, uint32_t level, double mm) {
    const lp_level *all = levels->levels;
    int64_t target = (int64_t)all[level].top - ticks_of(mm);
    uint32_t lower = level - (level > 0);
    while (lower > 0 && twice_middle(&all[lower]) >= 2 * target)
        lower--;
    return lower;
}

/* Levels are nearly always of one thickness, so the first guess is right or next to it. */
uint32_t lp_levels_at(const lp_levels *levels, double mm) {
    const uint32_t last = levels->count - 1;
    const double ticks = mm / levels->tick_mm;
    uint32_t level =
        (uint32_t)LP_CLAMP(ticks / (double)levels->levels[last].top * levels->count, 0, last);
    while (level < last && (double)levels->levels[level].top <= ticks)
        level++;
    while (level > 0 && (double)levels->levels[level - 1].top > ticks)
        level--;
    return level;
}
