/* `repeat` and `dummy-layer`: more exposures at heights that the print already has. */
#include <math.h>

#include "engine/print/cycle.h"
#include "engine/print/edit.h"
#include "ops/layers/listing.h"

/* A printer that follows its header alone would put each layer above the last. */
static void need_flag(lp_layer_list *list, bool is_asked_for) {
    lp_known *flag = &list->result->reader.stack.per_layer_flag;
    list->plan->flag_unasked |= *flag != LP_YES && !is_asked_for;
    *flag = *flag == LP_NO ? LP_YES : *flag;
}

/* ---- repeat ---- */

typedef struct {
    int32_t times;
    double exposure_s;
    bool lift, per_layer_flag;
} repeat_params;

static const lp_param repeat_table[] = {
    {LP_PARAM("times", INT, repeat_params, times), .initial = "1", .min = 1, .max = 100,
     .help = "How many exposures to add to each layer."},
    {LP_PARAM("exposure_s", NUMBER, repeat_params, exposure_s), .initial = "", .unit = "s",
     .min = 0.05, .max = 600,
     .help =
         "How long each new exposure is lit. If this is left out, it is lit as long as the layer."},
    {LP_PARAM("lift", BOOL, repeat_params, lift), .initial = "true",
     .help = "Lift between a layer's exposures too. Not lifting is quicker, if the printer can."},
    {LP_PARAM("per_layer_flag", BOOL, repeat_params, per_layer_flag), .initial = "false",
     .help = "Say that the printer obeys each layer's own settings. A goo file needs this, and so "
             "does a Chitu file before version 3."},
};

/* Takes away the moves, and keeps the rest that a light-off delay left after them. */
static void stay_in_place(lp_settings *cycle) {
    double rest = lp_cycle_rest_s(cycle);
    const lp_setting lengths[] = {LP_LIFT, LP_LIFT2, LP_RETRACT2};
    for (size_t i = 0; i < LP_COUNT(lengths); i++)
        if (cycle->of[lengths[i]] > 0 || lengths[i] == LP_LIFT)
            cycle->of[lengths[i]] = 0;
    cycle->retract_excess = 0;
    if (cycle->of[LP_LIGHT_OFF] > 0)
        cycle->of[LP_LIGHT_OFF] = lp_in_milliseconds(rest);
}

static void add_exposures(lp_listing *self, const lp_layer_list *list, const repeat_params *params,
                          uint32_t layer) {
    for (int32_t i = 0; i <= params->times; i++) {
        lp_settings cycle = lp_listing_own_settings(self, layer);
        if (i > 0 && !isnan(params->exposure_s))
            cycle.of[LP_EXPOSURE] = lp_in_milliseconds(params->exposure_s);
        if (i < params->times && !params->lift)
            stay_in_place(&cycle);
        lp_origin origin = {list->from[i > 0 && list->from[1]], layer};
        lp_listing_add_as(self, origin, cycle, self->from.tops[layer]);
    }
}

static uint32_t count_common(lp_layer_range a, lp_layer_range b) {
    uint32_t first = LP_MAX(a.first, b.first), end = LP_MIN(a.end, b.end);
    return end > first ? end - first : 0;
}

static lp_status list_repeat(const lp_build *build, lp_layer_list *list) {
    const repeat_params *params = build->params;
    lp_heights from;
    LP_TRY(lp_heights_read(build, build->input, &from));
    LP_TRY(lp_heights_require_known(&from, build->err));
    lp_layer_range own = {LP_MAX(build->first_layer, from.first), build->last_layer + 1};
    if (own.first == own.end)
        return lp_fail(build->err, LP_ERR_USAGE, "layer 0 is a dummy, which cures nothing");
    if (!params->lift && list->plan->tilts)
        return lp_fail(build->err, LP_ERR_USAGE,
                       "'lift' cannot be false: this printer tilts its vat after each exposure");

    lp_listing *self;
    uint32_t times = (uint32_t)params->times;
    LP_TRY(lp_listing_open(build, &from,
                           from.end - from.first + (uint64_t)times * (own.end - own.first), NULL,
                           &self));
    for (uint32_t i = from.first; i < from.end; i++) {
        if (i >= own.first && i < own.end)
            add_exposures(self, list, params, i);
        else
            lp_listing_add_as(self, (lp_origin){from.reader, i}, build->stack->layers[i],
                              from.tops[i]);
    }
    lp_stack *stack = &self->layers.reader.stack;
    stack->bottom_layers += times * count_common(own, lp_print_bottom_layers(build->stack));
    stack->transition_layers += times * count_common(own, lp_print_transition_layers(build->stack));
    list->result = &self->layers;
    need_flag(list, params->per_layer_flag);
    list->plan->repeats_asked |= params->per_layer_flag;
    return LP_OK;
}

const lp_op lp_op_repeat = {
    .name = "repeat",
    .summary = "Expose layers again at the same height.",
    .details =
        "Each of the node's `layers` is followed by its new exposures. They have the pixels "
        "of the second source, if there is one, and else the layer's own. The new exposures "
        "of bottom and transition layers count as such. A format that cannot give two layers "
        "the same Z is refused.",
    LP_PARAMS(repeat_table, repeat_params),
    .min_from = 1,
    .max_from = 2,
    .list = list_repeat,
};

/* ---- dummy-layer ---- */

typedef struct {
    double wait_s;
    bool per_layer_flag;
} dummy_params;

static const lp_param dummy_table[] = {
    {LP_PARAM("wait_s", NUMBER, dummy_params, wait_s), .initial = "30", .unit = "s", .max = 600,
     .help = "The rest before each bottom layer is lit."},
    {LP_PARAM("per_layer_flag", BOOL, dummy_params, per_layer_flag), .initial = "false",
     .help = "Let the job set the per-layer flag of a goo file. Other formats get it anyway."},
};

/* A printer may skip a layer with nothing lit, so the dummy has one pixel. */
static lp_status decode_dot(const lp_virtual *layers, uint32_t index, lp_buffer *scratch,
                            lp_buffer *out, lp_error *err) {
    (void)index;
    (void)scratch;
    uint32_t width = layers->reader.stack.width, height = layers->reader.stack.height;
    LP_TRY(lp_layer_start(out, width, height, height + 2, err));
    for (uint32_t y = 0; y < height; y++) {
        lp_row row;
        LP_TRY(lp_layer_open_row(out, &row, err));
        uint32_t end = y == height / 2 ? width / 2 + 1 : 0;
        if (end > 1)
            lp_row_put(&row, end - 1, 0);
        if (end)
            lp_row_put(&row, end, 255);
        if (end < width)
            lp_row_put(&row, width, 0);
        lp_layer_close_row(out, y, &row);
    }
    return LP_OK;
}

static lp_status add_dummy(const lp_build *build, lp_listing *self) {
    lp_listing *dot;
    LP_TRY(lp_listing_open(build, &self->from, 1, decode_dot, &dot));
    lp_settings cycle = build->stack->layers[0];
    cycle.of[LP_EXPOSURE] = 0.01F;
    lp_listing_add_as(dot, (lp_origin){0}, cycle, 0);
    lp_listing_add_as(self, (lp_origin){&dot->layers.reader, 0}, cycle, self->from.tops[0]);
    self->layers.reader.stack.has_dummy_layer = true;
    self->layers.reader.stack.bottom_layers++;
    return LP_OK;
}

static lp_status list_dummy(const lp_build *build, lp_layer_list *list) {
    const dummy_params *params = build->params;
    lp_heights from;
    lp_listing *self;
    LP_TRY(lp_heights_read(build, build->input, &from));
    LP_TRY(lp_heights_require_known(&from, build->err));
    LP_TRY(lp_listing_open(build, &from, from.end + 1, NULL, &self));
    list->result = &self->layers;
    if (!from.first) {
        LP_TRY(add_dummy(build, self));
        need_flag(list, params->per_layer_flag);
    }
    for (uint32_t i = from.first; i < from.end; i++)
        lp_listing_add_as(self, (lp_origin){from.reader, i}, build->stack->layers[i], from.tops[i]);

    lp_print_plan waiting = *list->plan;
    waiting.stack = self->layers.reader.stack;
    lp_print_change change = {LP_FOR_RANGE,
                              {1, LP_MAX(lp_print_bottom_layers(&waiting.stack).end, 2)},
                              lp_settings_unknown(),
                              .may_set_flag = true};
    change.values.of[LP_WAIT_BEFORE_CURE] = lp_in_milliseconds(params->wait_s);
    LP_TRY(lp_print_edit(&waiting, &change, build->err));
    self->layers.reader.stack = waiting.stack;
    waiting.stack = list->plan->stack;
    *list->plan = waiting;
    return LP_OK;
}

const lp_op lp_op_dummy_layer = {
    .name = "dummy-layer",
    .summary = "Wait before the bottom layers, on a printer that skips the first wait.",
    .details = "Some printers rest only after a layer, and so light the first one while the resin "
               "is still being squeezed out. This puts a layer of one pixel and 0.01 s before "
               "it, at the same Z, and sets the bottom layers' wait. A file that has a dummy layer "
               "gets no second one.",
    LP_PARAMS(dummy_table, dummy_params),
    .min_from = 1,
    .max_from = 1,
    .whole_stack = true,
    .list = list_dummy,
};
