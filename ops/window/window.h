/* Windows of layers, for any operation's `build`. */
#pragma once

#include "ops/pixel/pixel.h"

enum { LP_MOST_WINDOW_REACH = 256 };

/* LP_PIXEL_MIN or LP_PIXEL_MAX over each layer of `from`, and so many below and above it. */
lp_status lp_build_window(const lp_build *build, lp_pixel_rule rule, lp_ref from, int32_t below,
                          int32_t above, lp_ref *out);
