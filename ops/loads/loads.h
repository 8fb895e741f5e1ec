/* Finds overloads and sway. docs/loads.md has the model, and these files its parts:
 *
 *   for each layer, in parallel   forces/sections  the shape of each region
 *                                 undersides       what each tip under a new flat face carries
 *   from the plate up             forces/pulls     the force on each region, with its sealed cups
 *                                 structure        the print so far, which holds
 *                                   network          its links, and the flow that finds weak cuts
 *                                   branches         the cuts that are tried for bending
 *                                   frame            its elastic solution, for sway
 *                                   spots            the weak places that have been found
 */
#pragma once

#include "ops/check/detector.h"

/* What pulls with less than this, in N, is about a square millimetre. If it breaks off, a detail is
 * lost and not the print. */
#define LP_SPECK_FORCE 0.02

extern const lp_detector lp_loads_detector;
