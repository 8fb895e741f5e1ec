/* The preview of a print that came without one. */
#pragma once

#include "engine/codec.h"
#include "engine/io/voxels.h"

/* Whether there is no picture, or it is all one colour. */
bool lp_preview_is_blank(const lp_preview *preview);

/* A shaded view of the part from the front, the right and above. Its first pixel is background. */
lp_status lp_preview_draw(const lp_layer_samples *samples, lp_preview *preview, lp_error *err);
