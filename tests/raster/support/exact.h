/* The exact coverage of outlines, by a slow method that shares nothing with the rasteriser. */
#pragma once

#include "engine/raster/raster.h"

/* Fills `covered`, row by row, with the share of each pixel whose winding number is not zero. It
 * asserts nothing, so the fuzzer can use it too. False: out of memory. */
bool exact_coverage(const lp_outlines *outlines, uint32_t width, uint32_t height, double *covered);

/* Whether `grey` is the right one for that share. Within `slack` of a step, both greys are. */
bool exact_allows(double covered, bool greys, uint32_t grey, double slack);
