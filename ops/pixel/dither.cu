#include "engine/cuda/rows.cuh"
#include "ops/pixel/dither.h"

extern "C" lp_status lp_dither_cuda(lp_device_work *work) {
    return lp_rows_cuda<lp_dither_row>(work);
}
