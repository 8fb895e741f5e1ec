#include "engine/io/edits.h"

#include <math.h>

#include "engine/base/json.h"
#include "engine/print/cycle.h"
#include "engine/print/plan.h"

/* A value that the output does not state is no change. Returns false if memory ran out. */
static bool note(json_t *header, const char *role, const char *name, double was, double now) {
    if (isnan(now) || fabs(was - now) < 0.0005 || (isnan(was) && now == 0))
        return true;
    return json_array_append_new(header, json_pack("{ss++ so so}", "name", role, *role ? "." : "",
                                                   name, "was", lp_json_number(was, 4), "now",
                                                   lp_json_number(now, 4))) == 0;
}

static double top_of(const lp_stack *stack) {
    return stack->layers[stack->layer_count - 1].of[LP_Z];
}

static double seconds_of(const lp_stack *stated) {
    double seconds = 0;
    for (uint32_t i = 0; i < stated->layer_count; i++) {
        lp_settings layer = lp_print_layer(stated, i);
        seconds += lp_print_seconds(&(lp_stack){.layers = &layer, .layer_count = 1});
    }
    return round(seconds);
}

static json_t *header_edits(const lp_stack *was, const lp_stack *now) {
    const struct {
        const char *name;
        double was, now;
    } figures[] = {
        {"width", was->width, now->width},
        {"height", was->height, now->height},
        {"layer_count", was->layer_count, now->layer_count},
        {"layer_height_mm", was->layer_height_mm, now->layer_height_mm},
        {"height_mm", top_of(was), top_of(now)},
        {"bottom_layers", was->bottom_layers, now->bottom_layers},
        {"transition_layers", was->transition_layers, now->transition_layers},
        {"per_layer_flag", was->per_layer_flag == LP_YES, now->per_layer_flag == LP_YES}};
    json_t *header = json_array();
    bool is_whole = true;
    for (size_t i = 0; i < LP_COUNT(figures); i++)
        is_whole &= note(header, "", figures[i].name, figures[i].was, figures[i].now);
    for (int i = LP_EXPOSURE; i < LP_SETTING_COUNT; i++) {
        is_whole &=
            note(header, "bottom", lp_setting_names[i], was->bottom.of[i], now->bottom.of[i]);
        is_whole &=
            note(header, "normal", lp_setting_names[i], was->normal.of[i], now->normal.of[i]);
    }
    if (is_whole && note(header, "", "estimated_time_s", seconds_of(was), seconds_of(now)))
        return header;
    json_decref(header);
    return NULL;
}

/* A setting that only one of the two states does not count. */
static uint32_t layers_with_new_settings(const lp_writer *writer) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < writer->stack.layer_count; i++) {
        if (writer->origin[i] == LP_NO_ORIGIN)
            continue;
        lp_settings now = lp_print_layer(&writer->stack, i);
        lp_settings was = lp_print_layer(&writer->input->stack, writer->origin[i]);
        lp_settings_fill(&was, &now);
        lp_settings_fill(&now, &was);
        count += lp_settings_differing(&was, &now) != 0;
    }
    return count;
}

json_t *lp_writer_edits(const lp_writer *writer, const lp_stack *original) {
    return json_pack("{si si si sb so}", "layer_count", writer->stack.layer_count, "new_pixels",
                     writer->redrawn, "new_settings", layers_with_new_settings(writer),
                     "new_preview", writer->sets_preview, "header",
                     header_edits(original, &writer->stack));
}
