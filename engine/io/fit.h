/* Fitting a stack to the screen that an output is for. A part is never mirrored or rescaled
 * unawares. */
#pragma once

#include "engine/io/target.h"
#include "engine/layer/geometry.h"

/* What must happen to each layer on its way to the codec, in this order. */
typedef struct {
    lp_mirror flip;
    bool transposes; /* with the flip, that makes a quarter turn */
    bool resamples;
    double scale[2];
    bool mirror_unchecked; /* the format changes, and neither the printer nor a flip is known */
} lp_fit;

/* Gives `stack` the destination's screen, mirroring and name. */
lp_status lp_fit_stack(lp_context *ctx, const lp_target *target, const lp_destination *to,
                       lp_stack *stack, lp_fit *fit, lp_error *err);

/* Replaces `*layer`, if it must change, with one that lives in one of the two `buffers`. */
lp_status lp_fit_layer(const lp_fit *fit, const lp_stack *stack, const lp_layer **layer,
                       lp_buffer buffers[2], lp_error *err);
