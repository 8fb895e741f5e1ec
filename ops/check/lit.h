/* Whether a layer has any pixel that is not black. */
#pragma once

#include "engine/op.h"

/* Gives a bool for each layer of `from`. */
lp_status lp_build_any_lit(const lp_build *build, lp_ref from, lp_ref *out);
