/* For operations that must treat the first layer apart, as when it is a dummy. */
#pragma once

#include "engine/op.h"

/* Gives `first` on layer 0, and `rest` on all the others. */
lp_status lp_build_first_apart(const lp_build *build, lp_ref first, lp_ref rest, lp_ref *out);
