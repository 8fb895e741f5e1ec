/* The web page of a check. */
#include <string.h>

#include "engine/base/json.h"
#include "engine/io/exposures.h"
#include "engine/nested.h"
#include "ops/forces/forces.h"
#include "ops/report/page.h"

/* Findings come worst first. Those beyond these counts are listed without a picture. */
enum { MOST_PICTURES = 400, MOST_WITH_NOTES = 120 };

typedef struct {
    const lp_reader *input;
    const json_t *findings;
    const json_t *force_settings; /* the check's, if its report lacks the force of each layer */
    lp_levels levels;
    lp_spread pictures;
} drawing;

/* `layers` get the finding's level and the one under it. */
static lp_status draw_finding(const drawing *page, json_t *finding, lp_buffer layers[2],
                              const lp_work *work) {
    const lp_reader *input = page->input;
    lp_error *err = work->err;
    int layer, x, y, width, height;
    errno = 0;
    if (json_unpack(finding, "{si s[iiii]}", "show_layer", &layer, "box", &x, &y, &width,
                    &height) ||
        (uint32_t)layer >= input->stack.layer_count)
        return errno == ENOMEM ? lp_fail_memory(err)
                               : lp_fail(err, LP_ERR_USAGE, "a finding has no place in this file");
    if (!width)
        return LP_OK;
    uint32_t box[] = {(uint32_t)x, (uint32_t)y, (uint32_t)width, (uint32_t)height};
    const lp_level *level = &page->levels.levels[page->levels.of_layer[layer]];
    LP_TRY(lp_level_decode(input, level, work->scratch, &layers[0], err));
    LP_TRY(
        lp_level_decode(input, level->first ? level - 1 : level, work->scratch, &layers[1], err));
    return lp_picture_zoom(&input->stack, lp_layer_in(&layers[0]), lp_layer_in(&layers[1]), box,
                           finding, err);
}

static lp_status add_picture(void *user, size_t index, const lp_work *work) {
    const drawing *page = user;
    json_t *finding = json_array_get(page->findings, index);
    const char *severity = json_string_value(json_object_get(finding, "severity"));
    if (index >= MOST_WITH_NOTES && (!severity || strcmp(severity, "note") == 0))
        return LP_OK;
    lp_buffer layers[] = {lp_buffer_like(work->out), lp_buffer_like(work->out)};
    lp_status status = draw_finding(page, finding, layers, work);
    lp_buffers_release(layers, LP_COUNT(layers));
    return status;
}

static lp_status build_forces(const lp_build *build, const json_t *settings) {
    lp_load_rules rules = {.peel = json_number_value(json_object_get(settings, "peel"))};
    const json_t *terms = json_object_get(settings, "load_terms");
    for (size_t i = 0; i < json_array_size(terms); i++)
        for (int term = 0; term < LP_TERM_COUNT; term++) {
            const char *name = json_string_value(json_array_get(terms, i));
            rules.load_terms |= (uint32_t)(name && strcmp(name, lp_load_term_names[term]) == 0)
                                << term;
        }
    json_int_t solid = json_integer_value(json_object_get(settings, "solid"));
    lp_ref forces;
    LP_TRY(
        lp_build_forces(build, build->from[0], (int32_t)LP_CLAMP(solid, 1, 255), &rules, &forces));
    return lp_build_report(build, forces);
}

static lp_status build_page(const lp_build *build, void *user) {
    drawing *page = user;
    page->pictures = (lp_spread){add_picture, page,
                                 .count = LP_MIN(json_array_size(page->findings), MOST_PICTURES)};
    LP_TRY(lp_build_spread(build, &page->pictures));
    if (page->force_settings)
        LP_TRY(build_forces(build, page->force_settings));
    return lp_build_views(build, LP_VIEW_SIDE);
}

lp_status lp_page_of_check(lp_context *ctx, const lp_reader *input, const lp_run_params *params,
                           json_t *data, char **html, lp_error *err) {
    drawing page = {.input = input, .findings = json_object_get(data, "findings")};
    if (!json_is_array(page.findings))
        return lp_fail(err, LP_ERR_USAGE, "that is not the JSON of a check");
    if (json_object_get(data, "peak_force_n") && !json_object_get(data, "areas") &&
        input->stack.pixel_mm[0] > 0 && input->stack.pixel_mm[1] > 0)
        page.force_settings = json_object_get(data, "settings");
    json_t *views;
    lp_status status = lp_levels_init(&page.levels, &input->stack, err);
    if (status == LP_OK)
        status = lp_run_tasks(ctx, input, params, build_page, &page, &views, err);
    lp_levels_release(&page.levels);
    LP_TRY(status);
    LP_TRY(lp_json_set(data, "views", views, err));
    return lp_page_make(lp_report_check_js, data, html, err);
}
