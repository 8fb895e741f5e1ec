#include "ops/layers/listing.h"

#include <math.h>

#include "engine/print/plan.h"

static void close_listing(void *object) {
    lp_listing *self = object;
    lp_virtual_close(&self->layers);
}

lp_status lp_listing_open(const lp_build *build, const lp_heights *from, uint64_t count,
                          lp_virtual_decode *decode, lp_listing **out) {
    lp_listing *self = *out = lp_build_alloc(build, 1, sizeof *self);
    if (!self)
        return lp_fail_memory(build->err);
    self->from = *from;
    LP_TRY(lp_build_own(build, self, close_listing));
    LP_TRY(lp_virtual_open(&self->layers, from->reader, from->first + count, decode, build->err));
    self->tops = lp_build_alloc(build, from->first + count, sizeof *self->tops);
    if (!self->tops)
        return lp_fail_memory(build->err);
    if (from->first)
        lp_virtual_add(&self->layers, (lp_origin){from->reader, 0}, from->reader->stack.layers[0]);
    return LP_OK;
}

void lp_listing_add_as(lp_listing *self, lp_origin origin, lp_settings settings, double top) {
    lp_stack *stack = &self->layers.reader.stack;
    const lp_settings *was = self->from.reader->stack.layers;
    settings.of[LP_Z] = (float)(round((self->from.underside_z + top) * 1e6) / 1e6);
    bool follows_dummy = self->from.first && stack->layer_count == 1;
    if (follows_dummy && was[0].of[LP_Z] == was[1].of[LP_Z])
        stack->layers[0].of[LP_Z] = settings.of[LP_Z];
    self->tops[stack->layer_count] = top;
    lp_virtual_add(&self->layers, origin, settings);
}

/* G-code may not lift after its last layer. */
lp_settings lp_listing_own_settings(const lp_listing *self, uint32_t layer) {
    const lp_settings *layers = self->from.reader->stack.layers;
    lp_settings own = layers[layer];
    if (layer > self->from.first && layer + 1 == self->from.end && own.of[LP_LIFT] == 0)
        for (lp_setting setting = LP_LIFT; setting <= LP_RETRACT2_SPEED; setting++)
            own.of[setting] = layers[layer - 1].of[setting];
    return own;
}

/* The source's own layer at a place outranks its header, unless repeats have shifted the layers. */
static lp_settings settings_at(const lp_listing *self, uint32_t place) {
    lp_settings own = lp_listing_own_settings(self, LP_MIN(place, self->from.end - 1));
    if (place < self->from.end && !self->from.has_repeats)
        return own;
    lp_settings header = lp_stack_header_settings(&self->from.reader->stack, place);
    lp_settings_fill(&header, &own);
    return header;
}

void lp_listing_add(lp_listing *self, lp_origin origin, double top) {
    const lp_stack *from = &self->from.reader->stack;
    uint32_t place = self->layers.reader.stack.layer_count;
    uint32_t first_normal = LP_MAX(LP_MIN(from->bottom_layers, LP_MAX_LAYERS), self->from.first) +
                            LP_MIN(from->transition_layers, LP_MAX_LAYERS);
    bool is_repeat = self->from.has_repeats && place > self->from.first &&
                     top == self->tops[place - 1] && from->per_layer_flag != LP_NO;
    bool keeps =
        origin.reader == self->from.reader &&
        (origin.layer == place || LP_MIN(origin.layer, place) >= first_normal || is_repeat);
    lp_listing_add_as(self, origin,
                      keeps ? lp_listing_own_settings(self, origin.layer)
                            : settings_at(self, LP_MIN(place, first_normal)),
                      top);
}

void lp_listing_add_all(lp_listing *self, double by) {
    for (uint32_t i = self->from.first; i < self->from.end; i++)
        lp_listing_add(self, (lp_origin){self->from.reader, i}, self->from.tops[i] + by);
}

static lp_status decode_mean(const lp_virtual *layers, uint32_t index, lp_buffer *scratch,
                             lp_buffer *layer, lp_error *err) {
    const lp_listing *self = (const lp_listing *)layers;
    if (index < self->from.first)
        return lp_virtual_read(layers, layers->origins[index], scratch, layer, err);
    return lp_heights_decode(&self->from, layers, index ? self->tops[index - 1] : 0,
                             self->tops[index], scratch, layer, err);
}

lp_status lp_listing_reslice(const lp_build *build, const lp_heights *from, double layer_mm,
                             bool nearest, lp_listing **out) {
    LP_TRY(lp_heights_require_known(from, build->err));
    LP_TRY(lp_heights_require_single(from, build->err));
    uint64_t count = LP_MAX(lp_whole_layers(lp_heights_total(from), layer_mm), 1);
    LP_TRY(lp_listing_open(build, from, count, nearest ? NULL : decode_mean, out));
    lp_listing *self = *out;
    lp_stack *stack = &self->layers.reader.stack;
    stack->layer_height_mm = layer_mm;
    /* Where the part starts a whole layer up or down, that is a layer of the new height too. */
    if (fabs(fabs(from->underside_z) - from->layer_mm) < 1e-6) {
        self->from.underside_z = copysign(layer_mm, from->underside_z);
        stack->layers[0].of[LP_Z] = (float)fmax(self->from.underside_z, 0);
    }
    for (uint64_t i = 0; i < count; i++) {
        uint32_t middle = lp_heights_find(from, ((double)i + 0.5) * layer_mm);
        lp_listing_add(self, (lp_origin){from->reader, LP_MIN(middle, from->end - 1)},
                       (double)(i + 1) * layer_mm);
    }
    return LP_OK;
}

void lp_list_holds_other_part(lp_layer_list *list) {
    list->plan->is_other_part = list->plan->redraws_preview = true;
}
