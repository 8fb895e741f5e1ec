/* `components`: the connected regions of each layer, as statistics. */
#include <string.h>

#include "engine/base/json.h"
#include "engine/context.h"
#include "ops/pixel/pixel.h"
#include "ops/regions/labels.h"

typedef struct {
    int32_t connectivity, list;
} components_params;

typedef struct {
    uint32_t layer, count, listed;
} layer_row;

typedef struct {
    LP_ARRAY(layer_row) rows;
    LP_ARRAY(lp_region) regions;
    LP_ARRAY(lp_moments) moments;
    uint64_t total;
} components_state;

static lp_status start(const lp_work *work) {
    components_state *state = work->state;
    state->rows.buffer.pool = state->regions.buffer.pool = state->moments.buffer.pool =
        work->ctx->pool;
    return LP_OK;
}

/* The most bytes that each takes as text, with what lp_json_put_whole() may spoil. */
enum { REGION_TEXT = 112, ROW_TEXT = 80 };

static char *put_region(char *to, const lp_region *region, const lp_moments *sums) {
    to = lp_json_put_whole(stpcpy(to, "{\"area\": "), region->pixels);
    to = lp_json_put_whole(stpcpy(to, ", \"box\": ["), region->left);
    to = lp_json_put_whole(stpcpy(to, ", "), region->top);
    to = lp_json_put_whole(stpcpy(to, ", "), region->right - region->left);
    to = lp_json_put_whole(stpcpy(to, ", "), region->bottom - region->top);
    to = lp_json_put_decimal(stpcpy(to, "], \"centroid\": ["), (double)sums->x / region->pixels);
    to = lp_json_put_decimal(stpcpy(to, ", "), (double)sums->y / region->pixels);
    return stpcpy(to, "]}");
}

static char *put_row(char *to, const layer_row *row, const lp_region *regions,
                     const lp_moments *sums) {
    to = lp_json_put_whole(stpcpy(to, "{\"layer\": "), row->layer);
    to = lp_json_put_whole(stpcpy(to, ", \"count\": "), row->count);
    to = stpcpy(to, ", \"components\": [");
    for (uint32_t i = 0; i < row->listed; i++)
        to = put_region(i ? stpcpy(to, ", ") : to, &regions[i], &sums[i]);
    return stpcpy(to, "]}");
}

static lp_status tell_row(const lp_work *work, const layer_row *row) {
    const lp_regions *found = work->in[0].data;
    lp_buffer *text = &work->scratch[0];
    LP_TRY(lp_buffer_reserve(text, ROW_TEXT + (uint64_t)REGION_TEXT * row->listed, work->err));
    put_row((char *)text->data, row, found->regions, work->in[1].data);
    lp_work_tell_text(work, (const char *)text->data);
    return LP_OK;
}

static lp_status collect(const lp_work *work) {
    components_state *state = work->state;
    const lp_regions *found = work->in[0].data;
    size_t room = (size_t) * (const int32_t *)work->args - LP_ARRAY_COUNT(&state->regions);
    layer_row row = {work->layer, found->count, LP_MIN(found->count, room)};
    state->total += found->count;
    if (work->params->on_statistics)
        LP_TRY(tell_row(work, &row));
    LP_TRY(LP_ARRAY_PUSH(&state->rows, &row, work->err));
    LP_TRY(lp_buffer_append(&state->moments.buffer, work->in[1].data,
                            sizeof(lp_moments) * row.listed, work->err));
    return lp_buffer_append(&state->regions.buffer, found->regions, sizeof(lp_region) * row.listed,
                            work->err);
}

/* As Jansson's values, the list would take longer than finding the components does. */
static lp_status print_list(const lp_work *work, bool for_summary, lp_buffer *text) {
    if (for_summary)
        return lp_buffer_append(text, "null", 4, work->err);
    enum { REST_OF_REPORT = 1 << 16 }; /* a guess, which saves moving the list to make room */
    const components_state *state = work->state;
    const layer_row *rows = state->rows.items;
    size_t count = LP_ARRAY_COUNT(&state->rows), listed = LP_ARRAY_COUNT(&state->regions);
    LP_TRY(lp_buffer_reserve(
        text, ROW_TEXT * count + REGION_TEXT * (uint64_t)listed + REST_OF_REPORT, work->err));
    char *to = stpcpy((char *)text->data + text->size, "[");
    for (size_t i = 0, next = 0; i < count; next += rows[i++].listed)
        to = put_row(i ? stpcpy(to, ", ") : to, &rows[i], state->regions.items + next,
                     state->moments.items + next);
    text->size = (size_t)(stpcpy(to, "]") - (char *)text->data);
    return LP_OK;
}

static lp_status report(const lp_work *work, json_t *node) {
    const components_state *state = work->state;
    size_t listed = LP_ARRAY_COUNT(&state->regions);
    LP_TRY(lp_json_set(node, "total", json_integer((json_int_t)state->total), work->err));
    LP_TRY(lp_json_set(node, "listed", json_integer((json_int_t)listed), work->err));
    LP_TRY(lp_json_set(node, "layers", lp_json_gap(), work->err));
    if (listed && listed < state->total)
        lp_warn(work->ctx,
                "all %llu components are counted, but only the first %zu are listed; "
                "raise 'list' for more",
                (unsigned long long)state->total, listed);
    return LP_OK;
}

static void destroy(void *object) {
    components_state *state = object;
    lp_buffer_release(&state->rows.buffer);
    lp_buffer_release(&state->regions.buffer);
    lp_buffer_release(&state->moments.buffer);
}

static const lp_kernel collect_kernel = {.name = "components",
                                         .cpu = collect,
                                         .ordered = true,
                                         .state_size = sizeof(components_state),
                                         .start = start,
                                         .report = report,
                                         .print_list = print_list,
                                         .destroy = destroy};

static lp_status build_components(const lp_build *build, lp_ref *result) {
    const components_params *params = build->params;
    lp_label_rule rule = {.diagonal = params->connectivity == 0};
    lp_ref mask, inputs[2];
    lp_labelled_ref labelled;
    LP_TRY(lp_pixel_threshold(build, build->from[0], 1, &mask));
    LP_TRY(lp_build_labels(build, mask, rule, &labelled));
    LP_TRY(lp_build_regions(build, labelled, &inputs[0]));
    LP_TRY(lp_build_moments(build, labelled, &inputs[1]));
    lp_task_def def = {&collect_kernel,
                       LP_NOTHING,
                       {&params->list, sizeof params->list},
                       inputs,
                       .input_count = 2};
    LP_TRY(lp_build_task(build, &def, result));
    return lp_build_report(build, *result);
}

static const lp_param components_table[] = {
    {LP_PARAM("connectivity", CHOICE, components_params, connectivity),
     .choices = (const char *const[]){"8", "4", NULL}, .initial = "8",
     .help = "With 8, pixels that meet at a corner are connected; with 4 they are not."},
    {LP_PARAM("list", INT, components_params, list), .initial = "250000", .max = 100000000,
     .help =
         "How many components to describe, from the plate up; each takes about 110 bytes while the "
         "report is made. All are counted."},
};

const lp_op lp_op_components = {
    .name = "components",
    .summary = "Count and measure the connected regions of each layer.",
    .details = "A region is a connected set of pixels that are not black. The results hold the "
               "`total` and, under `layers`, each layer's `count` and its `components` in raster "
               "order of their first pixels: `area` in pixels, `box` as [x, y, width, height], and "
               "`centroid`, the mean column and row.",
    LP_PARAMS(components_table, components_params),
    .min_from = 1,
    .max_from = 1,
    .statistics = true,
    .build = build_components,
};
