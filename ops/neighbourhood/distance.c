/* distance and z-blend, which measure in the same whole units. */
#include <math.h>

#include "ops/neighbourhood/build.h"

enum {
    UNITS_PER_MM = 1000000,
    UNITS_PER_PIXEL = 1000,
    LARGEST_PITCH = 131071,  /* in units: keeps its products with ranges within 63 bits */
    LARGEST_RANGE = 1 << 30, /* in units: two squares of it fit 63 bits */
    MOST_NEIGHBOURS = 16,    /* on each side */
};

/* Starts a stencil that measures up to `range`. */
static lp_status start_metric(const lp_build *build, lp_stencil_kind kind, const char *param,
                              lp_length range, int32_t solid_from, lp_stencil *stencil) {
    uint32_t radius[2], pitch[2];
    LP_TRY(lp_build_radius(build, param, range, radius));
    const double *pixel_mm = build->stack->pixel_mm;
    double units = range.in_mm ? UNITS_PER_MM : UNITS_PER_PIXEL;
    while (range.value * units > LARGEST_RANGE ||
           (range.in_mm && fmax(pixel_mm[0], pixel_mm[1]) * units > LARGEST_PITCH))
        units /= 10;
    /* Half a unit rounds up, whichever way its decimals fell in binary. */
    uint32_t whole = (uint32_t)llround(range.value * units + 1e-4);
    for (int axis = 0; axis < 2; axis++) {
        pitch[axis] = (uint32_t)fmax(round((range.in_mm ? pixel_mm[axis] : 1) * units), 1);
        radius[axis] = whole / pitch[axis];
    }
    lp_stencil_init(stencil, kind, build, radius);
    stencil->metric.pitch[0] = pitch[0];
    stencil->metric.pitch[1] = pitch[1];
    stencil->metric.range = LP_MAX(whole, 1U);
    stencil->metric.solid_from = (uint32_t)solid_from;
    return LP_OK;
}

/* ---- distance ---- */

enum { INSIDE, OUTSIDE };

typedef struct {
    lp_length range;
    int32_t side, at;
} distance_params;

static const char *const sides[] = {[INSIDE] = "inside", [OUTSIDE] = "outside", NULL};

static const lp_param distance_table[] = {
    {LP_PARAM("range", LENGTH, distance_params, range), .initial = "255px", .max = LP_MAX_RADIUS,
     .ramps = true, .help = "The distance that is white. The default makes one grey a pixel."},
    {LP_PARAM("side", CHOICE, distance_params, side), .initial = "inside", .choices = sides,
     .help = "Measure the depth inside the solid, or the distance from it."},
    {LP_PARAM("at", INT, distance_params, at), .initial = "128", .min = 1, .max = 255,
     .ramps = true, .help = "The darkest grey that is solid."},
};

/* A distance d rounds to more than grey g when 510 d >= (2 g + 1) range. */
static void list_grey_ends(lp_metric *metric) {
    for (uint64_t grey = 0; grey < 255; grey++) {
        /* (whole + part / 510) squared and rounded up, without the 78 bits that it would take. */
        uint64_t scaled = (2 * grey + 1) * metric->range, whole = scaled / 510, part = scaled % 510;
        uint64_t fraction = 2 * whole * part * 510 + part * part, square = UINT64_C(510) * 510;
        metric->grey_ends[grey] = (int64_t)(whole * whole + (fraction + square - 1) / square);
    }
    metric->grey_ends[255] = INT64_MAX;
}

static lp_status build_distance(const lp_build *build, lp_ref *result) {
    const distance_params *params = build->params;
    lp_stencil stencil;
    LP_TRY(start_metric(build, LP_STENCIL_DISTANCE, "range", params->range, params->at, &stencil));
    stencil.metric.to_solid = params->side == OUTSIDE;
    list_grey_ends(&stencil.metric);
    return lp_build_stencil(build, &stencil, LP_GREY, build->from, 1, result);
}

const lp_op lp_op_distance = {
    .name = "distance",
    .summary = "Shade each pixel by its distance from the edge.",
    .details = "A pixel at distance d becomes 255·d / `range`, rounded half up and at most 255. "
               "For `inside`, d is the exact Euclidean distance from a pixel's centre to that of "
               "the nearest void pixel, so void is black. For `outside` it is to the nearest solid "
               "pixel, so solid is black. Pixels off the screen are ignored.\n\n"
               "A `range` in millimetres measures in millimetres, with each axis's own pixel size; "
               "one in pixels counts pixels as square. The range and the pixel size are taken to "
               "the nearest nanometre, or thousandth of a pixel; pixels over 0.131 mm and ranges "
               "over a metre take a unit that is coarser by powers of ten.",
    LP_PARAMS(distance_table, distance_params),
    .min_from = 1,
    .max_from = 1,
    .build = build_distance,
};

/* ---- z-blend ---- */

typedef struct {
    lp_length fade;
    int32_t below, above, at;
} blend_params;

static const lp_param blend_table[] = {
    {LP_PARAM("fade", LENGTH, blend_params, fade), .initial = "0.5mm", .max = LP_MAX_RADIUS,
     .ramps = true, .help = "The widest ramp. On a wider step, the rest is left flat."},
    {LP_PARAM("below", INT, blend_params, below), .initial = "1", .max = MOST_NEIGHBOURS,
     .ramps = true,
     .help = "How many layers below to blend toward. More of them give longer ramps. This smooths "
             "surfaces that face away from the plate."},
    {LP_PARAM("above", INT, blend_params, above), .initial = "0", .max = MOST_NEIGHBOURS,
     .ramps = true,
     .help = "How many layers above to blend toward, for surfaces that face the plate. These ramps "
             "rest on nothing, so check the result."},
    {LP_PARAM("at", INT, blend_params, at), .initial = "128", .min = 1, .max = 255, .ramps = true,
     .help = "The darkest grey that is solid."},
};

static lp_status build_blend(const lp_build *build, lp_ref *result) {
    const blend_params *params = build->params;
    lp_stencil stencil;
    LP_TRY(start_metric(build, LP_STENCIL_BLEND, "fade", params->fade, params->at, &stencil));
    lp_ref inputs[1 + 2 * MOST_NEIGHBOURS] = {build->from[0]};
    uint32_t count = 1;
    for (int32_t offset = -params->below; offset <= params->above; offset++) {
        if (offset == 0)
            continue;
        inputs[count] = build->from[0];
        inputs[count++].offset += offset;
    }
    return count > 1 ? lp_build_stencil(build, &stencil, LP_GREY, inputs, count, result) : LP_OK;
}

const lp_op lp_op_z_blend = {
    .name = "z-blend",
    .summary = "Smooth the steps between layers with ramps of grey.",
    .details =
        "A step is the pixels that are void in this layer but solid in any of the `below` and "
        "`above` layers next to it. For each, a is the distance to this layer's solid, and b the "
        "distance to a pixel that is void in all those neighbours. With w the lesser of a + b and "
        "`fade`, the pixel becomes 255·(w − a) / w, rounded down, if that is brighter than it was. "
        "So a ramp runs from white at this layer's edge to black at the neighbours' edge. Upright "
        "walls, and flat tops farther than `fade` from any solid, do not change.\n\n"
        "Distances are measured as for `distance`, and rounded down to its unit. Follow it with "
        "`lut` to suit the greys to a resin.",
    LP_PARAMS(blend_table, blend_params),
    .min_from = 1,
    .max_from = 1,
    .build = build_blend,
};
