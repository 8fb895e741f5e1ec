/* blur: its weights, and the choice of arithmetic that holds their sums. */
#include <math.h>

#include "engine/base/maths.h"
#include "ops/neighbourhood/build.h"

enum { GAUSSIAN, BOX };
enum { LARGEST_BINOMIAL = 4, LARGEST_16_BIT = 2 };

typedef struct {
    lp_length radius;
    int32_t kernel;
} blur_params;

static const char *const kernels[] = {[GAUSSIAN] = "gaussian", [BOX] = "box", NULL};

static const lp_param blur_table[] = {
    {LP_PARAM("radius", LENGTH, blur_params, radius), .max = LP_MAX_RADIUS, .ramps = true,
     .help = "How far a pixel's light spreads."},
    {LP_PARAM("kernel", CHOICE, blur_params, kernel), .initial = "gaussian", .choices = kernels,
     .help = "Whether weights fall off from the centre, or are all equal."},
};

/* The weight of the pixel `offset` from the centre; 0 beyond the radius. */
static uint32_t weight_at(int32_t kernel, uint32_t radius, uint32_t offset) {
    if (offset > radius || kernel == BOX)
        return offset <= radius;
    if (radius <= LARGEST_BINOMIAL) {
        uint32_t ways = 1;
        for (uint32_t taken = 0; taken < radius - offset; taken++)
            ways = ways * (2 * radius - taken) / (taken + 1);
        return ways;
    }
    uint32_t step = (radius + LP_BLUR_STEPS - 1) / LP_BLUR_STEPS;
    uint32_t step_end = (offset + step - 1) / step * step;
    double middle = offset ? step_end - (step - 1) / 2.0 : 0, sigma = 0.3 * radius + 0.5;
    return (uint32_t)lround(255 * lp_exp(-middle * middle / (2 * sigma * sigma)));
}

static uint64_t total_weight(int32_t kernel, uint32_t radius) {
    uint64_t total = weight_at(kernel, radius, 0);
    for (uint32_t offset = 1; offset <= radius; offset++)
        total += 2 * (uint64_t)weight_at(kernel, radius, offset);
    return total;
}

static void list_weights(int32_t kernel, uint32_t radius, lp_taps *taps) {
    for (; taps->count <= radius; taps->count++)
        taps->weights[taps->count] = weight_at(kernel, radius, taps->count);
}

static void add_box(lp_taps *taps, int32_t from, int32_t to, uint32_t weight) {
    if (weight == 0)
        return;
    taps->from[taps->count] = (uint32_t)from;
    taps->to[taps->count] = (uint32_t)to;
    taps->weights[taps->count++] = weight;
}

/* Each drop in the weights is a box. A mirrored axis repeats, so a box that overhangs the halo is
 * some whole periods and a smaller box, which may run backward and so count against them. */
static void list_boxes(int32_t kernel, uint32_t radius, int32_t halo, lp_taps *taps) {
    uint32_t periods = 0;
    for (uint32_t offset = 0; offset <= radius; offset++) {
        uint32_t drop = weight_at(kernel, radius, offset) - weight_at(kernel, radius, offset + 1);
        int32_t half = (int32_t)offset;
        for (; drop && half > halo; half -= 2 * halo)
            periods += 2 * drop;
        add_box(taps, halo - half, halo + half + 1, drop);
    }
    add_box(taps, 0, 2 * halo, periods);
}

static lp_status build_blur(const lp_build *build, lp_ref *result) {
    const blur_params *params = build->params;
    uint32_t radius[2];
    LP_TRY(lp_build_radius(build, "radius", params->radius, radius));
    lp_stencil stencil;
    lp_stencil_init(&stencil, LP_STENCIL_BLUR, build, radius);
    for (int axis = 0; axis < 2; axis++) /* a single pixel is its own mirror image */
        radius[axis] = stencil.halo[axis] ? radius[axis] : 0;
    uint32_t largest = LP_MAX(radius[0], radius[1]);
    if (largest == 0)
        return LP_OK;

    lp_blur *blur = &stencil.blur;
    stencil.mirror = true;
    blur->total = total_weight(params->kernel, radius[0]) * total_weight(params->kernel, radius[1]);
    blur->scale = (uint32_t)(256 / blur->total);
    blur->method = largest > LP_BLUR_STEPS ? LP_BLUR_STEPPED : LP_BLUR_32_BIT;
    if (params->kernel == GAUSSIAN && largest <= LARGEST_16_BIT)
        blur->method = LP_BLUR_16_BIT;
    for (int axis = 0; axis < 2; axis++) {
        if (blur->method == LP_BLUR_STEPPED) {
            list_boxes(params->kernel, radius[axis], (int32_t)stencil.halo[axis],
                       &blur->taps[axis]);
        } else {
            stencil.halo[axis] = radius[axis];
            list_weights(params->kernel, radius[axis], &blur->taps[axis]);
        }
    }
    return lp_build_stencil(build, &stencil, LP_GREY, build->from, 1, result);
}

const lp_op lp_op_blur = {
    .name = "blur",
    .summary = "Soften edges.",
    .details =
        "Each pixel becomes the weighted mean of 2·radius + 1 pixels on each axis. At the border "
        "the image is mirrored, without repeating the edge. The mean is worked out in integers and "
        "rounded once, half up. Millimetres round to the nearest pixel on each axis, and a pixel's "
        "weight is the product of its weights in X and in Y.\n\n"
        "A `box` weighs every pixel 1. `gaussian` weights are binomial up to a radius of 4 pixels "
        "(2px: 1 4 6 4 1). For a larger radius r they are round(255·exp(−m² / 2σ²)), with σ = "
        "0.3·r + 0.5. Up to 16 pixels, m is the offset from the centre. Beyond that, the offsets "
        "on each side are taken in groups of ⌈r / 16⌉, and m is the middle of the whole group (0 "
        "for the centre), so that a pixel costs the same at any radius.",
    LP_PARAMS(blur_table, blur_params),
    .min_from = 1,
    .max_from = 1,
    .build = build_blur,
};
