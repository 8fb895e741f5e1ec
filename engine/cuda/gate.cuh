/* A gate lets through to the host only the layers that need work which the GPU cannot do. Its
 * result is its first few inputs, one after another, or is empty. Their sizes must be multiples
 * of 4. */
#pragma once

#include "engine/cuda/work.cuh"

/* Gives a flag for each layer of the batch, all 0. */
lp_status lp_gate_start(lp_device_work *work, uint32_t **flags);

/* Makes the results: `inputs` of them for each layer whose flag a kernel has raised. */
lp_status lp_gate_pass(lp_device_work *work, const uint32_t *flags, uint32_t inputs);
