#include "engine/layer/estimate.h"

#include <math.h>

double lp_estimate_mm3(const lp_simd *simd, const lp_stack *stack, const lp_layer *layer) {
    uint64_t light = simd->sum_of_greys(layer);
    return (double)light / 255 * stack->pixel_mm[0] * stack->pixel_mm[1] * stack->layer_height_mm;
}

static double known(float value) {
    return isfinite(value) && value > 0 ? value : 0;
}

static double move_seconds(double mm, float mm_per_minute) {
    return mm > 0 && mm_per_minute >= 1 ? 60 * mm / mm_per_minute : 0;
}

static double layer_seconds(const float *of) {
    double lift = known(of[LP_LIFT]), lift2 = known(of[LP_LIFT2]);
    double retract2 = known(of[LP_RETRACT2]);
    double dark = move_seconds(lift, of[LP_LIFT_SPEED]) + move_seconds(lift2, of[LP_LIFT2_SPEED]) +
                  move_seconds(lift + lift2 - retract2, of[LP_RETRACT_SPEED]) +
                  move_seconds(retract2, of[LP_RETRACT2_SPEED]) + known(of[LP_WAIT_BEFORE_CURE]) +
                  known(of[LP_WAIT_AFTER_CURE]) + known(of[LP_WAIT_AFTER_LIFT]);
    return known(of[LP_EXPOSURE]) + fmax(dark, known(of[LP_LIGHT_OFF]));
}

double lp_estimate_seconds(const lp_stack *stack) {
    double seconds = 0;
    for (uint32_t i = 0; i < stack->layer_count; i++)
        seconds += layer_seconds(stack->layers[i].of);
    return seconds;
}
