#include "engine/cuda/rows.cuh"
#include "ops/neighbourhood/cavity.h"

extern "C" lp_status lp_lattice_cuda(lp_device_work *work) {
    return lp_rows_cuda<lp_lattice_row>(work);
}
