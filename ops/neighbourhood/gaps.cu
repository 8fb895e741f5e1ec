#include "engine/cuda/rows.cuh"
#include "ops/neighbourhood/gaps.h"

lp_status lp_common_gaps_cuda(lp_device_work *work) {
    return lp_rows_cuda<lp_common_gaps_row>(work);
}
