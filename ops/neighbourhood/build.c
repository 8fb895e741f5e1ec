#include "ops/neighbourhood/build.h"

#include <stdlib.h>

#include "ops/neighbourhood/kernels.h"
#include "ops/neighbourhood/round.h"
#include "ops/neighbourhood/uncovered.h"
#include "ops/pixel/pixel.h"

enum {
    SHORT_ELEMENT = 9, /* up to this many rows, a sweep thins a mask quicker than tiles do */
    LARGE_RADIUS = 48, /* beyond it, a sweep may be the quicker for a disc; for masks, from half */
    LARGE_CROSS = 12,  /* beyond it, a cross is quicker as two bars */
    BOX_RADIUS = 255, /* the most for one task, which keeps a grey one's tiles to a few megabytes */
};

lp_status lp_build_radius(const lp_build *build, const char *param, lp_length length,
                          uint32_t radius[2]) {
    int32_t pixels[2];
    LP_TRY(lp_build_pixels(build, param, length, pixels));
    for (int axis = 0; axis < 2; axis++) {
        pixels[axis] = abs(pixels[axis]);
        if (pixels[axis] > LP_MAX_RADIUS)
            return lp_fail(build->err, LP_ERR_USAGE, "'%s' is %d pixels; the limit is %d", param,
                           pixels[axis], LP_MAX_RADIUS);
        radius[axis] = (uint32_t)pixels[axis];
    }
    return LP_OK;
}

void lp_stencil_init(lp_stencil *stencil, lp_stencil_kind kind, const lp_build *build,
                     const uint32_t radius[2]) {
    memset(stencil, 0, sizeof *stencil);
    stencil->kind = kind;
    stencil->halo[0] = LP_MIN(radius[0], build->stack->width - 1);
    stencil->halo[1] = LP_MIN(radius[1], build->stack->height - 1);
}

/* No filter depends on the layer's number, so one of a fixed picture is worked out once. */
static lp_status add_filter(const lp_build *build, const lp_task_def *task, lp_ref *out) {
    bool fixed = true;
    for (uint32_t i = 0; i < task->input_count; i++)
        fixed &= task->inputs[i].fixed;
    LP_TRY(lp_build_task(build, task, out));
    out->fixed = fixed;
    return LP_OK;
}

lp_status lp_build_stencil(const lp_build *build, const lp_stencil *stencil, lp_type type,
                           const lp_ref *inputs, uint32_t input_count, lp_ref *out) {
    bool mask_box = type == LP_MASK && stencil->kind == LP_STENCIL_BOX_MINIMUM;
    lp_task_def task = {.kernel = mask_box ? &lp_mask_box_kernel : &lp_stencil_kernel,
                        .type = type,
                        .args = {stencil, sizeof *stencil},
                        .inputs = inputs,
                        .input_count = input_count};
    return add_filter(build, &task, out);
}

lp_element lp_element_round(lp_shape shape, uint32_t rx, uint32_t ry) {
    return (lp_element){shape, {{rx, ry}, {rx, ry}}};
}

lp_element lp_element_box(uint32_t width, uint32_t height) {
    return (lp_element){LP_SHAPE_BOX,
                        {{(width - 1) / 2, (height - 1) / 2}, {width / 2, height / 2}}};
}

/* How far the element reaches to the left, `dy` rows from its centre. The row before reached
 * `wider`. */
static uint32_t half_width(const lp_element *element, uint32_t dy, uint32_t wider) {
    if (element->shape != LP_SHAPE_DISC)
        return element->shape == LP_SHAPE_CROSS && dy > 0 ? 0 : wider;
    uint64_t rx = element->reach.before[0], ry = element->reach.before[1], dx = wider;
    while (dx * dx * ry * ry > rx * rx * (ry * ry - (uint64_t)dy * dy))
        dx--;
    return (uint32_t)dx;
}

static void list_half_widths(const lp_element *element, uint32_t widest, uint32_t rows,
                             uint16_t *half_widths) {
    for (uint32_t dy = 0; dy < rows; dy++)
        half_widths[dy] = widest = half_width(element, dy, widest);
}

/* The part of an element that can ever lie on the screen. */
static lp_box_reach reach_on_screen(const lp_build *build, const lp_element *element) {
    const uint32_t last[2] = {build->stack->width - 1, build->stack->height - 1};
    lp_box_reach reach = element->reach;
    for (int axis = 0; axis < 2; axis++) {
        reach.before[axis] = LP_MIN(reach.before[axis], last[axis]);
        reach.after[axis] = LP_MIN(reach.after[axis], last[axis]);
    }
    return reach;
}

/* The element is a disc or a cross, and so symmetric. */
static lp_status build_sweep(const lp_build *build, const lp_element *element,
                             const lp_sweep *flips, lp_task_def task, lp_ref *out) {
    lp_box_reach reach = reach_on_screen(build, element);
    uint32_t rows = reach.before[1] + 1;
    size_t size = sizeof(lp_sweep) + sizeof(uint16_t) * rows;
    lp_sweep *sweep = malloc(size);
    if (!sweep)
        return lp_fail_memory(build->err);
    *sweep = *flips;
    sweep->half_height = reach.before[1];
    list_half_widths(element, reach.before[0], rows, sweep->half_widths);
    task.args = (lp_bytes){sweep, size};
    lp_status status = add_filter(build, &task, out);
    free(sweep);
    return status;
}

static uint32_t halo_of(const lp_box_reach *reach, int axis) {
    return LP_MAX(reach->before[axis], reach->after[axis]);
}

/* A box of any size is smaller boxes, one after another. */
static lp_status build_boxes(const lp_build *build, lp_box_reach rest, uint16_t flip, lp_type type,
                             lp_ref *layer) {
    while (halo_of(&rest, 0) || halo_of(&rest, 1)) {
        lp_box_reach box;
        for (int axis = 0; axis < 2; axis++) {
            rest.before[axis] -= box.before[axis] = LP_MIN(rest.before[axis], (uint32_t)BOX_RADIUS);
            rest.after[axis] -= box.after[axis] = LP_MIN(rest.after[axis], (uint32_t)BOX_RADIUS);
        }
        const uint32_t halo[2] = {halo_of(&box, 0), halo_of(&box, 1)};
        lp_stencil stencil;
        lp_stencil_init(&stencil, LP_STENCIL_BOX_MINIMUM, build, halo);
        stencil.flip = flip;
        stencil.box = box;
        lp_ref from = *layer;
        LP_TRY(lp_build_stencil(build, &stencil, type, &from, 1, layer));
    }
    return LP_OK;
}

static lp_status build_bars(const lp_build *build, const uint32_t radius[2], uint16_t flip,
                            lp_type type, lp_ref *layer) {
    lp_ref bars[2] = {*layer, *layer};
    for (int axis = 0; axis < 2; axis++) {
        lp_box_reach bar = {0};
        bar.before[axis] = bar.after[axis] = radius[axis];
        LP_TRY(build_boxes(build, bar, flip, type, &bars[axis]));
    }
    return lp_pixel_pair(build, flip ? LP_PIXEL_MAX : LP_PIXEL_MIN, bars[0], bars[1], layer);
}

/* The minimum over the element, of the layer or, with a `flip` of 255, of its inverse. */
static lp_status build_minimum(const lp_build *build, lp_ref from, const lp_element *element,
                               uint16_t flip, lp_ref *out) {
    lp_box_reach reach = reach_on_screen(build, element);
    const uint32_t halo[2] = {halo_of(&reach, 0), halo_of(&reach, 1)};
    uint32_t largest = LP_MAX(halo[0], halo[1]);
    *out = from;
    if (largest == 0)
        return LP_OK;

    lp_type type = lp_build_peek(build, from)->type;
    if (element->shape == LP_SHAPE_BOX)
        return build_boxes(build, reach, flip, type, out);
    if (element->shape == LP_SHAPE_CROSS && largest > LARGE_CROSS)
        return build_bars(build, halo, flip, type, out);
    bool thins_mask = type == LP_MASK && !flip && reach.before[1] + reach.after[1] < SHORT_ELEMENT;
    if (thins_mask || largest > (type == LP_MASK ? LARGE_RADIUS / 2 : LARGE_RADIUS)) {
        lp_task_def task = {.kernel = thins_mask ? &lp_sweep_kernel : &lp_large_round_kernel,
                            .type = type,
                            .inputs = &from,
                            .input_count = 1};
        return build_sweep(build, element, &(lp_sweep){.flip_in = flip, .flip_out = flip}, task,
                           out);
    }

    lp_stencil stencil;
    lp_stencil_init(&stencil, LP_STENCIL_ROUND_MINIMUM, build, halo);
    stencil.flip = flip;
    uint16_t half_widths[LARGE_RADIUS + 1];
    list_half_widths(element, halo[0], halo[1] + 1, half_widths);
    lp_stencil_make_round(&stencil, half_widths);
    return lp_build_stencil(build, &stencil, type, &from, 1, out);
}

lp_status lp_build_erode(const lp_build *build, lp_ref from, lp_element element, lp_ref *out) {
    return build_minimum(build, from, &element, 0, out);
}

lp_status lp_build_dilate(const lp_build *build, lp_ref from, lp_element element, lp_ref *out) {
    return build_minimum(build, from, &element, 255, out);
}

lp_status lp_build_uncovered(const lp_build *build, lp_ref mask, lp_ref cover,
                             const uint32_t radius[2], const lp_grown_masks *grown, lp_ref *out) {
    const lp_element element = lp_element_round(LP_SHAPE_DISC, radius[0], radius[1]);
    lp_ref inputs[] = {[LP_COVER] = cover, [LP_COVERED] = mask, [LP_GROWN_MASK] = {0}};
    lp_task_def task = {
        .kernel = &lp_uncovered_kernel, .type = LP_MASK, .inputs = inputs, .input_count = 2};
    lp_sweep sweep = {.flip_in = 255};
    if (grown) {
        inputs[LP_GROWN_COVER] = grown->cover;
        inputs[LP_GROWN_MASK] = grown->mask;
        task.input_count = LP_COUNT(inputs);
        for (int axis = 0; axis < 2; axis++)
            sweep.grown_by[axis] = (uint16_t)grown->radius[axis];
    }
    return build_sweep(build, &element, &sweep, task, out);
}
