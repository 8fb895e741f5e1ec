#include "engine/cuda/rows.cuh"
#include "ops/check/margin.h"

extern "C" lp_status lp_margin_cuda(lp_device_work *work) {
    return lp_rows_cuda<lp_margin_row>(work);
}
