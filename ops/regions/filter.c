/* `fill-holes` and `keep-regions`. */
#include "ops/regions/filter.h"

#include <math.h>

#include "ops/pixel/pixel.h"
#include "ops/regions/labels.h"

enum { MOST_PIXELS = LP_MAX_SIDE * LP_MAX_SIDE };

typedef struct {
    int32_t at, connectivity;
    double min_area, max_area, min_pixels, max_pixels;
    bool drop;
} filter_params;

static lp_status filter_cpu(const lp_work *work) {
    return lp_rows_cpu(work, lp_filter_row, (lp_rows_options){0});
}

static const lp_kernel filter_kernel = {
    .name = "pick-regions", .cpu = filter_cpu, .cuda = LP_IF_CUDA(lp_filter_cuda)};

/* Limits that were left out are NAN, which fmin() and fmax() pass over. */
static lp_status settle_sizes(const lp_build *build, const filter_params *params,
                              lp_filter_args *args) {
    double pixel_mm2 = build->stack->pixel_mm[0] * build->stack->pixel_mm[1];
    if (pixel_mm2 <= 0 && !(isnan(params->min_area) && isnan(params->max_area)))
        return lp_fail(build->err, LP_ERR_USAGE,
                       "an area in mm2 needs the pixel size, which the input does not give; use "
                       "`pixel-size`, or give the limit in pixels");
    /* A limit of exactly so many pixels must hold however the file rounded their size. */
    const double slack = 1e-6;
    double least = fmax(params->min_pixels, params->min_area / pixel_mm2 * (1 - slack));
    double most = fmin(params->max_pixels, params->max_area / pixel_mm2 * (1 + slack));
    args->least = (uint32_t)fmin(ceil(fmax(least, 0)), MOST_PIXELS + 1);
    args->most = (uint32_t)fmin(most, MOST_PIXELS);
    return LP_OK;
}

static lp_status build_filter(const lp_build *build, const filter_params *params, bool holes,
                              lp_ref source, lp_ref *picked) {
    lp_filter_args args = {.holes = holes};
    lp_label_rule rule = {.diagonal = params->connectivity == 0, .voids = holes};
    lp_ref mask;
    lp_labelled_ref layer;
    LP_TRY(settle_sizes(build, params, &args));
    LP_TRY(lp_pixel_threshold(build, source, params->at, &mask));
    LP_TRY(lp_build_labels(build, mask, rule, &layer));
    lp_ref inputs[] = {layer.mask, layer.labels};
    lp_task_def def = {&filter_kernel, LP_MASK, {&args, sizeof args}, inputs, .input_count = 2};
    return lp_build_task(build, &def, picked);
}

lp_status lp_build_holes(const lp_build *build, lp_ref source, int32_t at, lp_ref *out) {
    const filter_params all = {
        .at = at, .min_area = NAN, .max_area = NAN, .min_pixels = NAN, .max_pixels = NAN};
    return build_filter(build, &all, true, source, out);
}

static const lp_param fill_table[] = {
    {LP_PARAM("max_area", NUMBER, filter_params, max_area), .initial = "", .max = 1e9,
     .unit = "mm2", .ramps = true, .help = "Leave holes that are larger than this."},
    {LP_PARAM("max_pixels", NUMBER, filter_params, max_pixels), .initial = "", .max = MOST_PIXELS,
     .unit = "px", .ramps = true, .help = "Leave holes of more pixels than this."},
    {LP_PARAM("at", INT, filter_params, at), .initial = "128", .min = 1, .max = 255,
     .help = "The darkest grey that is solid."},
};

static lp_status build_fill(const lp_build *build, lp_ref *result) {
    filter_params params = *(const filter_params *)build->params;
    params.min_area = params.min_pixels = NAN;
    lp_ref source = build->from[0], holes;
    source.shared = true;
    LP_TRY(build_filter(build, &params, true, source, &holes));
    return lp_pixel_pair(build, LP_PIXEL_MAX, source, holes, result);
}

const lp_op lp_op_fill_holes = {
    .name = "fill-holes",
    .summary = "Fill the holes in each layer.",
    .details = "A hole is a region of pixels darker than `at`, each joined to its 4 neighbours, "
               "that touches no side of the screen. Its pixels become 255, and no other changes. "
               "A part that stands inside a hole does not count towards the hole's area. Each "
               "layer is judged alone, so with no limit the inside of a hollow part is filled, and "
               "so is an upright drain hole; `repair` fills only what is closed in 3D.",
    LP_PARAMS(fill_table, filter_params),
    .min_from = 1,
    .max_from = 1,
    .build = build_fill,
};

static const char *const connectivities[] = {"8", "4", NULL};

static const lp_param keep_table[] = {
    {LP_PARAM("min_area", NUMBER, filter_params, min_area), .initial = "", .max = 1e9,
     .unit = "mm2", .ramps = true, .help = "The smallest region to keep."},
    {LP_PARAM("max_area", NUMBER, filter_params, max_area), .initial = "", .max = 1e9,
     .unit = "mm2", .ramps = true, .help = "The largest region to keep."},
    {LP_PARAM("min_pixels", NUMBER, filter_params, min_pixels), .initial = "", .max = MOST_PIXELS,
     .unit = "px", .ramps = true, .help = "The smallest region to keep, in pixels."},
    {LP_PARAM("max_pixels", NUMBER, filter_params, max_pixels), .initial = "", .max = MOST_PIXELS,
     .unit = "px", .ramps = true, .help = "The largest region to keep, in pixels."},
    {LP_PARAM("drop", BOOL, filter_params, drop), .initial = "false",
     .help = "Drop the regions within the limits, and keep the others."},
    {LP_PARAM("connectivity", CHOICE, filter_params, connectivity), .initial = "8",
     .choices = connectivities, .help = "How many neighbours a pixel joins."},
};

static lp_status build_keep(const lp_build *build, lp_ref *result) {
    filter_params params = *(const filter_params *)build->params;
    if (isnan(params.min_area) && isnan(params.max_area) && isnan(params.min_pixels) &&
        isnan(params.max_pixels))
        return lp_fail(build->err, LP_ERR_USAGE,
                       "needs a limit: min_area, max_area, min_pixels or max_pixels");
    if (params.min_area > params.max_area || params.min_pixels > params.max_pixels)
        return lp_fail(build->err, LP_ERR_USAGE, "its smallest size is above its largest");
    params.at = 1;
    lp_ref source = build->from[0], picked;
    source.shared = true;
    LP_TRY(build_filter(build, &params, false, source, &picked));
    return lp_pixel_pair(build, params.drop ? LP_PIXEL_SUBTRACT : LP_PIXEL_MIN, source, picked,
                         result);
}

const lp_op lp_op_keep_regions = {
    .name = "keep-regions",
    .summary = "Keep or drop the regions of each layer by their area.",
    .details = "A region is a connected set of pixels that are not 0, so a part's grey fringe "
               "counts towards its area and goes with it. Regions within all the limits given, "
               "inclusive, keep their greys and the others become 0; `drop` does the opposite. "
               "Each layer is judged alone, so dropping small regions can cut a support's tip; "
               "`repair` deletes only what floats in 3D.",
    LP_PARAMS(keep_table, filter_params),
    .min_from = 1,
    .max_from = 1,
    .build = build_keep,
};
