/* A check sees only whether a pixel is solid. Where all readers of the input see such classes of
 * grey, its codec is told which greys it need not keep apart. What it decodes is then often the
 * very mask that a reader would have made. */
#pragma once

#include "engine/plan/plan.h"

/* Sets the `alike` of the pass's sources, and the `passes_through` of their readers. */
lp_status lp_plan_merge_greys(lp_plan *plan, const lp_pass *pass, lp_error *err);
