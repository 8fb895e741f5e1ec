/* For operations that act on loads: see engine/job/lifts.h. */
#pragma once

#include "engine/op.h"

/* Whether the stack that the node sees has other lifts than those that will be printed. */
bool lp_build_has_pending_lifts(const lp_build *build);
