#include "ops/layers/heights.h"

#include <math.h>
#include <stdlib.h>

#include "engine/layer/levels.h"
#include "ops/window/mean.h"

/* Heights that are closer than this, in mm, are one height that was rounded twice. */
static const double same_mm = 2e-4;

/* Some files round Z to 0.01 mm. Their layers are even all the same, and must stay so wherever in
 * the stack they end up. */
static void even_out(lp_heights *self) {
    double step = self->layer_mm, slack = fmin(0.0051, step / 4);
    for (uint32_t i = self->first; i < self->end; i++)
        if (fabs(self->tops[i] - step * round(self->tops[i] / step)) > slack)
            return;
    for (uint32_t i = self->first; i < self->end; i++)
        self->tops[i] = step * round(self->tops[i] / step);
    double whole = step * round(self->underside_z / step);
    if (fabs(self->underside_z - whole) <= slack)
        self->underside_z = whole;
}

static lp_status measure(lp_heights *self, const lp_levels *levels, lp_error *err) {
    const lp_stack *stack = &self->reader->stack;
    if (levels->first_fall)
        return lp_fail(err, LP_ERR_REFUSED, "%s: layer %u is lower than the one before it",
                       self->reader->file.path, levels->first_fall);
    if (levels->first_leap)
        return lp_fail(err, LP_ERR_REFUSED, "%s: layer %u is far higher than a layer should be",
                       self->reader->file.path, levels->first_leap);
    if (isnan(levels->tick_mm))
        return LP_OK;
    /* Z that never rises was left blank by the slicer, unless it is that of a circuit board. */
    bool is_flat =
        levels->never_rises && stack->layers[0].of[LP_Z] > 0 && stack->per_layer_flag != LP_NO;
    const lp_level *lowest = &levels->levels[levels->of_layer[self->first]];
    uint64_t under = lowest->top - lowest->thickness;
    for (uint32_t i = self->first; i < self->end; i++) {
        const lp_level *level = is_flat ? lowest : &levels->levels[levels->of_layer[i]];
        self->tops[i] = (double)(level->top - under) * levels->tick_mm;
        self->has_repeats |= i > self->first && self->tops[i] == self->tops[i - 1];
    }
    double first_mm = self->tops[self->first];
    self->underside_z =
        levels->never_rises && !is_flat ? 0 : stack->layers[self->first].of[LP_Z] - first_mm;
    self->layer_mm = stack->layer_height_mm > 0 ? stack->layer_height_mm : first_mm;
    even_out(self);
    return LP_OK;
}

lp_status lp_heights_read(const lp_build *build, const lp_reader *reader, lp_heights *heights) {
    const lp_stack *stack = &reader->stack;
    *heights = (lp_heights){.reader = reader,
                            .first = stack->has_dummy_layer && stack->layer_count > 1,
                            .end = stack->layer_count};
    heights->tops = lp_build_alloc(build, stack->layer_count, sizeof *heights->tops);
    if (!heights->tops)
        return lp_fail_memory(build->err);
    /* The height that a dummy layer has to itself is not the part's. */
    lp_stack stated = *stack;
    stated.has_dummy_layer = false;
    lp_levels levels;
    lp_status status = lp_levels_init(&levels, &stated, build->err);
    if (status == LP_OK)
        status = measure(heights, &levels, build->err);
    lp_levels_release(&levels);
    return status;
}

lp_status lp_heights_require_known(const lp_heights *heights, lp_error *err) {
    if (heights->layer_mm > 0)
        return LP_OK;
    return lp_fail(err, LP_ERR_USAGE, "%s gives no layer height; give `layer-height`",
                   heights->reader->file.path);
}

lp_status lp_heights_require_single(const lp_heights *heights, lp_error *err) {
    if (!heights->has_repeats)
        return LP_OK;
    return lp_fail(err, LP_ERR_REFUSED,
                   "%s has several exposures at one height, which cannot be cut into other layers",
                   heights->reader->file.path);
}

bool lp_heights_are_even(const lp_heights *heights, double layer_mm) {
    for (uint32_t i = heights->first; i < heights->end; i++)
        if (fabs(heights->tops[i] - (i + 1 - heights->first) * layer_mm) > same_mm)
            return false;
    return true;
}

uint32_t lp_heights_find(const lp_heights *heights, double mm) {
    uint32_t low = heights->first, high = heights->end;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (heights->tops[middle] + same_mm < mm)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* ---- Between two heights ---- */

typedef struct {
    uint32_t first, count;
    lp_buffer *layers;
    lp_bytes *bytes;
    uint32_t *weights;
} covering;

/* A sliver of a layer at either end counts as its neighbour. */
static uint32_t weigh(const lp_heights *heights, const covering *all, double low, double high) {
    double unit = fmax(1e-4, (high - low) / 60000); /* for lp_mean_weighted()'s limit */
    uint32_t total = (uint32_t)llround((high - low) / unit), done = 0;
    for (uint32_t i = 0; i < all->count; i++) {
        double top = heights->tops[all->first + i];
        uint32_t upto = top + same_mm < high ? (uint32_t)llround((top - low) / unit) : total;
        all->weights[i] = upto - done;
        done = upto;
    }
    return total;
}

lp_status lp_heights_decode(const lp_heights *heights, const lp_virtual *self, double low,
                            double high, lp_buffer *scratch, lp_buffer *out, lp_error *err) {
    uint32_t first = lp_heights_find(heights, low + 2 * same_mm);
    uint32_t last = lp_heights_find(heights, high);
    if (first >= last) {
        lp_origin only = {last < heights->end ? heights->reader : NULL, last};
        return lp_virtual_read(self, only, scratch, out, err);
    }
    uint32_t count = LP_MIN(last + 1, heights->end) - first;
    covering all = {first, count, calloc(count, sizeof *all.layers),
                    calloc(count, sizeof *all.bytes), calloc(count, sizeof *all.weights)};
    lp_status status = all.layers && all.bytes && all.weights ? LP_OK : lp_fail_memory(err);
    for (uint32_t i = 0; status == LP_OK && i < count; i++) {
        all.layers[i] = lp_buffer_like(out);
        status = lp_virtual_read(self, (lp_origin){heights->reader, first + i}, scratch,
                                 &all.layers[i], err);
        all.bytes[i] = lp_buffer_bytes(&all.layers[i]);
    }
    lp_work work = {.stack = &self->reader.stack,
                    .in = all.bytes,
                    .in_count = count,
                    .out = out,
                    .scratch = scratch,
                    .err = err};
    if (status == LP_OK)
        status = lp_mean_weighted(&work, all.weights, weigh(heights, &all, low, high));
    lp_buffers_release(all.layers, all.layers ? count : 0);
    free(all.layers);
    free(all.bytes);
    free(all.weights);
    return status;
}

uint64_t lp_whole_layers(double mm, double layer_mm) {
    /* Files hold heights in single precision: an exact half must not round down because of it. */
    return (uint64_t)fmin(mm / layer_mm * (1 + 1e-6) + 0.5, UINT32_MAX);
}

lp_status lp_height_param(const lp_build *build, const char *param, lp_length length, double *mm) {
    *mm = length.value;
    if (length.in_mm || length.value == 0)
        return LP_OK;
    return lp_fail(build->err, LP_ERR_USAGE, "'%s' is a height, so it takes mm or um, and not px",
                   param);
}
