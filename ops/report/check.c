/* The web page of a check. */
#include <string.h>

#include "engine/base/json.h"
#include "engine/io/exposures.h"
#include "engine/nested.h"
#include "ops/forces/forces.h"
#include "ops/inspect/inspect.h"
#include "ops/pixel/pixel.h"
#include "ops/report/page.h"

/* Findings come worst first. Those beyond these counts are listed without a picture. */
enum { MOST_PICTURES = 400, MOST_WITH_NOTES = 120 };

enum { SIDE_PIXELS = 640 };

typedef struct {
    const lp_reader *input;
    const json_t *findings;
    const json_t *settings;
    bool lacks_areas, lacks_forces; /* of each layer, which the chart needs */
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

static lp_status count_pixels(const lp_work *work) {
    uint64_t pixels = lp_layer_lit_pixels(lp_work_layer(work, 0));
    return lp_buffer_append(work->out, &pixels, sizeof pixels, work->err);
}

static lp_status report_pixels(const lp_work *work, json_t *node) {
    const uint64_t *pixels = (const uint64_t *)((const lp_buffer *)work->state)->data;
    json_t *list = json_array();
    LP_TRY(lp_json_set(node, "pixels", list, work->err));
    for (uint32_t i = 0; i < work->stack->layer_count; i++)
        LP_TRY(lp_json_append(list, json_integer((json_int_t)pixels[i]), work->err));
    return LP_OK;
}

static const lp_kernel count_kernel = {.name = "count-solid", .cpu = count_pixels};
static const lp_kernel areas_kernel = {.name = "areas",
                                       .cpu = lp_gather_rows,
                                       .ordered = true,
                                       .state_size = sizeof(lp_buffer),
                                       .report = report_pixels,
                                       .destroy = lp_release_rows};

static lp_status build_areas(const lp_build *build, int32_t solid) {
    lp_ref mask, counts, areas;
    LP_TRY(lp_pixel_threshold(build, build->from[0], solid, &mask));
    lp_task_def def = {&count_kernel, LP_DATA, .inputs = &mask, .input_count = 1};
    LP_TRY(lp_build_task(build, &def, &counts));
    def = (lp_task_def){&areas_kernel, LP_NOTHING, .inputs = &counts, .input_count = 1};
    LP_TRY(lp_build_task(build, &def, &areas));
    return lp_build_report(build, areas);
}

static lp_status build_forces(const lp_build *build, const json_t *settings, int32_t solid) {
    lp_load_rules rules = {.peel = json_number_value(json_object_get(settings, "peel"))};
    const json_t *terms = json_object_get(settings, "load_terms");
    for (size_t i = 0; i < json_array_size(terms); i++)
        for (int term = 0; term < LP_TERM_COUNT; term++) {
            const char *name = json_string_value(json_array_get(terms, i));
            rules.load_terms |= (uint32_t)(name && strcmp(name, lp_load_term_names[term]) == 0)
                                << term;
        }
    lp_ref forces;
    LP_TRY(lp_build_forces(build, build->from[0], solid, &rules, &forces));
    return lp_build_report(build, forces);
}

static lp_status build_page(const lp_build *build, void *user) {
    drawing *page = user;
    page->pictures = (lp_spread){add_picture, page,
                                 .count = LP_MIN(json_array_size(page->findings), MOST_PICTURES)};
    LP_TRY(lp_build_spread(build, &page->pictures));
    int32_t solid =
        (int32_t)LP_CLAMP(json_integer_value(json_object_get(page->settings, "solid")), 1, 255);
    if (page->lacks_forces)
        LP_TRY(build_forces(build, page->settings, solid));
    return page->lacks_areas ? build_areas(build, solid) : LP_OK;
}

lp_status lp_page_of_check(lp_context *ctx, const lp_reader *input, const lp_run_params *params,
                           json_t *data, char **html, lp_error *err) {
    drawing page = {.input = input,
                    .findings = json_object_get(data, "findings"),
                    .settings = json_object_get(data, "settings"),
                    .lacks_areas = !json_object_get(data, "areas")};
    if (!json_is_array(page.findings))
        return lp_fail(err, LP_ERR_USAGE, "that is not the JSON of a check");
    page.lacks_forces = page.lacks_areas && json_object_get(data, "peak_force_n") &&
                        input->stack.pixel_mm[0] > 0 && input->stack.pixel_mm[1] > 0;
    json_t *views;
    lp_status status = lp_levels_init(&page.levels, &input->stack, err);
    if (status == LP_OK)
        status = lp_run_tasks(ctx, input, params, build_page, &page, &views, err);
    lp_levels_release(&page.levels);
    LP_TRY(status);
    LP_TRY(lp_json_set(data, "views", views, err));
    LP_TRY(lp_draw_sides(ctx, input, NULL, SIDE_PIXELS, params, views, err));
    return lp_page_make(lp_report_check_js, data, html, err);
}
