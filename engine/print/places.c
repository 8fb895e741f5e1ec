#include "engine/print/places.h"

#include <math.h>

#include "engine/print/machine.h"

lp_model_frame lp_model_frame_of(const lp_stack *stack, const lp_levels *levels) {
    lp_known mirror[2];
    bool known = lp_stack_mirroring(stack, mirror);
    return (lp_model_frame){stack, levels, {mirror[0] == LP_YES, mirror[1] == LP_YES}, known};
}

const char *lp_model_mirror_name(const lp_model_frame *frame) {
    lp_known mirror[] = {frame->mirrored[0] ? LP_YES : LP_NO, frame->mirrored[1] ? LP_YES : LP_NO};
    return frame->mirroring_known ? lp_stack_mirror_name(mirror) : NULL;
}

double lp_model_step_mm(const lp_model_frame *frame, int axis) {
    const double *pitch = frame->stack->pixel_mm;
    if (!(pitch[0] > 0 && pitch[1] > 0))
        return NAN;
    return frame->mirrored[axis] == (axis == 1) ? pitch[axis] : -pitch[axis];
}

static double top_mm(const lp_model_frame *frame, const lp_level *level) {
    return frame->stack->layers[level->first].of[LP_Z];
}

void lp_model_place(const lp_model_frame *frame, uint32_t x, uint32_t y, uint32_t layer,
                    double mm[3]) {
    const lp_levels *levels = frame->levels;
    const lp_level *level = &levels->levels[levels->of_layer[layer]];
    /* Adding 0 turns -0, which would be printed with its sign, into 0. */
    mm[0] = (x + 0.5 - frame->stack->width / 2.0) * lp_model_step_mm(frame, 0) + 0.0;
    mm[1] = (y + 0.5 - frame->stack->height / 2.0) * lp_model_step_mm(frame, 1) + 0.0;
    mm[2] = top_mm(frame, level) - level->thickness * levels->tick_mm / 2;
}

double lp_model_pixel(const lp_model_frame *frame, int axis, double mm) {
    return mm / lp_model_step_mm(frame, axis) +
           (axis ? frame->stack->height : frame->stack->width) / 2.0;
}

bool lp_model_voxel(const lp_model_frame *frame, const double mm[3], uint32_t voxel[3]) {
    const uint32_t size[] = {frame->stack->width, frame->stack->height};
    for (int axis = 0; axis < 2; axis++) {
        double pixel = lp_model_pixel(frame, axis, mm[axis]);
        if (!(pixel >= 0 && pixel < size[axis]))
            return false;
        voxel[axis] = (uint32_t)pixel;
    }
    const lp_levels *levels = frame->levels;
    for (uint32_t i = 0; i < levels->count && mm[2] >= 0; i++) {
        voxel[2] = levels->levels[i].first;
        /* Z is a 32-bit float, which may fall short of the figure that a user types for it. */
        if (mm[2] <= top_mm(frame, &levels->levels[i]) + levels->tick_mm / 2)
            return true;
    }
    return false;
}
