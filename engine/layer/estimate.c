#include "engine/layer/estimate.h"

double lp_estimate_mm3(const lp_simd *simd, const lp_stack *stack, const lp_layer *layer) {
    uint64_t light = simd->sum_of_greys(layer);
    return (double)light / 255 * stack->pixel_mm[0] * stack->pixel_mm[1] * stack->layer_height_mm;
}
