#include "engine/io/resin.h"

#include <math.h>
#include <stdlib.h>

#include "engine/io/exposures.h"

lp_status lp_resin_gauge_init(lp_resin_gauge *self, const lp_simd *simd, const lp_stack *stack,
                              lp_error *err) {
    *self = (lp_resin_gauge){.simd = simd,
                             .pixel_mm2 = stack->pixel_mm[0] * stack->pixel_mm[1],
                             .layer_count = stack->layer_count};
    LP_TRY(lp_levels_init(&self->levels, stack, err));
    self->of_level = calloc(self->levels.count, sizeof *self->of_level);
    self->held = calloc(self->layer_count, sizeof *self->held);
    return self->of_level && self->held ? LP_OK : lp_fail_memory(err);
}

void lp_resin_gauge_release(lp_resin_gauge *self) {
    lp_buffers_release(self->held, self->held ? self->layer_count : 0);
    free(self->held);
    free(self->of_level);
    lp_levels_release(&self->levels);
}

static double slab_mm3(const lp_resin_gauge *self, const lp_level *level, const lp_layer *layer) {
    return (double)self->simd->sum_of_greys(layer) / 255 * self->pixel_mm2 *
           lp_levels_depth_mm(&self->levels, level, level);
}

/* Leaves the brightest of a level's exposures in the last one's place. */
static lp_status unite(lp_buffer *held, const lp_level *level, lp_error *err) {
    for (uint32_t i = level->first; i < level->last; i++) {
        lp_buffer both = {0};
        lp_status status = lp_layer_brightest(lp_layer_in(&held[i]), lp_layer_in(&held[i + 1]),
                                              &both, &(lp_both_lit){0}, err);
        lp_buffers_release(&held[i], 2);
        held[i + 1] = both;
        LP_TRY(status);
    }
    return LP_OK;
}

lp_status lp_resin_gauge_add(lp_resin_gauge *self, uint32_t index, const lp_layer *layer,
                             lp_error *err) {
    const lp_level *level = &self->levels.levels[self->levels.of_layer[index]];
    lp_level_resin *resin = &self->of_level[self->levels.of_layer[index]];
    if (level->first == level->last) {
        resin->mm3 = slab_mm3(self, level, layer);
        return LP_OK;
    }
    LP_TRY(lp_buffer_append(&self->held[index], layer, lp_layer_bytes(layer), err));
    if (__atomic_fetch_add(&resin->arrived, 1, __ATOMIC_ACQ_REL) != level->last - level->first)
        return LP_OK;
    LP_TRY(unite(self->held, level, err));
    resin->mm3 = slab_mm3(self, level, lp_layer_in(&self->held[level->last]));
    lp_buffer_release(&self->held[level->last]);
    return LP_OK;
}

double lp_resin_gauge_mm3(const lp_resin_gauge *self) {
    double mm3 = 0;
    for (uint32_t i = 0; i < self->levels.count; i++)
        mm3 += self->of_level[i].mm3;
    return isnan(mm3) ? 0 : mm3;
}
