/* Flip, rotate, move, resize and pattern. The screen keeps its size. */
#include <math.h>

#include "ops/geometry/steps.h"
#include "ops/geometry/transpose.h"
#include "ops/geometry/turn.h"
#include "ops/pixel/pixel.h"

#define CROP_HELP "Cut off what leaves the screen. Otherwise that is an error."

static lp_status place(const lp_build *build, lp_placement placement, bool crop, lp_ref *layers) {
    if (!crop)
        LP_TRY(lp_build_stay_on_screen(build, *layers, placement, false));
    return lp_build_place(build, placement, layers);
}

static lp_status scale(const lp_build *build, double x, double y, bool crop, lp_ref *layers) {
    uint32_t screen[2] = {build->stack->width, build->stack->height};
    return place(build, lp_placement_scaled(screen, screen, (double[]){x, y}), crop, layers);
}

/* ---- flip ---- */

typedef struct {
    int32_t axis;
} flip_params;

enum { FLIP_X, FLIP_Y, FLIP_BOTH };

static const lp_param flip_table[] = {
    {LP_PARAM("axis", CHOICE, flip_params, axis), .initial = "x",
     .choices = (const char *const[]){"x", "y", "both", NULL},
     .help = "`x` swaps left and right; `y` swaps top and bottom."},
};

static lp_status build_flip(const lp_build *build, lp_ref *result) {
    const flip_params *params = build->params;
    return lp_build_flip(build, (lp_mirror){params->axis != FLIP_Y, params->axis != FLIP_X},
                         result);
}

const lp_op lp_op_flip = {
    .name = "flip",
    .summary = "Mirror the image.",
    .details = "The image is mirrored about the centre of the screen. The file's own mirror "
               "setting is left as it is.",
    LP_PARAMS(flip_table, flip_params),
    .min_from = 1,
    .max_from = 1,
    .build = build_flip,
};

/* ---- rotate ---- */

typedef struct {
    double degrees;
    bool crop;
} rotate_params;

static const lp_param rotate_table[] = {
    {LP_PARAM("degrees", NUMBER, rotate_params, degrees), .min = -360, .max = 360,
     .help = "The angle, clockwise in the stored image, which most slicers have mirrored."},
    {LP_PARAM("crop", BOOL, rotate_params, crop), .initial = "false", .help = CROP_HELP},
};

/* The scales that give both axes the coarser pitch: 1 if that would move no edge by half a pixel.
 */
static lp_status squaring_scales(const lp_build *build, double scales[2]) {
    const lp_stack *stack = build->stack;
    double coarser = fmax(stack->pixel_mm[0], stack->pixel_mm[1]);
    for (int axis = 0; axis < 2; axis++) {
        double ratio = stack->pixel_mm[axis] > 0 ? stack->pixel_mm[axis] / coarser : 1;
        if (ratio * LP_MOST_SHRINK < 1)
            return lp_fail(build->err, LP_ERR_LIMIT,
                           "pixels over %d times as long as they are wide cannot be turned",
                           LP_MOST_SHRINK);
        scales[axis] = (1 - ratio) * (axis ? stack->height : stack->width) < 1 ? 1 : ratio;
    }
    return LP_OK;
}

static lp_status turn_quarter(const lp_build *build, bool clockwise, bool crop, lp_ref *layers) {
    double scales[2];
    LP_TRY(squaring_scales(build, scales));
    LP_TRY(scale(build, scales[0], scales[1], true, layers));
    /* Mirroring first lets the check name the side on which the part ends up. */
    LP_TRY(lp_build_flip(build, (lp_mirror){.x = !clockwise, .y = clockwise}, layers));
    lp_square square = lp_central_square(build->stack->width, build->stack->height);
    int32_t shift = (int32_t)square.left - (int32_t)square.top;
    if (!crop)
        LP_TRY(lp_build_stay_on_screen(build, *layers, lp_placement_moved(shift, -shift), true));
    LP_TRY(lp_build_transpose(build, layers));
    return scale(build, 1 / scales[0], 1 / scales[1], crop, layers);
}

static lp_status build_rotate(const lp_build *build, lp_ref *result) {
    const rotate_params *params = build->params;
    if (fmod(params->degrees, 90) != 0)
        return lp_build_turn(build, params->degrees, params->crop, result);
    int32_t quarters = ((int32_t)params->degrees + 360) / 90 % 4;
    if (quarters % 2)
        return turn_quarter(build, quarters == 1, params->crop, result);
    return quarters ? lp_build_flip(build, (lp_mirror){true, true}, result) : LP_OK;
}

const lp_op lp_op_rotate = {
    .name = "rotate",
    .summary = "Turn the image by any angle.",
    .details = "The image turns about the centre of the screen. The part keeps its size and its "
               "angles in millimetres, even where pixels are not square.\n\n"
               "Quarter turns are exact to within a pixel, and with square pixels no grey changes. "
               "Otherwise the finer axis is resized to the coarser pitch, and back again after the "
               "turn.\n\n"
               "At any other angle, each pixel is the bilinear blend of the four around the point "
               "that it comes from. That point is taken to a 256th of a pixel, and the blend is "
               "rounded half up. Edges become grey, and beyond the screen it is black.",
    LP_PARAMS(rotate_table, rotate_params),
    .min_from = 1,
    .max_from = 1,
    .build = build_rotate,
};

/* ---- move ---- */

typedef struct {
    lp_length by[2];
    bool crop;
} move_params;

static const lp_param move_table[] = {
    {LP_PARAM("x", LENGTH, move_params, by[0]), .initial = "0px", .min = -LP_MAX_SIDE,
     .max = LP_MAX_SIDE, .ramps = true,
     .help = "How far to move to the right. A negative length moves to the left."},
    {LP_PARAM("y", LENGTH, move_params, by[1]), .initial = "0px", .min = -LP_MAX_SIDE,
     .max = LP_MAX_SIDE, .ramps = true,
     .help = "How far to move down. A negative length moves up."},
    {LP_PARAM("crop", BOOL, move_params, crop), .initial = "false", .help = CROP_HELP},
};

static lp_status build_move(const lp_build *build, lp_ref *result) {
    const move_params *params = build->params;
    int32_t x[2], y[2];
    LP_TRY(lp_build_pixels(build, "x", params->by[0], x));
    LP_TRY(lp_build_pixels(build, "y", params->by[1], y));
    return place(build, lp_placement_moved(x[0], y[1]), params->crop, result);
}

const lp_op lp_op_move = {
    .name = "move",
    .summary = "Shift the image.",
    .details = "The image moves by whole pixels, so no grey changes. What is uncovered is black.",
    LP_PARAMS(move_table, move_params),
    .min_from = 1,
    .max_from = 1,
    .build = build_move,
};

/* ---- resize ---- */

typedef struct {
    double percent[2];
    bool crop;
} resize_params;

static const lp_param resize_table[] = {
    {LP_PARAM("x", NUMBER, resize_params, percent[0]), .initial = "100", .unit = "%", .min = 10,
     .max = 1000, .ramps = true, .help = "The new width."},
    {LP_PARAM("y", NUMBER, resize_params, percent[1]), .initial = "100", .unit = "%", .min = 10,
     .max = 1000, .ramps = true, .help = "The new depth."},
    {LP_PARAM("crop", BOOL, resize_params, crop), .initial = "false", .help = CROP_HELP},
};

static lp_status build_resize(const lp_build *build, lp_ref *result) {
    const resize_params *params = build->params;
    return scale(build, params->percent[0] / 100, params->percent[1] / 100, params->crop, result);
}

const lp_op lp_op_resize = {
    .name = "resize",
    .summary = "Scale the image in X and Y, as for shrinkage.",
    .details = "The image is scaled about the centre of the screen. Each pixel is the mean of the "
               "scaled source over its area, with edges placed to 1/65536 of a pixel, rounded "
               "once, half up. Edges that fall within a pixel become grey. Z is not scaled.",
    LP_PARAMS(resize_table, resize_params),
    .min_from = 1,
    .max_from = 1,
    .build = build_resize,
};

/* ---- pattern ---- */

typedef struct {
    int32_t count[2];
    lp_length step[2];
    bool crop;
} pattern_params;

static const lp_param pattern_table[] = {
    {LP_PARAM("columns", INT, pattern_params, count[0]), .initial = "1", .min = 1, .max = 1000,
     .help = "The number of copies from left to right, including the original."},
    {LP_PARAM("rows", INT, pattern_params, count[1]), .initial = "1", .min = 1, .max = 1000,
     .help = "The number of copies from top to bottom, including the original."},
    {LP_PARAM("step_x", LENGTH, pattern_params, step[0]), .initial = "0px", .min = -LP_MAX_SIDE,
     .max = LP_MAX_SIDE,
     .help = "The distance from one column to the next. A negative one goes to the left."},
    {LP_PARAM("step_y", LENGTH, pattern_params, step[1]), .initial = "0px", .min = -LP_MAX_SIDE,
     .max = LP_MAX_SIDE, .help = "The distance from one row to the next. A negative one goes up."},
    {LP_PARAM("crop", BOOL, pattern_params, crop), .initial = "false", .help = CROP_HELP},
};

static lp_placement moved_along(int axis, int64_t distance) {
    int32_t pixels = (int32_t)LP_CLAMP(distance, INT32_MIN / 2, INT32_MAX / 2);
    return lp_placement_moved(axis ? 0 : pixels, axis ? pixels : 0);
}

/* Doubles the copies each time, so that a hundred take seven steps. */
static lp_status repeat_along(const lp_build *build, int axis, lp_ref *layers) {
    const pattern_params *params = build->params;
    const char *name = axis ? "step_y" : "step_x";
    int32_t count = params->count[axis], step[2];
    if (count == 1)
        return LP_OK;
    LP_TRY(lp_build_pixels(build, name, params->step[axis], step));
    if (!step[axis])
        return lp_fail(build->err, LP_ERR_USAGE, "%d %s need a '%s' of at least a pixel", count,
                       axis ? "rows" : "columns", name);
    if (!params->crop)
        LP_TRY(lp_build_stay_on_screen(
            build, build->from[0], moved_along(axis, (int64_t)step[axis] * (count - 1)), false));
    for (int32_t made = 1; made < count; made *= 2) {
        layers->shared = true;
        lp_ref copies = *layers;
        int64_t distance = (int64_t)step[axis] * LP_MIN(made, count - made);
        LP_TRY(lp_build_place(build, moved_along(axis, distance), &copies));
        LP_TRY(lp_pixel_pair(build, LP_PIXEL_MAX, *layers, copies, layers));
    }
    return LP_OK;
}

static lp_status build_pattern(const lp_build *build, lp_ref *result) {
    LP_TRY(repeat_along(build, 0, result));
    return repeat_along(build, 1, result);
}

const lp_op lp_op_pattern = {
    .name = "pattern",
    .summary = "Repeat the image in a grid of copies.",
    .details = "The original stays where it is, so `move` it to a corner first. Steps are rounded "
               "to whole pixels, so every copy is exact. Where copies overlap, the brighter wins.",
    LP_PARAMS(pattern_table, pattern_params),
    .min_from = 1,
    .max_from = 1,
    .build = build_pattern,
};
