/* The family's kernels. Where several can do a task they give the same bytes, and build.c picks
 * the quickest. */
#pragma once

#include "engine/kernel.h"

/* These take an lp_stencil. */
extern const lp_kernel lp_stencil_kernel;
extern const lp_kernel lp_mask_box_kernel; /* LP_STENCIL_BOX_MINIMUM of a mask */

/* These take an lp_sweep. */
extern const lp_kernel lp_sweep_kernel;
extern const lp_kernel lp_uncovered_kernel;   /* with input 1 */
extern const lp_kernel lp_large_round_kernel; /* a disc */
