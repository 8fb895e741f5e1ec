/* Whether a layer has any pixel that is not black. */
#pragma once

#include "engine/op.h"

/* Gives a bool for each layer of `from`. */
lp_status lp_build_any_lit(const lp_build *build, lp_ref from, lp_ref *out);

/* The `classify` of a kernel that only tells black from all other greys. */
bool lp_classify_as_lit(const void *args, uint8_t classes[256]);
