/* The mean of any number of layers, rounded half up. */
#pragma once

#include "engine/rows.h"

LP_BEGIN_C

/* Multiplying by this, and dropping 40 bits, divides the sum of under 65536 greys exactly. */
LP_SHARED uint64_t lp_mean_factor(uint32_t count) {
    return (UINT64_C(1) << 40) / LP_MAX(count, 1) + 1;
}

LP_SHARED uint32_t lp_mean_grey(uint32_t sum, uint32_t count, uint64_t factor) {
    return (uint32_t)((sum + count / 2) * factor >> 40);
}

/* On the CPU: each input counts `weights[i]` times, and black makes up the rest of `total`. */
lp_status lp_mean_weighted(const lp_work *work, const uint32_t *weights, uint32_t total);

lp_status lp_mean_cpu(const lp_work *work);
lp_status lp_mean_cuda(lp_device_work *work);

LP_END_C
