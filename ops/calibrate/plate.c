#include "ops/calibrate/plate.h"

#include <math.h>

/* A grid in the middle of the screen, which is as near to a square as fits, in reading order. */
static lp_status lay_out(lp_scene *scene, const lp_design *design, const lp_coupon *coupons,
                         uint32_t count, double base) {
    const double margin = 2, *cell = design->cell_mm;
    const lp_stack *stack = scene->stack;
    double screen[] = {stack->width * stack->pixel_mm[0], stack->height * stack->pixel_mm[1]};
    uint32_t pieces = count + (design->add_gauge != NULL), room[2];
    for (int axis = 0; axis < 2; axis++)
        room[axis] = (uint32_t)LP_CLAMP((screen[axis] - margin) / cell[axis], 0, pieces);
    if (room[0] * room[1] < pieces)
        return lp_fail(scene->err, LP_ERR_USAGE,
                       "a screen of %.4g x %.4g mm has room for %u of this print's %u pieces%s",
                       screen[0], screen[1], room[0] * room[1], pieces,
                       count > 1 ? "; give a larger `step`" : "");
    uint32_t fewest = (pieces + room[1] - 1) / room[1];
    uint32_t columns = LP_CLAMP((uint32_t)ceil(sqrt(pieces)), fewest, room[0]);
    uint32_t rows = (pieces + columns - 1) / columns;
    for (uint32_t i = 0; i < pieces; i++) {
        uint32_t row = i / columns;
        lp_scene_move_to(scene, (i % columns - (columns - 1) / 2.0) * cell[0],
                         ((rows - 1) / 2.0 - row) * cell[1]);
        scene->coupon = i;
        if (i < count)
            design->add_coupon(scene, coupons[i].value, coupons[i].label, base);
        else
            design->add_gauge(scene, base);
    }
    return scene->status;
}

typedef struct {
    uint32_t level;
    int32_t coupon;
} exposure;

static exposure exposure_of(const lp_plate *plate, uint32_t layer) {
    if (layer < plate->shared_levels)
        return (exposure){layer, LP_ALL_COUPONS};
    layer -= plate->shared_levels;
    return (exposure){plate->shared_levels + layer / plate->exposures,
                      (int32_t)(layer % plate->exposures)};
}

static lp_status draw(const lp_virtual *layers, uint32_t index, lp_buffer *scratch, lp_buffer *out,
                      lp_error *err) {
    (void)scratch;
    const lp_plate *plate = (const lp_plate *)layers;
    exposure own = exposure_of(plate, index);
    return lp_scene_draw(&plate->scene, own.level, own.coupon, out, err);
}

lp_status lp_plate_open(lp_plate *plate, lp_context *ctx, const lp_stack *header,
                        const lp_design *design, const lp_coupon *coupons, uint32_t count,
                        lp_error *err) {
    *plate = (lp_plate){
        .header = {.ctx = ctx, .file = {.path = "the calibration print"}, .stack = *header},
        .scene = {.stack = &plate->header.stack, .err = err},
        .exposures = design->varies_exposure ? count : 1};
    double height = header->layer_height_mm;
    uint32_t base_levels =
        LP_MAX(header->bottom_layers + header->transition_layers + 2, (uint32_t)lround(1 / height));
    LP_TRY(lay_out(&plate->scene, design, coupons, count, base_levels * height));

    uint32_t levels = lp_scene_levels(&plate->scene);
    plate->shared_levels = plate->exposures > 1 ? base_levels : levels;
    uint32_t layers = plate->shared_levels + (levels - plate->shared_levels) * plate->exposures;
    plate->header.stack.per_layer_flag = plate->exposures > 1 ? LP_YES : LP_NO;
    LP_TRY(lp_virtual_open(&plate->layers, &plate->header, layers, draw, err));
    for (uint32_t i = 0; i < layers; i++) {
        exposure own = exposure_of(plate, i);
        lp_settings cycle = lp_stack_header_settings(header, own.level);
        if (own.coupon != LP_ALL_COUPONS)
            cycle.of[LP_EXPOSURE] = (float)coupons[own.coupon].value;
        lp_virtual_add(&plate->layers, (lp_origin){0}, cycle);
    }
    return LP_OK;
}

void lp_plate_close(lp_plate *plate) {
    lp_virtual_close(&plate->layers);
    lp_buffer_release(&plate->scene.shapes.buffer);
}
