/* Swaps X and Y within the largest square at the centre of the screen. The rest becomes black. */
#pragma once

#include "engine/rows.h"

LP_BEGIN_C

typedef struct {
    uint32_t left, top, side;
} lp_square;

LP_SHARED lp_square lp_central_square(uint32_t width, uint32_t height) {
    uint32_t side = LP_MIN(width, height);
    lp_square square = {(width - side) / 2, (height - side) / 2, side};
    return square;
}

lp_status lp_transpose_cuda(lp_device_work *work);
lp_status lp_flip_cuda(lp_device_work *work);
lp_status lp_place_cuda(lp_device_work *work);

LP_END_C
