/* `range`: some of the layers, as a print of their own or to go on from a failed one. */
#include <math.h>

#include "engine/print/plan.h"
#include "ops/layers/listing.h"

typedef struct {
    int32_t first;
    double last;
    bool resume;
} range_params;

static const lp_param range_table[] = {
    {LP_PARAM("first", INT, range_params, first), .initial = "0", .max = LP_MAX_LAYERS,
     .help = "The lowest layer to keep, counting from 0."},
    {LP_PARAM("last", NUMBER, range_params, last), .initial = "", .max = LP_MAX_LAYERS,
     .help = "The highest layer to keep. If this is left out, it is the top one."},
    {LP_PARAM("resume", BOOL, range_params, resume), .initial = "false",
     .help = "Keep each layer's own exposure and moves, to print onto what is left of a failed "
             "print. The printer's Z = 0 must first be set to the top of that."},
};

/* Makes the header say what the layers from `first` on had. Some formats need a bottom layer, so
 * the lowest stays one, with its own settings. */
static void resume_roles(lp_listing *self, uint32_t first) {
    lp_stack *stack = &self->layers.reader.stack;
    lp_layer_range ramp = lp_print_transition_layers(&self->from.reader->stack);
    if (first < ramp.first) {
        stack->bottom_layers -= first - self->from.first;
        return;
    }
    stack->bottom = stack->normal;
    if (first < ramp.end)
        stack->bottom.of[LP_EXPOSURE] = stack->layers[self->from.first].of[LP_EXPOSURE];
    stack->transition_layers =
        first < ramp.end ? stack->transition_layers - (first - ramp.first) - 1 : 0;
    stack->bottom_layers = self->from.first + 1;
}

/* No layer moves, so each keeps its very height and settings, however odd they are. */
static lp_status list_all(const lp_build *build, lp_layer_list *list) {
    const lp_stack *stack = build->stack;
    lp_listing *self;
    LP_TRY(lp_listing_open(build, &(lp_heights){.reader = build->input}, stack->layer_count, NULL,
                           &self));
    for (uint32_t i = 0; i < stack->layer_count; i++)
        lp_virtual_add(&self->layers, (lp_origin){build->input, i}, stack->layers[i]);
    list->result = &self->layers;
    return LP_OK;
}

static lp_status list_range(const lp_build *build, lp_layer_list *list) {
    const range_params *params = build->params;
    if (!params->first && isnan(params->last) && !params->resume)
        return list_all(build, list);
    lp_heights from;
    LP_TRY(lp_heights_read(build, build->input, &from));
    if (fmod(params->last, 1) > 0)
        return lp_fail(build->err, LP_ERR_USAGE, "'last' must be a whole number");
    uint32_t top = from.end - 1, first = LP_MAX((uint32_t)params->first, from.first);
    uint32_t last = isnan(params->last) ? top : (uint32_t)params->last;
    if (first > top)
        return lp_fail(build->err, LP_ERR_USAGE, "'first' is %u, but the top layer is %u", first,
                       top);
    if (last < first)
        return lp_fail(build->err, LP_ERR_USAGE, "'last' is %u, which is under the first layer, %u",
                       last, first);
    if (last > top)
        lp_build_warn(build, "'last' is %u, but the top layer is %u", last, top);
    last = LP_MIN(last, top);

    lp_listing *self;
    LP_TRY(lp_listing_open(build, &from, last - first + 1, NULL, &self));
    uint32_t lowest = first; /* of the exposures at its height */
    while (from.has_repeats && lowest > from.first && from.tops[lowest - 1] == from.tops[first])
        lowest--;
    for (uint32_t i = first; i <= last; i++) {
        lp_origin origin = {from.reader, i};
        double height = from.tops[i] - lp_heights_under(&from, lowest);
        if (params->resume)
            lp_listing_add_as(self, origin, lp_listing_own_settings(self, i), height);
        else
            lp_listing_add(self, origin, height);
    }
    if (params->resume)
        resume_roles(self, first);
    list->plan->resumes |= params->resume;
    list->result = &self->layers;
    if (first > from.first || last < top)
        lp_list_holds_other_part(list);
    return LP_OK;
}

const lp_op lp_op_range = {
    .name = "range",
    .summary = "Keep some of the layers, as to finish a failed print.",
    .details = "The lowest layer comes down to the plate, and gets the bottom settings; the "
               "transition follows. A dummy first layer stays. [Changing the "
               "layers](layer-edits.md#finish-a-failed-print) says how to find `first`. With no "
               "parameters it changes nothing, but later nodes then go by the settings and the "
               "numbers of layers that earlier ones have left.",
    LP_PARAMS(range_table, range_params),
    .min_from = 1,
    .max_from = 1,
    .whole_stack = true,
    .list = list_range,
};
