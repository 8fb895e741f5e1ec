/* `measure`: each layer's area, perimeter, regions and resin, as JSON and as CSV. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "engine/base/file.h"
#include "engine/base/json.h"
#include "engine/base/maths.h"
#include "engine/base/text.h"
#include "ops/pixel/pixel.h"
#include "ops/regions/totals.h"
#include "ops/window/levels.h"

typedef struct {
    int32_t at;
    const char *csv;
} measure_params;

typedef struct {
    const lp_levels *levels;
    const char *csv; /* NULL: none */
    lp_output *output;
    uint32_t first_layer, last_layer;
} measure_args;

typedef struct {
    lp_outline outline;
    lp_census census;
    uint64_t resin; /* pixels times ticks of height */
} layer_sums;

typedef struct {
    layer_sums *layers; /* from the node's first */
} measure_state;

typedef enum {
    LAYER,
    Z,
    PIXELS,
    AREA,
    PERIMETER,
    REGIONS,
    LARGEST_PIXELS,
    LARGEST_AREA,
    VOLUME,
    FIGURE_COUNT
} figure;

static const struct {
    const char *name;
    int decimals;
} figures[FIGURE_COUNT] = {
    {"layer", 0},          {"z_mm", 4},         {"pixels", 0},
    {"area_mm2", 4},       {"perimeter_mm", 4}, {"regions", 0},
    {"largest_pixels", 0}, {"largest_mm2", 4},  {"volume_mm3", 4},
};

/* The pixels' edges, with each corner cut from the middle of one edge to that of the next. */
static double perimeter(const lp_outline *outline, double across, double down) {
    double corners = 2.0 * (outline->upright - outline->straight);
    return outline->flat * across + outline->upright * down -
           corners * (across + down - lp_hypot(across, down)) / 2;
}

static double pitch(const lp_work *work, int axis) {
    return work->stack->pixel_mm[axis] > 0 ? work->stack->pixel_mm[axis] : NAN;
}

static double volume(const lp_work *work, uint64_t resin) {
    const measure_args *args = work->args;
    return (double)resin * args->levels->tick_mm * pitch(work, 0) * pitch(work, 1);
}

static const layer_sums *sums_of(const lp_work *work, uint32_t layer) {
    const measure_args *args = work->args;
    return &((const measure_state *)work->state)->layers[layer - args->first_layer];
}

/* NAN where the file does not give the size of a pixel or of a layer. */
static void work_out(const lp_work *work, uint32_t layer, double values[FIGURE_COUNT]) {
    const layer_sums *sums = sums_of(work, layer);
    double pixel_mm2 = pitch(work, 0) * pitch(work, 1);
    values[LAYER] = layer;
    values[Z] = work->stack->layers[layer].of[LP_Z];
    values[PIXELS] = sums->outline.pixels;
    values[AREA] = sums->outline.pixels * pixel_mm2;
    values[PERIMETER] = perimeter(&sums->outline, pitch(work, 0), pitch(work, 1));
    values[REGIONS] = sums->census.count;
    values[LARGEST_PIXELS] = sums->census.largest;
    values[LARGEST_AREA] = sums->census.largest * pixel_mm2;
    values[VOLUME] = volume(work, sums->resin);
}

static lp_region box_of(const lp_census *census) {
    return (lp_region){.left = LP_MAX_SIDE - census->from_left,
                       .top = LP_MAX_SIDE - census->from_top,
                       .right = census->right,
                       .bottom = census->bottom,
                       .pixels = census->largest};
}

/* ---- CSV ---- */

static lp_status add_cell(lp_buffer *text, double value, int decimals, char after, lp_error *err) {
    char cell[64];
    int length = isfinite(value) ? lp_text_print(cell, sizeof cell, "%.*f", decimals, value) : 0;
    LP_TRY(lp_buffer_append(text, cell, (size_t)LP_CLAMP(length, 0, (int)sizeof cell - 1), err));
    return lp_buffer_append(text, &after, 1, err);
}

static lp_status add_csv_row(const lp_work *work, uint32_t layer, lp_buffer *text) {
    double values[FIGURE_COUNT];
    work_out(work, layer, values);
    for (int i = 0; i < FIGURE_COUNT; i++)
        LP_TRY(add_cell(text, values[i], figures[i].decimals, ',', work->err));
    lp_region box = box_of(&sums_of(work, layer)->census);
    const double sides[] = {box.left, box.top, box.right - box.left, box.bottom - box.top};
    for (int i = 0; i < 4; i++)
        LP_TRY(add_cell(text, box.pixels ? sides[i] : NAN, 0, i < 3 ? ',' : '\n', work->err));
    return LP_OK;
}

static lp_status write_csv(const lp_work *work, lp_buffer *text) {
    static const char box_names[] = "box_x,box_y,box_w,box_h\n";
    const measure_args *args = work->args;
    for (int i = 0; i < FIGURE_COUNT; i++) {
        LP_TRY(lp_buffer_append(text, figures[i].name, strlen(figures[i].name), work->err));
        LP_TRY(lp_buffer_append(text, ",", 1, work->err));
    }
    LP_TRY(lp_buffer_append(text, box_names, strlen(box_names), work->err));
    for (uint32_t layer = args->first_layer; layer <= args->last_layer; layer++)
        LP_TRY(add_csv_row(work, layer, text));
    return lp_output_stage(args->output, args->csv, lp_buffer_bytes(text), work->err);
}

/* ---- JSON ---- */

static json_t *box_json(const lp_census *census) {
    lp_region box = box_of(census);
    return box.pixels
               ? json_pack("[iiii]", box.left, box.top, box.right - box.left, box.bottom - box.top)
               : json_null();
}

/* NULL: out of memory. */
static json_t *row_json(const lp_work *work, uint32_t layer) {
    double values[FIGURE_COUNT];
    work_out(work, layer, values);
    json_t *row = json_object();
    bool failed = false;
    for (int i = 0; i < FIGURE_COUNT; i++)
        failed |=
            json_object_set_new(row, figures[i].name,
                                figures[i].decimals ? lp_json_number(values[i], figures[i].decimals)
                                                    : json_integer((json_int_t)values[i]));
    failed |= json_object_set_new(row, "box", box_json(&sums_of(work, layer)->census));
    if (!failed)
        return row;
    json_decref(row);
    return NULL;
}

static lp_status report_totals(const lp_work *work, json_t *node) {
    const measure_args *args = work->args;
    lp_census all = {0};
    uint64_t resin = 0;
    uint32_t peak = args->first_layer;
    for (uint32_t layer = args->first_layer; layer <= args->last_layer; layer++) {
        const layer_sums *sums = sums_of(work, layer);
        lp_region box = box_of(&sums->census);
        lp_census_add(&all, &box);
        resin += sums->resin;
        peak = sums->outline.pixels > sums_of(work, peak)->outline.pixels ? layer : peak;
    }
    double values[FIGURE_COUNT];
    work_out(work, peak, values);
    lp_error *err = work->err;
    LP_TRY(lp_json_set(node, "volume_ml", lp_json_number(volume(work, resin) / 1000, 7), err));
    LP_TRY(lp_json_set(node, "peak_area_mm2", lp_json_number(values[AREA], 4), err));
    LP_TRY(lp_json_set(node, "peak_layer", json_integer(peak), err));
    return lp_json_set(node, "box", box_json(&all), err);
}

/* The CSV is written here, when every pass has succeeded. */
static lp_status measure_report(const lp_work *work, json_t *node) {
    const measure_args *args = work->args;
    LP_TRY(report_totals(work, node));
    json_t *rows = json_array();
    LP_TRY(lp_json_set(node, "layers", rows, work->err));
    for (uint32_t layer = args->first_layer; layer <= args->last_layer; layer++)
        LP_TRY(lp_json_append(rows, row_json(work, layer), work->err));
    if (!args->csv)
        return LP_OK;
    lp_buffer text = {0};
    lp_status status = write_csv(work, &text);
    lp_buffer_release(&text);
    return status == LP_OK ? lp_json_set(node, "csv", lp_json_text(args->csv), work->err) : status;
}

/* ---- The kernel ---- */

static lp_status measure_start(const lp_work *work) {
    const measure_args *args = work->args;
    measure_state *state = work->state;
    state->layers = calloc((size_t)args->last_layer - args->first_layer + 1, sizeof *state->layers);
    return state->layers ? LP_OK : lp_fail_memory(work->err);
}

/* The inputs are the layer's outline and census, and the outline of all exposures at its Z. */
static lp_status measure_layer(const lp_work *work) {
    const measure_args *args = work->args;
    const lp_level *level = &args->levels->levels[args->levels->of_layer[work->layer]];
    const lp_outline *outline = work->in[0].data, *exposed = work->in[2].data;
    const lp_census *census = work->in[1].data;
    bool leads = work->layer == LP_MAX(level->first, args->first_layer);
    ((measure_state *)work->state)->layers[work->layer - args->first_layer] =
        (layer_sums){*outline, *census, leads ? (uint64_t)exposed->pixels * level->thickness : 0};
    return work->params->on_statistics ? lp_work_tell(work, row_json(work, work->layer)) : LP_OK;
}

static void measure_destroy(void *argument) {
    measure_state *state = argument;
    free(state->layers);
}

static const lp_kernel measure_kernel = {.name = "measure",
                                         .cpu = measure_layer,
                                         .ordered = true,
                                         .state_size = sizeof(measure_state),
                                         .start = measure_start,
                                         .report = measure_report,
                                         .destroy = measure_destroy};

/* ---- The operation ---- */

static void free_levels(void *levels) {
    lp_levels_release(levels);
    free(levels);
}

static lp_status build_measure(const lp_build *build, lp_ref *result) {
    const measure_params *params = build->params;
    lp_levels *levels = calloc(1, sizeof *levels);
    if (!levels)
        return lp_fail_memory(build->err);
    LP_TRY(lp_build_own(build, levels, free_levels));
    LP_TRY(lp_levels_init(levels, build->stack, build->err));
    measure_args args = {levels, NULL, NULL, build->first_layer, build->last_layer};
    if (params->csv)
        LP_TRY(lp_build_output(build, params->csv, &args.csv, &args.output));

    lp_ref mask, exposed, inputs[3], task;
    bool cut = false;
    LP_TRY(lp_pixel_threshold(build, *result, params->at, &mask));
    LP_TRY(lp_build_exposures((lp_level_build){build, levels, &cut}, mask, &exposed));
    if (cut)
        lp_build_warn(build, "too many layers share one Z; the volume may be too small");
    LP_TRY(lp_build_outline(build, mask, &inputs[0]));
    LP_TRY(lp_build_census(build, mask, &inputs[1]));
    LP_TRY(lp_build_outline(build, exposed, &inputs[2]));
    lp_task_def def = {&measure_kernel, LP_NOTHING, {&args, sizeof args}, inputs, .input_count = 3};
    LP_TRY(lp_build_task(build, &def, &task));
    return lp_build_report(build, task);
}

static const lp_param measure_table[] = {
    {LP_PARAM("at", INT, measure_params, at), .initial = "128", .min = 1, .max = 255,
     .help = "The darkest grey that is solid."},
    {LP_PARAM("csv", PATH, measure_params, csv), .initial = "", .written = true,
     .help = "Also write the layers' figures to this file; {name} is the input's stem."},
};

const lp_op lp_op_measure = {
    .name = "measure",
    .summary = "Measure each layer, and the resin that the print takes.",
    .details = "The results hold `volume_ml`, `peak_area_mm2` with its `peak_layer`, and the `box` "
               "[x, y, w, h] of all that is solid. Under `layers`, each layer has its `layer`, "
               "`z_mm`, `pixels`, `area_mm2`, `perimeter_mm`, `regions` (8 neighbours), "
               "`largest_pixels`, `largest_mm2`, `volume_mm3` and `box`.\n\n"
               "The perimeter joins the middles of the pixel edges between solid and void, holes "
               "included. It is right for lines along the pixel grid and its diagonals, and with "
               "square pixels about 5 % long for a circle. Exposures at one Z count once in the "
               "volume, as their union, under the first of them. Figures in millimetres are null, "
               "or empty in the CSV, if the file gives no pixel size.",
    LP_PARAMS(measure_table, measure_params),
    .min_from = 1,
    .max_from = 1,
    .statistics = true,
    .build = build_measure,
};
