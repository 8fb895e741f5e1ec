/* pwszImg: the vector layers of Anycubic's zip files. */
#pragma once

#include "engine/layer.h"

bool lp_outline_sniff(lp_bytes data);

/* Fills it by the even-odd rule at pixel centres, working in two scratch buffers. */
lp_status lp_outline_fill(lp_bytes data, uint32_t width, uint32_t height, const double pixel_mm[2],
                          lp_buffer *scratch, lp_buffer *layer, lp_error *err);
