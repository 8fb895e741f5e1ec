/* erode and dilate, and what is made of them: open, close and offset. */
#include "ops/neighbourhood/build.h"
#include "ops/pixel/pixel.h"
#include "ops/regions/filter.h"

typedef struct {
    lp_length radius;
    int32_t shape;
} element_params;

static const char *const shapes[] = {
    [LP_SHAPE_DISC] = "disc", [LP_SHAPE_BOX] = "box", [LP_SHAPE_CROSS] = "cross", NULL};

static const lp_param element_table[] = {
    {LP_PARAM("radius", LENGTH, element_params, radius), .max = LP_MAX_RADIUS, .ramps = true,
     .help = "How far the shape reaches from its centre."},
    {LP_PARAM("shape", CHOICE, element_params, shape), .initial = "disc", .choices = shapes,
     .help = "A disc moves every edge by the same amount; a box keeps square corners."},
};

enum { ERODE, DILATE, OPEN, CLOSE };

static lp_status build_morphology(const lp_build *build, lp_ref *result) {
    const element_params *params = build->params;
    int32_t op = build->op->variant;
    uint32_t radius[2];
    LP_TRY(lp_build_radius(build, "radius", params->radius, radius));
    lp_element element = lp_element_round((lp_shape)params->shape, radius[0], radius[1]);
    if (op == ERODE || op == OPEN)
        LP_TRY(lp_build_erode(build, *result, element, result));
    if (op != ERODE)
        LP_TRY(lp_build_dilate(build, *result, element, result));
    return op == CLOSE ? lp_build_erode(build, *result, element, result) : LP_OK;
}

const lp_op lp_op_erode = {
    .name = "erode",
    .summary = "Move edges inward, keeping their anti-aliasing.",
    .details = "Each pixel takes the darkest grey within the shape that is centred on it. A `disc` "
               "is the offsets with (dx/rx)² + (dy/ry)² ≤ 1, a `box` is all up to rx and ry, and a "
               "`cross` is those along the two axes. Pixels off the screen are ignored, so the "
               "screen's edge erodes nothing.\n\n"
               "Millimetres round to the nearest pixel on each axis. A radius of 0 on an axis "
               "means no offset along it.",
    LP_PARAMS(element_table, element_params),
    .min_from = 1,
    .max_from = 1,
    .variant = ERODE,
    .build = build_morphology,
};

const lp_op lp_op_dilate = {
    .name = "dilate",
    .summary = "Move edges outward, keeping their anti-aliasing.",
    .details = "Each pixel takes the brightest grey within the shape that is centred on it. "
               "Shapes, rounding and the screen's edge are as for `erode`.",
    LP_PARAMS(element_table, element_params),
    .min_from = 1,
    .max_from = 1,
    .variant = DILATE,
    .build = build_morphology,
};

const lp_op lp_op_open = {
    .name = "open",
    .summary = "Remove specks and walls that the shape does not fit in.",
    .details =
        "This applies `erode` and then `dilate`, with the same shape. No pixel gets brighter.",
    LP_PARAMS(element_table, element_params),
    .min_from = 1,
    .max_from = 1,
    .variant = OPEN,
    .build = build_morphology,
};

const lp_op lp_op_close = {
    .name = "close",
    .summary = "Fill pinholes and gaps that the shape does not fit in.",
    .details = "This applies `dilate` and then `erode`, with the same shape. No pixel gets darker.",
    LP_PARAMS(element_table, element_params),
    .min_from = 1,
    .max_from = 1,
    .variant = CLOSE,
    .build = build_morphology,
};

typedef struct {
    lp_length outer, holes;
    int32_t shape, at;
} offset_params;

static const lp_param offset_table[] = {
    {LP_PARAM("outer", LENGTH, offset_params, outer), .initial = "0px", .min = -LP_MAX_RADIUS,
     .max = LP_MAX_RADIUS, .ramps = true,
     .help = "How far each outer wall moves. A positive length makes parts larger, and a negative "
             "one makes them smaller."},
    {LP_PARAM("holes", LENGTH, offset_params, holes), .initial = "0px", .min = -LP_MAX_RADIUS,
     .max = LP_MAX_RADIUS, .ramps = true,
     .help = "How far each hole's wall moves. A positive length makes holes larger, and a negative "
             "one makes them smaller."},
    {LP_PARAM("shape", CHOICE, offset_params, shape), .initial = "disc", .choices = shapes,
     .help = "The shape by which walls move, as for `erode`."},
    {LP_PARAM("at", INT, offset_params, at), .initial = "128", .min = 1, .max = 255,
     .help = "The darkest grey that is solid, and so closes a hole."},
};

/* Dilates by a positive length, and erodes by a negative one; the reverse if `inward`. */
static lp_status move_walls(const lp_build *build, const char *param, lp_length by, bool inward,
                            lp_ref *layer) {
    const offset_params *params = build->params;
    uint32_t radius[2];
    LP_TRY(lp_build_radius(build, param, by, radius));
    lp_element element = lp_element_round((lp_shape)params->shape, radius[0], radius[1]);
    return (by.value > 0) != inward ? lp_build_dilate(build, *layer, element, layer)
                                    : lp_build_erode(build, *layer, element, layer);
}

/* The mask of the holes and of the solid pixels around them, which hold their anti-aliasing. */
static lp_status holes_with_rims(const lp_build *build, lp_ref source, int32_t at, lp_ref *out) {
    lp_ref holes, grown, solid, filled;
    LP_TRY(lp_build_holes(build, source, at, &holes));
    *out = holes;
    if (lp_build_peek(build, source)->type == LP_MASK) /* its rims are white already */
        return LP_OK;
    LP_TRY(lp_build_dilate(build, holes, lp_element_box(3, 3), &grown));
    LP_TRY(lp_pixel_threshold(build, source, at, &solid));
    solid.shared = true;
    LP_TRY(lp_pixel_pair(build, LP_PIXEL_MAX, solid, holes, &filled));
    return lp_pixel_pair(build, LP_PIXEL_MIN, grown, filled, out);
}

static lp_status build_offset(const lp_build *build, lp_ref *result) {
    const offset_params *params = build->params;
    if (params->outer.value == 0 && params->holes.value == 0)
        return LP_OK;
    lp_ref source = build->from[0], zone, elsewhere, outer_walls, hole_walls;
    source.shared = true;
    LP_TRY(holes_with_rims(build, source, params->at, &zone));
    zone.shared = true;
    LP_TRY(lp_pixel_invert(build, zone, &elsewhere));
    LP_TRY(lp_pixel_pair(build, LP_PIXEL_MAX, source, zone, &outer_walls));
    LP_TRY(lp_pixel_pair(build, LP_PIXEL_MAX, source, elsewhere, &hole_walls));
    LP_TRY(move_walls(build, "outer", params->outer, false, &outer_walls));
    LP_TRY(move_walls(build, "holes", params->holes, true, &hole_walls));
    return lp_pixel_pair(build, LP_PIXEL_MIN, outer_walls, hole_walls, result);
}

const lp_op lp_op_offset = {
    .name = "offset",
    .summary = "Move outer walls and the walls of holes by different amounts.",
    .details =
        "A hole is a void, connected through 4 neighbours, that touches no side of the screen in "
        "its layer; the wall of a part that stands inside a hole counts as the hole's. The layer "
        "is split in two: the holes with the solid pixels next to them, and the rest. Each is set "
        "on white and moved as by `erode` or `dilate`, and the result is the darker of the two. "
        "So anti-aliasing moves with its wall, and neither wall disturbs the other until they "
        "meet. A diameter changes by twice the length.",
    LP_PARAMS(offset_table, offset_params),
    .min_from = 1,
    .max_from = 1,
    .build = build_offset,
};
