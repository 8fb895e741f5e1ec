#include "ops/neighbourhood/build.h"

typedef struct {
    lp_length radius;
} median_params;

static const lp_param median_table[] = {
    {LP_PARAM("radius", LENGTH, median_params, radius), .max = LP_MAX_RADIUS, .ramps = true,
     .help = "How far the box reaches from its centre."},
};

static lp_status build_median(const lp_build *build, lp_ref *result) {
    const median_params *params = build->params;
    uint32_t radius[2];
    LP_TRY(lp_build_radius(build, "radius", params->radius, radius));
    if (radius[0] == 0 && radius[1] == 0)
        return LP_OK;
    lp_stencil stencil;
    lp_stencil_init(&stencil, LP_STENCIL_MEDIAN, build, radius);
    stencil.median_radius[0] = radius[0];
    stencil.median_radius[1] = radius[1];
    lp_type type = lp_build_peek(build, build->from[0])->type;
    return lp_build_stencil(build, &stencil, type, build->from, 1, result);
}

const lp_op lp_op_median = {
    .name = "median",
    .summary = "Remove specks and round off corners, leaving straight edges where they are.",
    .details = "Each pixel takes the middle grey of the box around it, which has 2·radius + 1 "
               "pixels on each axis. Beyond the screen, the nearest pixel on it is repeated. "
               "Millimetres round to the nearest pixel on each axis.",
    LP_PARAMS(median_table, median_params),
    .min_from = 1,
    .max_from = 1,
    .build = build_median,
};
